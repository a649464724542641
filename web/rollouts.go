package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/rollout"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

func showRollouts(q *request) error {
	list, err := q.svc.Rollouts.List(q.Context(), q.fabric(), q.cursor())
	freezes, freezesErr := q.svc.Freezes.List(q.Context(), q.fabric())
	if err := cmp.Or(err, freezesErr); err != nil {
		return err
	}
	live := slices.ContainsFunc(list.Items, func(r store.Rollout) bool { return r.State.Active() })
	return q.show(page{Title: "Rollouts", Fabric: q.fabric(), Section: "Rollouts", Live: live}, rolloutsPage(q.fabric(), list, freezes))
}

// rolloutView is a rollout with one of its waves opened.
type rolloutView struct {
	service.RolloutView
	// Open is nil while there is no wave.
	Open *store.Wave
	// Turns holds each device of the open wave, those in trouble first.
	Turns   []store.Turn
	Freezes []store.Freeze
}

func showRollout(q *request) (err error) {
	var v rolloutView
	if v.RolloutView, err = q.svc.Rollouts.Get(q.Context(), q.id()); err != nil {
		return err
	}
	if v.Open = currentWave(v.Rollout); q.query("wave") != "" {
		if v.Open = v.Wave(q.fields().number("wave")); v.Open == nil {
			return fail.NotFound.New("rollout %s has no wave %q", v.ID, q.query("wave"))
		}
	}
	if v.Open != nil {
		v.Turns, err = q.turns(v.Rollout, v.Open)
	}
	if err == nil && v.State.Active() {
		v.Freezes, err = q.svc.Freezes.List(q.Context(), v.Fabric)
	}
	if err != nil {
		return err
	}
	// Someone else may take a failed rollout up again.
	live := v.State.Active() || v.State == store.Failed
	return q.show(page{Title: "Rollout " + string(v.State), Fabric: v.Fabric, Section: "Rollouts", Live: live}, rolloutPage(v))
}

// currentWave is the one to look at: the last whose gate failed once all has stopped, else the last that started.
func currentWave(r store.Rollout) *store.Wave {
	var found *store.Wave
	for i, w := range slices.Backward(r.Waves) {
		if r.State == store.Failed && w.Gate != nil && w.Gate.Verdict == gate.Fail {
			return &r.Waves[i]
		}
		if found == nil && (i == 0 || !w.StartedAt.IsZero()) {
			found = &r.Waves[i]
		}
	}
	return found
}

func (q *request) turns(r store.Rollout, w *store.Wave) ([]store.Turn, error) {
	started, err := q.svc.Rollouts.Turns(q.Context(), r.ID, w.Number)
	if err != nil {
		return nil, err
	}
	turns := make([]store.Turn, len(w.Devices))
	for i, name := range w.Devices {
		if turns[i] = started[name]; turns[i].ID == "" {
			turns[i].Device, turns[i].State = name, push.Pending
			if slices.Contains(r.Skipped, name) {
				turns[i].State = push.Skipped
			}
		}
	}
	slices.SortStableFunc(turns, func(a, b store.Turn) int { return harm(b.State) - harm(a.State) })
	return turns, nil
}

func approveRollout(q *request) error { return q.act(rollout.Approve) }

func steerRollout(q *request) error { return q.act(rollout.Action(q.PathValue("action"))) }

func (q *request) act(action rollout.Action) error {
	f := q.fields()
	order := service.Order{
		Reason: f.text("reason"), Devices: f.words("devices"), Wave: f.number("wave"), Wait: f.number("wait"),
		Allow: f.disruption("allow"), PlanHash: f.text("plan_hash"),
	}
	if err := f.Err(); err != nil {
		return err
	}
	if _, err := q.svc.Rollouts.Act(q.Context(), q.id(), action, order); err != nil {
		return err
	}
	return q.done(at("rollouts", q.id()), "")
}

func (f *fields) disruption(name string) device.Disruption {
	d, err := device.ParseDisruption(cmp.Or(f.text(name), string(device.None)))
	if err != nil {
		f.problems.Add(name, "%v", err)
	}
	return d
}

// showRecord serves the change record, which is one file with its own styles and no script.
func showRecord(q *request) error {
	record, err := q.svc.Rollouts.Record(q.Context(), q.id())
	if err != nil {
		return err
	}
	q.w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox")
	q.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	return record.WriteHTML(q.w)
}

func showPush(q *request) error {
	p, err := q.svc.Rollouts.Push(q.Context(), q.id())
	if err != nil {
		return err
	}
	return q.show(page{Title: "Push to " + p.Device, Fabric: p.Fabric, Section: "Rollouts", Live: !p.State.Final()}, pushPage(p))
}

func rolloutName(r store.Rollout) string {
	return cmp.Or(shorten(r.Options.Reason, 80), "Rollout "+shortID(r.ID))
}

func waveName(w store.Wave) string {
	name := fmt.Sprint("Wave ", w.Number)
	switch {
	case w.Undoes != 0:
		name += fmt.Sprint(" · undoes wave ", w.Undoes)
	case w.Canary:
		name += " · canary"
	}
	return name
}

// waveState puts what went wrong before the stage that a wave has reached.
func waveState(r service.RolloutView, w store.Wave) (tone, string) {
	tally := r.Tallies[w.Number]
	switch {
	case tally[push.NeedsAttention] > 0:
		return bad, "needs attention"
	case w.Gate != nil && w.Gate.Verdict == gate.Fail:
		return bad, "gate failed"
	case tally[push.Reverted]+tally[push.Stale] > 0 && tally.Busy() == 0:
		return warn, "push failed"
	case w.Gate != nil && w.Gate.Verdict == gate.Inconclusive:
		return unknown, "inconclusive"
	case toneOf(w.State) == busy && !r.State.Moving():
		return warn, "stopped"
	}
	return toneOf(w.State), string(w.State)
}

// progress sums the pushes of some waves: those that arrived, those in trouble, and those under way.
func progress(r service.RolloutView, waves ...store.Wave) (total int64, parts []part) {
	parts = []part{{Tone: good}, {Tone: warn}, {Tone: bad}, {Tone: busy}}
	for _, w := range waves {
		t := r.Tallies[w.Number]
		total += int64(len(w.Devices))
		for i, n := range []int{t[push.Done] + t[push.Unchanged], t[push.Reverted] + t[push.Stale] + t[push.Skipped], t[push.NeedsAttention], t.Busy()} {
			parts[i].N += int64(n)
		}
	}
	return total, parts
}

// overall is a rollout's progress, and what that counts. A migration counts phases: the later ones have no waves yet.
func overall(r service.RolloutView) (total int64, parts []part, steps string) {
	if r.Migration == nil || len(r.Migration.Phases) == 1 {
		total, parts = progress(r, r.Waves...)
		return total, parts, "pushes"
	}
	parts = []part{{Tone: good}, {Tone: warn}, {Tone: busy}}
	for _, p := range r.Migration.Phases {
		if i := slices.IndexFunc(parts, func(share part) bool { return share.Tone == toneOf(p.State) }); i >= 0 {
			parts[i].N++
		}
	}
	return int64(len(r.Migration.Phases)), parts, "phases"
}

// headline is a rollout's status, less the details of a wait, which have a card of their own.
func headline(r store.Rollout) string {
	if m := r.Migration; m != nil && m.Waiting != nil && r.State.Moving() {
		return fmt.Sprintf("Phase %d of %d is waiting", m.Phase, len(m.Phases))
	}
	return sentence(r.Status)
}

func worstFirst(checks []gate.Check) []gate.Check {
	return slices.SortedStableFunc(slices.Values(checks), func(a, b gate.Check) int { return harm(b.Verdict) - harm(a.Verdict) })
}

// written lists the devices that a rollback of one wave, or of all for 0, may push.
func written(r store.Rollout, wave int) (devices []string) {
	for _, w := range r.Waves {
		if w.Undoes == 0 && !w.StartedAt.IsZero() && (wave == 0 || wave == w.Number) {
			devices = append(devices, w.Devices...)
		}
	}
	return portname.Sorted(devices)
}

// failedGate is the wave that going on would override, or nil.
func (v rolloutView) failedGate() *store.Wave {
	i := slices.IndexFunc(v.Waves, func(w store.Wave) bool { return w.State != store.WaveDone && w.State != store.WaveDropped })
	if i < 0 || v.Control.Undo != nil || v.Waves[i].Gate == nil || v.Waves[i].Gate.Verdict == gate.Pass {
		return nil
	}
	return &v.Waves[i]
}

func (v rolloutView) anyFailed() bool {
	_, parts := progress(v.RolloutView, v.Waves...)
	return parts[1].N+parts[2].N > 0
}

// consent says what a disruption means.
func consent(d device.Disruption) string {
	return map[device.Disruption]string{
		device.None: "No traffic is disrupted.", device.Loss: "Packets may be lost for a moment.",
		device.Flap: "Links may go down and come back.", device.Reboot: "Devices may reboot.",
	}[device.Worst(d)]
}

func disruptionsFrom(least device.Disruption) (all []option) {
	for _, d := range []device.Disruption{device.None, device.Loss, device.Flap, device.Reboot} {
		if !least.Exceeds(d) {
			all = append(all, option{string(d), string(d) + ": " + consent(d)})
		}
	}
	return all
}
