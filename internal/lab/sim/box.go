package sim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// ErrNoSuchEdit is what Model.Edit returns for an edit that the platform has no counterpart for.
var ErrNoSuchEdit = errors.New("the platform has no such setting")

// The accounts that every emulator has. The second may only read.
const (
	Username         = "lossless"
	ReadOnlyUsername = "auditor"
)

// Options are how a device runs, as opposed to what it is.
type Options struct {
	// Wire defaults to a new Bench, and Keys to a set that the process shares.
	Wire Wire
	Keys *Keys
	// Latency delays every request.
	Latency time.Duration
	// RebootTime is how long the device stays away. Zero brings it back at once.
	RebootTime time.Duration
	// SchemaDir, if set, holds vendors' schemas to check requests against, in a folder per platform.
	SchemaDir string
}

// Box is the chassis of one emulated device: its lock, sockets, timers and faults.
type Box struct {
	Setup   Setup
	Options Options
	// Endpoints is set once Start returns.
	Endpoints Endpoints

	mu     sync.Mutex
	model  Model
	timers []*Timer
	faults []*armed
	fired  []Fault
	stats  Stats

	watcher atomic.Pointer[func(Request, bool)]

	net     sync.Mutex // guards the rest; taken after mu
	away    bool       // rebooting, or made unreachable
	closed  bool
	conns   map[io.Closer]struct{}
	servers []io.Closer
	// cut is closed, and replaced, whenever all connections are dropped.
	cut chan struct{}
}

// Stats count what clients asked of the device.
type Stats struct{ Logins, FailedLogins, Reads, Writes, Confirms, Saves int }

// Start builds a device and opens its services on loopback.
func Start(p Platform, setup Setup, options Options) (*Box, error) {
	setup.Name = cmp.Or(setup.Name, p.Name+"1")
	setup.State = cmp.Or(setup.State, Factory)
	setup.Ports = cmp.Or(setup.Ports, 4)
	setup.Variant = cmp.Or(setup.Variant, p.Variants[0])
	if !slices.Contains(p.Variants, setup.Variant) {
		return nil, fmt.Errorf("%s has no variant %q: use one of %v", p.Name, setup.Variant, p.Variants)
	}
	if options.Wire == nil {
		options.Wire = &Bench{}
	}
	var err error
	if options.Keys == nil {
		if options.Keys, err = sharedKeys(); err != nil {
			return nil, err
		}
	}
	b := &Box{Setup: setup, Options: options, conns: map[io.Closer]struct{}{}, cut: make(chan struct{})}
	if err := b.boot(p); err != nil {
		b.Close()
		return nil, fmt.Errorf("start %s: %w", setup.Name, err)
	}
	return b, nil
}

func (b *Box) boot(p Platform) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	model, err := p.New(b)
	if err != nil {
		return err
	}
	b.model = model
	if b.Endpoints, err = model.Listen(); err != nil {
		return err
	}
	b.Changed()
	return nil
}

// Close stops the device.
func (b *Box) Close() {
	b.net.Lock()
	b.closed = true
	servers := b.servers
	b.net.Unlock()
	b.CutAll()
	for _, s := range servers {
		_ = s.Close() // nothing can be done about a listener that will not close
	}
	b.With(func(Model) { b.stopTimers() })
}

// With runs fn with the Box locked, outside any fault or latency.
func (b *Box) With(fn func(Model)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fn(b.model)
}

// Dump returns the running or the saved configuration.
func (b *Box) Dump(saved bool) (text string) {
	b.With(func(m Model) { text = m.Dump(saved) })
	return text
}

// Edit changes the running configuration behind the product's back, and saves it if asked.
func (b *Box) Edit(e Edit, port string, save bool) (err error) {
	b.With(func(m Model) {
		if err = m.Edit(e, port); err != nil {
			return
		}
		if save {
			m.Save()
		}
		b.Changed()
	})
	return err
}

// Stats returns the counts so far.
func (b *Box) Stats() (s Stats) {
	b.With(func(Model) { s = b.stats })
	return s
}

// Link says what is plugged into a port. The Box must be locked.
func (b *Box) Link(port string) Link { return b.Options.Wire.Link(b.Setup.Name, port) }

// Counters returns a port's counts. The Box must be locked.
func (b *Box) Counters(port string) Counters { return b.Options.Wire.Counters(b.Setup.Name, port) }

// Changed shows the lab the device's behaviour. Do and timers call it; an emulator calls it between
// the steps of a request that is not atomic. The Box must be locked.
func (b *Box) Changed() {
	if b.model != nil {
		b.Options.Wire.Changed(b.Setup.Name, b.model)
	}
}

// Disrupt reports that a command hit the ports, or all for none. It does nothing while the device
// is being built. The Box must be locked.
func (b *Box) Disrupt(kind Disruption, ports ...string) {
	if b.model != nil {
		b.Options.Wire.Disrupted(b.Setup.Name, kind, ports)
	}
}

// Reboot power-cycles the device.
func (b *Box) Reboot() { b.With(func(Model) { b.RebootLocked() }) }

// RebootLocked drops every connection and timer, loads the saved configuration, and keeps the
// device away for Options.RebootTime.
func (b *Box) RebootLocked() {
	b.stopTimers()
	b.markAway(true)
	// Cut last: after a reboot that takes no time, a client that dials again at once must find the device back.
	defer b.CutAll()
	b.model.Reboot()
	b.Disrupt(Rebooted)
	b.Changed()
	if b.Options.RebootTime == 0 {
		b.SetAway(false)
		return
	}
	b.After(b.Options.RebootTime, func() { b.SetAway(false) })
}
