package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/fleet"
	"github.com/lossless-fabric/lossless/internal/migrate"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/planner"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/store"
)

// mayUndoWave refuses to take back a wave on which later phases rest.
func (a act) mayUndoWave() error {
	m := a.r.Migration
	if m == nil {
		return nil
	}
	if w := a.r.Wave(a.Wave); w.Phase != m.Phase || m.Current().State.Reversed() {
		return fail.Conflict.New("wave %d is of phase %d, and the rollout has gone on from there: roll back the whole rollout, which reverses the phases in order", a.Wave, w.Phase)
	}
	m.Current().State, m.Waiting = store.PhaseRunning, nil
	return nil
}

// turn takes up a request to roll back. One wave goes back at once, since any subset of a phase is safe.
func (c *coordinator) turn(ctx context.Context) error {
	switch u := c.r.Control.Undo; {
	case u.Wave != 0 && c.course.Phase(c.r.Migration.Phase).Reverse == migrate.Stop:
		return c.update(ctx, func(r *store.Rollout) {
			r.Control.Undo = nil
			stop(r, store.Paused, u.Reason+"; undoing the wave would lower the MTU under running queue pairs: resume, or roll back the whole rollout")
		})
	case u.Wave != 0:
		return c.startUndo(ctx)
	}
	return c.update(ctx, func(r *store.Rollout) {
		u, m := r.Control.Undo, r.Migration
		if u == nil || u.Wave != 0 {
			return
		}
		dealUndo(r, history{}, u) // only closes the waves: undoPhase deals the undo once it is safe
		r.State, r.Status = store.RollingBack, u.Reason
		if phase := m.Current(); !phase.State.Reversed() {
			phase.State, phase.Confirmed, phase.Census = store.PhaseTurning, nil, ""
			if m.Waiting != nil {
				m.Waiting = &store.Waiting{For: store.WaitDevices, Message: u.Reason, Since: store.Now()}
			}
		}
	})
}

// undoPhase deals the waves that take the current phase back, once that keeps the invariant.
func (c *coordinator) undoPhase(ctx context.Context) error {
	started := time.Now()
	h, err := readHistory(ctx, c.store, &c.r)
	if err != nil {
		return err
	}
	if devices := toUndo(&c.r, h, changing(c.plan), 0); c.r.Migration.Guarded && len(devices) > 0 {
		if held, err := c.queuePairs(ctx); held != nil || err != nil {
			return c.await(ctx, held, started, err)
		}
		if held, err := c.undoBreaches(ctx, h, devices); held != nil || err != nil {
			return c.await(ctx, held, started, err)
		}
	}
	return c.goOn(ctx, started, func(tx *store.Tx, r *store.Rollout) error {
		dealUndo(r, h, r.Control.Undo)
		phase := r.Migration.Current()
		phase.State, r.Status = store.PhaseUndoing, fmt.Sprintf("taking back phase %d: %s", phase.Number, phase.Title)
		return tx.Log(ctx, store.Event{Fabric: r.Fabric, Kind: "phase.undoing", Subject: r.ID, Message: r.Status})
	})
}

// undoBreaches reads the fabric, and checks the undo against the traffic on it now. A host that
// someone else moved, or that joined later, is not ours to move back, and may still need the phase.
func (c *coordinator) undoBreaches(ctx context.Context, h history, devices []string) (*store.Waiting, error) {
	p, nodes := c.planner(), c.scope()
	if err := p.Read(ctx, nodes, "a migration's rollback"); err != nil {
		return nil, err
	}
	var unread []store.Holdup
	for _, n := range nodes {
		if err := p.Unread(n); err != nil && !slices.Contains(c.r.Skipped, n.Name) {
			unread = append(unread, store.Holdup{Name: n.Name, Why: err.Error()})
		}
	}
	if unread != nil {
		return waiting(store.WaitDevices, unread, "every active device must be read before a phase is undone: reach it, or set its state to out-of-service"), nil
	}
	phase, after := c.course.Phase(c.r.Migration.Phase), slices.Clone(p.States)
	nodes = slices.DeleteFunc(nodes, func(n *fabric.Node) bool { return !slices.Contains(devices, n.Name) })
	err := fleet.Each(ctx, nodes, cpu.Workers(), func(ctx context.Context, n *fabric.Node) error {
		undone, err := c.undone(ctx, p, n, h.job(&c.r, c.plan.Device(n.Name), true))
		if err != nil || undone == nil {
			return err
		}
		if state, err := n.Spec.Parse(*undone); err == nil {
			after[n.Index] = &state
		}
		return nil
	})
	step := migrate.Step{
		Graph: c.fabric.Graph, Before: p.States, After: after, Promised: c.course.Approved.Migration.Promised,
		Live: phase.Live, Idle: phase.Reverse == migrate.Stop,
	}
	// The first phase may also have mended faults, and undoing it brings those back by design.
	if c.r.Migration.Phase == 1 {
		step.Only = migrate.Marks(c.fabric.Graph, p.States) &^ migrate.DSCPs(phase.Live)
		if step.Only == 0 {
			return nil, err
		}
	}
	return waiting(store.WaitDevices, c.breaches(new(migrate.Check(step))), "undoing the phase would leave traffic unprotected"), err
}

// undone is a device's config as its undo would leave it, or nil if that push will fail and say why.
func (c *coordinator) undone(ctx context.Context, p *planner.Planner, n *fabric.Node, job store.PushJob) (*conf.Config, error) {
	now, err := p.Recall(ctx, n)
	if err != nil {
		return nil, err
	}
	seen, err := c.store.ConfigOf(ctx, job.Snapshot)
	if err != nil {
		return nil, err
	}
	patch, err := store.GetJSON[conf.Patch](ctx, c.store, job.Patch)
	if err != nil {
		return nil, err
	}
	if settings, conflict := push.Undo(seen.Settings, patch.Apply(seen.Settings), job.Transient)(now.Config); conflict == nil {
		return new(now.Config.With(settings)), nil
	}
	return nil, nil
}

// undid follows an undo that left nothing of the current phase on the devices.
func (c *coordinator) undid(ctx context.Context) error {
	return c.update(ctx, func(r *store.Rollout) { r.Migration.Current().State = store.PhaseReturning })
}

// stepBack goes on to the phase before, once people and queue pairs have let go of this one.
func (c *coordinator) stepBack(ctx context.Context) error {
	m, started := c.r.Migration, time.Now()
	if m.Phase == 1 {
		reason := c.r.Control.Undo.Reason + "; every device is back as it was"
		if len(c.r.Skipped) > 0 {
			reason += "; skipped: " + plan.Hostlist(c.r.Skipped)
		}
		for _, step := range c.byHand("") {
			reason += fmt.Sprintf("; left to undo on %s: %s", step.Name, step.Why)
		}
		return c.update(ctx, func(r *store.Rollout) {
			r.Migration.Current().State, r.Control.Undo.Done = store.PhaseUndone, true
			stop(r, store.RolledBack, reason)
		})
	}
	if !slices.Contains(m.Current().Confirmed, store.WaitManual) {
		if held := waiting(store.WaitManual, c.byHand("undo this: "), "devices that are not ours to write must take the phase back"); held != nil {
			return c.await(ctx, held, started, nil)
		}
	}
	if held, err := c.queuePairs(ctx); held != nil || err != nil {
		return c.await(ctx, held, started, err)
	}
	return c.goOn(ctx, started, func(_ *store.Tx, r *store.Rollout) error {
		m := r.Migration
		m.Current().State, m.Phase = store.PhaseUndone, m.Phase-1
		phase := m.Current()
		phase.State, phase.Confirmed, phase.Census = store.PhaseTurning, nil, ""
		return nil
	})
}
