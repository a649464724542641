package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

func showPlans(q *request) error {
	list, err := q.svc.Plans.List(q.Context(), q.fabric(), q.cursor())
	if err != nil {
		return err
	}
	live := slices.ContainsFunc(list.Items, func(p store.PlanInfo) bool { return p.State == store.Working })
	return q.show(page{Title: "Plans", Fabric: q.fabric(), Section: "Plans", Live: live}, plansPage(q.fabric(), list))
}

func createPlan(q *request) error {
	f := q.fields()
	r := store.PlanRequest{Select: f.words("select"), Restore: f.text("restore"), Stored: f.flag("stored")}
	r.GroupBy, r.Concurrency = f.text("group_by"), f.optionalNumber("concurrency")
	r.Outage, r.Direct, r.SpareDSCP = f.flag("outage"), f.flag("direct"), f.number("spare_dscp")
	if canary := f.text("canary"); canary != "" {
		r.Canary = new(canary == "yes")
	}
	for _, word := range f.words("waves") {
		var size fabric.WaveSize
		f.parse("waves", word, &size)
		r.Waves = append(r.Waves, size)
	}
	if err := f.Err(); err != nil {
		return err
	}
	p, err := q.svc.Plans.Create(q.Context(), q.fabric(), r, "")
	if err != nil {
		return err
	}
	return q.done(at("plans", p.ID), "")
}

type planView struct {
	service.PlanView
	Policy fabric.Policy
	// Newest is the contract's newest version.
	Newest int64
	// Rollouts are the recent ones of this plan.
	Rollouts []store.Rollout
	// Unfixed is what to do by hand, where the plan was to fix findings and is empty.
	Unfixed []string
}

func showPlan(q *request) error {
	p, err := q.svc.Plans.Get(q.Context(), q.id())
	if err != nil {
		return err
	}
	g, _, fabricErr := q.svc.Fabrics.Get(q.Context(), p.Fabric)
	newest, contractErr := q.svc.Contracts.Get(q.Context(), p.Fabric, 0)
	recent, rolloutsErr := q.svc.Rollouts.List(q.Context(), p.Fabric, store.Cursor{Limit: 20})
	if err := cmp.Or(fabricErr, optional(contractErr), rolloutsErr); err != nil {
		return err
	}
	v := planView{PlanView: p, Policy: g.Rollout, Newest: newest.Version}
	v.Rollouts = slices.DeleteFunc(recent.Items, func(r store.Rollout) bool { return r.Plan != p.ID })
	if v.Unfixed, err = unfixed(q, v); err != nil {
		return err
	}
	return q.show(page{Title: "Plan " + shortID(p.ID), Fabric: p.Fabric, Section: "Plans", Live: p.State == store.Working}, planPage(v))
}

func startRollout(q *request) error {
	f := q.fields()
	o := store.RolloutOptions{
		Reason: f.text("reason"), Allow: f.disruption("allow"), Partial: f.flag("partial"), NoGates: f.flag("no_gates"),
		AcceptUnprotected: f.flag("accept_unprotected"), StartAt: f.moment("start_at"), Emergency: f.text("emergency"),
		Gates: fabric.Gates{
			Soak: f.duration("soak"), Sample: f.duration("sample"), Recover: f.duration("recover"), MaxPauses: f.optionalNumber("max_pauses"),
			OnFailure: fabric.Reaction(f.text("on_failure")), OnInconclusive: fabric.Doubt(f.text("on_inconclusive")), Promote: fabric.Promotion(f.text("promote")),
		},
	}
	if err := f.Err(); err != nil {
		return err
	}
	r, err := q.svc.Rollouts.Create(q.Context(), service.RolloutRequest{Plan: q.id(), RolloutOptions: o}, "")
	if err != nil {
		return err
	}
	return q.done(at("rollouts", r.ID), "")
}

func (v planView) outdated() bool { return v.Contract != 0 && v.Contract != v.Newest }

func (v planView) empty() bool { return v.Plan != nil && !v.Pending() && v.Refused+v.Unread == 0 }

// breaks reports whether a one-step plan passes through a state that is not protected.
func (v planView) breaks() bool { return orZero(v.Invariant).Broken > 0 }

// unready is a state to show beside a title. Ready work has none: green would read as a verdict.
func unready(s store.WorkState) string {
	if s == store.Ready {
		return ""
	}
	return string(s)
}

func (v planView) needsApproval() bool {
	return cmp.Or(v.Policy.Approval, fabric.NoApproval) != fabric.NoApproval
}

func (v planView) hostsHit() (hosts []string) {
	for _, w := range v.Waves {
		hosts = append(hosts, w.Hosts...)
	}
	return portname.Sorted(hosts)
}

func (v planView) risks() (texts []string) {
	for _, r := range orZero(v.Migration).Risks {
		texts = append(texts, r.Message)
	}
	return texts
}

func planGoal(p store.PlanInfo) string {
	goal := fmt.Sprint("Contract version ", p.Contract)
	if p.Request.Draft != "" {
		goal = "A contract that is not stored"
	}
	if p.Request.Restore != "" {
		goal = "Back to snapshot " + shortID(p.Request.Restore)
	}
	if len(p.Request.Select) > 0 {
		goal += ", for " + names(p.Request.Select)
	}
	return goal
}

// byReason writes one line for the devices that share a text, in the order first met.
func byReason(devices []plan.Device, reasons func(plan.Device) []string) (lines []string) {
	sharing := map[string][]string{}
	for _, d := range devices {
		for _, text := range reasons(d) {
			if sharing[text] == nil {
				lines = append(lines, text)
			}
			sharing[text] = append(sharing[text], d.Name)
		}
	}
	for i, text := range lines {
		lines[i] = names(sharing[text]) + ": " + text
	}
	return lines
}

func (v planView) left(status plan.Status) []string {
	return byReason(v.Devices, func(d plan.Device) []string {
		if d.Status != status {
			return nil
		}
		return []string{d.Reason}
	})
}

func (v planView) warnings() []string {
	return slices.Concat(v.Warnings, byReason(v.Devices, func(d plan.Device) []string {
		if d.Unsaved {
			return append(slices.Clone(d.Warnings), "the running configuration has unsaved edits, which our save would keep too")
		}
		return d.Warnings
	}))
}

func signed(class, sign, text string) (lines []diffLine) {
	for line := range strings.Lines(text) {
		lines = append(lines, diffLine{class, sign + strings.TrimRight(line, "\r\n")})
	}
	return lines
}

// stepLines lists commands, and what each run of like ones disrupts.
func stepLines(class, sign string, steps []device.Step) (lines []diffLine) {
	var ports []string
	for i, step := range steps {
		if lines = append(lines, signed(class, sign, step.Text)...); !step.Disruption.Exceeds(device.None) {
			continue
		}
		ports = append(ports, step.Ports...)
		if i+1 == len(steps) || steps[i+1].Disruption != step.Disruption || (len(steps[i+1].Ports) == 0) != (len(ports) == 0) {
			lines, ports = append(lines, diffLine{"hurts", fmt.Sprintf("! %s on %s", step.Disruption, cmp.Or(portname.Fold(ports), "every port"))}), nil
		}
	}
	return lines
}

func changeLines(c plan.Change) []diffLine {
	return slices.Concat(signed("del", "- ", c.Replaces), stepLines("add", "+ ", c.Steps))
}
