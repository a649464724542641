package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/rollout"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// steering is a compliant EOS lab under a contract with other ECN thresholds, which every switch needs.
type steering struct {
	*harness.Harness
	t   *testing.T
	was map[string]string
}

func startSteering(t *testing.T, config server.Config, c lab.Config) *steering {
	t.Helper()
	c.State, c.Platforms, c.Unwatched = sim.Compliant, []string{"eos"}, true
	s := &steering{Harness: harness.Serve(t, config).Import(c), t: t}
	s.Edit("contract.yaml", "max: 3000KB", "max: 2000KB")
	s.Edit("fabric.yaml", "soak: 1s, sample: 300ms, recover: 10s", "soak: 0s, sample: 50ms, recover: 0s")
	s.was = s.Dumps()
	return s
}

func (s *steering) apply(exit int, more ...string) string {
	s.t.Helper()
	return s.Must(exit, append([]string{"apply", "lab", "--yes", "--allow", "flap", "--no-gates", "--direct", "--accept-unprotected"}, more...)...)
}

// needFlaps lowers the MTU of each switch's first port, so that its change is disruptive.
func (s *steering) needFlaps() {
	s.t.Helper()
	s.Inject(lab.Fault{Device: lab.All, Kind: lab.Kind(sim.EditMTULow), Save: true})
	s.was = s.Dumps()
}

// changed checks which devices are not as they were, running or saved.
func (s *steering) changed(want string) {
	s.t.Helper()
	names := map[string]bool{}
	for name, text := range s.Dumps() {
		if text != s.was[name] {
			names[strings.TrimSuffix(name, " saved")] = true
		}
	}
	if got := plan.Hostlist(slices.Sorted(maps.Keys(names))); got != want {
		s.t.Fatalf("changed: %q, want %q\n%s", got, want, s.Must(0, "rollout", "show"))
	}
}

func (s *steering) newest() store.Rollout {
	s.t.Helper()
	return harness.JSON[[]store.Rollout](s.Harness, 0, "rollout", "list")[0]
}

// says waits until the newest rollout's status has the text.
func (s *steering) says(text string) {
	s.t.Helper()
	r, err := client.Follow(s.t.Context(), s.Client(), "/rollouts/"+s.newest().ID, func(r service.RolloutView) bool {
		return r.State.Moving() && !strings.Contains(r.Status, text)
	})
	if err != nil || !strings.Contains(r.Status, text) {
		s.t.Fatalf("the rollout is %s (%s), and never said %q: %v", r.State, r.Status, text, err)
	}
}

func TestSteeringARollout(t *testing.T) {
	t.Parallel()
	s := startSteering(t, server.Config{}, lab.Config{Spines: 1, Leaves: 4, Hosts: lab.None})
	testenv.Contains(t, s.apply(2, "--waves", "1", "--promote", "manual", "--reason", "ticket 42"), "wave 1 is done: promote", "rollout resume|promote|abort|skip|rollback ")
	s.changed("leaf1,spine1")
	testenv.Contains(t, s.apply(1), "a fabric has one at a time")

	s.Inject(lab.Fault{Device: "leaf2", Kind: lab.Kind(sim.Refuse)})
	testenv.Contains(t, s.Must(1, "rollout", "promote"), "leaf2 is reverted", sim.RefusalWords, "|retry|")
	s.changed("leaf1,spine1")
	testenv.Contains(t, s.Must(1, "rollout", "retry", "--device", "leaf1"), "only a device whose push failed")
	s.Must(2, "rollout", "retry")
	s.Must(2, "rollout", "promote")
	s.changed("leaf[1-2],spine1")

	testenv.Contains(t, s.Must(1, "rollout", "skip", "--device", "leaf3"), "give a reason")
	s.Must(0, "rollout", "skip", "--device", "leaf3", "--reason", "its fan is failing")
	s.Inject(lab.Fault{Device: "leaf4", Kind: lab.Kind(sim.EditWatchdogOff), Save: true})
	s.was["leaf4"], s.was["leaf4 saved"] = s.Dumps()["leaf4"], s.Dumps()["leaf4 saved"]
	testenv.Contains(t, s.Must(1, "rollout", "promote"), "leaf4 is stale", "edited since the plan was made")
	s.changed("leaf[1-2],spine1")
	if n := s.Lab.Box("leaf3").Stats().Writes + s.Lab.Box("leaf4").Stats().Writes; n > 0 {
		t.Errorf("the skipped and the stale device got %d writes", n)
	}

	testenv.Contains(t, s.Must(0, "rollout", "rollback", "--wave", "1", "--yes"), "other waves keep the change on 1 device")
	s.changed("leaf2")
	testenv.Contains(t, s.Must(0, "rollout", "record"), "ticket 42", "its fan is failing", "taking back wave 1", sim.RefusalWords)
	s.Must(0, "rollout", "abort")
	testenv.Contains(t, s.Must(1, "rollout", "resume"), "it is aborted")

	snapshots := harness.JSON[[]store.Snapshot](s.Harness, 0, "snapshot", "list", "lab", "leaf2")
	s.Must(0, "apply", "lab", "--yes", "--no-gates", "--restore", snapshots[len(snapshots)-1].ID)
	s.changed("")
}

func TestApprovalWindowsAndFreezes(t *testing.T) {
	t.Parallel()
	s := startSteering(t, server.Config{}, lab.Config{Spines: 1, Leaves: 2, Hosts: lab.None})
	opens := time.Now().In(time.FixedZone("Tokyo", 9*3600)).Add(6 * time.Hour)
	s.Edit("fabric.yaml", "rollout: {", fmt.Sprintf(`rollout: {approval: peer, windows: [{start: "%s", end: "%s", zone: Asia/Tokyo}], `,
		opens.Format("15:04"), opens.Add(time.Hour).Format("15:04")))
	as := func(name string, role auth.Role) auth.Actor {
		return auth.Actor{Name: name, Grants: []auth.Grant{{Fabric: "lab", Role: role}}}
	}
	ann, rollouts := auth.With(t.Context(), as("ann", auth.Approver)), s.Service.Rollouts
	approve := func() {
		t.Helper()
		r := s.newest()
		if _, err := rollouts.Act(auth.With(t.Context(), as("bob", auth.Approver)), r.ID, rollout.Approve, service.Order{PlanHash: r.PlanHash}); err != nil {
			t.Fatal(err)
		}
	}
	refused := func(kind fail.Kind) func(service.RolloutView, error) {
		return func(_ service.RolloutView, err error) {
			if t.Helper(); err == nil || fail.KindOf(err) != kind {
				t.Errorf("got %v, want an error of kind %v", err, kind)
			}
		}
	}

	p := harness.JSON[service.PlanView](s.Harness, 2, "plan", "lab", "--no-canary", "--waves", "1")
	request := service.RolloutRequest{Plan: p.ID, RolloutOptions: store.RolloutOptions{Allow: device.Flap, NoGates: true}}
	r, err := rollouts.Create(ann, request, "key")
	again, againErr := rollouts.Create(ann, request, "key")
	if err != nil || againErr != nil || again.ID != r.ID || r.State != store.AwaitingApproval {
		t.Fatalf("%s is %s (%v), and the same request made %s (%v)", r.ID, r.State, err, again.ID, againErr)
	}
	request.Allow = device.Reboot
	refused(fail.Invalid)(rollouts.Create(ann, request, "key"))
	request.Emergency = "now"
	refused(fail.Forbidden)(rollouts.Create(ann, request, ""))
	refused(fail.Forbidden)(rollouts.Act(ann, r.ID, rollout.Approve, service.Order{PlanHash: p.Hash}))
	refused(fail.Forbidden)(rollouts.Act(auth.With(t.Context(), as("bob", auth.Operator)), r.ID, rollout.Approve, service.Order{PlanHash: p.Hash}))
	refused(fail.Outdated)(rollouts.Act(auth.With(t.Context(), as("bob", auth.Approver)), r.ID, rollout.Approve, service.Order{PlanHash: "another"}))
	refused(fail.Conflict)(rollouts.Act(ann, r.ID, rollout.Resume, service.Order{}))

	approve()
	s.says("waits until " + opens.Format("Mon 2 Jan 15:04") + ":00 JST")
	testenv.Contains(t, s.Must(0, "rollout", "pause"), "paused by admin", "Next: lossless rollout resume|abort|skip ")
	s.Must(0, "rollout", "resume", "--detach")
	s.says("waits until")
	testenv.Contains(t, s.Must(0, "rollout", "abort"), "aborted by admin")
	s.changed("")

	s.Must(0, "freeze", "add", "lab", "--reason", "quarter end")
	for _, none := range []string{" ", "--detach"} {
		testenv.Contains(t, s.apply(1, "--emergency", none), "is not a reason")
	}
	s.apply(2, "--emergency", "the fabric is melting")
	approve()
	s.Must(0, "rollout", "show", "--follow")
	s.changed("leaf[1-2],spine1")
	testenv.Contains(t, s.Must(0, "events", "lab"), "the fabric is melting")
	s.Must(0, "rollout", "rollback", "--yes") // outside the window, and frozen
	s.changed("")

	s.Edit("fabric.yaml", "approval: peer, windows: [", "approval: none, windows: [{start: \"00:00\", end: \"00:00\"}, {start: \"12:00\", end: \"12:00\"}, ")
	s.apply(0, "--detach", "--start-at", opens.Format(time.RFC3339))
	s.says("waits until")
	s.Must(0, "rollout", "abort")
	s.apply(0, "--detach", "--no-canary", "--waves", "100%")
	s.says("the fabric was frozen by admin: quarter end")
	s.changed("")
	s.Must(0, "freeze", "add", "lab", "leaf1", "--reason", "a benchmark")
	s.Must(0, "freeze", "remove", "lab")
	s.says("leaf1 was frozen")
	s.changed("leaf2,spine1")
	s.Must(0, "freeze", "remove", "lab", "leaf1")
	s.Must(0, "rollout", "show", "--follow")
	s.changed("leaf[1-2],spine1")
}

func TestWhatIsDownCountsAsOutForwardsAndBack(t *testing.T) {
	t.Parallel()
	s := startSteering(t, server.Config{}, lab.Config{Spines: 2, Leaves: 1, Hosts: lab.None})
	s.needFlaps()
	cut := lab.Fault{Device: "spine2", Kind: lab.LinkDown}
	s.Inject(cut)
	testenv.Contains(t, s.apply(2, "--select", "spine1"), "it would take out every uplink of leaf1")
	s.changed("")
	s.Inject(lab.Fault{Device: "spine2", Kind: lab.Clear})
	s.Edit("fabric.yaml", "recover: 0s", "recover: 1m")
	s.Must(0, "rollout", "abort")
	s.apply(0, "--select", "spine1")
	s.Inject(cut)
	s.Must(0, "rollout", "rollback", "--yes", "--detach")
	s.says("it would take out every uplink of leaf1")
	s.changed("spine1")
	s.Inject(lab.Fault{Device: "spine2", Kind: lab.Clear})
	s.Must(0, "rollout", "show", "--follow")
	s.changed("")
}

func TestAnMTUChangeUnderOSPFNeedsAnOutageWindow(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 1, Hosts: lab.None, OSPF: true, Platforms: []string{"eos"}, Unwatched: true})
	testenv.Contains(t, h.Must(1, "plan", "lab"), "stays down until both ends match", "--outage-window")
	testenv.Contains(t, h.Must(1, "apply", "lab", "--yes", "--allow", "flap"), "--outage-window")
	testenv.Contains(t, h.Must(2, "plan", "lab", "--outage-window"), "stays down until both ends match")
}

func TestARefusedCredentialIsStoppedBeforeItLocksTheAccount(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 7, Hosts: lab.None, Platforms: []string{"eos"}, Unwatched: true})
	refusals := func() (n int) {
		for _, d := range h.Lab.Devices() {
			n += h.Lab.Box(d.Name).Stats().FailedLogins
		}
		return n
	}
	h.Edit("credentials.yaml", `password: "`, `password: "old-`)
	testenv.Contains(t, h.Must(3, "plan", "lab"), "credential lab is stopped")
	h.Restart()
	testenv.Contains(t, h.Must(3, "plan", "lab"), "credential resume lab")
	if n := refusals(); n != 3 {
		t.Errorf("%d logins were refused, want 3", n)
	}
	h.Must(0, "credential", "resume", "lab")
	h.Must(3, "plan", "lab", "--select", "leaf1")
	h.Edit("credentials.yaml", `password: "old-`, `password: "`)
	h.Must(2, "plan", "lab", "--select", "leaf1")
	if n := refusals(); n != 4 {
		t.Errorf("%d logins were refused, want 4", n)
	}
}
