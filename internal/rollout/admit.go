package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/hook"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/store"
)

// admission is the part of a wave that may go now, and why the rest may not.
type admission struct {
	devices, hosts []string
	why            string
	// unsafe means that redundancy holds the rest back, which waiting may not cure.
	unsafe bool
	sample gate.Sample
	// known is the part of the sample that the last wave's gate took.
	known gate.Interval
}

// admit starts as much of a pending wave as the clock, freezes, redundancy and the hooks allow.
func (c *coordinator) admit(ctx context.Context, w store.Wave) error {
	patience := time.Now().Add(c.r.Options.Recover.Or(0))
	for {
		if w.Devices = without(w.Devices, c.r.Skipped); len(w.Devices) == 0 {
			return c.update(ctx, func(r *store.Rollout) { r.Wave(w.Number).State = store.WaveDropped })
		}
		if open, err := c.awaitWindow(ctx, w); !open || err != nil {
			return err
		}
		a, err := c.admission(ctx, w)
		if err != nil || asked(&c.r) {
			return err
		}
		if len(a.devices) > 0 {
			return c.begin(ctx, w, a)
		}
		if i := current(&c.r); !a.unsafe && mayDefer(w) && !w.Deferred && i < len(c.r.Waves)-1 {
			return c.update(ctx, func(r *store.Rollout) {
				w.Deferred = true
				r.Waves = append(slices.Delete(r.Waves, i, i+1), w)
			})
		}
		if !a.unsafe {
			patience = time.Now().Add(c.r.Options.Recover.Or(0))
		} else if time.Now().After(patience) {
			return c.halt(ctx, store.Paused, "wave %d cannot start: %s. Repair what is down, or skip the device, then resume", w.Number, a.why)
		}
		if err := c.say(ctx, "wave %d waits: %s", w.Number, a.why); err != nil {
			return err
		}
		if err := c.wait(ctx, lookAgain(&c.r)); err != nil {
			return err
		}
		if c.fabric, err = c.fleet.Fabric(ctx, c.r.Fabric); err != nil {
			return err
		}
	}
}

// mayDefer reports whether other waves may go first: not before a canary, and not within an undo.
func mayDefer(w store.Wave) bool { return !w.Canary && w.Undoes == 0 }

// exempt reports whether a wave passes start times, windows and freezes. A rollback never waits for them.
func (c *coordinator) exempt(w store.Wave) bool { return w.Undoes != 0 || c.r.Options.Emergency != "" }

// awaitWindow reports whether the wave can start now and end inside a window. If not, it waits a while.
func (c *coordinator) awaitWindow(ctx context.Context, w store.Wave) (bool, error) {
	if c.exempt(w) {
		return true, nil
	}
	takes := c.plan.Takes(w.Devices, c.r.Concurrency)
	if o := c.r.Options; !o.NoGates {
		takes += o.Sample.Or(0) + max(o.Soak.Or(0), o.Sample.Or(0))
	}
	now := time.Now()
	start, ok := plan.NextStart(c.fabric.Rollout.Windows, slices.MaxFunc([]time.Time{now, c.r.Options.StartAt}, time.Time.Compare), takes)
	if !ok {
		return false, c.halt(ctx, store.Paused, "wave %d needs about %s, and no maintenance window is that long", w.Number, takes.Round(time.Second))
	}
	if !start.After(now) {
		return true, nil
	}
	if err := c.say(ctx, "wave %d waits until %s", w.Number, start.Format("Mon 2 Jan 15:04:05 MST")); err != nil {
		return false, err
	}
	return false, c.wait(ctx, min(time.Until(start), lookAgain(&c.r)))
}

func (c *coordinator) admission(ctx context.Context, w store.Wave) (a admission, err error) {
	a.known, c.soaked = c.soaked.before(w, time.Now()), soak{} // once only: a wave that waits looks again
	if a.devices, a.why, err = c.unfrozen(ctx, w, w.Devices); err != nil || len(a.devices) == 0 {
		return a, err
	}
	disruptive := w.Disruption.Exceeds(device.None)
	recent := a.known.Last
	if disruptive { // redundancy is judged on what the switches show now
		recent = withoutSwitches(c.fabric.Graph, recent)
	}
	if disruptive || c.gated(w) {
		if a.sample, err = c.sample(ctx, a.devices, recent); err != nil {
			return a, err
		}
	}
	newOutage := func() *plan.Outage { return nil }
	if disruptive {
		if newOutage, err = c.outages(ctx, a.sample); err != nil {
			return a, err
		}
		c.keepRedundancy(&a, newOutage())
	}
	if len(a.devices) == 0 || len(c.fabric.Rollout.Hooks) == 0 {
		return a, nil
	}
	return a, c.askBefore(ctx, w, &a, newOutage)
}

func (c *coordinator) unfrozen(ctx context.Context, w store.Wave, devices []string) (free []string, why string, err error) {
	if c.exempt(w) {
		return devices, "", nil
	}
	freezes, err := c.store.Freezes(ctx, c.r.Fabric)
	for _, f := range freezes {
		if f.Device == "" || slices.Contains(devices, f.Device) {
			devices = filter(devices, func(name string) bool { return f.Device != "" && name != f.Device })
			why = fmt.Sprintf("%s was frozen by %s: %s", cmp.Or(f.Device, "the fabric"), f.Actor, f.Reason)
		}
	}
	return devices, why, err
}

// outages returns a maker of Outages that hold what is down, unreachable or in doubt right now.
func (c *coordinator) outages(ctx context.Context, sample gate.Sample) (func() *plan.Outage, error) {
	states, err := c.fabric.States(ctx)
	if err != nil {
		return nil, err
	}
	doubtful, err := c.store.DevicesInDoubt(ctx, c.r.Fabric)
	redundancy := plan.NewRedundancy(c.fabric.Graph, states.Of)
	return func() *plan.Outage { return c.outage(redundancy, doubtful, sample) }, err
}

func (c *coordinator) outage(r *plan.Redundancy, doubtful []string, sample gate.Sample) *plan.Outage {
	o := r.NewOutage()
	for _, name := range doubtful {
		o.Out(c.fabric.Node(name))
	}
	for name, seen := range sample {
		n := c.fabric.Node(name)
		if seen.Error != "" {
			o.Out(n)
		}
		for port, status := range seen.Ports {
			if p := n.Port(port); p != nil && (status.Up.Is(false) || status.Bundled.Is(false)) {
				o.Down(p.Link)
			}
		}
	}
	return o
}

func (c *coordinator) takeOut(o *plan.Outage, name string) error {
	if n := c.fabric.Node(name); n != nil && o != nil {
		return o.Take(n, c.plan.ChangeOf(name).Hit())
	}
	return nil
}

func (c *coordinator) keepRedundancy(a *admission, o *plan.Outage) {
	a.devices = filter(a.devices, func(name string) bool {
		err := c.takeOut(o, name)
		if err != nil {
			a.why, a.unsafe = fmt.Sprintf("%s must not be changed now, since %v", name, err), true
		}
		return err == nil
	})
	a.hosts = portname.Sorted(o.Hosts())
}

// askBefore lets the hooks put off the devices that would hit busy hosts.
func (c *coordinator) askBefore(ctx context.Context, w store.Wave, a *admission, newOutage func() *plan.Outage) error {
	if len(without(a.hosts, c.r.Held)) > 0 {
		if err := c.update(ctx, func(r *store.Rollout) { r.Held = portname.Sorted(slices.Concat(r.Held, a.hosts)) }); err != nil {
			return err
		}
	}
	w.Devices, w.Hosts = a.devices, a.hosts
	answer := c.ask(ctx, hook.Before, w, "")
	a.sample, a.known = nil, gate.Interval{} // draining changes the traffic
	switch answer.Answer {
	case hook.Fail:
		a.devices = nil
		return cmp.Or(ctx.Err(), c.halt(ctx, store.Paused, "before wave %d: %s", w.Number, answer.Message))
	case hook.Wait:
		a.why, a.unsafe = answer.Message, false
		o := newOutage()
		a.devices = filter(a.devices, func(name string) bool {
			if len(answer.Busy) == 0 || c.takeOut(o, name) != nil {
				return false
			}
			if o != nil && slices.ContainsFunc(o.Hosts(), func(host string) bool { return slices.Contains(answer.Busy, host) }) {
				o.Release(c.fabric.Node(name))
				return false
			}
			return true
		})
		if o != nil {
			a.hosts = portname.Sorted(o.Hosts())
		}
	}
	return nil
}

// ask puts a stage to every hook, and returns the most cautious answer.
func (c *coordinator) ask(ctx context.Context, stage hook.Stage, w store.Wave, outcome string) hook.Answer {
	request := hook.Request{
		Stage: stage, Fabric: c.r.Fabric, Rollout: c.r.ID, Wave: w.Number, Disruption: device.Worst(w.Disruption), Devices: w.Devices, Hosts: w.Hosts, Outcome: outcome,
	}
	all := hook.Answer{Answer: hook.Go}
	for _, h := range c.fabric.Rollout.Hooks {
		answer := c.hooks.Ask(ctx, h, request)
		if answer.Answer == hook.Fail || answer.Answer == hook.Wait && len(answer.Busy) == 0 {
			return answer
		}
		if answer.Answer == hook.Wait {
			answer.Busy = append(answer.Busy, all.Busy...)
			all = answer
		}
	}
	return all
}

// begin takes the counters' baseline and starts the admitted devices. The others get a later wave.
func (c *coordinator) begin(ctx context.Context, w store.Wave, a admission) error {
	var baseline []store.Blob
	if c.gated(w) {
		if err := c.say(ctx, "wave %d: reading counters before the change", w.Number); err != nil {
			return err
		}
		before, err := c.interval(ctx, a.devices, a.sample, a.known, c.r.Options.Sample.Or(0))
		if err != nil {
			return err
		}
		blob, err := store.JSONBlob(before)
		if err != nil {
			return err
		}
		baseline, w.Baseline = append(baseline, blob), blob.Hash
	}
	return c.transact(ctx, func(tx *store.Tx, r *store.Rollout) error {
		if asked(r) {
			return nil
		}
		i := current(r)
		later := i + 1
		if mayDefer(w) && !a.unsafe {
			later = len(r.Waves)
		}
		r.Waves[i].Devices = w.Devices
		split(r, i, later, a.devices)
		started := &r.Waves[i]
		started.State, started.StartedAt, started.Hosts, started.Baseline = store.WavePushing, store.Now(), a.hosts, w.Baseline
		r.Status = fmt.Sprintf("wave %d: pushing %s", w.Number, count(len(a.devices), "device"))
		if w.Undoes != 0 {
			r.Status = fmt.Sprintf("wave %d: taking wave %d back on %s", w.Number, w.Undoes, count(len(a.devices), "device"))
		}
		if err := tx.PutBlobs(ctx, baseline...); err != nil {
			return err
		}
		return tx.Log(ctx, store.Event{Fabric: r.Fabric, Kind: "wave.started", Subject: r.ID, Message: r.Status})
	})
}
