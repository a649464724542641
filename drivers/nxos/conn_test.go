package nxos

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestCheckpoints(t *testing.T) {
	b := newBench(t, sim.Setup{Ports: 2})
	c := b.conn.(*conn)
	take := func(name string) {
		_, err := c.show(t.Context(), "checkpoint "+name)
		testenv.OK(t, err)
	}
	var theirs []string
	for i := range maxCheckpoints - 1 {
		theirs = append(theirs, fmt.Sprint("theirs", i))
		take(theirs[i])
	}
	take("lossless-old-1")
	in, _ := conformance.Reference(device.Switch, b.Ports())
	p := b.MustPlan(in)
	list := func() []string {
		names, err := c.checkpoints(t.Context())
		testenv.OK(t, err)
		return names
	}

	testenv.OK(t, c.Apply(t.Context(), device.Tx{ID: "lossless-new-1"}, p.Change))
	expect(t, list(), append(theirs[:9:9], "lossless-new-1"))
	expect(t, b.read().Facts[conf.Unsaved], "true")
	testenv.OK(t, c.Commit(t.Context(), device.Tx{ID: "lossless-new-2"}))
	expect(t, list(), theirs)
	expect(t, b.read().Facts[conf.Unsaved], "false")

	take("tenth")
	was := b.Dumps()
	expectError(t, c.Apply(t.Context(), device.Tx{ID: "lossless-undo-1"}, p.Undo), "ten checkpoints at most")
	b.Expect("without a checkpoint", was)
	for _, e := range b.Transcript {
		if strings.HasPrefix(e.Sent, "rollback") {
			t.Errorf("sent %q", e.Sent)
		}
	}
}

func TestRepliesAreJudged(t *testing.T) {
	for words, want := range map[string]device.Failure{
		`Unable to perform the action due to incompatibility:  Module 1 returned status "no"`: device.Refused,
		"Ingress buffer allocation fail":                       device.Refused,
		"Policy change is in progress, please try again later": device.Busy,
		"% Permission denied for the role":                     device.Forbidden,
	} {
		if quiet.MatchString(words) {
			t.Errorf("%q passes for success", words)
		}
		expect(t, new(conn).refusal("step", words).Failure, want)
	}
	const saving = "Copy complete, now saving to disk (please wait)...\n"
	expect(t, []bool{copied.MatchString(saving), copied.MatchString(saving + "Copy complete.")}, []bool{false, true})
}

func TestPFCBitmapIsHex(t *testing.T) {
	var o observation
	o.pfc("Ethernet1/1        On   On  (20)      4          9\nEthernet1/2        Auto Off           0          0\n")
	expect(t, []qos.Opt[qos.PrioSet]{o.Port("Ethernet1/1").PFC, o.Port("Ethernet1/2").PFC}, []qos.Opt[qos.PrioSet]{qos.Some(qos.Prios(5)), qos.Some(qos.Prios())})
	expect(t, o.Port("Ethernet1/1").Get(qos.PrioTxPause, qos.WholePort), qos.Some[uint64](9))
}

func TestObserveManyPorts(t *testing.T) {
	b := newBench(t, sim.Setup{State: sim.Compliant, Ports: 32, IGP: bothPorts[:1], Bonds: []sim.Bond{{ID: 1, Members: bothPorts[1:]}}})
	var counters sim.Counters
	counters.Prio[3].TxPause, counters.Queue[3].Drops = 7, 5
	for _, port := range b.Ports() {
		b.Bench.Set(port, sim.Link{Up: true, Speed: 400_000, Peer: "spine1", PeerPort: "swp1"}, counters)
	}
	seen, err := b.conn.Observe(t.Context())
	testenv.OK(t, err)
	p := seen.Port(bothPorts[1])
	expect(t, []any{len(seen.Ports), p.Speed, p.Bundled, p.PFC, p.Get(qos.PrioTxPause, 3), p.Get(qos.QueueDrops, 3), seen.Adjacencies.V > 0},
		[]any{32, 400_000, qos.Some(true), qos.Some(qos.Prios(3)), qos.Some[uint64](7), qos.Some[uint64](5), true})
}
