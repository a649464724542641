package lab

import (
	"fmt"
	"net/netip"
	"strconv"
	"time"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// Every cable is alike.
const (
	linkSpeed  = 400_000 // Mb/s
	linkMetres = 3
)

type tier int

const (
	hostTier tier = iota
	leafTier
	spineTier
	superTier
)

var (
	tierNames = [...]string{"host", "leaf", "spine", "super"}
	tierRoles = [...]string{"host", "leaf", "spine", "superspine"}
)

// side is the way that a port faces.
type side int

const (
	down side = iota
	up
	across // an MLAG peer link
)

// node is a device. Its cabling never changes; the rest is guarded by the wire's lock.
type node struct {
	name   string
	mac    string
	index  int
	tier   tier
	kind   kind
	labels map[string]string
	pair   *node
	bonds  []sim.Bond
	ports  []*port // the cabled ones
	byName map[string]*port
	nics   []*nic
	box    *sim.Box

	// backAt is when a reboot ends.
	backAt time.Time
	// restarting makes the next look at the device restart its jobs.
	restarting bool
	// uneven sends nearly all that goes up by one link.
	uneven bool
	switching
}

// port is one end of a cable.
type port struct {
	node *node
	name string
	side side
	peer *port
	addr netip.Addr
	// nic is the end of paths that the port belongs to, if any.
	nic *nic

	*behaviour
	portFaults
	meters  meters
	arrived parcels
}

type portFaults struct{ cut, corrupts, storms, slow bool }

func (p *port) String() string { return p.node.name + ":" + p.name }

// live reports whether the cable can carry traffic.
func (p *port) live() bool { return !p.cut && !p.peer.cut && !p.shut && !p.peer.shut }

type topology struct {
	nodes  []*node
	byName map[string]*node
	tiers  [superTier + 1][]*node
	// links holds the lower end of each cable.
	links []*port
	// nics are the ends of all paths: the hosts' NICs, or the leaves where there are no hosts.
	nics []*nic
}

func (t *topology) hostless() bool { return len(t.tiers[hostTier]) == 0 }

func newTopology(c Config) (*topology, error) {
	switches, hosts, err := parseKinds(c.Platforms)
	if err != nil {
		return nil, err
	}
	t := &topology{byName: map[string]*node{}}
	for i := range c.Spines {
		t.add(spineTier, switches[i%len(switches)], i*c.Pods/c.Spines)
	}
	slots := c.Leaves / c.homes() // an MLAG pair is one slot, and one platform
	for i := range c.Leaves {
		slot := i / c.homes()
		leaf := t.add(leafTier, switches[(c.Spines+slot)%len(switches)], i*c.Pods/c.Leaves)
		if slots%c.NICs == 0 {
			leaf.labels["unit"], leaf.labels["rail"] = strconv.Itoa(slot/c.NICs+1), strconv.Itoa(slot%c.NICs+1)
		}
	}
	for i := range c.Supers {
		clear(t.add(superTier, switches[(c.Spines+slots+i)%len(switches)], 0).labels)
	}
	for i := range c.Hosts {
		t.plugHost(t.add(hostTier, hosts[i%len(hosts)], 0), i*c.NICs, c)
	}
	if err := t.cableSwitches(c); err != nil {
		return nil, err
	}
	if t.hostless() {
		for _, leaf := range t.tiers[leafTier] {
			t.addNIC(leaf, leaf.name, leaf.ports).observe(standIn, false)
		}
	}
	return t, nil
}

func (t *topology) add(tier tier, k kind, pod int) *node {
	n := &node{
		name: tierNames[tier] + strconv.Itoa(len(t.tiers[tier])+1), index: len(t.nodes), tier: tier, kind: k,
		labels: map[string]string{"pod": strconv.Itoa(pod + 1)}, byName: map[string]*port{},
		mac: fmt.Sprintf("02:1a:b0:00:%02x:%02x", len(t.nodes)>>8, len(t.nodes)&0xff),
	}
	t.nodes, t.tiers[tier], t.byName[n.name] = append(t.nodes, n), append(t.tiers[tier], n), n
	return n
}

func (t *topology) addNIC(n *node, name string, ports []*port) *nic {
	c := &nic{name: name, index: len(t.nics), node: n, ports: ports}
	for _, p := range ports {
		p.nic = c
	}
	t.nics, n.nics = append(t.nics, c), append(n.nics, c)
	return c
}

func (n *node) addPort(s side) *port {
	p := &port{node: n, name: n.kind.PortName(n.kind.variant, len(n.ports)), side: s, behaviour: &behaviour{}}
	n.ports, n.byName[p.name] = append(n.ports, p), p
	return p
}

// cable joins the next free ports of two devices, and returns the lower end.
func (t *topology) cable(lower, upper *node) *port {
	a, b := lower.addPort(up), upper.addPort(down)
	if a.peer, b.peer = b, a; lower.tier == upper.tier {
		a.side, b.side = across, across
	}
	n := 2 * len(t.links) // a /31 for each cable, from 100.64.0.0/10
	b.addr = netip.AddrFrom4([4]byte{100, byte(64 + n>>16&63), byte(n >> 8 & 255), byte(n & 255)})
	a.addr = b.addr.Next()
	t.links = append(t.links, a)
	return a
}

// plugHost cables a host's rails to consecutive leaves, or pairs of leaves, from the given slot on.
func (t *topology) plugHost(host *node, slot int, c Config) {
	const firstBondID = 10 // clear of the peer link's
	for rail := range c.NICs {
		var ports []*port
		var members []string
		for home := range c.homes() {
			leaf := t.tiers[leafTier][((slot+rail)*c.homes()+home)%c.Leaves]
			p := t.cable(host, leaf)
			ports, members = append(ports, p), append(members, p.name)
			if c.MLAG {
				leaf.bonds = append(leaf.bonds, sim.Bond{ID: firstBondID + len(leaf.bonds), Members: []string{p.peer.name}, MLAG: true})
			}
		}
		if c.MLAG {
			host.bonds = append(host.bonds, sim.Bond{ID: rail, Members: members})
		}
		t.addNIC(host, ports[0].String(), ports)
	}
	for _, key := range []string{"pod", "unit"} {
		if value, ok := host.ports[0].peer.node.labels[key]; ok {
			host.labels[key] = value
		}
	}
}

func (t *topology) cableSwitches(c Config) error {
	leaves, perPod := t.tiers[leafTier], c.Spines/c.Pods
	if max(perPod, c.Leaves/c.Pods) > maxPorts {
		return fmt.Errorf("a pod cannot have more than %d leaves or spines, the ports of one switch: use more pods", maxPorts)
	}
	for pod := range c.Pods {
		spines := t.tiers[spineTier][pod*perPod:][:perPod]
		for _, leaf := range leaves[pod*c.Leaves/c.Pods:][:c.Leaves/c.Pods] {
			for _, spine := range spines {
				t.cable(leaf, spine)
			}
		}
		// Planes: the nth spines of all pods meet at the same super-spines.
		for i := 0; c.Supers > 0 && i < max(c.Supers, perPod); i++ {
			t.cable(spines[i%perPod], t.tiers[superTier][i%c.Supers])
		}
	}
	for i := 0; c.MLAG && i < len(leaves); i += 2 {
		a, b := leaves[i], leaves[i+1]
		first, second := t.cable(a, b), t.cable(a, b)
		a.pair, b.pair = b, a
		a.bonds = append(a.bonds, sim.Bond{ID: 1, Members: []string{first.name, second.name}, PeerLink: true})
		b.bonds = append(b.bonds, sim.Bond{ID: 1, Members: []string{first.peer.name, second.peer.name}, PeerLink: true})
	}
	for _, n := range t.nodes {
		if need := n.setup(c).Ports; need > maxPorts {
			return fmt.Errorf("%s would need %d ports, and a switch has %d: use more leaves or pods", n.name, need, maxPorts)
		} else if len(n.ports) == 0 {
			return fmt.Errorf("%s would have no cable: add a host or a spine", n.name)
		}
	}
	return nil
}

func (n *node) setup(c Config) sim.Setup {
	s := sim.Setup{Name: n.name, Variant: n.kind.variant, State: c.State, Ports: len(n.ports), Index: n.index + 1, Bonds: n.bonds, Addrs: map[string]netip.Addr{}}
	for _, p := range n.ports {
		s.Addrs[p.name] = p.addr
	}
	if n.tier == hostTier {
		return s
	}
	s.Ports, s.Spare = s.Ports+c.Spare, c.Spare
	for _, p := range n.ports {
		if c.OSPF && p.side != across && p.peer.node.tier != hostTier {
			s.IGP = append(s.IGP, p.name)
		}
	}
	return s
}
