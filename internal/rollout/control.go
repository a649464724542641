package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Create stores a rollout of a plan and, unless it needs approval, starts it. A repeated
// idempotency key returns the rollout that it made the first time.
func (e *Engine) Create(ctx context.Context, info store.PlanInfo, p *plan.Plan, policy fabric.Policy, o store.RolloutOptions, key string) (store.Rollout, error) {
	options, err := json.Marshal(o)
	if err != nil {
		return store.Rollout{}, err
	}
	request := fmt.Sprintf("rollout %s %s", info.ID, options)
	o.Gates, o.Allow = o.Over(policy.Gates).Filled(), device.Worst(o.Allow)
	r := store.Rollout{
		ID: store.NewID(), Fabric: info.Fabric, State: store.Running, Status: "starting", Plan: info.ID, PlanHash: p.Hash, Author: auth.From(ctx).Name,
		Options: o, Concurrency: info.Request.Over(policy.Shape).AtOnce(), CreatedAt: store.Now(), UpdatedAt: store.Now(), Waves: []store.Wave{},
	}
	r.Migration, r.Within = newMigration(p), info.Within
	for i, w := range p.In(phaseOf(&r)).Waves {
		r.Waves = append(r.Waves, store.Wave{Number: i + 1, Wave: w, State: store.WavePending})
	}
	if cmp.Or(policy.Approval, fabric.NoApproval) != fabric.NoApproval {
		r.State, r.Status = store.AwaitingApproval, "waiting for an approver"
	}
	err = e.store.Write(ctx, func(tx *store.Tx) error {
		id, err := tx.Claim(ctx, key, request, r.ID)
		if err != nil {
			return err
		}
		if id != r.ID {
			r, err = tx.Rollout(ctx, id)
			return err
		}
		err = decide(ctx, tx, &r, "created", fmt.Sprintf("plan %s, allowing %s", info.ID, o.Allow), o.Reason)
		if o.Emergency != "" {
			err = errors.Join(err, decide(ctx, tx, &r, "emergency", "passes windows, freezes and the soak", o.Emergency))
		}
		if o.AcceptUnprotected && p.Safe(false) != nil {
			err = errors.Join(err, decide(ctx, tx, &r, "override", "accepts that RoCE traffic loses protection", o.Reason))
		}
		if o.NoGates {
			err = errors.Join(err, decide(ctx, tx, &r, "override", "runs without health gates", o.Reason))
		}
		return cmp.Or(err, tx.AddRollout(ctx, &r))
	})
	if err != nil {
		return r, err
	}
	return r, e.wake(r)
}

// decide records what a person did, on the rollout and in the event log.
func decide(ctx context.Context, tx *store.Tx, r *store.Rollout, action, detail, reason string) error {
	r.Decisions = append(r.Decisions, store.Decision{At: store.Now(), Actor: auth.From(ctx).Name, Action: action, Detail: detail, Reason: reason})
	return tx.Log(ctx, store.Event{Fabric: r.Fabric, Kind: "rollout." + action, Subject: r.ID, Message: strings.Trim(detail+": "+reason, ": ")})
}

// Action is something that an operator can do to a rollout.
type Action string

// The actions. Promote is Resume, under the name that fits manual promotion.
const (
	Approve  Action = "approve"
	Pause    Action = "pause"
	Resume   Action = "resume"
	Promote  Action = "promote"
	Abort    Action = "abort"
	Retry    Action = "retry"
	Skip     Action = "skip"
	Rollback Action = "rollback"
	Confirm  Action = "confirm"
)

// allowedIn lists the states in which each action applies.
var allowedIn = map[Action][]store.RolloutState{
	Approve:  {store.AwaitingApproval},
	Pause:    {store.Running, store.RollingBack},
	Resume:   {store.Paused, store.Failed},
	Confirm:  {store.Running, store.RollingBack, store.Paused},
	Promote:  {store.Paused},
	Abort:    {store.AwaitingApproval, store.Running, store.RollingBack, store.Paused, store.Failed},
	Retry:    {store.Paused, store.Failed},
	Skip:     {store.AwaitingApproval, store.Running, store.RollingBack, store.Paused, store.Failed, store.Aborted},
	Rollback: {store.Running, store.Paused, store.Failed, store.Succeeded, store.Aborted},
}

// Applies reports whether the action can be taken on a rollout in that state.
func (a Action) Applies(state store.RolloutState) bool { return slices.Contains(allowedIn[a], state) }

// Order is an action's details.
type Order struct {
	Reason   string            `json:"reason,omitempty" doc:"Needed to skip a device and to override a failed gate"`
	Devices  []string          `json:"devices,omitempty" doc:"For skip, and for retry (default: all that failed)"`
	Wave     int               `json:"wave,omitempty" doc:"For rollback: only this wave"`
	Allow    device.Disruption `json:"allow,omitempty" enum:"none,loss,flap,reboot" doc:"For rollback and resume: more consent than the rollout had"`
	Wait     int               `json:"wait,omitempty" doc:"For confirm: the number of the migration's wait"`
	PlanHash string            `json:"plan_hash,omitempty" doc:"For approve: the hash of the plan that was reviewed"`
}

// act is one action on a rollout, within its transaction.
type act struct {
	Order
	ctx     context.Context
	tx      *store.Tx
	r       *store.Rollout
	plan    *plan.Plan
	history history
}

// Act takes an action. The caller has authorised it.
func (e *Engine) Act(ctx context.Context, id string, action Action, order Order) (store.Rollout, error) {
	r, err := e.store.Rollout(ctx, id)
	if err != nil {
		return r, err
	}
	p, err := e.planOf(ctx, r.Plan)
	if err != nil {
		return r, err
	}
	current, err := e.phasePlan(ctx, &r, p)
	if err != nil {
		return r, err
	}
	phase := phaseOf(&r)
	r, err = e.store.UpdateRollout(ctx, id, func(tx *store.Tx, r *store.Rollout) (err error) {
		if !action.Applies(r.State) {
			return fail.Conflict.New("cannot %s rollout %s: it is %s", action, r.ID, r.State)
		}
		a := act{Order: order, ctx: ctx, tx: tx, r: r, plan: current}
		if phaseOf(r) != phase && !r.State.Moving() {
			return fail.Conflict.New("rollout %s has just gone on to phase %d: try again", id, phaseOf(r))
		}
		if a.history, err = readHistory(ctx, tx, r); err != nil {
			return err
		}
		for _, name := range order.Devices {
			if p.ChangeOf(name) == nil && current.ChangeOf(name) == nil {
				return fail.Invalid.New("rollout %s does not change a device named %q", id, name)
			}
		}
		return map[Action]func() error{
			Approve: a.approve, Pause: a.pause, Resume: a.resume, Promote: a.resume, Abort: a.abort, Retry: a.retry, Skip: a.skip, Rollback: a.rollback,
			Confirm: a.confirm,
		}[action]()
	})
	if err != nil {
		return r, err
	}
	return r, e.wake(r)
}

func (a act) record(action Action, detail string) error {
	return decide(a.ctx, a.tx, a.r, string(action), detail, a.Reason)
}

// by words a status that an operator caused.
func (a act) by(what string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s by %s: %s", what, auth.From(a.ctx).Name, a.Reason), ": ")
}

// move has a coordinator take the rollout up, if none is at work on it.
func (a act) move(status string) {
	r := a.r
	if r.Status = status; r.State.Moving() {
		return
	}
	r.State = store.Running
	if r.Control.Undo != nil {
		r.State = store.RollingBack
	}
	r.Control.Round++
}

func (a act) approve() error {
	if a.PlanHash != a.r.PlanHash {
		return fail.Outdated.New("the approval is for plan hash %q, and this rollout's plan has %s", a.PlanHash, a.r.PlanHash)
	}
	a.move(a.by("approved"))
	return a.record(Approve, "plan hash "+a.PlanHash)
}

func (a act) pause() error {
	if a.r.Control.Stop == "" {
		a.r.Control.Stop, a.r.Control.StopReason = store.Paused, a.by("paused")
		a.r.Status = "pausing once the pushes under way have ended"
	}
	return a.record(Pause, "")
}

func (a act) abort() error {
	a.r.Control.Stop, a.r.Control.StopReason = store.Aborted, a.by("aborted")
	if !a.r.State.Moving() && len(a.r.Held) == 0 {
		settle(a.r)
	} else {
		a.move("aborting once the pushes under way have ended")
	}
	return a.record(Abort, "")
}

func (a act) resume() error {
	if stuck := filter(changing(a.plan), func(name string) bool { return a.history.last(name).State == push.NeedsAttention }); len(stuck) > 0 {
		return fail.Conflict.New("%s needs attention: retry it, roll back, or put it right by hand and skip it", plan.Hostlist(stuck))
	}
	if u := a.r.Control.Undo; u != nil && u.Wave != 0 && a.r.State == store.Failed {
		// Going on after one wave was taken back means running that wave again.
		a.r.Control.Undo = nil
		requeue(a.r, a.plan, filter(a.r.Wave(u.Wave).Devices, func(name string) bool { return !a.history.arrived(name) }))
	}
	a.r.Options.Allow = device.Worst(a.r.Options.Allow, a.Allow)
	return a.proceed(Resume, "")
}

// proceed moves on, and records it as an override if that passes a gate which did not.
func (a act) proceed(action Action, detail string) error {
	if i := current(a.r); i < len(a.r.Waves) && a.r.Control.Undo == nil {
		if w := a.r.Waves[i]; w.Gate != nil && w.Gate.Verdict != gate.Pass {
			if w.Gate.Verdict == gate.Fail && a.Reason == "" {
				return fail.Invalid.New("the gate of wave %d failed (%s): give a reason to override it", w.Number, w.Gate.Reason())
			}
			if err := a.record("override", fmt.Sprintf("the gate of wave %d (%s)", w.Number, w.Gate.Verdict)); err != nil {
				return err
			}
		}
	}
	a.move(a.by("resumed"))
	return a.record(action, detail)
}

func (a act) retry() error {
	devices := a.Devices
	if devices == nil {
		devices = without(changing(a.plan), a.r.Skipped)
	}
	failed := filter(devices, func(name string) bool { return a.history.last(name).State.Failed() })
	if len(failed) == 0 || a.Devices != nil && len(failed) < len(devices) {
		return fail.Conflict.New("only a device whose push failed can be retried, and %s did not", cmp.Or(plan.Hostlist(without(a.Devices, failed)), "any"))
	}
	a.r.Skipped = without(a.r.Skipped, failed)
	if u := a.r.Control.Undo; u != nil {
		u.Dealt = false
	} else {
		requeue(a.r, a.plan, failed)
	}
	return a.proceed(Retry, plan.Hostlist(failed))
}

func (a act) skip() error {
	if len(a.Devices) == 0 || a.Reason == "" {
		return fail.Invalid.New("name the devices to skip, and give a reason")
	}
	for _, name := range a.Devices {
		switch p := a.history.last(name); {
		case p.State == push.NeedsAttention:
			p.State = push.Skipped
			if err := a.tx.Reopen(a.ctx, p.ID, p.Record); err != nil && fail.KindOf(err) != fail.Conflict {
				return err
			}
		case p.State != "" && !p.State.Final():
			return fail.Conflict.New("%s is being pushed: wait until that has ended", name)
		case a.r.Control.Undo == nil && a.history.arrived(name):
			return fail.Conflict.New("%s has already been changed", name)
		}
	}
	a.r.Skipped = portname.Sorted(slices.Concat(a.r.Skipped, a.Devices))
	return a.record(Skip, plan.Hostlist(a.Devices))
}

func (a act) rollback() error {
	detail := "every wave"
	if a.Wave != 0 {
		if w := a.r.Wave(a.Wave); w == nil || w.Undoes != 0 || w.StartedAt.IsZero() {
			return fail.Invalid.New("rollout %s has no wave %d that changed anything", a.r.ID, a.Wave)
		}
		if err := a.mayUndoWave(); err != nil {
			return err
		}
		detail = fmt.Sprint("wave ", a.Wave)
	}
	a.r.Options.Allow = device.Worst(a.r.Options.Allow, a.Allow)
	a.r.Control.Stop, a.r.Control.Undo = "", &store.Undo{Wave: a.Wave, Reason: a.by("rolled back")}
	a.move("rolling back once the pushes under way have ended")
	return a.record(Rollback, detail)
}
