package eos

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/device"
	emulator "github.com/lossless-fabric/lossless/internal/lab/eos"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// bench is an emulated switch, a plan for it, and a second login that plays another operator.
type bench struct {
	*conformance.Rig
	plan  conformance.Plan
	other *conn
}

func newBench(t *testing.T, variant, config string) bench {
	t.Helper()
	setup := sim.Setup{Variant: variant, Ports: 2, Spare: 1}
	if config != "" {
		setup.Config = []byte(config)
	}
	r := conformance.Start(t, Spec(), emulator.Platform(), setup)
	in, _ := conformance.Reference(device.Switch, r.Ports()[:1])
	return bench{r, r.MustPlan(in), r.Dial().(*conn)}
}

func (b bench) enter(lines ...string) {
	b.T.Helper()
	if _, err := b.other.write(b.T.Context(), device.Tx{}, "enter", lines...); err != nil {
		b.T.Fatal(err)
	}
}

func (b bench) sessions() sessions {
	b.T.Helper()
	s, err := b.other.sessions(b.T.Context())
	if err != nil {
		b.T.Fatal(err)
	}
	return s
}

var tx = device.Tx{ID: "lossless-t-1"}

func TestCommitTimer(t *testing.T) {
	t.Parallel()
	for _, variant := range emulator.Platform().Variants {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			b, ctx := newBench(t, variant, ""), t.Context()
			was := b.Dumps()
			testenv.Is(t, "apply", b.Dial().Apply(ctx, tx, b.plan.Change), nil)
			testenv.Is(t, "the timer's session", b.sessions().timed(), tx.ID)
			b.Expect("after the timer ran out", was)

			second := device.Tx{ID: "lossless-t-2"}
			testenv.Is(t, "apply", b.Dial().Apply(ctx, second, b.plan.Change), nil)
			testenv.Is(t, "abort", b.Dial().Abort(ctx, second), nil)
			testenv.Is(t, "the configuration right after the abort", b.Box.Dump(false), was.Running)

			b.enter("configure session theirs", "hostname theirs", "end", "configure session theirs commit timer 00:05:00")
			third := device.Tx{ID: "lossless-t-3"}
			testenv.Is(t, "apply under their timer", device.FailureOf(b.Dial().Apply(ctx, third, b.plan.Change)), device.Busy)
			testenv.Is(t, "saving under their timer", device.FailureOf(b.Dial().Commit(ctx, third)), device.Busy)
			testenv.Is(t, "abort", b.Dial().Abort(ctx, third), nil)
			testenv.Is(t, "the timer's session", b.sessions().timed(), "theirs")
			testenv.Is(t, "the saved configuration", b.Box.Dump(true), was.Saved)
		})
	}
}

func TestFailedSessionIsAborted(t *testing.T) {
	t.Parallel()
	b := newBench(t, "7280r3", "")
	b.plan.Intent.Ports[b.Ports()[0]].MTU = qos.Some(9214)
	fails(t, b.Dial().Apply(t.Context(), tx, b.MustPlan(b.plan.Intent).Change), "9194")
	testenv.Is(t, "our session is open", b.sessions().open(tx.ID), false)
}

func TestOnlyOurLeftoversAreDropped(t *testing.T) {
	t.Parallel()
	b := newBench(t, "", "")
	for _, name := range []string{"a", "b", "c", "lossless-trial", "lossless-old-1"} {
		b.enter("configure session " + name)
	}
	testenv.Is(t, "the push", b.Push(b.plan).State, push.Done)
	s := b.sessions()
	testenv.Is(t, "open sessions", fmt.Sprint(s.open("a"), s.open("lossless-trial"), s.open("lossless-old-1")), "true true false")

	b.enter("configure session d")
	testenv.Is(t, "a sixth session", device.FailureOf(b.Dial().Apply(t.Context(), tx, b.plan.Undo)), device.Busy)
}

func TestHardwareWarningReverts(t *testing.T) {
	t.Parallel()
	port := emulator.Platform().PortName("7260cx3", 0)
	b := newBench(t, "7260cx3", "ip access-list F\n   10 permit ip any any dscp 26\ninterface "+port+"\n   ip access-group F in\ninterface "+emulator.Platform().PortName("7260cx3", 1)+"\n")
	was := b.Dumps()
	record := b.Push(b.plan)
	if record.State != push.Reverted || !strings.Contains(record.Error, "differ from hardware") {
		t.Errorf("the push ended %s: %s", record.State, record.Error)
	}
	b.Expect("after the warning", was)
}

func TestEnablePassword(t *testing.T) {
	t.Parallel()
	r := conformance.Start(t, Spec(), emulator.Platform(), sim.Setup{Config: []byte("enable password sha512 $6$x\n")})
	r.Target.Credential.Escalate = `wr"ong<`
	_, err := Spec().Dial(t.Context(), r.Target)
	testenv.Is(t, "a wrong enable password", device.FailureOf(err), device.Forbidden)
	if shown := fmt.Sprint(err, r.Transcript); strings.Contains(shown, "ong") {
		t.Errorf("the password shows in %s", shown)
	}
	r.Target.Credential.Escalate = r.Target.Credential.Password
	testenv.Is(t, "ports read with the right one", len(r.State().Ports) > 0, true)
}

func TestWatchdogRunsOnEveryVariant(t *testing.T) {
	t.Parallel()
	for _, variant := range emulator.Platform().Variants {
		b := newBench(t, variant, "")
		port := b.Ports()[0]
		b.Apply(b.plan.Intent)
		b.Box.With(func(m sim.Model) {
			testenv.Is(t, variant+": the watchdog", m.Egress(port, m.Ingress(port, sim.Marking{DSCP: 26}).Class).Watchdog, true)
		})
	}
}

func TestClock(t *testing.T) {
	t.Parallel()
	testenv.Is(t, "the timer", clock(time.Hour+61500*time.Millisecond), "01:01:02")
}

// A commit overwrites what others have changed since its session was opened.
func TestEditJustBeforeTheSessionSurvives(t *testing.T) {
	t.Parallel()
	twin := newBench(t, "", "")
	twin.Box.Arm(sim.Fault{Kind: sim.ForeignEdit})
	twin.enter("configure", "end")
	testenv.Is(t, "edits on the twin", len(twin.Box.TakeFired()), 1)
	twin.Apply(twin.plan.Intent)

	b := newBench(t, "", "")
	b.Box.Arm(sim.Fault{Kind: sim.ForeignEdit})
	testenv.Is(t, "the push", b.Push(b.plan).State, push.Done)
	b.Expect("after the push", twin.Dumps())
}
