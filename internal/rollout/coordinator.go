package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/fleet"
	"github.com/lossless-fabric/lossless/internal/hook"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/planner"
	"github.com/lossless-fabric/lossless/internal/store"
)

var (
	errDeposed = errors.New("another coordinator has taken over the rollout")
	// errInterrupted ends a wait because an operator has asked for something.
	errInterrupted = errors.New("interrupted by an operator")
)

// coordinator is the one owner of a moving rollout.
type coordinator struct {
	*Engine
	r      store.Rollout
	epoch  int
	plan   *plan.Plan
	fabric *fleet.Fabric
	// course is set in a rollout with phases. plan is then that of the phase numbered planned.
	course  *planner.Course
	planned int
	soaked  soak
}

// advance is the job that moves a rollout until it comes to rest.
func (e *Engine) advance(ctx context.Context, id string) error {
	ctx, cancel := e.jobs.UntilDrain(ctx)
	defer cancel()
	c := &coordinator{Engine: e}
	err := c.take(ctx, id)
	for err == nil && c.r.State.Moving() {
		if err = c.step(ctx); errors.Is(err, errInterrupted) {
			err = nil
		}
	}
	if c.r.ID == "" && fail.KindOf(err) == fail.NotFound {
		return nil
	}
	return err
}

// take waits until no other live server owns the rollout, and becomes its owner.
func (c *coordinator) take(ctx context.Context, id string) (err error) {
	me := c.jobs.Executor()
	for {
		if c.r, err = c.store.Rollout(ctx, id); err != nil || !c.r.State.Moving() {
			return err
		}
		if c.store.MayTake(c.r.Control.Owner, me) {
			break
		}
		if err := c.store.Wait(ctx); err != nil {
			return err
		}
	}
	c.epoch = c.r.Control.Epoch
	if err := c.update(ctx, func(r *store.Rollout) { r.Control.Owner, r.Control.Epoch = me, c.epoch+1 }); err != nil {
		return err
	}
	c.epoch++
	c.plan, err = c.planOf(ctx, c.r.Plan)
	return err
}

func (e *Engine) planOf(ctx context.Context, id string) (*plan.Plan, error) {
	info, err := e.store.PlanInfo(ctx, id)
	if err != nil {
		return nil, err
	}
	return e.store.Plan(ctx, info)
}

// step makes one transition. An operator's request comes first, unless pushes are under way.
func (c *coordinator) step(ctx context.Context) (err error) {
	if err := c.refresh(ctx); err != nil || !c.r.State.Moving() {
		return err
	}
	if c.fabric, err = c.fleet.Fabric(ctx, c.r.Fabric); err != nil {
		return err
	}
	if err := c.follow(ctx); err != nil {
		return err
	}
	i, control := current(&c.r), c.r.Control
	var w store.Wave
	if i < len(c.r.Waves) {
		w = c.r.Waves[i]
	}
	switch {
	case w.State == store.WavePushing:
		return c.dispatch(ctx, w)
	case control.Stop != "":
		return c.rest(ctx)
	case between(&c.r):
		return c.cross(ctx)
	case control.Undo != nil && !control.Undo.Dealt:
		return c.startUndo(ctx)
	case w.State == "" || control.Undo != nil && w.Undoes == 0:
		return c.conclude(ctx)
	case w.State == store.WavePending:
		return c.admit(ctx, w)
	case w.State == store.WaveSoaking:
		return c.judge(ctx, w)
	}
	return c.release(ctx, w)
}

func (c *coordinator) refresh(ctx context.Context) error {
	if err := c.store.Refresh(ctx, &c.r); err != nil {
		return err
	}
	if c.r.Control.Epoch != c.epoch {
		return errDeposed
	}
	return nil
}

// asked reports whether an operator's request is waiting.
func asked(r *store.Rollout) bool {
	return r.Control.Stop != "" || r.Control.Undo != nil && !r.Control.Undo.Dealt
}

// update edits the stored rollout, if this coordinator still owns it.
func (c *coordinator) update(ctx context.Context, edit func(*store.Rollout)) error {
	return c.transact(ctx, func(_ *store.Tx, r *store.Rollout) error {
		edit(r)
		return nil
	})
}

func (c *coordinator) transact(ctx context.Context, edit func(*store.Tx, *store.Rollout) error) error {
	r, err := c.store.UpdateRollout(ctx, c.r.ID, func(tx *store.Tx, r *store.Rollout) error {
		if r.Control.Epoch != c.epoch {
			return errDeposed
		}
		return edit(tx, r)
	})
	if err == nil || errors.Is(err, errDeposed) {
		c.r = r
	}
	return err
}

// say shows what the rollout is doing.
func (c *coordinator) say(ctx context.Context, format string, args ...any) error {
	status := fmt.Sprintf(format, args...)
	if status == c.r.Status {
		return nil
	}
	return c.update(ctx, func(r *store.Rollout) { r.Status = status })
}

// wait sleeps, and returns errInterrupted as soon as an operator asks for something.
func (c *coordinator) wait(ctx context.Context, d time.Duration) error {
	for until := time.Now().Add(d); ; {
		if err := c.refresh(ctx); err != nil {
			return err
		}
		if asked(&c.r) {
			return errInterrupted
		}
		if !time.Now().Before(until) {
			return nil
		}
		slice, cancel := context.WithDeadline(ctx, until)
		_ = c.store.Wait(slice) // its deadline is ours, and ctx is checked by refresh
		cancel()
	}
}

// stop asks for a state to come to rest in, unless an operator's request is already waiting.
func stop(r *store.Rollout, state store.RolloutState, reason string) {
	if !asked(r) {
		r.Control.Stop, r.Control.StopReason = state, reason
	}
}

func (c *coordinator) halt(ctx context.Context, state store.RolloutState, format string, args ...any) error {
	return c.update(ctx, func(r *store.Rollout) { stop(r, state, fmt.Sprintf(format, args...)) })
}

// rest enters a state that is not moving. Unless it is a pause, the hooks get their hosts back first.
func (c *coordinator) rest(ctx context.Context) error {
	state, reason, held := c.r.Control.Stop, c.r.Control.StopReason, c.r.Held
	if state != store.Paused && len(held) > 0 {
		answer := c.ask(ctx, hook.After, store.Wave{Wave: plan.Wave{Hosts: held}}, string(state))
		if held = nil; answer.Answer != hook.Go {
			held, reason = c.r.Held, fmt.Sprintf("%s; %s may still be drained (%s)", reason, plan.Hostlist(c.r.Held), answer.Message)
		}
	}
	return c.update(ctx, func(r *store.Rollout) {
		r.Held = held
		if r.Control.Stop != state {
			return // an operator asked for something else meanwhile
		}
		r.Control.StopReason = reason
		settle(r)
	})
}

// settle enters the state that was asked for.
func settle(r *store.Rollout) {
	r.State, r.Status = r.Control.Stop, r.Control.StopReason
	r.Control.Stop, r.Control.StopReason, r.Control.Owner = "", "", ""
	if r.Migration != nil && !r.State.Active() {
		r.Migration.Waiting = nil
	}
	for i := range r.Waves {
		if (r.State == store.Aborted || r.State == store.RolledBack) && unfinished(r.Waves[i]) {
			r.Waves[i].State = store.WaveDropped
		}
	}
}

func (c *coordinator) startUndo(ctx context.Context) error {
	return c.transact(ctx, func(tx *store.Tx, r *store.Rollout) error {
		h, err := readHistory(ctx, tx, r)
		if u := r.Control.Undo; err == nil && u != nil {
			dealUndo(r, h, u)
			r.State, r.Status = store.RollingBack, u.Reason
		}
		return err
	})
}

// conclude gives the final state, once no wave is left to run.
func (c *coordinator) conclude(ctx context.Context) error {
	h, err := readHistory(ctx, c.store, &c.r)
	if err != nil {
		return err
	}
	all := without(changing(c.plan), c.r.Skipped)
	if slices.ContainsFunc(all, func(name string) bool { s := h.last(name).State; return s != "" && !s.Final() }) {
		return c.wait(ctx, lookAgain(&c.r)) // a device is being verified again
	}
	skipped := ""
	if len(c.r.Skipped) > 0 {
		skipped = "; skipped: " + plan.Hostlist(c.r.Skipped)
	}
	u := c.r.Control.Undo
	if u == nil {
		if left := filter(all, func(name string) bool { return !h.arrived(name) }); len(left) > 0 {
			return c.halt(ctx, store.Failed, "%d of %d devices were not changed: %s", len(left), len(all), h.explain(left))
		}
		if c.r.Migration != nil {
			return c.pushed(ctx)
		}
		return c.halt(ctx, store.Succeeded, "%s changed, read back and saved%s", count(len(all), "device"), skipped)
	}
	if left := toUndo(&c.r, h, all, u.Wave); len(left) > 0 {
		return c.halt(ctx, store.Failed, "%s; the rollback left %s changed: %s", u.Reason, count(len(left), "device"), h.explain(left))
	}
	state, text := store.RolledBack, fmt.Sprintf("%s; every device is back as it was%s", u.Reason, skipped)
	if kept := toUndo(&c.r, h, all, 0); len(kept) > 0 {
		state, text = store.Failed, fmt.Sprintf("%s; wave %d was rolled back, and other waves keep the change on %s", u.Reason, u.Wave, count(len(kept), "device"))
	} else if phaseOf(&c.r) > 1 && u.Wave != 0 {
		state, text = store.Failed, fmt.Sprintf("%s; wave %d was rolled back, and the earlier phases stay", u.Reason, u.Wave)
	} else if c.r.Migration != nil {
		return c.undid(ctx)
	}
	return c.update(ctx, func(r *store.Rollout) {
		if !asked(r) && r.Control.Undo != nil {
			r.Control.Undo.Done = true
		}
		stop(r, state, text)
	})
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
