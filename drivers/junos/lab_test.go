package junos

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/drivers/internal/netconf"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	emulator "github.com/lossless-fabric/lossless/internal/lab/junos"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

var testTx = device.Tx{ID: "lossless-a-1", Guard: func() error { return nil }}

const loadHostname = `<load-configuration action="set" format="text"><configuration-set>set system host-name theirs</configuration-set></load-configuration>`

func factory(t *testing.T) (*conformance.Rig, conformance.Plan) {
	t.Helper()
	r := conformance.Start(t, Spec(), emulator.Platform(), sim.Setup{Ports: 2})
	in, _ := reference(r.Ports()...)
	return r, r.MustPlan(in)
}

// colleague sends requests on a login that stays open.
func colleague(t *testing.T, r *conformance.Rig, operations ...string) (last *netconf.Element) {
	t.Helper()
	s, err := netconf.Dial(t.Context(), r.Target, netconf.Chunked)
	testenv.OK(t, err)
	t.Cleanup(func() { _ = s.Close() })
	for _, operation := range operations {
		last, err = s.Call(t.Context(), operation, operation, time.Minute)
		testenv.OK(t, err)
		expect(t, last.Problems().Failed(), false)
	}
	return last
}

func TestOthersWorkIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, operations := range map[string][]string{
		"a lock":             {"<lock><target><candidate/></target></lock>"},
		"uncommitted edits":  {loadHostname},
		"a confirmed commit": {loadHostname, "<commit-configuration><confirmed/><log>lossless-b-1</log></commit-configuration>"},
	} {
		t.Run(name, func(t *testing.T) {
			r, p := factory(t)
			was := r.Dumps()
			colleague(t, r, operations...)
			conn := r.Dial()
			expect(t, device.FailureOf(conn.Apply(t.Context(), testTx, p.Change)), device.Busy)
			testenv.OK(t, conn.Abort(t.Context(), testTx))
			testenv.OK(t, conn.Commit(t.Context(), testTx))
			candidate := colleague(t, r, `<get-configuration format="text"/>`).First("configuration-text").Value()
			expect(t, strings.Contains(candidate, "theirs"), operations[0] == loadHostname)
			expect(t, r.State().Hostname == "theirs", len(operations) == 2)
			r.Expect("once their timer has run out", was)
		})
	}
}

func TestPendingCommit(t *testing.T) {
	t.Parallel()
	for ending, kept := range map[string]bool{"timer": false, "abort": false, "commit": true, "abort, with the rollback ignored": false} {
		t.Run(ending, func(t *testing.T) {
			r, p := factory(t)
			r.Target.Timeouts.Revert = 150 * time.Second
			first := r.Dial()
			testenv.OK(t, first.Apply(t.Context(), testTx, p.Change))
			testenv.OK(t, first.Close())
			expect(t, slices.ContainsFunc(r.Transcript, func(e device.Exchange) bool { return strings.Contains(e.Sent, "<confirm-timeout>3<") }), true)
			pending := r.Read()
			expect(t, pending.Settings, p.Settings)
			expect(t, pending.Facts[conf.Unsaved], "true")

			switch conn := r.Dial(); ending {
			case "timer":
			case "commit":
				testenv.OK(t, conn.Commit(t.Context(), testTx))
				testenv.OK(t, conn.Abort(t.Context(), testTx))
			case "abort":
				testenv.OK(t, conn.Abort(t.Context(), testTx))
				expect(t, r.Read().Settings, p.Before.Settings)
			default:
				r.Box.Arm(sim.Fault{Kind: sim.Ignore, Skip: 1})
				expect(t, device.FailureOf(conn.Abort(t.Context(), testTx)), device.Busy)
			}
			r.Box.Expire()
			after := r.Read()
			expect(t, fmt.Sprint(after.Settings.Equal(p.Settings), after.Settings.Equal(p.Before.Settings), " ", after.Facts[conf.Unsaved]), fmt.Sprint(kept, !kept, " false"))
			expect(t, strings.Contains(fmt.Sprint(r.Transcript), "<check"), false)
		})
	}
}

func TestConfirmingNeverCommitsOthersEdits(t *testing.T) {
	t.Parallel()
	r, p := factory(t)
	was := r.Dumps()
	testenv.OK(t, r.Dial().Apply(t.Context(), testTx, p.Change))
	colleague(t, r, loadHostname)
	expect(t, device.FailureOf(r.Dial().Commit(t.Context(), testTx)), device.Busy)
	expect(t, device.FailureOf(r.Dial().Abort(t.Context(), testTx)), device.Busy)
	r.Expect("after the timer", was)
}

func TestOneBadLineCommitsNothing(t *testing.T) {
	t.Parallel()
	r, p := factory(t)
	was := r.Box.Dump(false)
	bad := device.Change{Steps: append(slices.Clone(p.Change.Steps), device.Step{Op: "set interfaces et-0/0/0 mtu huge"})}
	refused(t, r.Dial().Apply(t.Context(), testTx, bad), "huge")
	expect(t, r.Box.Dump(false), was)
	expect(t, r.Push(p).State, push.Done)
}

func TestInheritedSettingsAreReadFromTheSwitch(t *testing.T) {
	t.Parallel()
	const config = `groups { big { interfaces { <et-*> { mtu 9100; } } } }
apply-groups big;
interfaces { et-0/0/0 { unit 0 { family inet; } } }
`
	r := conformance.Start(t, Spec(), emulator.Platform(), sim.Setup{Config: []byte(config)})
	c, at := r.Read(), conf.P(interfaces, port0, mtu)
	expect(t, []string{c.Settings[at], c.Derived[at]}, []string{"", "9100"})
	expect(t, parse(t, c).Faults, nil)
	in, _ := reference(port0)
	p, err := r.RoundTrip(in)
	testenv.OK(t, err)
	expect(t, strings.Contains(p.Text(), "mtu"), false)
}

// The suite varies intents only on the first variant, and never those below.
func TestMoreIntentsOnEveryVariant(t *testing.T) {
	t.Parallel()
	for _, variant := range emulator.Platform().Variants {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			r := conformance.Start(t, Spec(), emulator.Platform(), sim.Setup{Variant: variant, State: sim.Compliant, Ports: 3, Spare: 1})
			for _, vary := range []func(*qos.PortIntent){
				func(p *qos.PortIntent) { p.Buffers.LosslessPercent, p.Cable = qos.Some(50), qos.Some(300) },
				func(p *qos.PortIntent) {
					p.Watchdog.V = qos.Watchdog{On: true, Detect: time.Second, Restore: 400 * time.Millisecond, Action: qos.WatchdogForward}
				},
				func(p *qos.PortIntent) { p.Classes[0].Lossless, p.NoPFC = false, qos.AllPrios },
				func(p *qos.PortIntent) {
					p.Trust, p.Classes[0].PCP, p.Classes[1].PCP = qos.TrustPCP, qos.Prios(3), qos.Prios(6)
				},
			} {
				in, port := reference(r.Ports()...)
				vary(port)
				p, err := r.RoundTrip(in)
				testenv.OK(t, err)
				expect(t, len(p.Change.Steps) > 0, true)
			}
		})
	}
}

func TestObserve(t *testing.T) {
	t.Parallel()
	for variant, marks := range map[string]qos.Opt[uint64]{"qfx5240": qos.Some[uint64](9), "qfx5120": {}} {
		platform := emulator.Platform()
		routed, member := platform.PortName(variant, 0), platform.PortName(variant, 1)
		r := conformance.Start(t, Spec(), platform, sim.Setup{Variant: variant, State: sim.Compliant, Ports: 2, IGP: []string{routed}, Bonds: []sim.Bond{{ID: 1, Members: []string{member}}}})
		state := r.State()
		queue := state.Port(routed).ByDSCP(26).Queue
		var counters sim.Counters
		counters.Queue[queue].Marks, counters.Queue[queue].TxBytes = 9, 7000
		r.Bench.Set(routed, sim.Link{Up: true, Speed: 400_000, Peer: "spine1", PeerPort: "swp1"}, counters)
		r.Bench.Set(member, sim.Link{Up: true, Speed: 400_000, Peer: "spine1", PeerPort: "swp2"}, counters)
		seen, err := r.Dial().Observe(t.Context())
		testenv.OK(t, err)
		port := seen.Port(routed)
		expect(t, port.Get(qos.QueueMarks, queue), marks)
		expect(t, fmt.Sprint(port.Get(qos.QueueTxBytes, queue), port.Speed, seen.Port(member).Bundled, seen.Adjacencies.V > 0, state.Port(routed).Flags.Has(qos.IGP)), "7000 400000 true true true")
	}
}
