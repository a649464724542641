package qos

import (
	"net"
	"net/netip"
	"strings"
)

// Observation is a device's operational state at one moment. It is never part of a snapshot.
type Observation struct {
	Ports map[string]*PortStatus `json:"ports"`
	// Adjacencies counts the routing neighbours that are up: BGP, OSPF and IS-IS together.
	Adjacencies Opt[int] `json:"adjacencies,omitzero"`
}

// Port returns the status of a port, adding it if it is new.
func (o *Observation) Port(name string) *PortStatus {
	if o.Ports == nil {
		o.Ports = map[string]*PortStatus{}
	}
	if o.Ports[name] == nil {
		o.Ports[intern(name)] = &PortStatus{}
	}
	return o.Ports[name]
}

// Compact drops the readings, and lets go of the replies that the neighbours were read from.
func (o *Observation) Compact() {
	for _, status := range o.Ports {
		status.Readings = nil
		for i, n := range status.Neighbours {
			status.Neighbours[i] = Neighbour{intern(n.System), intern(n.Port), intern(n.Chassis)}
		}
	}
}

// PortStatus is one physical port's operational state.
type PortStatus struct {
	Up    Opt[bool] `json:"up,omitzero"`
	Speed int       `json:"speed,omitempty"` // Mb/s; 0 is unknown
	// Bundled says whether a bond member is forwarding in its bond.
	Bundled Opt[bool] `json:"bundled,omitzero"`
	// PFC is what is operationally on, after any negotiation.
	PFC        Opt[PrioSet] `json:"pfc,omitzero"`
	Neighbours []Neighbour  `json:"neighbours,omitempty"`
	// Readings holds the counters that the device reported. One that it did not is absent, not zero.
	Readings []Reading `json:"-"`
}

// Neighbour is one LLDP peer, in its own words. Port is empty when it gave only a MAC or an index.
type Neighbour struct {
	System  string `json:"system,omitempty"`
	Port    string `json:"port,omitempty"`
	Chassis string `json:"chassis,omitempty"`
}

// ShortName is a system's name without a domain or NX-OS's "(serial)". It is empty for what names nobody.
func ShortName(system string) string {
	system, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(system)), "(")
	if _, err := net.ParseMAC(system); err == nil {
		return ""
	}
	if _, err := netip.ParseAddr(system); err == nil {
		return ""
	}
	if system, _, _ = strings.Cut(system, "."); system == "localhost" {
		return ""
	}
	return system
}

// Counter is a kind of count. All are cumulative but QueueWatermark. Stored samples hold these
// numbers, so add new ones at the end.
type Counter uint8

// The counters. Those named Queue are indexed by egress queue, those named Prio by PFC priority,
// and the rest belong to the whole port or its RDMA device.
const (
	RxBytes Counter = iota
	TxBytes
	LinkErrors // FCS, symbol and uncorrected FEC errors
	LinkFlaps
	PrioRxPause // frames: the neighbour is congested
	PrioTxPause // frames: this device is congested
	PrioRxPauseMicros
	PrioTxPauseMicros
	PrioRxDrops
	PrioRxBytes
	QueueTxBytes // a NIC counts per priority: report it under that priority's Class.Queue
	QueueDrops
	QueueMarks
	QueueWatermark // bytes
	QueueWatchdog  // times that the watchdog fired
	PauseStormWarnings
	PauseStormErrors
	NPMarked
	NPSent
	RPHandled
	RPIgnored
	OutOfSequence
	SequenceErrors
	AckTimeouts
	RetriesExceeded
	RDMATxBytes
	ZTRProbes
	ZTRTimeouts
)

// WholePort is the index of a count that is not split by queue or priority.
const WholePort = -1

// Reading is one count.
type Reading struct {
	Counter Counter
	Index   int8
	Value   uint64
}

// Add records a count for a queue, a priority or the WholePort.
func (p *PortStatus) Add(c Counter, index int, value uint64) {
	if p.Readings == nil {
		p.Readings = make([]Reading, 0, 64) // about what a port of eight queues has
	}
	if index >= WholePort && index <= 127 {
		p.Readings = append(p.Readings, Reading{Counter: c, Index: int8(index), Value: value})
	}
}

// Get returns the count at exactly that index.
func (p *PortStatus) Get(c Counter, index int) Opt[uint64] {
	for _, r := range p.Readings {
		if r.Counter == c && int(r.Index) == index {
			return Some(r.Value)
		}
	}
	return Opt[uint64]{}
}
