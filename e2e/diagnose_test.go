package e2e

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/diagnose"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func smallLoadedLab(idle bool) lab.Config {
	return lab.Config{Spines: 1, Leaves: 2, Hosts: 2, State: sim.Compliant, Platforms: []string{"cumulus"}, Idle: idle, Unwatched: true}
}

func TestStormAndAdvice(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, smallLoadedLab(false))
	testenv.Contains(t, h.Must(0, "storm", "lab"), "no port is paused")
	testenv.Contains(t, h.Must(1, "storm", "lab", "--sample", "0s"), "more than 0s")

	h.Inject(lab.Fault{Device: "host1", Kind: lab.SlowReceiver})
	before := h.Dumps()
	storm := harness.JSON[diagnose.Storm](h, 2, "storm", "lab")
	if len(storm.Sources) != 1 || storm.Sources[0].Place() != "host1:ens1f0np0" || storm.Victims[0].Device != "host2" || storm.Victims[0].Hops != 3 {
		t.Errorf("%+v", storm)
	}
	past := harness.JSON[[]store.Survey](h, 0, "storm", "lab", "--history")
	if len(past) != 2 {
		t.Fatalf("the past searches are %+v", past)
	}
	testenv.Contains(t, h.Must(0, "storm", "lab", "--show", past[1].ID), "no port is paused")
	testenv.Contains(t, h.Must(2, "storm", "lab", "--show", "latest"), "host1:ens1f0np0")
	testenv.Contains(t, h.Must(1, "storm", "other", "--show", past[1].ID), "is of fabric lab, not other")
	testenv.Contains(t, h.Must(1, "advise", "lab", "--show", "latest"), "has not been run on lab")
	if snapshots := h.Must(0, "snapshot", "list", "lab", "leaf1"); !strings.Contains(snapshots, "There are none") {
		t.Errorf("a configuration was read: %s", snapshots)
	}
	testenv.Contains(t, h.Must(2, "advise", "lab"), "Recommendation: lossy (now lossless)", "head-of-line blocking, not loss", "mode: lossy", "rp_cnp_handled", "0 of 2 NIC ports", "Not claimed")

	h.Inject(lab.Fault{Device: "host1", Kind: lab.PauseStorm})
	h.Inject(lab.Fault{Device: "host1", Kind: lab.Unreachable})
	testenv.Contains(t, h.Must(2, "storm", "lab"), "host1:ens1f0np0 (storm)", "on leaf1 (not run)", "swp1 link state down", "swp1 link state up", "no rates from 1 device")
	testenv.Equal(t, harness.JSON[diagnose.Advice](h, 2, "advise", "lab").Unread, []string{"host1"})
	h.Inject(lab.Fault{Device: "host1", Kind: lab.Clear})
	if !maps.Equal(before, h.Dumps()) {
		t.Error("a device was changed")
	}

	h.Inject(lab.Fault{Device: lab.All, Kind: lab.StopJobs})
	testenv.Contains(t, h.Must(3, "storm", "lab"), "an idle fabric proves nothing")
	testenv.Contains(t, h.Must(3, "advise", "lab"), "undecided", "no evidence")
}

func TestValidateProvesTheClass(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, smallLoadedLab(true))
	validate := func(exit int) map[string]diagnose.Step {
		t.Helper()
		steps := map[string]diagnose.Step{}
		for _, s := range harness.JSON[diagnose.Validation](h, exit, "validate", "lab", "host1", "host2", "--seconds", "1").Steps {
			steps[s.Name] = s
		}
		return steps
	}
	testenv.Contains(t, h.Must(1, "validate", "lab", "host1", "leaf1"), "leaf1 is a switch")
	testenv.Contains(t, h.Must(1, "validate", "lab", "host1", "host2", "--seconds", "61"), "1 to 60")
	steps := validate(0)
	testenv.Contains(t, h.Must(0, "validate", "lab", "--history")+h.Must(0, "validate", "lab", "--show", "latest"), "host1 host2", "390.84 Gb/s")
	testenv.Contains(t, steps["MTU"].Detail+steps["Bandwidth"].Detail+steps["Both directions"].Detail+steps["Latency"].Detail+steps["Class, back"].Detail,
		"4200 bytes", "390.84 Gb/s", "781.68 Gb/s", "2.9 µs", "each of 4 steps")

	h.Inject(lab.Fault{Device: "spine1", Kind: lab.Kind(sim.EditDataToDefault)})
	if step := validate(2)["Class, forward"]; step.Verdict != diagnose.Fail || !strings.Contains(step.Detail, "spine1:") {
		t.Errorf("%+v", step)
	}

	h.Inject(lab.Fault{Device: "leaf2", Kind: lab.Kind(sim.EditMTULow)})
	steps = validate(2)
	if _, loaded := steps["Bandwidth"]; loaded || !strings.Contains(steps["MTU"].Detail, "a small ping is answered") {
		t.Errorf("%+v", steps)
	}

	h.Inject(lab.Fault{Device: "host2", Kind: lab.Unreachable})
	if step := validate(2)["RDMA on host2"]; step.Verdict != diagnose.Unknown {
		t.Errorf("an old snapshot gives %+v", step)
	}
}

func TestATrialIsUndoneOrPromoted(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, smallLoadedLab(false))
	start := []string{"trial", "start", "lab", "--yes", "--select", "leaf1", "--soak", "0s", "--allow", "loss", "--ecn-min"}
	before := h.Dumps()
	testenv.Contains(t, h.Must(1, append(start, "5MB")...), "ecn")
	testenv.Contains(t, h.Must(1, append(start, "150KB")...), "change nothing")

	trial := harness.JSON[store.Trial](h, 0, append(start, "2500KB", "--no-gates")...)
	pauses := trial.Results[slices.IndexFunc(trial.Results, func(c diagnose.Comparison) bool { return c.Measure == diagnose.PausesSent })]
	if pauses.Devices != 3 || pauses.Before != 0 || pauses.After == 0 {
		t.Errorf("%+v", trial.Results)
	}
	if now := h.Dumps(); now["leaf1"] == before["leaf1"] || now["leaf2"] != before["leaf2"] {
		t.Error("the canary, and only it, should have changed")
	}
	testenv.Contains(t, h.Must(1, append(start, "300KB")...), "the canary does not meet the contract")
	testenv.Contains(t, h.Must(0, "trial", "undo", trial.ID), "undone")
	if h.Dumps()["leaf1"] != before["leaf1"] {
		t.Error("the undo left a change")
	}
	testenv.Contains(t, h.Must(1, "trial", "promote", trial.ID), "only a measured one")

	trial = harness.JSON[store.Trial](h, 0, append(start, "300KB")...)
	testenv.Contains(t, h.Must(0, "trial", "promote", trial.ID), "BEFORE", "CNPs sent", "version 2")
	if p := harness.JSON[service.PlanView](h, 2, "plan", "lab"); p.Changed != 2 {
		t.Errorf("%d devices are left to change, want the two other switches", p.Changed)
	}
	testenv.Contains(t, h.Must(1, "trial", "undo", trial.ID), "in the contract now")
}

func TestTrendsReachTheCommandLineAndPrometheus(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, smallLoadedLab(false))
	h.Inject(lab.Fault{Device: "host1", Kind: lab.SlowReceiver})
	testenv.Contains(t, h.Must(1, "trend", "show", "lab"), "not sampled")
	testenv.Contains(t, h.Must(1, "trend", "start", "lab", "--every", "1s"), "limit for these devices is 2016")
	h.Must(0, "trend", "start", "lab", "--every", "1s", "--keep", "30m", "--select", "leaf1,host1")
	err := service.Watch(h.Admin(), h.Service, func(ctx context.Context) (store.Sampling, error) { return h.Service.Trends.Get(ctx, "lab") },
		func(s store.Sampling) bool { return s.Latest.Measured == 0 })
	if err != nil {
		t.Fatal(err)
	}
	testenv.Contains(t, h.Must(0, "trend", "show", "lab"), "Ports with rates: 3", "leaf1:swp2")
	values := harness.JSON[service.Trend](h, 0, "trend", "show", "lab", "leaf1:swp1").Points[0].Values
	if _, counted := values[diagnose.CNPsSent]; counted || values[diagnose.PausesReceived] == 0 || values[diagnose.Marks] == 0 {
		t.Errorf("%v", values)
	}
	testenv.Contains(t, h.Must(1, "trend", "show", "lab", "leaf1:swp99"), "no RoCE port")
	families, err := h.Service.Metrics.Gather(h.Admin())
	series := map[string]int{}
	for _, f := range families {
		series[f.GetName()] = len(f.GetMetric())
	}
	if err != nil || series["lossless_port_pauses_sent_rate"] != 3 || series["lossless_port_cnps_sent_rate"] != 1 {
		t.Errorf("%v %v", series, err)
	}
	h.Must(0, "trend", "stop", "lab")
	testenv.Contains(t, h.Must(1, "trend", "show", "lab", "leaf1:swp1"), "not sampled")
}
