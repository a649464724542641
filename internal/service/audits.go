package service

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/audit/life"
	"github.com/lossless-fabric/lossless/internal/audit/rule"
	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/report"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Audits judges a fabric against its contract.
type Audits struct{ *core }

// Finding is a finding with its history.
type Finding struct {
	audit.Finding
	life.Life
	Waiver string `json:"waiver,omitempty" doc:"The id of the waiver that covers it"`
}

// AuditView is an audit's status and, once it is ready, its findings. Waivers apply as they stand
// now: what they cover is out of the findings and the summary's counts.
type AuditView struct {
	store.AuditInfo
	Findings []Finding     `json:"findings"`
	Waived   []Finding     `json:"waived,omitempty"`
	Unread   []string      `json:"unread,omitempty"`
	Rules    []audit.Tally `json:"rules,omitempty"`
}

// Report is the audit in the shape that package report writes.
func (v AuditView) Report() report.Report {
	r := report.Report{Title: "Audit of " + v.Fabric, Time: v.EndedAt, Summary: v.Summary, Pairs: v.Pairs, Unread: v.Unread, Rules: v.Rules}
	for _, f := range v.Findings {
		if f.Cause != "" {
			f.Message += " (" + f.Cause.Explain() + ")"
		}
		r.Findings = append(r.Findings, f.Finding)
	}
	r.Notes = append(r.Notes, fmt.Sprintf("Audit %s, by version %d of the contract.", v.ID, v.Contract))
	if len(v.Waived) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("Waived and left out: %d.", len(v.Waived)))
	}
	if v.Request.Stored {
		r.Notes = append(r.Notes, "It judged stored snapshots: no device was read.")
	}
	return r
}

// Create starts an audit, and returns at once.
func (s Audits) Create(ctx context.Context, fabricName string, request store.AuditRequest, key string) (store.AuditInfo, error) {
	if err := s.auditable(ctx, fabricName, request); err != nil {
		return store.AuditInfo{}, err
	}
	info := store.AuditInfo{Work: newWork(ctx, fabricName), Request: request}
	id, err := begin(ctx, s.core, auditJob, info.Work, request, key, func(tx *store.Tx) error { return tx.AddAudit(ctx, info) })
	if err != nil {
		return info, err
	}
	return s.store.AuditInfo(ctx, id)
}

func (c *core) auditable(ctx context.Context, fabricName string, request store.AuditRequest) error {
	if _, _, err := c.selection(ctx, auth.Operator, fabricName, request.Select); err != nil {
		return err
	}
	if sample := request.Sample.Or(0); sample > time.Hour {
		return fail.Invalid.New("a sample of %s is too long: use at most 1h", sample)
	}
	_, err := c.store.Contract(ctx, fabricName, 0)
	return err
}

// Info returns where an audit stands.
func (s Audits) Info(ctx context.Context, id string) (store.AuditInfo, error) {
	info, err := s.store.AuditInfo(ctx, id)
	if err := cmp.Or(auth.SignedIn(ctx), err, auth.Require(ctx, auth.Viewer, info.Fabric)); err != nil {
		return store.AuditInfo{}, err
	}
	return info, nil
}

// List returns a fabric's audits, newest first. With whole, only the finished ones that read every device: its trend.
func (s Audits) List(ctx context.Context, fabricName string, whole bool, c store.Cursor) (store.Page[store.AuditInfo], error) {
	if err := s.allow(ctx, auth.Viewer, fabricName); err != nil {
		return store.Page[store.AuditInfo]{}, err
	}
	if whole {
		return s.store.WholeAudits(ctx, fabricName, c)
	}
	return s.store.Audits(ctx, fabricName, c)
}

// Get returns an audit.
func (s Audits) Get(ctx context.Context, id string) (AuditView, error) {
	info, err := s.Info(ctx, id)
	v := AuditView{AuditInfo: info, Findings: []Finding{}}
	if err != nil || info.State != store.Ready {
		return v, err
	}
	result, err1 := s.store.Audit(ctx, info)
	lives, err2 := s.store.Lives(ctx, info.Fabric)
	waivers, err3 := s.store.Waivers(ctx, info.Fabric)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return v, err
	}
	v.Unread, v.Rules = result.Unread, result.Rules
	v.Findings = make([]Finding, 0, len(result.Findings))
	now := time.Now()
	for _, found := range result.Findings {
		f := Finding{Finding: found, Life: lives[found.Key]}
		if i := slices.IndexFunc(waivers, func(w life.Waiver) bool { return w.Covers(found, now) }); i >= 0 {
			f.Waiver = waivers[i].ID
			v.Waived = append(v.Waived, f)
			v.Summary.Count(found, -1)
		} else {
			v.Findings = append(v.Findings, f)
		}
	}
	return v, nil
}

// Export writes a finished audit as a report.
func (s Audits) Export(ctx context.Context, w io.Writer, id string, format report.Format) error {
	v, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if v.State != store.Ready {
		return fail.Conflict.New("audit %s is %s", id, v.State)
	}
	r := v.Report()
	r.Full = true
	return fail.Invalid.Mark(report.Write(w, format, r))
}

// Finding returns one finding of an audit, with its evidence and remedy.
func (s Audits) Finding(ctx context.Context, id, key string) (Finding, error) {
	v, err := s.Get(ctx, id)
	if err != nil {
		return Finding{}, err
	}
	f, err := v.find(key)
	if err != nil || f.Evidence != "" || f.Remedy != "" {
		return f, err
	}
	j, err := s.judge(ctx, v.Fabric, v.Contract)
	if err != nil {
		return f, err
	}
	one := []audit.Finding{f.Finding}
	err = j.explain(ctx, one)
	f.Finding = one[0]
	return f, err
}

func (v AuditView) find(key string) (Finding, error) {
	for _, f := range slices.Concat(v.Findings, v.Waived) {
		if f.Key == key {
			return f, nil
		}
	}
	return Finding{}, fail.NotFound.New("audit %s has no finding %q", v.ID, key)
}

// AboveInfo returns the findings that call for action.
func (v AuditView) AboveInfo() []Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool { return f.Severity == audit.Info })
}

// Choose returns the findings with these keys, or all above info for none.
func (v AuditView) Choose(keys []string) (chosen []Finding, err error) {
	if len(keys) == 0 {
		return v.AboveInfo(), nil
	}
	for _, key := range keys {
		f, err := v.find(key)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, f)
	}
	return chosen, nil
}

// pushMayHelp also counts a finding that blames no setting, such as a counter's, if its device has one that does.
func (v AuditView) pushMayHelp(chosen []Finding) bool {
	faulty := map[string]bool{}
	for _, f := range slices.Concat(v.Findings, v.Waived) {
		faulty[f.Device] = faulty[f.Device] || f.Severity != audit.Info && f.pushMayFix()
	}
	return slices.ContainsFunc(chosen, func(f Finding) bool { return f.pushMayFix() || f.Topic == "" && faulty[f.Device] })
}

// pushMayFix is false only where no plan is needed to tell. Advice may be a mere caution, and then the history has a cause.
func (f Finding) pushMayFix() bool {
	byHand := f.Advice != "" && f.Remedy == "" && f.Cause == "" && !f.FirstSeen.IsZero()
	return f.Topic != "" && !byHand
}

// WhatToDo lists the first few findings, each with what a person can do about it.
func WhatToDo(findings []Finding) (lines []string) {
	const shown = 5
	for _, f := range findings[:min(len(findings), shown)] {
		r, _ := rule.Get(f.Rule)
		if f.Remedy != "" { // the advice is then a caution about those commands
			f.Advice = ""
		}
		lines = append(lines, fmt.Sprintf("%s on %s: %s", f.Rule, f.Device, cmp.Or(f.Advice, r.Remedy)))
	}
	if len(findings) > shown {
		lines = append(lines, fmt.Sprintf("and %d more, which the audit lists", len(findings)-shown))
	}
	return lines
}

// Fix starts a plan for the devices of some findings, or of all above info for none. Each device
// gets its whole change: ports share policies, so that part of one is often the larger edit.
func (s Audits) Fix(ctx context.Context, id string, keys []string, key string) (store.PlanInfo, error) {
	v, err := s.Get(ctx, id)
	if err == nil {
		err = auth.Require(ctx, auth.Operator, v.Fabric)
	}
	if err != nil {
		return store.PlanInfo{}, err
	}
	chosen, err := v.Choose(keys)
	switch {
	case err != nil:
		return store.PlanInfo{}, err
	case len(chosen) == 0:
		return store.PlanInfo{}, fail.Conflict.New("audit %s has nothing to fix", id)
	case !v.pushMayHelp(chosen):
		return store.PlanInfo{}, fail.Conflict.New("a push cannot fix this, since no setting that a plan writes on its device is to blame:\n  %s", strings.Join(WhatToDo(chosen), "\n  "))
	}
	var devices []string
	for _, f := range chosen {
		devices = append(devices, f.Device)
	}
	slices.Sort(devices)
	return Plans(s).Create(ctx, v.Fabric, store.PlanRequest{Select: slices.Compact(devices)}, key)
}
