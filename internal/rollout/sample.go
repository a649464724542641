package rollout

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fleet"
	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/store"
)

// watched lists the devices, those that back them up and their neighbours, as far as we log in to them.
func (c *coordinator) watched(devices []string, r *plan.Redundancy) []*fabric.Node {
	var nodes []*fabric.Node
	seen := map[*fabric.Node]bool{nil: true}
	add := func(n *fabric.Node) {
		if !seen[n] && n.Read() && n.Active() {
			seen[n], nodes = true, append(nodes, n)
		}
	}
	for _, name := range devices {
		if n := c.fabric.Node(name); n != nil {
			partners := r.Partners(n)
			linked := slices.ContainsFunc(n.RoCE, func(p fabric.Port) bool { return p.Far != nil })
			if c.r.Options.NoGates && !linked && partners == nil {
				continue // without gates only redundancy is judged, and it has none
			}
			add(n)
			for _, partner := range partners {
				add(partner)
			}
			for _, p := range n.RoCE {
				add(p.Far)
			}
		}
	}
	return nodes
}

// sample observes the devices and their neighbours, less those that known has.
func (c *coordinator) sample(ctx context.Context, devices []string, known gate.Sample) (gate.Sample, error) {
	states, err := c.fabric.States(ctx)
	if err != nil {
		return nil, err
	}
	// The contract only says which class to count, so a restore in a fabric without one can do without.
	current, err := c.store.Contract(ctx, c.r.Fabric, 0)
	if fleet.Ours(err) {
		return nil, err
	}
	var mu sync.Mutex
	sample := gate.Sample{}
	var unknown []*fabric.Node
	for _, n := range c.watched(devices, plan.NewRedundancy(c.fabric.Graph, states.Of)) {
		if seen := known[n.Name]; seen != nil {
			sample[n.Name] = seen
		} else {
			unknown = append(unknown, n)
		}
	}
	return sample, fleet.Each(ctx, unknown, c.r.Concurrency, func(ctx context.Context, n *fabric.Node) error {
		seen, err := c.observe(ctx, n, states.Of(n), current.Document)
		if fleet.Ours(err) {
			return err
		}
		if err != nil {
			seen = &gate.Device{At: time.Now(), Error: err.Error()}
		}
		mu.Lock()
		defer mu.Unlock()
		sample[n.Name] = seen
		return nil
	})
}

func (c *coordinator) observe(ctx context.Context, n *fabric.Node, state *qos.State, k *contract.Contract) (*gate.Device, error) {
	if state == nil {
		read, err := c.fabric.Read(ctx, n, fleet.ToChange, "a gate")
		if err != nil {
			return nil, err
		}
		state = read.State
	}
	const brief = true // no gate judges what that leaves out
	seen, err := c.fabric.Observe(ctx, n, fleet.ToChange, brief)
	if f := device.FailureOf(err); f != "" && f != device.BadLogin {
		seen, err = c.fabric.Observe(ctx, n, fleet.ToChange, brief) // one lost connection must not fail a gate
	}
	if err != nil {
		return nil, err
	}
	var intent qos.Intent
	if k != nil {
		intent, _ = k.Intent(n, state) // without one, ports are counted by their default class
	}
	d := &gate.Device{At: time.Now(), Adjacencies: seen.Adjacencies, Ports: map[string]*gate.Port{}}
	for name, counters := range fleet.Counters(n, seen, state, intent) {
		status := seen.Ports[name]
		d.Ports[name] = &gate.Port{
			Up: status.Up, Bundled: status.Bundled, Neighbour: len(status.Neighbours) > 0,
			Configured: state.Port(name).PFC(), Operational: status.PFC, Counters: counters,
		}
	}
	return d, nil
}

// interval takes two samples some time apart. first, if given, is the earlier one. A device that known
// has is not read again: its interval runs from known's start to its reading in first.
func (c *coordinator) interval(ctx context.Context, devices []string, first gate.Sample, known gate.Interval, apart time.Duration) (in gate.Interval, err error) {
	if in.First = first; first == nil {
		if in.First, err = c.sample(ctx, devices, known.Last); err != nil {
			return in, err
		}
	}
	var wait time.Duration
	last := gate.Sample{}
	for name, seen := range in.First {
		if earlier := known.First[name]; earlier != nil {
			in.First[name], last[name] = earlier, seen
		} else {
			wait = apart
		}
	}
	if err := c.wait(ctx, wait); err != nil {
		return in, err
	}
	in.Last, err = c.sample(ctx, devices, last)
	return in, err
}

// soak is what a gate saw when it passed. It is also how the fabric is before the next wave.
type soak struct {
	gate.Interval
	phase int
	ended time.Time
}

// soakHolds is how soon the next wave must follow, for a soak to stand in for its own readings.
const soakHolds = 10 * time.Second

// before gives the devices that the soak read both times, if it still holds for a wave.
func (s soak) before(w store.Wave, now time.Time) gate.Interval {
	known := gate.Interval{First: gate.Sample{}, Last: gate.Sample{}}
	if w.Phase != s.phase || w.Undoes != 0 || now.Sub(s.ended) > soakHolds {
		return known
	}
	for name, last := range s.Last {
		if first := s.First[name]; first != nil && first.Error == "" && last.Error == "" {
			known.First[name], known.Last[name] = first, last
		}
	}
	return known
}

// withoutSwitches is the part of a sample that redundancy does not rest on.
func withoutSwitches(g *fabric.Graph, sample gate.Sample) gate.Sample {
	hosts := maps.Clone(sample)
	maps.DeleteFunc(hosts, func(name string, _ *gate.Device) bool { return g.Node(name) == nil || !g.Node(name).Host })
	return hosts
}
