package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/rollout"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

// follow shows a rollout until it comes to rest, unless detach is set. It fails if that is not in the wanted state.
func (a *app) follow(ctx context.Context, c client.Client, r service.RolloutView, detach bool, wanted store.RolloutState) (err error) {
	if id := r.ID; !detach && r.State.Moving() {
		if a.format != "json" {
			a.log.line("\nFollowing rollout %s", id)
		}
		r, err = client.Follow(ctx, c, client.Path("/rollouts/%s", id), a.liveView())
		if a.log.redraw(); err != nil {
			return fmt.Errorf("stopped following (%v); the rollout goes on: see lossless rollout show %s", err, id) //nolint:errorlint // an interrupt must keep this text
		}
	}
	if err := a.showRollout(ctx, c, r); err != nil || detach || r.State == wanted {
		return err
	}
	failedGate := slices.ContainsFunc(r.Waves, func(w store.Wave) bool {
		return w.State == store.WaveReleasing && w.Gate != nil && w.Gate.Verdict == gate.Fail
	})
	if r.State.Active() && !failedGate {
		return exitPending
	}
	return exitFailed
}

// liveView redraws the waves on a terminal, and elsewhere prints each new status.
func (a *app) liveView() func(service.RolloutView) bool {
	said := ""
	return func(r service.RolloutView) bool {
		var lines []string
		if m := r.Migration; m != nil {
			lines = append(lines, fmt.Sprintf("  phase %d of %d: %s", m.Phase, len(m.Phases), m.Current().Title))
		}
		for _, w := range r.Waves {
			if r.Migration != nil && w.Phase != r.Migration.Phase {
				continue
			}
			ended := 0
			for state, n := range r.Tallies[w.Number] {
				if state.Final() {
					ended += n
				}
			}
			lines = append(lines, fmt.Sprintf("  wave %-12s %s %4d/%-4d %-9s %s", waveLabel(w), bar(ended, len(w.Devices)), ended, len(w.Devices), w.State, waveResult(r, w)))
		}
		a.log.redraw(append(lines, "  "+r.Status)...)
		if a.log.width == 0 && a.format != "json" && r.Status != said && r.State.Moving() {
			a.log.line("  %s", r.Status)
			said = r.Status
		}
		return r.State.Moving()
	}
}

func waveLabel(w store.Wave) string {
	if w.Undoes != 0 {
		return fmt.Sprintf("%d undoes %d", w.Number, w.Undoes)
	}
	return waveName(w.Number, w.Wave)
}

func waveResult(r service.RolloutView, w store.Wave) string {
	var parts []string
	tally := r.Tallies[w.Number]
	for _, state := range slices.Sorted(maps.Keys(tally)) {
		parts = append(parts, fmt.Sprint(tally[state], " ", state))
	}
	if w.Gate != nil {
		parts = append(parts, "gate: "+string(w.Gate.Verdict))
	}
	return strings.Join(parts, ", ")
}

// rolloutReport is a rollout with each device's pushes.
type rolloutReport struct {
	service.RolloutView
	Pushes []store.Push `json:"pushes"`
}

func (a *app) showRollout(ctx context.Context, c client.Client, r service.RolloutView) error {
	pushes, err := client.List[store.Push](ctx, c, client.Path("/rollouts/%s/pushes", r.ID), nil, 0)
	return errors.Join(err, show(a, rolloutReport{r, pushes}, func() { a.out.rollout(r, pushes) }))
}

func (s *screen) rollout(r service.RolloutView, pushes []store.Push) {
	var rows [][]string
	var phases []int
	for _, w := range r.Waves {
		if len(w.Devices) > 0 {
			phases = append(phases, w.Phase)
			rows = append(rows, []string{waveLabel(w), plan.Hostlist(w.Devices), string(w.State), waveResult(r, w)})
		}
	}
	s.line("")
	heading, rows := phaseColumn([]string{"WAVE", "DEVICES", "STATE", "RESULT"}, rows, phases)
	s.table("", heading, rows)
	s.migration(r.Migration)
	for _, w := range r.Waves {
		if w.Gate != nil && w.Gate.Verdict != gate.Pass {
			s.gate(w)
		}
	}
	last := map[string]store.Push{}
	for _, p := range pushes {
		last[p.Device] = p
	}
	for _, p := range pushes {
		if p.Error != "" && last[p.Device].ID == p.ID {
			s.pushProblem(p)
		}
	}
	tone := map[store.RolloutState]colour{store.Succeeded: green, store.RolledBack: cyan, store.Failed: red, store.Aborted: red}[r.State]
	s.line("\n%s of %s %s: %s", s.paint(bold, "Rollout "+r.ID), r.Fabric, s.paint(cmp.Or(tone, yellow), string(r.State)), r.Status)
	if !r.State.Moving() && (r.State.Active() || r.State == store.Failed) {
		s.line("Next: lossless rollout %s %s", strings.Join(nextActions(r.Rollout, last), "|"), r.ID)
	}
}

// nextActions lists what the state allows and has something to act on. last is each device's newest push.
func nextActions(r store.Rollout, last map[string]store.Push) (actions []string) {
	var failed, stuck bool
	for name, p := range last {
		failed = failed || p.State.Failed() && !slices.Contains(r.Skipped, name)
		stuck = stuck || p.State == push.NeedsAttention
	}
	waveDone := slices.ContainsFunc(r.Waves, func(w store.Wave) bool { return w.State == store.WaveDone })
	pointless := map[rollout.Action]bool{
		rollout.Resume:   stuck,
		rollout.Promote:  stuck || !waveDone || r.Options.Promote != fabric.Manual || r.Control.Undo != nil,
		rollout.Retry:    !failed,
		rollout.Rollback: len(last) == 0,
		rollout.Confirm:  r.Migration == nil || r.Migration.Waiting == nil,
	}
	for _, action := range service.Actions {
		if action.Applies(r.State) && !pointless[action.Action] {
			actions = append(actions, string(action.Action))
		}
	}
	return actions
}

func (s *screen) gate(w store.Wave) {
	s.line("\nThe gate of wave %d:", w.Number)
	for _, check := range w.Gate.Checks {
		if check.Verdict != gate.Pass {
			s.line("  %s %s", s.paint(map[gate.Verdict]colour{gate.Fail: red, gate.Inconclusive: yellow}[check.Verdict], string(check.Verdict)), check.Name)
			s.block(plain, "    ", strings.Join(check.Details, "\n"))
		}
	}
}

func (s *screen) pushProblem(p store.Push) {
	tone := yellow
	if p.State == push.NeedsAttention {
		tone = red
	}
	s.line("\n%s is %s:", s.paint(bold, p.Device), s.paint(tone, string(p.State)))
	s.block(plain, "    ", p.Error)
	s.block(plain, "    ", p.Attention)
}
