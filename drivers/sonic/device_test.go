package sonic

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	emulator "github.com/lossless-fabric/lossless/internal/lab/sonic"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func start(t *testing.T, setup sim.Setup) (*conformance.Rig, qos.Intent, *qos.PortIntent) {
	r := conformance.Start(t, Spec(), emulator.Platform(), setup)
	in, port := conformance.Reference(device.Switch, r.Ports())
	return r, in, port
}

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Suite{Spec: Spec(), Emulator: emulator.Platform(), Adapt: func(variant string, in *qos.Intent, _ *qos.PortIntent) {
		// The spare port shares the WRED profile, and these releases cannot make a second.
		if variant == "202311" || variant == "202411" {
			in.Knobs = direct
		}
	}})
}

func TestOldReleasesNeedNoKnobForAWholeSwitch(t *testing.T) {
	for _, variant := range []string{"202311", "202411"} {
		r, in, _ := start(t, sim.Setup{Variant: variant, Ports: 2})
		testenv.Must(r.RoundTrip(in))
	}
}

// Each predicted refusal is sent anyway, to see that the emulator's updater refuses it too.
func TestDirectWrites(t *testing.T) {
	for variant, claimed := range map[string]func(database){
		"unlisted": with(metadata, "localhost", "hwsku", "ACS-SN5600"),
		"202411":   with(system, "localhost", "version", "202511"),
	} {
		r, in, port := start(t, sim.Setup{Variant: variant, Ports: 3, Spare: 1})
		port.Watchdog.V.Restore = 900 * time.Millisecond
		_, err := r.Plan(in)
		wantError(t, err, "direct-write: when-refused")

		in.Knobs = direct
		p := testenv.Must(r.RoundTrip(in))
		if !strings.Contains(p.Text(), "sonic-db-cli") {
			t.Errorf("%s wrote nothing directly:\n%s", variant, p.Text())
		}
		wantError(t, r.Dial().Apply(t.Context(), tx, p.Change), "set the knob")

		facts := load(p.Before.Facts)
		claimed(facts)
		p.Before.Facts = facts.tree()
		if err := r.Dial().Apply(t.Context(), tx, testenv.Must(r.Spec.Diff(p.Before, p.Settings, nil))); device.FailureOf(err) != device.Refused {
			t.Errorf("%s: the Set gave %v", variant, err)
		}

		r.Apply(in)
		if d := r.Dumps(); d.Running != d.Saved {
			t.Errorf("%s: the direct write was not saved", variant)
		}
	}
}

var tx = device.Tx{ID: "lossless-test-1", Guard: func() error { return nil }}

func TestBuffersOnBothModels(t *testing.T) {
	for _, variant := range []string{"202511", "202605", "dynamic"} {
		for _, edit := range []func(*qos.PortIntent){
			func(p *qos.PortIntent) { p.Cable = qos.Some(100) },
			func(p *qos.PortIntent) { p.Buffers.Alpha = qos.Some(0.25) },
			func(p *qos.PortIntent) { p.Classes[0].Priority, p.NoPFC = 5, qos.AllPrios&^qos.Prios(5) },
		} {
			r, in, port := start(t, sim.Setup{Variant: variant, State: sim.Compliant, Ports: 2})
			edit(port)
			testenv.Must(r.RoundTrip(in))
			r.Apply(in)
			s := r.State()
			if b := s.Port("Ethernet0").ByDSCP(26).Buffer; b.Headroom.V <= 0 || b.Pool.V <= 0 || !b.Alpha.Is(port.Buffers.Alpha.Or(b.Alpha.V)) {
				t.Errorf("%s: %+v", variant, b)
			}
			r.Box.With(func(m sim.Model) {
				in := m.Ingress("Ethernet0", sim.Marking{DSCP: 26})
				if out := m.Egress("Ethernet0", in.Class); in.Pauses != port.Classes[0].Priority || !out.Watchdog {
					t.Errorf("%s: data meets %+v %+v", variant, in, out)
				}
			})
		}
	}
}

func TestASplitRangeComesBack(t *testing.T) {
	factory, _, _ := start(t, sim.Setup{Ports: 2})
	var d database
	if err := json.Unmarshal([]byte(factory.Box.Dump(false)), &d); err != nil {
		t.Fatal(err)
	}
	rangedQueues(d)
	r, in, _ := start(t, sim.Setup{Ports: 2, Config: testenv.Must(json.Marshal(d))})
	if p := testenv.Must(r.RoundTrip(in)); !strings.Contains(p.Text(), "delete /QUEUE/Ethernet0|5-6") {
		t.Errorf("the range stayed:\n%s", p.Text())
	}
}

func TestAbortSeesARunningSet(t *testing.T) {
	r, in, _ := start(t, sim.Setup{Ports: 2})
	p := r.MustPlan(in)
	r.Target.Record = nil
	writer, watcher := r.Dial(), r.Dial()
	if err := watcher.Abort(t.Context(), tx); err != nil {
		t.Fatalf("an idle switch gave %v", err)
	}
	r.Box.Arm(sim.Fault{Kind: sim.Slow, Skip: 2, Delay: time.Hour})
	ctx, giveUp := context.WithTimeout(t.Context(), time.Minute)
	defer giveUp()
	applied := make(chan error)
	go func() { applied <- writer.Apply(ctx, tx, p.Change) }()
	var seen error
	for seen == nil {
		seen = watcher.Abort(ctx, tx)
	}
	giveUp()
	if err := <-applied; device.FailureOf(err) != device.NoAnswer {
		t.Errorf("the abandoned Set gave %v", err)
	}
	if err := watcher.Abort(t.Context(), tx); device.FailureOf(seen) != device.Busy || device.FailureOf(err) != device.Busy {
		t.Errorf("want busy twice, got %v", errors.Join(seen, err))
	}
}

func TestTheServersTimeoutIsNoAnswer(t *testing.T) {
	if err := explain(&device.Error{Failure: device.Refused, Step: "gNMI Set", Words: "Timeout 600"}); device.FailureOf(err) != device.NoAnswer {
		t.Errorf("got %s", device.FailureOf(err))
	}
}

func TestObserve(t *testing.T) {
	for _, variant := range []string{"202311", "202511", "202605"} {
		r, _, _ := start(t, sim.Setup{Variant: variant, State: sim.Compliant, Ports: 2, Bonds: []sim.Bond{{ID: 1, Members: []string{"Ethernet4"}}}})
		counters := sim.Counters{RxBytes: 11}
		counters.Prio[3].TxPause, counters.Queue[3].Drops = 12, 13
		r.Bench.Set("Ethernet4", sim.Link{Up: true, Speed: 400_000}, counters)
		seen := testenv.Must(r.Dial().Observe(t.Context()))
		p := seen.Port("Ethernet4")
		if !p.PFC.Is(qos.Prios(3)) || !p.Bundled.Is(true) || !p.Get(qos.RxBytes, qos.WholePort).Is(11) || !p.Get(qos.PrioTxPause, 3).Is(12) ||
			!p.Get(qos.QueueDrops, 3).Is(13) || !p.Get(qos.PrioRxDrops, 3).Set || !p.Get(qos.QueueWatchdog, 3).Set || p.Get(qos.QueueWatchdog, 5).Set {
			t.Errorf("%s: %+v", variant, p)
		}
	}
}
