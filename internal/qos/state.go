package qos

import (
	"net/netip"
	"slices"
	"sort"
	"strings"
	"unique"

	"github.com/lossless-fabric/lossless/internal/portname"
)

// State is what a configuration means, defaults included. Fleet-wide code holds one per device,
// so ports share Profiles and nothing in it points into a Config: call Compact when it is built.
type State struct {
	Hostname string `json:"hostname,omitempty"`
	Model    string `json:"model,omitempty"`
	Release  string `json:"release,omitempty"`
	ASIC     string `json:"asic,omitempty"`
	// Ports holds physical ports and bonds, in natural order, without management ports. A fragment
	// with policies but no ports has one port named "*", as a port that binds them would be.
	Ports []Port `json:"ports"`
	// Mode is the device-wide RoCE mode, on platforms that have one.
	Mode Opt[Mode] `json:"mode,omitzero"`
	// Knobs holds the effective value of the platform's knobs that describe the device.
	Knobs Knobs `json:"knobs,omitempty"`
	// Unsaved says whether the running configuration differs from the saved one.
	Unsaved Opt[bool] `json:"unsaved,omitzero"`
	// HashesSourcePort says whether ECMP hashing covers the UDP source port.
	HashesSourcePort Opt[bool] `json:"hashes_source_port,omitzero"`
	// Tunnel is set on a VXLAN endpoint.
	Tunnel *Tunnel `json:"tunnel,omitempty"`
	Host   *Host   `json:"host,omitempty"`
	// Faults are what only this platform can see.
	Faults []Fault `json:"faults,omitempty"`
	// Assumed lists, in sentences, what was taken for granted because a fact was missing.
	Assumed []string `json:"assumed,omitempty"`
}

// Mode is a device-wide RoCE mode.
type Mode string

// The RoCE modes.
const (
	ModeOff      Mode = "off"
	ModeLossy    Mode = "lossy"
	ModeLossless Mode = "lossless"
)

// Tunnel is a device's VXLAN encapsulation.
type Tunnel struct {
	// CopiesDSCP says whether the outer header gets the inner DSCP, and the inner one survives.
	CopiesDSCP Opt[bool] `json:"copies_dscp,omitzero"`
	Overhead   int       `json:"overhead"` // bytes: 50 over IPv4, 70 over IPv6
}

// Fault is a problem that a driver reports under an audit rule.
type Fault struct {
	Rule Rule `json:"rule"`
	// Ports is empty for a fault of the whole device. Faults on ports that carry no RoCE are ignored.
	Ports   []string `json:"ports,omitempty"`
	Message string   `json:"message"`
	// Unknown means that the rule could not be judged, and Message says why.
	Unknown bool `json:"unknown,omitempty"`
	// Remedy is what to type, where a plan cannot fix it.
	Remedy string `json:"remedy,omitempty"`
}

// Port is a physical port or a bond. A member's Profile is what is in effect on it, inherited or not.
type Port struct {
	Name string `json:"name"`
	// Bond names the bond that the port is a member of.
	Bond string `json:"bond,omitempty"`
	// Segment is the EVPN Ethernet segment of the port or its bond; switches that share one back each other up.
	Segment string `json:"segment,omitempty"`
	// Addrs are the addresses on the port, its bond, or the SVI of its untagged VLAN.
	Addrs    []netip.Prefix `json:"addrs,omitempty"`
	Speed    int            `json:"speed,omitempty"` // Mb/s; 0 is unknown
	Flags    PortFlags      `json:"flags,omitempty"`
	NIC      *NIC           `json:"nic,omitempty"`
	*Profile `json:"profile"`
}

// PortFlags say what a port is used for. Members carry their bond's flags, except IsBond.
type PortFlags uint16

// The port flags.
const (
	IsBond   PortFlags = 1 << iota
	Shutdown           // administratively down
	Routed             // an IP hop: it does not keep a received PCP
	Tagged             // sends 802.1Q tags
	IGP                // runs OSPF or IS-IS, whose adjacencies need equal MTUs
	MLAG               // part of an MLAG or vPC bond, whose peers need equal MTUs
	PeerLink           // part of the MLAG or vPC peer link
	// SharedClassifier means that the port classifies only by a device-wide map or default.
	SharedClassifier
)

// Has reports whether any of the flags is set.
func (f PortFlags) Has(flags PortFlags) bool { return f&flags != 0 }

// Profile is a port's QoS behaviour.
type Profile struct {
	// Classes holds every DSCP exactly once, and also each queue that is weighted, lossless or
	// marking though nothing reaches it. Where DSCP is not trusted, all are in the class that an
	// untagged packet gets. A capture that does not show the classes has none.
	Classes []Class `json:"classes"`
	Treatment
}

// Treatment is the part of a Profile that is not per class.
type Treatment struct {
	MTU Opt[int] `json:"mtu,omitzero"` // as configured, in the platform's own counting
	// IPMTU is the largest IP packet that the port, its bond and its SVI or unit all carry.
	IPMTU Opt[int] `json:"ip_mtu,omitzero"`
	Trust Trust    `json:"trust"`
	// SendsPause and ObeysPause are the PFC priorities in force. They are empty where PFC waits
	// for a negotiation whose result the configuration does not show.
	SendsPause PrioSet   `json:"sends_pause,omitempty"`
	ObeysPause PrioSet   `json:"obeys_pause,omitempty"`
	Pause      Opt[bool] `json:"pause,omitzero"` // 802.3x
	Watchdog   Watchdog  `json:"watchdog,omitzero"`
	DCBX       DCBX      `json:"dcbx,omitzero"`
	// Cable is the length in metres that headroom is sized for.
	Cable Opt[int] `json:"cable,omitzero"`
}

// DCBX is a port's part in DCBX.
type DCBX struct {
	// Willing means that PFC depends on the peer: mode auto, a willing NIC, firmware control.
	Willing bool `json:"willing,omitempty"`
	// Offered is what a willing port would run if the peer agreed.
	Offered     PrioSet   `json:"offered,omitempty"`
	Advertises  Opt[bool] `json:"advertises,omitzero"`
	CEE         Opt[bool] `json:"cee,omitzero"`          // the pre-standard dialect, not IEEE
	AppPriority Opt[int]  `json:"app_priority,omitzero"` // advertised for UDP 4791
}

// Class is what the markings that enter a port meet, and how that port's own queue for them behaves.
type Class struct {
	DSCP  DSCPSet `json:"dscp,omitempty"`
	PCP   PrioSet `json:"pcp,omitempty"`
	Queue int     `json:"queue"`
	// Priority is the PFC priority of a lossless class, else the internal priority if there is one.
	Priority Opt[int] `json:"priority,omitzero"`
	// Lossless means that the ingress leg is whole: congestion sends a pause for Priority, and
	// there is headroom for what is in flight.
	Lossless bool `json:"lossless,omitempty"`
	// StoppedBy holds the received PFC priorities that stop this queue.
	StoppedBy PrioSet  `json:"stopped_by,omitempty"`
	Strict    bool     `json:"strict,omitempty"`
	Weight    Opt[int] `json:"weight,omitzero"` // as configured; missing when strict or left to the device
	ECN       ECN      `json:"ecn,omitzero"`
	// IPMTU is set where the class has a size limit of its own.
	IPMTU Opt[int] `json:"ip_mtu,omitzero"`
	// Remark is the DSCP that the class leaves with, where the device rewrites it.
	Remark Opt[int] `json:"remark,omitzero"`
	// WritesPCP is the PCP that a routed port puts on tagged frames of this class.
	WritesPCP Opt[int] `json:"writes_pcp,omitzero"`
	Buffer    Buffer   `json:"buffer,omitzero"`
}

// ECN is a queue's congestion marking.
type ECN struct {
	Marks bool `json:"marks,omitempty"`
	// Drops means that WRED discards ECN-capable packets instead of marking them, or as well.
	Drops bool `json:"drops,omitempty"`
	Curve
	// Step is the hardware's rounding in bytes: a threshold may read up to one Step above what was asked.
	Step int64 `json:"step,omitempty"`
	// LooseKilo means that the thresholds were counted at 1000 bytes per "kbyte", and may mean 1024.
	LooseKilo bool `json:"loose_kilo,omitempty"`
}

// Buffer is what a class may hold.
type Buffer struct {
	Headroom        Opt[int64]   `json:"headroom,omitzero"`        // bytes that arrive after a pause is sent
	VendorHeadroom  Opt[int64]   `json:"vendor_headroom,omitzero"` // the vendor's figure for this speed and cable
	Pool            Opt[int64]   `json:"pool,omitzero"`            // bytes in the ingress pool
	PoolPercent     Opt[int]     `json:"pool_percent,omitzero"`
	HeadroomPercent Opt[int]     `json:"headroom_percent,omitzero"`
	Alpha           Opt[float64] `json:"alpha,omitzero"`
	QueueLimit      Opt[int64]   `json:"queue_limit,omitzero"` // bytes that the egress queue may hold
}

// Port finds a port by name, or returns nil. It needs the order that Compact makes.
func (s *State) Port(name string) *Port {
	i, ok := sort.Find(len(s.Ports), func(i int) int { return portname.Compare(name, s.Ports[i].Name) })
	if !ok {
		return nil
	}
	return &s.Ports[i]
}

// Members lists the ports of a bond.
func (s *State) Members(bond string) []string {
	var names []string
	for _, p := range s.Ports {
		if p.Bond == bond {
			names = append(names, p.Name)
		}
	}
	return names
}

// Compact orders the ports, makes equal profiles one, and copies names out of the Config's memory.
func (s *State) Compact() {
	slices.SortFunc(s.Ports, func(a, b Port) int { return portname.Compare(a.Name, b.Name) })
	s.Ports = slices.Clone(s.Ports)
	var distinct []*Profile
	for i := range s.Ports {
		p := &s.Ports[i]
		p.Name, p.Bond, p.Segment = intern(p.Name), intern(p.Bond), intern(p.Segment)
		if p.NIC != nil {
			p.NIC.compact(s.Ports[max(i-1, 0)].NIC)
		}
		if p.Profile == nil {
			p.Profile = &Profile{}
		}
		if j := slices.IndexFunc(distinct, p.Equal); j >= 0 {
			p.Profile = distinct[j]
		} else {
			distinct = append(distinct, p.Profile)
		}
	}
	for _, text := range []*string{&s.Hostname, &s.Model, &s.Release, &s.ASIC} {
		*text = strings.Clone(*text)
	}
	for i := range s.Faults {
		internAll(s.Faults[i].Ports)
	}
	internAll(s.Assumed)
	s.Knobs = internMap(s.Knobs)
	if s.Host != nil {
		s.Host.NCCL, s.Host.ManagedBy = internMap(s.Host.NCCL), intern(s.Host.ManagedBy)
	}
}

func intern(s string) string { return unique.Make(s).Value() }

func internAll(texts []string) {
	for i, text := range texts {
		texts[i] = intern(text)
	}
}

func internMap[M ~map[K]string, K ~string](m M) M {
	if m == nil {
		return nil
	}
	out := make(M, len(m))
	for key, value := range m {
		out[K(intern(string(key)))] = intern(value)
	}
	return out
}

// Equal reports whether two profiles behave alike.
func (p *Profile) Equal(other *Profile) bool {
	return p == other || p.Treatment == other.Treatment && slices.Equal(p.Classes, other.Classes)
}

// PFC is the set of priorities that pause in both directions.
func (p *Profile) PFC() PrioSet { return p.SendsPause & p.ObeysPause }

// ByDSCP returns the class that a DSCP reaches, or nil when the classes are unknown.
func (p *Profile) ByDSCP(dscp int) *Class {
	return p.find(func(c *Class) bool { return c.DSCP.Has(dscp) })
}

// ByPCP returns the class that a tagged frame reaches, or nil.
func (p *Profile) ByPCP(pcp int) *Class {
	return p.find(func(c *Class) bool { return c.PCP.Has(pcp) })
}

// Default is the class of unmarked traffic.
func (p *Profile) Default() *Class { return p.ByDSCP(0) }

func (p *Profile) find(match func(*Class) bool) *Class {
	for i := range p.Classes {
		if match(&p.Classes[i]) {
			return &p.Classes[i]
		}
	}
	return nil
}

// Share is the class's percent of all weighted queues, rounded. It is missing for a queue without a weight.
func (p *Profile) Share(c *Class) Opt[int] {
	if c.Strict || !c.Weight.Set {
		return Opt[int]{}
	}
	total := 0
	for i, other := range p.Classes {
		counted := slices.ContainsFunc(p.Classes[:i], func(earlier Class) bool { return earlier.Queue == other.Queue })
		if !counted && !other.Strict {
			total += other.Weight.V
		}
	}
	if total == 0 {
		return Some(0)
	}
	return Some((200*c.Weight.V + total) / (2 * total))
}
