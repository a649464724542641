package lab

import (
	"sync"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// wire is the world around the devices. They call it with their own lock held, so nothing that holds
// mu may call a device.
type wire struct {
	*topology
	config Config
	// behind is signalled when a mark has come into use that the devices were not asked about.
	behind chan struct{}

	mu    sync.Mutex
	marks markSet
	// known is how many of the marks every device has been asked about.
	known int
	hits  map[hit]int
	watch *watch // nil in an unwatched lab
	// judged is the verdict on the present behaviour, or nil.
	judged *judgement
	// servers are the tests that wait for a client.
	servers map[service]*server
	traffic
}

// hit is a kind of disruption on one port.
type hit struct {
	port *port
	kind sim.Disruption
}

var _ sim.Wire = (*wire)(nil)

func newWire(t *topology, c Config) *wire {
	w := &wire{topology: t, config: c, behind: make(chan struct{}, 1), hits: map[hit]int{}, servers: map[service]*server{}}
	for _, m := range []mark{unmarked, markOf(standIn.Marking), markOf(standIn.CNP)} {
		w.marks.add(m)
	}
	if !c.Unwatched && 2*len(t.links) <= maxWatchedPorts {
		// A host may take up any DSCP, and that very write must be judged.
		w.watch = &watch{}
		for m := range dscpBits + 1 {
			w.marks.add(m)
		}
	}
	w.since = c.Now()
	return w
}

// ready reports whether every device has been asked about every mark in use.
func (w *wire) ready() bool { return w.known == len(w.marks.list) }

// Link implements sim.Wire.
func (w *wire) Link(device, name string) sim.Link {
	p := w.byName[device].byName[name]
	if p == nil {
		return sim.Link{Speed: linkSpeed}
	}
	far := p.peer
	w.mu.Lock()
	carrier := !p.cut && !far.cut && !far.shut && (far.node.backAt.IsZero() || !w.config.Now().Before(far.node.backAt))
	w.mu.Unlock()
	return sim.Link{
		Up: carrier, Speed: linkSpeed, Peer: far.node.name, PeerPort: far.name, PeerIsHost: far.node.tier == hostTier, PeerMAC: far.node.mac,
	}
}

// Changed implements sim.Wire. Only the one device is asked anew, and only a difference is judged.
func (w *wire) Changed(device string, m sim.Model) {
	n := w.byName[device]
	w.mu.Lock()
	list := w.marks.list
	w.mu.Unlock()
	found := probe(n, m, list)
	var senders []sim.Sender
	if host, ok := m.(sim.HostModel); ok {
		for _, c := range n.nics {
			senders = append(senders, host.Sender(c.ports[0].name))
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	differs := n.restarting
	for i, p := range n.ports {
		if p.equal(found[i]) {
			continue
		}
		p.behaviour, differs = found[i], true
		for j, in := range p.in {
			w.marks.add(list[j].rewritten(in))
		}
	}
	for i, s := range senders {
		c := n.nics[i]
		differs = differs || s != c.sender
		if c.observe(s, w.config.State == sim.Factory); n.restarting {
			c.restartJobs()
		}
		w.marks.add(markOf(s.Marking))
		w.marks.add(markOf(s.CNP))
	}
	if n.restarting = false; differs {
		w.retake("a change of " + device)
	}
}

// retake follows any change of what the verdict or the traffic depends on.
func (w *wire) retake(cause string) {
	w.judged = nil
	w.outdate()
	switch {
	case !w.ready():
		select {
		case w.behind <- struct{}{}:
		default:
		}
	case w.watch != nil:
		w.watch.record(w.judge(), cause)
	}
}

// catchUp asks every device about the marks that it has not been asked about. It returns with mu held.
func (w *wire) catchUp() {
	for w.mu.Lock(); !w.ready(); {
		asked := len(w.marks.list)
		w.mu.Unlock()
		for _, n := range w.nodes {
			n.box.With(func(sim.Model) { n.box.Changed() })
		}
		w.mu.Lock()
		w.known = max(w.known, asked)
		w.retake("a new marking")
	}
}

// Disrupted implements sim.Wire.
func (w *wire) Disrupted(device string, kind sim.Disruption, names []string) {
	n := w.byName[device]
	ports := n.ports
	if len(names) > 0 {
		ports = nil
		for _, name := range names {
			if p := n.byName[name]; p != nil {
				ports = append(ports, p)
			}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range ports {
		w.hits[hit{p, kind}]++
		if p.meters.loseBurst(); kind != sim.Loss {
			p.flap()
		}
	}
	if kind == sim.Rebooted {
		n.restarting, n.backAt = true, w.config.Now().Add(w.config.RebootTime)
		w.resetCounters(n.ports)
	}
}
