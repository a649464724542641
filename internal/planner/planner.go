// Package planner makes plans for a stored fabric: it reads the devices, gives them to package
// plan, and stores what a push needs. Only its workers hold a Config.
package planner

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fleet"
	"github.com/lossless-fabric/lossless/internal/migrate"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Planner makes one plan. Call Read, then Plan or Restore.
type Planner struct {
	Store   *store.Store
	Fabric  *fleet.Fabric
	Specs   device.Specs
	Request store.PlanRequest
	// Progress, if set, is called for each device that has been read.
	Progress func()

	// States holds what Read found, and the newest snapshots' for the other devices.
	States fleet.States

	mu        sync.Mutex
	snapshots map[string]store.Snapshot
	unread    map[string]error
	blobs     map[string]store.Blob
}

func (p *Planner) shape() fabric.Shape { return p.Request.Over(p.Fabric.Rollout.Shape) }

// Read logs in to the devices, unless the request is for stored snapshots.
func (p *Planner) Read(ctx context.Context, nodes []*fabric.Node, reason string) (err error) {
	p.unread, p.blobs = map[string]error{}, map[string]store.Blob{}
	if p.snapshots, err = p.Store.LatestSnapshots(ctx, p.Fabric.Name); err != nil {
		return err
	}
	fresh := map[*fabric.Node]*qos.State{}
	err = fleet.Each(ctx, nodes, p.shape().AtOnce(), func(ctx context.Context, n *fabric.Node) error {
		if p.Progress != nil {
			defer p.Progress()
		}
		if p.Request.Stored || !n.Read() {
			return nil
		}
		purpose := fleet.ToChange
		if !n.Written() {
			purpose = fleet.ToAudit
		}
		r, err := p.Fabric.Read(ctx, n, purpose, reason)
		if fleet.Ours(err) {
			return err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.snapshots[n.Name], p.unread[n.Name], fresh[n] = r.Snapshot, err, r.State
		return nil
	})
	if err == nil {
		p.States, err = p.Fabric.States(ctx)
	}
	for n, state := range fresh {
		if err == nil && state != nil {
			p.States[n.Index] = state
		}
	}
	return err
}

// Unread says why Read could not read a device, or returns nil.
func (p *Planner) Unread(n *fabric.Node) error { return p.unread[n.Name] }

// Recall returns what Read found on a device.
func (p *Planner) Recall(ctx context.Context, n *fabric.Node) (fleet.Reading, error) {
	if err := p.Unread(n); err != nil {
		return fleet.Reading{}, err
	}
	return p.Fabric.Recall(ctx, n, p.snapshots[n.Name])
}

// excluded says why a device is left alone, or returns "". One that is not active is planned only when asked for.
func (p *Planner) excluded(n *fabric.Node) string {
	switch {
	case !n.Read():
		return "unmanaged"
	case !n.Written():
		return "audit only"
	case !n.Active() && p.Request.Restore == "" && !slices.Contains(p.Request.Select, n.Name):
		return string(n.State) + ": select it by name to change it"
	}
	return ""
}

// Needed keeps the devices that a plan must read: those it may change, and the active ones that are only audited.
func (p *Planner) Needed(nodes []*fabric.Node) []*fabric.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *fabric.Node) bool { return p.excluded(n) != "" && (!n.Read() || !n.Active()) })
}

// Plan takes the devices through a route.
func (p *Planner) Plan(ctx context.Context, nodes []*fabric.Node, in migrate.Input, route migrate.Route) (*plan.Plan, error) {
	s := plan.NewSequence(in, route, p.Request.Options)
	err := fleet.Each(ctx, nodes, cpu.Workers(), func(ctx context.Context, n *fabric.Node) error {
		if why := p.excluded(n); why != "" {
			s.Leave(n, plan.Excluded, why)
			return nil
		}
		r, err := p.Recall(ctx, n)
		if fleet.Ours(err) {
			return err
		}
		if err != nil {
			s.Leave(n, plan.Unread, err.Error())
			return nil
		}
		return s.Add(n, r.Config, plan.Stored{Snapshot: r.Snapshot.ID}, func(edit plan.Edit, intent qos.Intent, stored *plan.Stored) (err error) {
			stored.Knobs = intent.Knobs
			if stored.Patch, err = keep(p, edit.Patch); err == nil {
				stored.Intent, err = keep(p, intent)
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return s.Plan(plan.NewRedundancy(p.Fabric.Graph, p.States.Of), p.shape(), p.Specs), p.save(ctx)
}

// Restore plans the way back to earlier settings. object, if it returns an error, refuses the outcome.
func (p *Planner) Restore(ctx context.Context, n *fabric.Node, to conf.Tree, knobs qos.Knobs, object func(after *qos.State) error) (*plan.Plan, error) {
	var b plan.Builder
	r, err := p.Recall(ctx, n)
	switch {
	case fleet.Ours(err):
		return nil, err
	case p.excluded(n) != "":
		b.Leave(n.Name, plan.Excluded, p.excluded(n))
	case err != nil:
		b.Leave(n.Name, plan.Unread, err.Error())
	default:
		edit, refusal := plan.ToSettings(*n.Spec, r.Config, r.State, to, knobs, p.Request.Options)
		if refusal == nil && len(edit.Steps) > 0 {
			refusal = object(&edit.After)
		}
		if refusal != nil {
			b.Refuse(n.Name, refusal)
			break
		}
		stored := plan.Stored{Snapshot: r.Snapshot.ID, Knobs: knobs}
		if stored.Patch, err = keep(p, edit.Patch); err != nil {
			return nil, err
		}
		b.Add(n.Name, r.State, edit, stored)
	}
	return b.Plan(plan.NewRedundancy(p.Fabric.Graph, p.States.Of), p.shape()), p.save(ctx)
}

// keep holds a value for the store, once however many devices share it, and returns its hash.
func keep[T conf.Patch | qos.Intent](p *Planner, v T) (string, error) {
	blob, err := store.JSONBlob(v)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blobs[blob.Hash] = blob
	return blob.Hash, err
}

func (p *Planner) save(ctx context.Context) error {
	return p.Store.Write(ctx, func(tx *store.Tx) error { return tx.PutBlobs(ctx, slices.Collect(maps.Values(p.blobs))...) })
}
