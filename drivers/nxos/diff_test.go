package nxos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	emulator "github.com/lossless-fabric/lossless/internal/lab/nxos"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

var errStop = errors.New("stop")

// bench drives one login of an emulator, without the push protocol.
type bench struct {
	*conformance.Rig
	conn device.Conn
}

func newBench(t *testing.T, setup sim.Setup) bench {
	r := conformance.Start(t, Spec(), emulator.Platform(), setup)
	return bench{r, r.Dial()}
}

func (b bench) read() conf.Config {
	c, err := b.conn.Read(b.T.Context())
	testenv.OK(b.T, err)
	return c
}

// move goes towards a target, stops after that many writes unless limit is negative, and calls check before each.
func (b bench) move(to conf.Tree, limit int, check func()) (change device.Change, stopped bool) {
	b.T.Helper()
	change, err := Spec().Diff(b.read(), to, nil)
	testenv.OK(b.T, err)
	err = b.conn.Apply(b.T.Context(), device.Tx{ID: "lossless-t-1", Guard: func() error {
		check()
		if limit--; limit == -1 {
			return errStop
		}
		return nil
	}}, change)
	if err != nil && !errors.Is(err, errStop) {
		b.T.Fatalf("%v\nof:\n%s", err, conformance.Plan{Change: change}.Text())
	}
	return change, err != nil
}

// interrupt stops a change, and checks that only announced values show and that an undo is exact.
func (b bench) interrupt(to conf.Tree, limit int, check func()) (stopped bool) {
	b.T.Helper()
	before, was := b.read().Settings, b.Box.Dump(false)
	change, stopped := b.move(to, limit, check)
	now := b.read().Settings
	if !stopped && !now.Equal(to) {
		b.T.Fatalf("the switch still differs by %v", conf.Diff(now, to))
	}
	back, err := conf.Merge(to, before, now, change.Transient())
	testenv.OK(b.T, err)
	b.move(back, -1, check)
	if got := b.Box.Dump(false); got != was {
		b.T.Fatalf("after %d writes and an undo the switch has\n%s\nnot\n%s", limit, got, was)
	}
	return stopped
}

func TestProtectedAfterEveryLine(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		vary func(*qos.PortIntent)
	}{
		"another priority":    {leaf, func(p *qos.PortIntent) { p.Classes[0].Priority, p.NoPFC = 4, qos.Prios(3) }},
		"weighted CNPs":       {leaf, func(p *qos.PortIntent) { p.Classes[1].Strict, p.Classes[1].Bandwidth = false, qos.Some(10) }},
		"strict CNPs":         {leafWith("priority level 1", "bandwidth percent 2", "percent 40", "percent 38"), func(*qos.PortIntent) {}},
		"in front of a class": {leafWith("policy-map type qos IN\n", "class-map type qos match-any P\n  match precedence 4\npolicy-map type qos IN\n  class P\n    set qos-group 1\n"), func(p *qos.PortIntent) { p.Classes[0].DSCP |= qos.DSCPs(34) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, sim.Setup{Ports: 2, Config: []byte(c.text)})
			in, port := conformance.Reference(device.Switch, bothPorts)
			c.vary(port)
			target := b.MustPlan(in).Settings
			check := func() {
				b.Box.With(func(m sim.Model) {
					enters := m.Ingress(bothPorts[0], sim.Marking{DSCP: 26})
					if leaves := m.Egress(bothPorts[1], enters.Class); enters.Pauses < 0 || leaves.StoppedBy == 0 || !leaves.Marks || leaves.Starved || enters.MaxIP < 4200 {
						t.Errorf("after %q, data meets %+v %+v", b.Transcript[len(b.Transcript)-1].Sent, enters, leaves)
					}
				})
			}
			limit := 0
			for b.interrupt(target, limit, check) && !t.Failed() {
				limit += 1 + limit/10
			}
			if limit < 5 {
				t.Errorf("the change has only %d writes", limit)
			}
		})
	}
}

func randomIntent(rng *rand.Rand, ports []string) qos.Intent {
	pick := func(values ...int) int { return values[rng.IntN(len(values))] }
	in, p := conformance.Reference(device.Switch, ports[:1+rng.IntN(len(ports))])
	data, cnp := &p.Classes[0], &p.Classes[1]
	data.DSCP, data.Priority, data.Lossless = qos.DSCPs(pick(10, 24, 26), pick(26, 34)), pick(2, 3, 3, 4, 5), rng.IntN(5) > 0
	data.PCP, cnp.PCP, p.Trust = qos.Prios(data.Priority), qos.Prios(6), qos.Trust(pick(1, 1, 1, 2))
	data.Bandwidth, data.ECN.V.MinBytes.V = qos.If(pick(30, 60, 75), rng.IntN(4) > 0), int64(pick(150_000, 99_999, 1<<20))
	p.Retire, p.DCBX = qos.DSCPs(pick(24, 26, 63)), []qos.DCBXMode{qos.DCBXStatic, qos.DCBXAdvertise, qos.DCBXOff}[rng.IntN(3)]
	if rng.IntN(4) == 0 {
		cnp.Strict, cnp.Bandwidth = false, qos.Some(5)
	}
	if rng.IntN(3) == 0 {
		p.Classes = append(p.Classes, qos.ClassIntent{Name: "storage", Role: qos.Other, DSCP: qos.DSCPs(12), PCP: qos.Prios(1), Priority: 1, Lossless: rng.IntN(2) == 0, Bandwidth: qos.Some(15)})
	}
	p.NoPFC = qos.AllPrios &^ p.Lossless()
	return in
}

func TestAnyEarlierConfigurationComesBack(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("walk ", seed), func(t *testing.T) {
			t.Parallel()
			rng, variants := rand.New(rand.NewPCG(seed, 2)), emulator.Platform().Variants
			b := newBench(t, sim.Setup{Ports: 3, Variant: variants[seed%4], State: []sim.State{sim.Factory, sim.Brownfield, sim.Compliant}[seed%3]})
			first, was := b.read().Settings, b.Box.Dump(false)
			for range 5 {
				in := randomIntent(rng, b.Ports())
				realized, err := Spec().Realize(b.read(), in)
				if err != nil {
					t.Fatalf("%v\nfor %+v\non\n%s", err, in.Ports[b.Ports()[0]], Spec().Format(b.read().Settings))
				}
				b.interrupt(realized.Settings, rng.IntN(40), func() {})
				b.move(realized.Settings, -1, func() {})
				expect(t, b.read().Settings, realized.Settings)
			}
			b.move(first, -1, func() {})
			expect(t, b.Box.Dump(false), was)
		})
	}
}
