package counter_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/audit/counter"
	"github.com/lossless-fabric/lossless/internal/audit/rule"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// rig is a lab whose counters follow the test's clock.
type rig struct {
	*lab.Lab
	t       *testing.T
	in      audit.Input
	conns   []device.Conn
	elapsed atomic.Int64
}

func start(t *testing.T, c lab.Config) *rig {
	t.Helper()
	r := &rig{t: t}
	c.State, c.Unwatched, c.Now = sim.Compliant, true, func() time.Time { return time.Unix(1e9+r.elapsed.Load(), 0) }
	r.Lab = testenv.Must(lab.Start(c))
	t.Cleanup(r.Close)
	docs, specs := r.Documents(), drivers.All()
	g := fabric.NewGraph(testenv.Must(fabric.Read(testenv.Must(document.Split("fabric", []byte(docs.Fabric)))[0], specs, nil)), specs)
	r.in = audit.Input{Graph: g, Contract: testenv.Must(contract.ReadFile("contract", []byte(docs.Contract), specs))}
	_, password, _ := strings.Cut(docs.Credentials, "password: ")
	for _, n := range g.Nodes {
		a := g.Access(n)
		target := device.Target{
			Name: n.Name, Timeouts: n.Spec.Timeouts, Trust: device.Trust{Pins: a.Pins, Plaintext: a.Plaintext},
			Credential: device.Credential{Username: sim.Username, Password: device.Secret(testenv.Must(strconv.Unquote(strings.TrimSpace(password))))},
		}
		target.Address, target.SSHAddress = n.Endpoints(*n.Spec)
		conn := testenv.Must(n.Spec.Dial(t.Context(), target))
		t.Cleanup(func() { _ = conn.Close() })
		r.conns = append(r.conns, conn)
	}
	return r
}

func small(t *testing.T) *rig {
	return start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Platforms: []string{"cumulus"}})
}

func (r *rig) inject(name string, kind lab.Kind) {
	r.t.Helper()
	if err := r.Inject(lab.Fault{Device: name, Kind: kind}); err != nil {
		r.t.Fatal(err)
	}
}

// retune pushes another ECN curve to the switches, and makes it the contract's.
func (r *rig) retune(curve string) {
	r.t.Helper()
	text := r.Documents().Contract
	r.in.Contract = testenv.Must(contract.ReadFile("contract", []byte(strings.Replace(text, "min: 150KB", curve, 1)), drivers.All()))
	for i, n := range r.in.Graph.Nodes {
		if n.Host {
			continue
		}
		ctx, conn, tx := r.t.Context(), r.conns[i], device.Tx{ID: "lossless-test-1", Guard: func() error { return nil }}
		c := testenv.Must(conn.Read(ctx))
		state := testenv.Must(n.Spec.Parse(c))
		edit := testenv.Must(plan.ToIntent(*n.Spec, c, &state, testenv.Must(r.in.Contract.Intent(n, &state)), plan.Options{}))
		if err := errors.Join(conn.Apply(ctx, tx, device.Change{Steps: edit.Steps}), conn.Commit(ctx, tx)); err != nil {
			r.t.Fatal(err)
		}
	}
}

// audit samples twice, and calls between in the ten seconds that part the samples.
func (r *rig) audit(between func()) *audit.Result {
	r.in.Devices = nil
	sample := func(i int) map[string]qos.Counters {
		d, counters := &r.in.Devices[i], map[string]qos.Counters{}
		d.Observation = new(testenv.Must(r.conns[i].Observe(r.t.Context())))
		for name, want := range testenv.Must(r.in.Contract.Intent(d.Node, d.State)).Ports {
			counters[name] = d.Observation.Ports[name].Focus(d.State.Port(name).Profile, want)
		}
		return counters
	}
	r.elapsed.Add(60)
	for i, n := range r.in.Graph.Nodes {
		r.in.Devices = append(r.in.Devices, audit.Device{Node: n, Seconds: 10, State: new(testenv.Must(n.Spec.Parse(testenv.Must(r.conns[i].Read(r.t.Context())))))})
		r.in.Devices[i].Earlier = sample(i)
	}
	if between != nil {
		between()
	}
	r.elapsed.Add(10)
	for i := range r.in.Devices {
		r.in.Devices[i].Later = sample(i)
	}
	return audit.Run(r.in)
}

func onCounters(id qos.Rule) bool {
	groups := rule.Groups()
	return id == qos.RuleECMPEntropy || slices.ContainsFunc(groups[len(groups)-1].Rules, func(r rule.Rule) bool { return r.ID == id })
}

// expect compares the counter findings above info, each written "rule device".
func expect(t *testing.T, result *audit.Result, want ...string) {
	t.Helper()
	var got, all []string
	for _, f := range result.Findings {
		if all = append(all, fmt.Sprintln(f.Severity, f.Rule, f.Device, f.Message)); onCounters(f.Rule) && f.Severity != audit.Info {
			got = append(got, string(f.Rule)+" "+f.Device)
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q\n%s", got, want, all)
	}
}

func tally(result *audit.Result, id qos.Rule) audit.Tally {
	return result.Rules[slices.IndexFunc(result.Rules, func(t audit.Tally) bool { return t.Rule == id })]
}

func TestAHealthyLabUnderLoadPasses(t *testing.T) {
	t.Parallel()
	r := start(t, lab.Config{Spines: 2, Leaves: 4, Hosts: 4, Platforms: []string{"nxos", "cumulus", "sonic", "dellsonic", "junos", "eos", "connectx", "winof"}})
	result := r.audit(nil)
	if expect(t, result); result.Failed() {
		t.Errorf("%+v", result.Findings)
	}
	for _, id := range []qos.Rule{
		qos.RuleLosslessDrops, qos.RuleRetransmits, qos.RulePauseStorm, qos.RulePauseSource, qos.RulePauseWithoutECN, qos.RulePauseSustained,
		qos.RuleNPSilent, qos.RuleCNPLost, qos.RuleCNPIgnored, qos.RuleECNOvermarking, qos.RuleClassIdle,
	} {
		if got := tally(result, id); got.Pass == 0 || got.Fail > 0 {
			t.Errorf("%+v", got)
		}
	}
}

func TestWithoutEvidenceEveryRuleIsUnknown(t *testing.T) {
	t.Parallel()
	unknown := func(name string, result *audit.Result) {
		t.Helper()
		expect(t, result)
		for _, got := range result.Rules {
			if onCounters(got.Rule) && got.Rule != qos.RuleECMPEntropy && got.Pass+got.Fail > 0 {
				t.Errorf("%s: %+v", name, got)
			}
		}
		if got := tally(result, qos.RuleLosslessDrops); got.Unknown != 5 {
			t.Errorf("%s: %+v", name, got)
		}
	}
	unknown("idle", start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Platforms: []string{"cumulus"}, Idle: true}).audit(nil))

	r := small(t)
	r.inject("leaf1", lab.Kind(sim.EditPFCOff))
	unknown("reset", r.audit(func() { r.inject(lab.All, lab.CounterReset) }))
	if got := tally(r.audit(nil), qos.RuleLosslessDrops); got.Fail == 0 {
		t.Fatalf("the fault does not show once the counters run: %+v", got)
	}
	alter := func(change func(*qos.Counters)) *audit.Result {
		for _, d := range r.in.Devices {
			for port, c := range d.Earlier {
				change(&c)
				d.Earlier[port] = c
			}
		}
		return audit.Run(r.in)
	}
	unknown("wrap", alter(func(c *qos.Counters) { c.Values[qos.TxBytes] = 1<<64 - 5 }))
	unknown("absent", alter(func(c *qos.Counters) { c.Have = 0 }))
}

func TestEachFaultIsBlamedWhereItLies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		device string
		kind   lab.Kind
		want   []string
	}{
		{"host1", lab.Kind(sim.EditNPOff), []string{"np-silent host1"}},
		{"host1", lab.Kind(sim.EditRPOff), []string{"cnp-ignored host1"}},
		{"spine1", lab.Kind(sim.EditCNPToDefault), []string{"cnp-lost spine1"}},
		{"leaf1", lab.Kind(sim.EditPFCOff), []string{"lossless-drops leaf1"}},
		{"host1", lab.SlowReceiver, []string{"pause-source host1"}},
		{"host1", lab.PauseStorm, []string{"pause-storm host1"}},
		{"host1", lab.Kind(sim.EditToSZero), []string{"class-idle host1"}},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			t.Parallel()
			r := small(t)
			r.inject(c.device, c.kind)
			r.inject(lab.All, lab.RestartJobs)
			expect(t, r.audit(nil), c.want...)
		})
	}
}

func TestECNThresholds(t *testing.T) {
	t.Parallel()
	for curve, want := range map[string][]string{
		"min: 2500KB": {"pause-without-ecn leaf1", "pause-without-ecn leaf2"},
		"min: 10KB":   {"ecn-overmarking leaf1", "ecn-overmarking leaf2", "ecn-overmarking spine1"},
		"min: 30KB":   nil,
	} {
		t.Run(curve, func(t *testing.T) {
			t.Parallel()
			r := small(t)
			r.retune(curve)
			expect(t, r.audit(nil), want...)
		})
	}
}

func TestUnevenUplinks(t *testing.T) {
	t.Parallel()
	r := start(t, lab.Config{Spines: 2, Leaves: 2, Hosts: 2, Platforms: []string{"cumulus"}})
	r.inject("leaf1", lab.UnevenUplinks)
	// An uplink that idles because it is down is another rule's.
	if err := r.Inject(lab.Fault{Device: "leaf2", Kind: lab.LinkDown, Port: r.in.Graph.Node("leaf2").RoCE[2].Name}); err != nil {
		t.Fatal(err)
	}
	expect(t, r.audit(nil), "ecmp-entropy leaf1")
}

func TestAStormIsTracedPastItsLoudestPort(t *testing.T) {
	t.Parallel()
	r := small(t)
	for _, name := range []string{"leaf1", "leaf2", "spine1"} {
		for _, p := range r.in.Graph.Node(name).RoCE {
			if err := r.Inject(lab.Fault{Device: name, Port: p.Name, Kind: lab.Kind(sim.EditWatchdogOff)}); err != nil {
				t.Fatal(err)
			}
		}
	}
	r.inject("host1", lab.PauseStorm)
	expect(t, r.audit(nil), "pause-storm host1")
	for name, devices := range map[string][]audit.Device{"all read": r.in.Devices, "the hung host unread": r.in.Devices[1:]} {
		spread := counter.Measure(devices...).Spread(r.in.Graph.Nodes)
		loudest := slices.MaxFunc(spread, func(a, b *counter.Pause) int { return int(a.Frames.V - b.Frames.V) })
		if loudest.From.Node.Name != "leaf2" || loudest.Hops != 3 || loudest.Source.From.Node.Name != "host1" || spread[1].Hops == 0 {
			t.Errorf("%s: the loudest is %+v, from %s", name, loudest, loudest.Source.From)
		}
	}
}
