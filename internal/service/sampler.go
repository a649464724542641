package service

import (
	"context"
	"time"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/audit/counter"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fleet"
	"github.com/lossless-fabric/lossless/internal/jobs"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/store"
)

// sampler reads counters and nothing else.
type sampler struct {
	fabric *fleet.Fabric
	meter  *meter
	reduce func(*fabric.Node, qos.Observation) map[string]qos.Counters
}

// wholeSampler counts all of a port's classes as one, and so needs no configuration.
func wholeSampler(f *fleet.Fabric, m *meter) sampler {
	return sampler{f, m, func(n *fabric.Node, seen qos.Observation) map[string]qos.Counters {
		counters := make(map[string]qos.Counters, len(n.RoCE))
		for _, p := range n.RoCE {
			if status := seen.Ports[p.Name]; status != nil {
				counters[p.Name] = counter.Whole(status)
			}
		}
		return counters
	}}
}

// sampler counts the data class, wherever the newest snapshots have it. It reads the devices that have none.
func (j *judge) sampler(ctx context.Context, nodes []*fabric.Node, m *meter) (sampler, error) {
	states, err := j.fabric.States(ctx)
	if err != nil {
		return sampler{}, err
	}
	err = fleet.Each(ctx, nodes, j.fabric.Rollout.AtOnce(), func(ctx context.Context, n *fabric.Node) error {
		if states.Of(n) != nil {
			return nil
		}
		r, err := j.fabric.Read(ctx, n, fleet.ToAudit, "a sample of its counters")
		if states[n.Index] = r.State; fleet.Ours(err) {
			return err
		}
		return nil
	})
	return sampler{j.fabric, m, func(n *fabric.Node, seen qos.Observation) map[string]qos.Counters {
		if states.Of(n) == nil {
			return nil
		}
		return j.counters(&audit.Device{Node: n, State: states.Of(n)}, seen)
	}}, err
}

// one reads a device. The sample has no ports if that fails.
func (s sampler) one(ctx context.Context, n *fabric.Node) (sample store.Sample, err error) {
	seen, err := s.fabric.Observe(ctx, n, fleet.ToAudit, false)
	if err == nil {
		sample = store.Sample{At: time.Now(), Ports: s.reduce(n, seen)}
	}
	if fleet.Ours(err) {
		return sample, err
	}
	return sample, nil
}

// around reads the devices, calls between, and reads each again at least wait after its first reading.
func (s sampler) around(ctx context.Context, nodes []*fabric.Node, wait time.Duration, between func() error) (counter.Traffic, error) {
	s.meter.total.Store(int64(2 * len(nodes)))
	earlier, err := visit(ctx, s.fabric, nodes, s.meter, s.one)
	if err == nil && between != nil {
		err = between()
	}
	if err != nil {
		return nil, err
	}
	first := make(map[*fabric.Node]store.Sample, len(nodes))
	for i, n := range nodes {
		first[n] = earlier[i]
	}
	devices, err := visit(ctx, s.fabric, nodes, s.meter, func(ctx context.Context, n *fabric.Node) (audit.Device, error) {
		if first[n].Ports == nil {
			return audit.Device{Node: n}, nil
		}
		if err := jobs.Sleep(ctx, time.Until(first[n].At.Add(wait))); err != nil {
			return audit.Device{}, err
		}
		later, err := s.one(ctx, n)
		return audit.Device{Node: n, Earlier: first[n].Ports, Later: later.Ports, Seconds: later.At.Sub(first[n].At).Seconds()}, err
	})
	return counter.Measure(devices...), err
}
