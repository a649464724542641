// Package fleet reaches a stored fabric's devices: it builds their targets from the document and
// the credentials, logs in with good manners, and keeps what was read as snapshots and compact State.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Fleet is one process's way to the devices.
type Fleet struct {
	Store *store.Store
	Specs device.Specs
	Keys  *secret.Keyring

	mu      sync.Mutex
	fabrics map[string]*Fabric
	guards  map[string]*guard
}

// Fabric is one version of a stored fabric.
type Fabric struct {
	*fabric.Graph
	Info  store.FabricInfo
	fleet *Fleet
	// Later versions of the fabric share it.
	*memory
}

// Fabric returns the current version of a fabric.
func (f *Fleet) Fabric(ctx context.Context, name string) (*Fabric, error) {
	info, err := f.Store.FabricInfo(ctx, name)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	held := f.fabrics[name]
	if held != nil && held.Info == info {
		return held, nil
	}
	doc, info, err := f.Store.Fabric(ctx, name)
	if err != nil {
		return nil, err
	}
	fresh := &Fabric{Graph: fabric.NewGraph(doc, f.Specs), Info: info, fleet: f, memory: newMemory()}
	if held != nil {
		fresh.memory = held.memory
	}
	fresh.pace(*cmp.Or(doc.Rollout.LoginRate, new(50)))
	if f.fabrics == nil {
		f.fabrics = map[string]*Fabric{}
	}
	f.fabrics[name] = fresh
	return fresh, nil
}

// Device finds a device by name.
func (f *Fabric) Device(name string) (*fabric.Node, error) {
	if n := f.Node(name); n != nil {
		return n, nil
	}
	return nil, fail.NotFound.New("fabric %s has no device %q", f.Name, name)
}

// Purpose says which of a device's accounts to use.
type Purpose int

// The purposes.
const (
	// ToChange uses the account that may write. Plans use it too, so that they see what a push will.
	ToChange Purpose = iota
	// ToAudit prefers the read-only account.
	ToAudit
)

// Address returns a target with no credential for the device itself, for checking its identity.
func (f *Fabric) Address(ctx context.Context, n *fabric.Node) (device.Target, error) {
	if !n.Read() || n.Spec == nil {
		return device.Target{}, fail.Invalid.New("%s is unmanaged, so it is never logged in to", n.Name)
	}
	a := f.Access(n)
	t := device.Target{
		Name: n.Name, Proxy: a.Proxy, Timeouts: a.Timeouts.Over(f.Defaults.Timeouts.Over(n.Spec.Timeouts)),
		Trust: device.Trust{Pins: a.Pins, KnownHosts: f.Trust.KnownHosts, CA: f.Trust.CA, Plaintext: a.Plaintext},
	}
	t.Address, t.SSHAddress = n.Endpoints(*n.Spec)
	if a.Jump == nil {
		return t, nil
	}
	credential, _, err := f.fleet.credential(ctx, a.Jump.Credential)
	t.Jump = &device.Target{
		Name: a.Jump.Address, Address: fabric.WithPort(a.Jump.Address, 22), Credential: credential, Proxy: a.Proxy, Timeouts: t.Timeouts,
		Trust: device.Trust{Pins: a.Jump.Pins, KnownHosts: f.Trust.KnownHosts, CA: f.Trust.CA},
	}
	return t, err
}

// Reach returns a device's target, and its platform with logins paced and guarded against lockouts.
// An error of kind fail.Internal is the store's; any other is about this device.
func (f *Fabric) Reach(ctx context.Context, n *fabric.Node, p Purpose) (device.Spec, device.Target, error) {
	t, err := f.Address(ctx, n)
	if err != nil {
		return device.Spec{}, t, err
	}
	a := f.Access(n)
	name := a.Credential
	if p == ToAudit || name == "" {
		name = cmp.Or(a.AuditCredential, name)
	}
	if name == "" {
		return device.Spec{}, t, fail.Invalid.New("%s names no credential: set credential on it or under defaults", n.Name)
	}
	var g *guard
	if t.Credential, g, err = f.fleet.credential(ctx, name); err != nil {
		return device.Spec{}, t, err
	}
	spec := *n.Spec
	spec.Platform = politePlatform{Platform: spec.Platform, guard: g, logins: f.logins}
	return spec, t, nil
}

// Visit logs in to a device for as long as fn runs. What goes wrong there has the kind fail.Upstream.
func (f *Fabric) Visit(ctx context.Context, n *fabric.Node, p Purpose, fn func(device.Conn) error) error {
	return f.visit(ctx, n, p, false, fn)
}

// Observe logs in for one observation. For brief, see device.Target.
func (f *Fabric) Observe(ctx context.Context, n *fabric.Node, p Purpose, brief bool) (seen qos.Observation, err error) {
	err = f.visit(ctx, n, p, brief, func(conn device.Conn) (err error) {
		seen, err = conn.Observe(ctx)
		return err
	})
	return seen, err
}

func (f *Fabric) visit(ctx context.Context, n *fabric.Node, p Purpose, brief bool, fn func(device.Conn) error) error {
	spec, t, err := f.Reach(ctx, n, p)
	if err != nil {
		return err
	}
	t.Brief = brief
	conn, err := spec.Dial(ctx, t)
	if err == nil {
		defer conn.Close()
		err = fn(conn)
	}
	if err == nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return fail.Upstream.Mark(maskedError{t.Credential.Mask(err.Error()), err})
}

type maskedError struct {
	text string
	err  error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.err }

// Reading is a device's configuration and what it means.
type Reading struct {
	Snapshot store.Snapshot
	Config   conf.Config
	State    *qos.State
}

// Read logs in, and keeps what it finds as a snapshot.
func (f *Fabric) Read(ctx context.Context, n *fabric.Node, p Purpose, reason string) (Reading, error) {
	var c conf.Config
	err := f.Visit(ctx, n, p, func(conn device.Conn) (err error) {
		c, err = conn.Read(ctx)
		return err
	})
	if err != nil {
		return Reading{}, err
	}
	return f.Keep(ctx, n, c, reason)
}

// Keep stores a config that was just read.
func (f *Fabric) Keep(ctx context.Context, n *fabric.Node, c conf.Config, reason string) (r Reading, err error) {
	r.Config = c
	reading := store.NewReading(f.Name, n.Name, n.Platform, reason, c)
	err = f.fleet.Store.Write(ctx, func(tx *store.Tx) (err error) {
		r.Snapshot, err = tx.PutSnapshot(ctx, reading)
		return err
	})
	if err == nil {
		r.State, err = f.parse(n, r.Snapshot, c)
	}
	return r, err
}

// Recall returns a stored reading.
func (f *Fabric) Recall(ctx context.Context, n *fabric.Node, s store.Snapshot) (r Reading, err error) {
	if s.ID == "" || s.Platform != n.Platform {
		return r, fail.NotFound.New("%s has not been read yet", n.Name)
	}
	r.Snapshot = s
	if r.Config, err = f.fleet.Store.Config(ctx, s); err == nil {
		r.State, err = f.parse(n, s, r.Config)
	}
	return r, err
}

// Each calls fn for the nodes, some at once, and stops at the first error.
func Each(ctx context.Context, nodes []*fabric.Node, atOnce int, fn func(context.Context, *fabric.Node) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// Workers outlive a node, so that a stack is grown once.
	var taken atomic.Int64
	for range min(max(atOnce, 1), len(nodes)) {
		group.Go(func() error {
			for i := taken.Add(1); i <= int64(len(nodes)); i = taken.Add(1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := fn(ctx, nodes[i-1]); err != nil {
					return fmt.Errorf("%s: %w", nodes[i-1].Name, err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Ours reports whether an error is this service's own, such as the store's, and not about one device.
func Ours(err error) bool { return err != nil && fail.KindOf(err) == fail.Internal }

// Counters reduces an observation to the counters of the device's RoCE ports. A port that the
// intent lacks is counted by its default class.
func Counters(n *fabric.Node, seen qos.Observation, state *qos.State, in qos.Intent) map[string]qos.Counters {
	counters := make(map[string]qos.Counters, len(n.RoCE))
	for name, status := range seen.Ports {
		if have, want := state.Port(name), in.Ports[name]; have != nil && (want != nil || n.Port(name) != nil) {
			counters[name] = status.Focus(have.Profile, cmp.Or(want, &qos.PortIntent{}))
		}
	}
	return counters
}

// Survey is Read with the read-only account, and an observation on the same login. That is nil
// where the device gave its configuration and not its state.
func (f *Fabric) Survey(ctx context.Context, n *fabric.Node, reason string) (r Reading, seen *qos.Observation, err error) {
	var c conf.Config
	err = f.Visit(ctx, n, ToAudit, func(conn device.Conn) (err error) {
		if c, err = conn.Read(ctx); err != nil {
			return err
		}
		if o, err := conn.Observe(ctx); err == nil {
			seen = &o
		}
		return nil
	})
	if err == nil {
		r, err = f.Keep(ctx, n, c, reason)
	}
	if err != nil {
		return Reading{}, nil, err
	}
	return r, seen, nil
}
