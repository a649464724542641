package gate_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// bench is a lab as the drivers see it through its own documents, on a clock that the test moves.
type bench struct {
	*testing.T
	lab      *lab.Lab
	graph    *fabric.Graph
	contract *contract.Contract
	login    device.Credential
	ticks    atomic.Int64
}

func newBench(t *testing.T, c lab.Config) *bench {
	b := &bench{T: t}
	c.Now = b.now
	b.lab = testenv.Must(lab.Start(c))
	t.Cleanup(b.lab.Close)
	docs := b.lab.Documents()
	b.graph = fabric.NewGraph(testenv.Must(fabric.Read(testenv.Must(document.Split("fabric", []byte(docs.Fabric)))[0], drivers.All(), nil)), drivers.All())
	b.login = testenv.Must(testenv.Must(secret.Read(testenv.Must(document.Split("credentials", []byte(docs.Credentials)))[0], "")).Resolve())
	b.amend()
	return b
}

func (b *bench) now() time.Time { return time.UnixMilli(100 * b.ticks.Load()) }

// amend takes the lab's contract with some of its text replaced.
func (b *bench) amend(oldNew ...string) {
	b.contract = testenv.Must(contract.ReadFile("contract", []byte(strings.NewReplacer(oldNew...).Replace(b.lab.Documents().Contract)), drivers.All()))
}

func (b *bench) read(n *fabric.Node) (device.Conn, conf.Config, qos.State, qos.Intent) {
	a := b.graph.Access(n)
	target := device.Target{
		Name: n.Name, Credential: b.login, Trust: device.Trust{Pins: a.Pins, Plaintext: a.Plaintext},
		Timeouts: b.graph.Defaults.Timeouts.Over(n.Spec.Timeouts), Knobs: testenv.Must(b.contract.Intent(n, &qos.State{})).Knobs,
	}
	target.Address, target.SSHAddress = n.Endpoints(*n.Spec)
	conn := testenv.Must(n.Spec.Dial(b.Context(), target))
	config := testenv.Must(conn.Read(b.Context()))
	state := testenv.Must(n.Spec.Parse(config))
	return conn, config, state, testenv.Must(b.contract.Intent(n, &state))
}

// watch samples a device and its neighbours twice, 100 ms apart.
func (b *bench) watch(changed *fabric.Node) gate.Interval {
	nodes := []*fabric.Node{changed}
	for _, p := range changed.RoCE {
		nodes = append(nodes, p.Far)
	}
	in := gate.Interval{First: gate.Sample{}, Last: gate.Sample{}}
	for _, n := range nodes {
		conn, _, state, intent := b.read(n)
		for _, sample := range []gate.Sample{in.First, in.Last} {
			b.ticks.Add(1)
			seen := testenv.Must(conn.Observe(b.Context()))
			d := &gate.Device{At: b.now(), Adjacencies: seen.Adjacencies, Ports: map[string]*gate.Port{}}
			for name, want := range intent.Ports {
				status, have := seen.Port(name), state.Port(name)
				d.Ports[name] = &gate.Port{
					Up: status.Up, Bundled: status.Bundled, Neighbour: len(status.Neighbours) > 0,
					Configured: have.PFC(), Operational: status.PFC, Counters: status.Focus(have.Profile, want),
				}
			}
			sample[n.Name] = d
		}
		_ = conn.Close()
	}
	return in
}

// wave brings one device to the contract and judges that.
func (b *bench) wave(name string) gate.Result {
	n := b.graph.Node(name)
	before := b.watch(n)
	conn, config, state, intent := b.read(n)
	defer conn.Close()
	if edit := testenv.Must(plan.ToIntent(*n.Spec, config, &state, intent, plan.Options{})); len(edit.Steps) > 0 {
		tx := device.Tx{ID: "lossless-wave-1", Guard: func() error { return nil }}
		testenv.Must(0, conn.Apply(b.Context(), tx, testenv.Must(n.Spec.Diff(config, edit.Patch.Apply(config.Settings), intent.Knobs))))
		testenv.Must(0, conn.Commit(b.Context(), tx))
	}
	return gate.Judge(before, b.watch(n), []string{name}, 2000)
}

func TestTheLabsOwnContractPassesEveryWave(t *testing.T) {
	for name, c := range map[string]lab.Config{
		"factory":    {Spines: 1, Leaves: 2, Hosts: 2},
		"brownfield": {Spines: 1, Leaves: 3, Hosts: 3, State: sim.Brownfield},
		"no hosts":   {Spines: 1, Leaves: 2, Hosts: lab.None},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c)
			for _, d := range b.lab.Devices() {
				if r := b.wave(d.Name); r.Verdict != gate.Pass {
					t.Errorf("%s: %s: %s", d.Name, r.Verdict, r.Reason())
				}
			}
			if v := testenv.Must(b.lab.Verdict(lab.Query{})); v.Unprotected != 0 || v.WorstEver != 0 {
				t.Errorf("the verdict afterwards: %+v", v)
			}
		})
	}
}

func TestAHarmfulContractFailsOnTheFirstDevice(t *testing.T) {
	for _, platform := range []string{"nxos", "cumulus", "sonic"} {
		for check, change := range map[string][]string{"pauses": {"min: 150KB", "min: 2800KB"}, "RoCE drops": {"mode: lossless", "mode: lossy", "watchdog: true", ""}} {
			t.Run(platform+" "+check, func(t *testing.T) {
				b := newBench(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, State: sim.Compliant, Platforms: []string{platform}})
				b.amend(change...)
				if r := b.wave("spine1"); r.Verdict != gate.Fail || !strings.HasPrefix(r.Reason(), check) {
					t.Errorf("%s: %s", r.Verdict, r.Reason())
				}
			})
		}
	}
}

func TestAnIdleLabProvesNothing(t *testing.T) {
	if r := newBench(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Idle: true}).wave("spine1"); r.Verdict != gate.Inconclusive {
		t.Errorf("%s: %s", r.Verdict, r.Reason())
	}
}
