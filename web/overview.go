package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/web/internal/draw"
)

// showHome goes straight to the fabric where there is just one.
func showHome(q *request) error {
	all, err := q.svc.Fabrics.List(q.Context())
	if err != nil {
		return err
	}
	if len(all) == 1 {
		return q.done(in(all[0].Name), "")
	}
	return showFabrics(q)
}

// fabricRow is a fabric with its last whole audit, if it has had one.
type fabricRow struct {
	store.FabricInfo
	Audit store.AuditInfo
}

func showFabrics(q *request) error {
	all, err := q.svc.Fabrics.List(q.Context())
	if err != nil {
		return err
	}
	rows := make([]fabricRow, len(all))
	for i, f := range all {
		last, err := q.svc.Audits.List(q.Context(), f.Name, true, store.Cursor{Limit: 1})
		if err != nil {
			return err
		}
		rows[i] = fabricRow{f, first(last.Items)}
	}
	var credentials []service.CredentialInfo
	if len(all) == 0 && may(q.Context(), auth.Admin, auth.Everywhere) {
		if credentials, err = q.svc.Credentials.List(q.Context()); err != nil {
			return err
		}
	}
	return q.show(page{Title: "Fabrics", Section: "Fabrics"}, fabricsPage(rows, len(credentials) > 0))
}

// first is zero for an empty list.
func first[T any](all []T) (v T) {
	if len(all) > 0 {
		v = all[0]
	}
	return v
}

// lastAudit is a fabric's newest audit that read every device, or the zero one.
func (q *request) lastAudit(fabricName string) (service.AuditView, error) {
	last, err := q.svc.Audits.List(q.Context(), fabricName, true, store.Cursor{Limit: 1})
	if err != nil || len(last.Items) == 0 {
		return service.AuditView{}, err
	}
	return q.svc.Audits.Get(q.Context(), last.Items[0].ID)
}

// overview holds zero values for what the fabric does not have yet.
type overview struct {
	store.FabricInfo
	Graph    *fabric.Graph
	Contract int64
	Audit    service.AuditView
	// Newest is the newest audit of any kind, and Trend the whole ones, newest first.
	Newest   store.AuditInfo
	Trend    []store.AuditInfo
	Rollout  service.RolloutView
	Schedule store.Schedule
	Freezes  []store.Freeze
}

// shownRollout is a fabric's active rollout, else its newest, else the zero one.
func (q *request) shownRollout(fabricName string) (service.RolloutView, error) {
	list, err := q.svc.Rollouts.List(q.Context(), fabricName, store.Cursor{Limit: 10})
	if err != nil || len(list.Items) == 0 {
		return service.RolloutView{}, err
	}
	active := slices.IndexFunc(list.Items, func(r store.Rollout) bool { return r.State.Active() })
	return q.svc.Rollouts.Get(q.Context(), list.Items[max(active, 0)].ID)
}

func showOverview(q *request) (err error) {
	ctx, name := q.Context(), q.fabric()
	var v overview
	if v.Graph, v.FabricInfo, err = q.svc.Fabrics.Get(ctx, name); err != nil {
		return err
	}
	contract, contractErr := q.svc.Contracts.Get(ctx, name, 0)
	trend, trendErr := q.svc.Audits.List(ctx, name, true, store.Cursor{Limit: 60})
	audits, auditsErr := q.svc.Audits.List(ctx, name, false, store.Cursor{Limit: 1})
	shown, rolloutErr := q.shownRollout(name)
	schedules, schedulesErr := q.svc.Schedules.List(ctx, name)
	freezes, freezesErr := q.svc.Freezes.List(ctx, name)
	if err := cmp.Or(optional(contractErr), trendErr, auditsErr, rolloutErr, schedulesErr, freezesErr); err != nil {
		return err
	}
	v.Contract, v.Trend, v.Newest, v.Rollout, v.Schedule, v.Freezes = contract.Version, trend.Items, first(audits.Items), shown, first(schedules), freezes
	if len(v.Trend) > 0 {
		if v.Audit, err = q.svc.Audits.Get(ctx, v.Trend[0].ID); err != nil {
			return err
		}
	}
	live := v.Newest.State == store.Working || v.Rollout.State.Active()
	return q.show(page{Title: name, Fabric: name, Section: "Overview", Live: live}, overviewPage(v))
}

func (v overview) setup() setup {
	g := v.Graph
	unpinned := slices.ContainsFunc(g.Nodes, func(n *fabric.Node) bool { return !isLeftOut(n) && len(g.Access(n).Pins) == 0 })
	return setup{Fabric: v.Name, Credential: len(g.Credentials()) > 0, Trusted: v.Devices > 0 && (!unpinned || g.Trust != fabric.Trust{}), Contracted: v.Contract > 0}
}

// outdated says what has changed since the audit, if anything has.
func (v overview) outdated() string {
	switch a := v.Audit; {
	case a.ID == "":
		return ""
	case len(v.Rollout.Tallies) > 0 && v.Rollout.UpdatedAt.After(a.CreatedAt):
		return "A rollout has changed devices"
	case a.Contract != v.Contract:
		return "The contract has changed"
	case v.UpdatedAt.After(a.CreatedAt):
		return "The inventory has changed"
	}
	return ""
}

func (v overview) worst() []service.Finding {
	above := v.Audit.AboveInfo()
	return above[:min(len(above), 5)]
}

func pairsTone(p *audit.Pairs) tone {
	switch {
	case p.Unprotected > 0:
		return bad
	case p.Unknown > 0 || p.Total == 0:
		return unknown
	}
	return good
}

func trendChart(audits []store.AuditInfo) draw.Chart {
	var s draw.Series
	for _, a := range slices.Backward(audits) {
		if p := a.Pairs; p != nil && p.Total > 0 {
			note := share(p.Protected, p.Total) + " at " + a.CreatedAt.UTC().Format("2 Jan 15:04 UTC")
			s.Points = append(s.Points, draw.Point{X: float64(a.CreatedAt.UnixMilli()), Y: float64(draw.Share(p.Protected, p.Total)), Note: note})
		}
	}
	c := draw.Chart{Summary: "The share of NIC pairs protected", Series: []draw.Series{s}, Top: 100, Y: percent}
	c.X = func(ms float64) string { return time.UnixMilli(int64(ms)).UTC().Format("2 Jan 15:04 UTC") }
	if n := len(s.Points); n > 0 {
		c.Summary += fmt.Sprintf(", from %s to %s", s.Points[0].Note, s.Points[n-1].Note)
	}
	return c
}

func percent(v float64) string { return draw.Compact(v) + "%" }
