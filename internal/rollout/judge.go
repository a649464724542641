package rollout

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/hook"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/store"
)

// gated reports whether a wave is judged. An undo is not: there is nothing better to go back to.
func (c *coordinator) gated(w store.Wave) bool { return !c.r.Options.NoGates && w.Undoes == 0 }

// judge runs the gate of a wave whose pushes have ended, and does what the policy says.
func (c *coordinator) judge(ctx context.Context, w store.Wave) error {
	h, err := readHistory(ctx, c.store, &c.r)
	if err != nil {
		return err
	}
	var result *gate.Result
	if done := filter(w.Devices, func(name string) bool { return h.last(name).Outcome() == push.Done }); c.gated(w) && len(done) > 0 {
		if result, err = c.gate(ctx, w, done); err != nil {
			return err
		}
	}
	return c.transact(ctx, func(tx *store.Tx, r *store.Rollout) error {
		judged := r.Wave(w.Number)
		if judged.State, judged.Gate = store.WaveReleasing, result; result == nil {
			return nil
		}
		react(r, w.Number, result)
		message := fmt.Sprintf("wave %d: %s", w.Number, cmp.Or(result.Reason(), "every check passed"))
		return tx.Log(ctx, store.Event{Fabric: r.Fabric, Kind: "gate." + string(result.Verdict), Subject: r.ID, Message: message})
	})
}

func react(r *store.Rollout, wave int, result *gate.Result) {
	failed := fmt.Sprintf("the gate of wave %d failed (%s)", wave, result.Reason())
	switch {
	case result.Verdict == gate.Inconclusive && r.Options.OnInconclusive == fabric.PauseInDoubt:
		stop(r, store.Paused, fmt.Sprintf("the gate of wave %d is inconclusive (%s): resume to go on, or roll back", wave, result.Reason()))
	case result.Verdict != gate.Fail || asked(r):
	case r.Options.OnFailure == fabric.PauseOnFailure:
		stop(r, store.Paused, failed+": roll back, or resume with a reason")
	case r.Options.OnFailure == fabric.RollBackWave:
		r.Control.Undo = &store.Undo{Wave: wave, Reason: failed}
	default:
		r.Control.Undo = &store.Undo{Reason: failed}
	}
}

// gate waits out the declared disruption, then soaks and compares.
func (c *coordinator) gate(ctx context.Context, w store.Wave, done []string) (*gate.Result, error) {
	before, err := store.GetJSON[gate.Interval](ctx, c.store, w.Baseline)
	if err != nil {
		return nil, err
	}
	if err := c.say(ctx, "wave %d: waiting for links and neighbours", w.Number); err != nil {
		return nil, err
	}
	o := c.r.Options
	var first gate.Sample
	for deadline := time.Now().Add(o.Recover.Or(0)); ; {
		if first, err = c.sample(ctx, w.Devices, nil); err != nil {
			return nil, err
		}
		recovery := gate.Recovery(before.Last, first)
		if recovery.Verdict != gate.Fail {
			break
		}
		if time.Now().After(deadline) {
			return &recovery, nil
		}
		if err := c.wait(ctx, lookAgain(&c.r)); err != nil {
			return nil, err
		}
	}
	length := o.Sample.Or(0)
	if o.Emergency == "" {
		length = max(length, o.Soak.Or(0))
	}
	if err := c.say(ctx, "wave %d: soaking for %s", w.Number, length); err != nil {
		return nil, err
	}
	after, err := c.interval(ctx, w.Devices, first, gate.Interval{}, length)
	if err != nil {
		return nil, err
	}
	result := gate.Judge(before, after, done, float64(*o.MaxPauses))
	if result.Verdict == gate.Pass && len(c.fabric.Rollout.Hooks) == 0 { // hooks drain hosts, which changes the traffic
		c.soaked = soak{after, w.Phase, time.Now()}
	}
	return &result, nil
}

// release gives a judged wave's hosts back through the after-wave hooks, and ends the wave.
func (c *coordinator) release(ctx context.Context, w store.Wave) error {
	switch answer := c.ask(ctx, hook.After, w, "passed"); answer.Answer {
	case hook.Fail:
		return cmp.Or(ctx.Err(), c.halt(ctx, store.Paused, "after wave %d: %s", w.Number, answer.Message))
	case hook.Wait:
		return cmp.Or(c.say(ctx, "after wave %d: %s", w.Number, answer.Message), c.wait(ctx, lookAgain(&c.r)))
	}
	return c.update(ctx, func(r *store.Rollout) {
		ended := r.Wave(w.Number)
		ended.State, ended.EndedAt, r.Held = store.WaveDone, store.Now(), without(r.Held, w.Hosts)
		if r.Options.Promote == fabric.Manual && w.Undoes == 0 && current(r) < len(r.Waves) {
			stop(r, store.Paused, fmt.Sprintf("wave %d is done: promote to start the next", w.Number))
		}
	})
}
