package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/audit/life"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestOnlyWhatAPlanCanFixHasACause(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Platforms: []string{"cumulus"}, State: sim.Compliant, Idle: true})
	h.Must(0, "audit", "lab", "--sample", "0s")
	h.Inject(lab.Fault{Device: "spine1", Kind: lab.Kind(sim.EditMTULow)})
	h.Inject(lab.Fault{Device: "host1", Kind: lab.Kind(sim.EditGIDv1)})
	causes := map[string]life.Cause{}
	for _, f := range harness.JSON[service.AuditView](h, 2, "audit", "lab", "--sample", "0s").Findings {
		if f.Severity == "error" && f.Advice != "" && f.Topic != "" {
			causes[f.Device] = f.Cause
		}
	}
	testenv.Equal(t, causes, map[string]life.Cause{"spine1": life.Drift, "host1": ""})
}

func TestDriftIsFoundExplainedWaivedAndFixed(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Platforms: []string{"cumulus", "nxos"}, State: sim.Compliant, Idle: true})
	audited := func(exit int) service.AuditView {
		return harness.JSON[service.AuditView](h, exit, "audit", "lab", "--sample", "0s")
	}
	drift := lab.Fault{Device: "spine1", Kind: lab.Kind(sim.EditDataToDefault)}
	if clean := audited(0); clean.Pairs.Protected != 1 {
		t.Fatalf("pairs: %+v", clean.Pairs)
	}

	h.Inject(drift)
	first := audited(2).Findings[0]
	if first.Device != "spine1" || first.Rule != "data-dscp-map" || first.Exposed != 1 || first.Cause != life.Drift || first.Evidence == "" || first.Remedy == "" {
		t.Fatalf("the first finding is %+v", first)
	}
	if trace := harness.JSON[audit.Trace](h, 2, "trace", "lab", "host1", "host2"); !slices.ContainsFunc(trace.Forward, func(hop audit.Hop) bool {
		return hop.Device == "spine1" && hop.Verdict == "unprotected"
	}) {
		t.Errorf("the trace blames no hop on spine1: %+v", trace)
	}
	testenv.Contains(t, h.Must(2, "audit", "lab", "--audit", "latest", "-o", "junit"), "<failure", "drift")

	testenv.Contains(t, h.Must(1, "waiver", "add", "lab", "--rule", "data-dscp", "--expires", "1d"), "data-dscp-map", "say why")
	waiver := harness.JSON[life.Waiver](h, 0, "waiver", "add", "lab", "--device", "spine1", "--reason", "being replaced", "--expires", "1d")
	if v := harness.JSON[service.AuditView](h, 0, "audit", "lab", "--audit", "latest"); v.Waived[0].Waiver != waiver.ID || v.Pairs.Unprotected != 1 {
		t.Errorf("under a waiver: %+v", v)
	}
	h.Must(0, "waiver", "remove", "lab", waiver.ID)

	fix := harness.JSON[service.PlanView](h, 2, "finding", "fix", "lab", first.Key)
	if len(fix.Devices) != 1 || len(fix.Changes[0].Steps) != 1 {
		t.Errorf("the fix is %+v", fix.Plan)
	}
	h.Must(0, "apply", "lab", "--plan", fix.ID, "--yes", "--allow", "flap", "--no-gates", "--reason", "<b>CHG-7</b>")
	testenv.Contains(t, h.Must(0, "rollout", "record"), "<b>CHG-7</b>", "spine1: done", "\n    -nv set qos mapping", "health gates were off")
	testenv.Contains(t, h.Must(0, "rollout", "record", "-o", "html"), "&lt;b&gt;CHG-7")
	audited(0)
	testenv.Contains(t, h.Must(0, "finding", "list", "lab", "--resolved"), first.Key)

	h.Inject(drift)
	if back := audited(2).Findings[0]; back.Cause != life.OtherWriter || back.Returns != 1 || !back.FirstSeen.Equal(first.FirstSeen) {
		t.Errorf("back after a push: %+v", back.Life)
	}

	h.Inject(lab.Fault{Device: "spine1", Kind: lab.Unreachable})
	if unread := audited(3); !slices.Equal(unread.Unread, []string{"spine1"}) || unread.Pairs.Unknown != 1 {
		t.Errorf("with the spine away: %+v", unread)
	}
	testenv.Contains(t, h.Must(0, "finding", "list", "lab"), first.Key)
	testenv.Contains(t, h.Must(3, "plan", "lab"), "? spine1")

	testenv.Contains(t, h.Must(1, "schedule", "add", "lab", "0 0 2 * * *"), "five fields")
	berlin, _ := time.LoadLocation("Europe/Berlin")
	if s := harness.JSON[store.Schedule](h, 0, "schedule", "add", "lab", "30 4 * * *", "--zone", "Europe/Berlin"); s.NextAt.In(berlin).Format("15:04") != "04:30" {
		t.Errorf("the schedule fires at %s", s.NextAt)
	}
}

func TestFixSaysWhatToDoWhereAPushCannot(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Platforms: []string{"cumulus"}, State: sim.Compliant, Idle: true})
	h.Inject(lab.Fault{Device: "host1", Kind: lab.Kind(sim.EditGIDv1)})
	pinned := harness.JSON[service.AuditView](h, 2, "audit", "lab", "--sample", "0s").Findings[0]
	testenv.Contains(t, h.Must(1, "finding", "fix", "lab", pinned.Key), "a push cannot fix this", "on host1: "+pinned.Advice)

	// Only the plan shows that this one has no fix.
	h.Edit("contract.yaml", "mode: lossless", "mode: lossless\nvalidated: {speed: 10G}")
	found := harness.JSON[service.AuditView](h, 2, "audit", "lab", "--sample", "0s").Findings
	i := slices.IndexFunc(found, func(f service.Finding) bool { return f.Rule == "profile-portable" })
	if i < 0 {
		t.Fatalf("the findings are %+v", found)
	}
	testenv.Contains(t, h.Must(0, "finding", "fix", "lab", found[i].Key), "A push cannot fix this", "Run a marked load test")
}

func TestFixDoesNotCallAnAuditOnlyDeviceRight(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Platforms: []string{"cumulus"}, State: sim.Compliant, Idle: true})
	h.Inject(lab.Fault{Device: "host1", Kind: "np-off"})
	h.Edit("fabric.yaml", "name: host1,", "name: host1, managed: audit,")
	found := harness.JSON[service.AuditView](h, 2, "audit", "lab", "--sample", "0s").Findings[0]
	out := h.Must(0, "finding", "fix", "lab", found.Key)
	if testenv.Contains(t, out, "host1", "audit only"); strings.Contains(out, "already have") {
		t.Errorf("it vouches for a device that it did not compare:\n%s", out)
	}
}

func TestFixPlansForASymptomOfASetting(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 4, Platforms: []string{"cumulus"}, State: sim.Compliant})
	h.Inject(lab.Fault{Device: "host1", Kind: "np-off"})
	found := harness.JSON[service.AuditView](h, 2, "audit", "lab", "--sample", "1s").Findings
	i := slices.IndexFunc(found, func(f service.Finding) bool { return f.Rule == "np-silent" })
	if i < 0 {
		t.Fatalf("the findings are %+v", found)
	}
	testenv.Contains(t, h.Must(2, "finding", "fix", "lab", found[i].Key), "1 to change")
}
