package fleet

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/time/rate"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/store"
)

// memory is what the process remembers about a fabric.
type memory struct {
	logins *rate.Limiter

	mu sync.Mutex
	// states holds the last State parsed for each device.
	states map[string]parsed
}

type parsed struct {
	snapshot string
	state    *qos.State
}

func newMemory() *memory {
	return &memory{logins: rate.NewLimiter(rate.Inf, 1), states: map[string]parsed{}}
}

func (m *memory) pace(perSecond int) {
	m.logins.SetLimit(rate.Limit(perSecond))
	m.logins.SetBurst(perSecond)
}

func (m *memory) remembered(s store.Snapshot) *qos.State {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.states[s.Device]; p.snapshot == s.ID {
		return p.state
	}
	return nil
}

func (m *memory) parse(n *fabric.Node, s store.Snapshot, c conf.Config) (*qos.State, error) {
	if state := m.remembered(s); state != nil {
		return state, nil
	}
	state, err := n.Spec.Parse(c)
	if err != nil {
		return nil, fail.Upstream.New("its configuration could not be understood: %w", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.states[n.Name] = parsed{snapshot: s.ID, state: &state}
	return &state, nil
}

// States holds a fabric's State by Node.Index. A device that was never read has nil. They are shared: do not edit them.
type States []*qos.State

// Of returns a device's State.
func (s States) Of(n *fabric.Node) *qos.State { return s[n.Index] }

// States returns what each device's newest snapshot means.
func (f *Fabric) States(ctx context.Context) (States, error) {
	latest, err := f.fleet.Store.LatestSnapshots(ctx, f.Name)
	if err != nil {
		return nil, err
	}
	states := make(States, len(f.Nodes))
	var unknown []*fabric.Node
	for _, n := range f.Nodes {
		if s, ok := latest[n.Name]; ok && n.Read() {
			if states[n.Index] = f.remembered(s); states[n.Index] == nil {
				unknown = append(unknown, n)
			}
		}
	}
	for some := range slices.Chunk(unknown, store.FetchedAtOnce) {
		snapshots := make([]store.Snapshot, len(some))
		for i, n := range some {
			snapshots[i] = latest[n.Name]
		}
		if err := f.fleet.Store.Fetch(ctx, snapshots); err != nil {
			return nil, err
		}
		err := Each(ctx, some, cpu.Cores(), func(ctx context.Context, n *fabric.Node) error {
			r, err := f.Recall(ctx, n, latest[n.Name])
			if states[n.Index] = r.State; Ours(err) {
				return err
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return states, nil
}
