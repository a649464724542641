package e2e

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// migrating is a compliant lab whose contract is about to change.
type migrating struct {
	*harness.Harness
	t  *testing.T
	id string
}

func startMigrating(t *testing.T, platforms ...string) *migrating {
	t.Helper()
	return &migrating{t: t, Harness: harness.Start(t, lab.Config{Spines: lab.None, Leaves: 1, Hosts: 2, State: sim.Compliant, Platforms: platforms})}
}

func quickly(args ...string) []string {
	return append(args, "--yes", "--allow", "flap", "--no-gates", "--sample", "10ms", "--waves", "100%", "--no-canary")
}

func (m *migrating) detach() {
	m.t.Helper()
	m.id = harness.JSON[service.RolloutView](m.Harness, 0, quickly("apply", "lab", "--detach")...).ID
}

// until follows the rollout until a test holds, and fails if it comes to rest first.
func (m *migrating) until(what string, holds func(store.Rollout) bool) store.Rollout {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), 3*time.Minute) // only so that a hang says where
	defer cancel()
	r, err := client.Follow(ctx, m.Client(), client.Path("/rollouts/%s", m.id), func(r service.RolloutView) bool { return r.State.Moving() && !holds(r.Rollout) })
	if err != nil || !holds(r.Rollout) {
		m.t.Fatalf("waiting for %s: the rollout is %s: %s (%v)", what, r.State, r.Status, err)
	}
	return r.Rollout
}

func (m *migrating) waitsFor(kind store.WaitKind, devices int) store.Rollout {
	m.t.Helper()
	return m.until(string(kind), func(r store.Rollout) bool {
		w := r.Migration.Waiting
		return w != nil && w.For == kind && w.Count == devices
	})
}

func (m *migrating) ends(state store.RolloutState) store.Rollout {
	m.t.Helper()
	return m.until(string(state), func(r store.Rollout) bool { return r.State == state })
}

func (m *migrating) jobs(device string, kind lab.Kind) {
	m.Inject(lab.Fault{Device: device, Kind: kind})
}

func (m *migrating) alwaysProtected() {
	m.t.Helper()
	if v := m.Verdict(); v.WorstEver != 0 {
		m.t.Errorf("%d pairs were unprotected %s %+v", v.WorstEver, v.WorstCause, v.Exposed)
	}
}

// background runs a command that follows a rollout, and returns a function that waits for its output.
func (m *migrating) background(args ...string) func() string {
	type result struct {
		exit int
		text string
	}
	done := make(chan result, 1)
	go func() {
		exit, stdout, stderr := m.Run(args...)
		done <- result{exit, stdout + stderr}
	}()
	return func() string {
		r := <-done
		if r.exit != 0 {
			m.t.Fatalf("%v: exit status %d\n%s", args, r.exit, r.text)
		}
		return r.text
	}
}

func TestAMigrationWaitsForEvidenceThereAndBack(t *testing.T) {
	t.Parallel()
	m := startMigrating(t, "nxos")
	was := m.Dumps()
	m.Edit("contract.yaml", "dscp: 26, priority: 3", "dscp: 34, priority: 4")
	testenv.Contains(t, m.Must(2, "plan", "lab"), "Phase 1 of 4, expand", "Phase 3 of 4, drain", "holds on 2 links", "check that nothing else sends DSCP 34")
	testenv.Contains(t, m.Must(2, "plan", "lab", "--direct"), "The invariant breaks on 2 of 2 links", "no pause stops DSCP")
	testenv.Contains(t, m.Must(2, "plan", "lab", "--select", "leaf1"), "only its first phase is safe")
	before := harness.JSON[[]store.Snapshot](m.Harness, 0, "snapshot", "list", "lab", "leaf1")[0].ID

	m.detach()
	m.waitsFor(store.WaitDrain, 2)
	m.jobs("host1", lab.FinishJobs) // its idle queue pair stays
	m.jobs("host2", lab.RestartJobs)
	m.waitsFor(store.WaitDrain, 1)
	m.Restart()
	testenv.Contains(t, m.Must(0, "rollout", "show"), "3 drain", "waiting", "host1", `held by "python3"`)
	m.Must(0, "audit", "lab", "--sample", "0s")
	testenv.Contains(t, m.Must(0, "plan", "lab"), "No changes", "is in phase 3 (drain)")
	testenv.Contains(t, m.Must(1, "plan", "lab", "--direct"), "abort it")
	testenv.Contains(t, m.Must(1, "plan", "lab", "--restore", before), "which the snapshot does not meet")
	testenv.Contains(t, m.Must(1, "rollout", "rollback", m.id, "--wave", "1", "--yes"), "roll back the whole rollout")

	// A repair during the drain keeps both classes, and cannot be taken back from under it.
	m.Inject(lab.Fault{Device: "leaf1", Kind: lab.Kind(sim.EditWatchdogOff), Save: true})
	m.Must(2, "audit", "lab", "--sample", "0s")
	m.jobs("host1", lab.RestartJobs)
	testenv.Contains(t, m.waitsFor(store.WaitDevices, 1).Status, "leaf1", "watchdog")
	testenv.Contains(t, m.Must(1, "rollout", "confirm", m.id, "--reason", "sure", "--yes"), "no confirmation can end this wait")
	repair := harness.JSON[service.RolloutView](m.Harness, 0, quickly("apply", "lab")...).ID
	m.ends(store.Succeeded)
	testenv.Contains(t, m.Must(1, "rollout", "rollback", repair, "--yes"), "counts on that")
	testenv.Contains(t, m.Must(0, "plan", "lab"), "No changes")
	testenv.Contains(t, m.Must(1, "plan", "lab", "--restore", before), "would leave traffic unprotected")

	m.Must(0, "rollout", "rollback", m.id, "--yes", "--detach")
	if r := m.waitsFor(store.WaitDrain, 2); r.Migration.Phase != 2 {
		t.Errorf("the rollback drains in phase %d", r.Migration.Phase)
	}
	m.Must(0, "audit", "lab", "--sample", "0s")
	followed := m.background("rollout", "show", m.id, "--follow")
	m.jobs(lab.All, lab.RestartJobs)
	testenv.Contains(t, followed(), "every device is back as it was")
	sameDumps(t, m.Harness, was)
	m.alwaysProtected()
}

func TestUnmanagedHostsMakeManualSteps(t *testing.T) {
	t.Parallel()
	m := startMigrating(t, "nxos")
	m.Edit("fabric.yaml", "name: host2,", "name: host2, managed: false,")
	m.Edit("contract.yaml", "dscp: 26", "dscp: 34")
	testenv.Contains(t, m.Must(2, "plan", "lab"), "host2  not ours to write", "mark RoCE with DSCP 34", "--dscp2prio set,34,3", "NCCL_IB_TC=138", "1 not checked")
	m.detach()
	confirm := func(exit int, more ...string) string {
		return m.Must(exit, append([]string{"rollout", "confirm", m.id, "--yes"}, more...)...)
	}
	m.waitsFor(store.WaitManual, 1)
	testenv.Contains(t, confirm(1), "give a reason")
	confirm(0, "--reason", "the map is in place")
	m.until("the move", func(r store.Rollout) bool { return r.Migration.Phase == 2 && r.Migration.Waiting != nil })
	testenv.Contains(t, confirm(1, "--reason", "twice", "--wait", "1"), "the rollout is at wait 2")
	testenv.Contains(t, confirm(0, "--reason", "moved"), "Recorded")
	testenv.Contains(t, m.waitsFor(store.WaitDrain, 2).Migration.Waiting.Devices[1].Why, "cannot be listed")

	// A device joins only at the current phase.
	testenv.Contains(t, m.importing(1, "{name: leaf9, platform: nxos}"), "state: planned")
	m.importing(0, "{name: leaf9, platform: nxos, state: planned}")

	confirm(0, "--reason", "the jobs were restarted")
	r := m.ends(store.Succeeded)
	if !slices.ContainsFunc(r.Decisions, func(d store.Decision) bool { return d.Action == "confirm" && d.Reason == "the jobs were restarted" }) {
		t.Errorf("decisions: %+v", r.Decisions)
	}
	testenv.Contains(t, r.Status, "left to do on host2")
}

func (m *migrating) importing(exit int, device string) string {
	m.t.Helper()
	if err := os.WriteFile(m.Path("more.yaml"), []byte("kind: fabric\nname: lab\ndevices: ["+device+"]\n"), 0o600); err != nil {
		m.t.Fatal(err)
	}
	return m.Must(exit, "import", m.Path("more.yaml"))
}

func TestAnAbortedMigrationLeavesItsQueuePairsToTheNext(t *testing.T) {
	t.Parallel()
	m := startMigrating(t, "nxos")
	m.Edit("contract.yaml", "dscp: 26, priority: 3", "dscp: 34, priority: 4")
	m.detach()
	m.waitsFor(store.WaitDrain, 2)
	first := m.id
	m.Must(0, "rollout", "abort", first)
	m.detach()
	if r := m.waitsFor(store.WaitDrain, 2); len(r.Migration.Phases) != 2 {
		t.Errorf("phases: %+v", r.Migration.Phases)
	}
	m.jobs(lab.All, lab.RestartJobs)
	m.ends(store.Succeeded)
	testenv.Contains(t, m.Must(1, "rollout", "rollback", first, "--yes"), "roll that back first")

	m.Edit("contract.yaml", "host: 4200", "host: 1500")
	m.detach()
	m.waitsFor(store.WaitStop, 2)
	m.jobs(lab.All, lab.StopJobs)
	m.ends(store.Succeeded)
	m.jobs(lab.All, lab.StartJobs)
	m.alwaysProtected()

	m.Edit("contract.yaml", "mode: lossless", "mode: lossy")
	testenv.Contains(t, m.Must(1, quickly("apply", "lab")...), "no safe order", "--accept-unprotected")
	testenv.Contains(t, m.Must(0, quickly("apply", "lab", "--accept-unprotected")...), "PFC goes off on the leaves", "in 2 phases")
}

// One apply follows all seven phases, with the gates on, through every switch platform.
func TestOneApplyFollowsAPriorityChangeOnAMixedLab(t *testing.T) {
	if os.Getenv("LOSSLESS_LONG") == "" {
		t.Skip("set LOSSLESS_LONG=1")
	}
	t.Parallel()
	m := &migrating{t: t, Harness: harness.Start(t, lab.Config{Hosts: 4, State: sim.Compliant, Platforms: []string{"cumulus", "nxos", "sonic", "eos", "junos"}})}
	was := m.Dumps()
	m.Edit("contract.yaml", "priority: 3", "priority: 4")
	drains := func(state store.RolloutState, phases ...int) {
		for _, phase := range phases {
			m.until("a drain", func(r store.Rollout) bool {
				return r.State == state && r.Migration.Phase == phase && r.Migration.Waiting != nil && r.Migration.Waiting.For == store.WaitDrain
			})
			m.jobs(lab.All, lab.StartJobs)
			m.Must(0, "audit", "lab", "--sample", "0s")
			m.jobs(lab.All, lab.RestartJobs)
		}
	}
	started := make(chan store.Rollout)
	go func() {
		defer close(started)
		_ = service.Watch(m.Admin(), m.Service, func(ctx context.Context) (store.Page[store.Rollout], error) {
			return m.Service.Rollouts.List(ctx, "lab", store.Cursor{})
		}, func(p store.Page[store.Rollout]) bool {
			for _, r := range p.Items {
				started <- r
			}
			return len(p.Items) == 0
		})
	}()
	applied := m.background("apply", "lab", "--yes", "--allow", "flap", "--soak", "0s")
	m.id = (<-started).ID
	drains(store.Running, 3, 6)
	testenv.Contains(t, applied(), "in 7 phases", "gate: pass")
	m.Must(0, "rollout", "rollback", m.id, "--yes", "--detach")
	drains(store.RollingBack, 5, 2)
	m.ends(store.RolledBack)
	sameDumps(t, m.Harness, was)
	m.alwaysProtected()
}
