package connectx

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Parse says what a host's configuration means. What was not read stays unknown.
func (platform) Parse(c conf.Config) (qos.State, error) {
	h := view(c)
	return h.state(h.siteBoot())
}

func (h host) state(site siteBoot) (qos.State, error) {
	s := qos.State{Hostname: h.facts.At("host", "name").Value(), Release: h.facts.At("host", "release").Value(), Assumed: h.facts.At("note").Keys()}
	ports := h.ports()
	if ports == nil && h.facts.At("card").Exists() {
		ports = []string{anyPort}
	}
	h.dcbs = make(map[string]dcb, len(ports))
	var profile *qos.Profile
	for i, name := range ports {
		d := h.dcb(name)
		if h.dcbs[name] = d; i == 0 || d != h.dcbs[ports[i-1]] { // a host's ports are nearly always alike
			profile = d.profile()
		}
		port := h.port(name, d, *profile)
		s.Ports = append(s.Ports, port)
		s.Model = cmp.Or(s.Model, port.NIC.Model)
		h.judge(&s, port, d)
		if port.Bond != "" && h.members(port.Bond)[0] == name {
			port.Name, port.Bond, port.Flags, port.Speed = port.Bond, "", port.Flags&^qos.Shutdown|qos.IsBond, 0
			s.Ports = append(s.Ports, port)
		}
	}
	var err error
	if s.Host, err = h.wholeHost(site); err != nil {
		return qos.State{}, err
	}
	h.judgeHost(&s, site)
	s.Compact()
	return s, nil
}

func (h host) port(name string, d dcb, profile qos.Profile) qos.Port {
	facts := h.facts.At("net", name)
	port := qos.Port{Name: name, Bond: h.fact(name, "bond"), Speed: max(0, number(h.fact(name, "speed")).V), Profile: &profile, NIC: h.nic(name)}
	for _, text := range facts.At("addr").Keys() {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			port.Addrs = append(port.Addrs, prefix)
		}
	}
	if facts.At("shutdown").Exists() {
		port.Flags |= qos.Shutdown
	}
	if h.facts.At("upper", cmp.Or(port.Bond, name), "vlans").Exists() && (port.Addrs == nil || h.facts.At("upper", cmp.Or(port.Bond, name), "vlan").Exists()) {
		port.Flags |= qos.Tagged
	}
	if h.fact(name, "trust") == "dscp" && !d.dscp.Set {
		port.Trust = qos.TrustDSCP
	}
	port.MTU = number(h.setting(name, "mtu"))
	port.IPMTU = h.ipMTU(name)
	pause := h.setting(name, "pause")
	port.Pause = qos.If(strings.Contains(pause, "on"), pause != "")
	port.Cable = number(h.setting(name, "cable"))
	if port.DCBX.Willing = h.setting(name, "dcbx") == "fw"; port.DCBX.Willing {
		port.DCBX.Offered = d.pfc.V
	}
	if d.dscp.Set && !d.pfc.Set {
		port.NIC.Unread = append(port.NIC.Unread, qos.TopicPFC)
	}
	if d.dscp.Set && !d.ets.Set {
		port.NIC.Unread = append(port.NIC.Unread, qos.TopicQueue)
	}
	return port
}

// ipMTU is the least MTU of the port, its bond and its VLAN.
func (h host) ipMTU(port string) qos.Opt[int] {
	mtu := number(h.setting(port, "mtu"))
	for _, upper := range h.stack(port) {
		mtu.V = min(mtu.V, number(h.setting(upper, "mtu")).Or(math.MaxInt))
	}
	return mtu
}

// profile has a class for each priority. A DSCP with no entry counts as priority 0, where the
// driver puts one that was deleted.
func (d dcb) profile() *qos.Profile {
	p := &qos.Profile{}
	p.SendsPause, p.ObeysPause = d.pfc.V, d.pfc.V
	if !d.dscp.Set {
		return p
	}
	if p.Trust = qos.TrustDSCP; d.dscp.V.entries() == 0 {
		p.Trust = qos.TrustPCP
	}
	prioTC, ets := d.prioTC.Or(factoryPrioTC), d.ets.Or(factoryETS)
	p.Classes = make([]qos.Class, 0, len(prioTC))
	for prio, tc := range prioTC {
		c := qos.Class{
			Queue: tc, Priority: qos.Some(prio), Lossless: d.pfc.V.Has(prio), StoppedBy: d.pfc.V & qos.Prios(prio),
			Strict: ets[tc] == strict, Weight: qos.If(ets[tc], ets[tc] >= 0),
		}
		if p.Trust == qos.TrustPCP {
			c.PCP = qos.Prios(prio)
		}
		p.Classes = append(p.Classes, c)
	}
	for dscp, prio := range d.dscp.V {
		p.Classes[max(prio, 0)].DSCP |= 1 << dscp
	}
	return p
}

// models are the PCI device ids of the mlx5 driver's table.
var models = map[string]string{
	"0x1013": "ConnectX-4", "0x1015": "ConnectX-4 Lx", "0x1017": "ConnectX-5", "0x1019": "ConnectX-5 Ex",
	"0x101b": "ConnectX-6", "0x101d": "ConnectX-6 Dx", "0x101f": "ConnectX-6 Lx", "0x1021": "ConnectX-7",
	"0x1023": "ConnectX-8", "0x1025": "ConnectX-9", "0xa2d6": "BlueField-2", "0xa2dc": "BlueField-3",
}

// rdmaSetting is a value of the port's RDMA device, or the one that a manifest asks for.
func (h host) rdmaSetting(port, key string) qos.Opt[int] {
	return number(cmp.Or(h.Settings.Get("rdma", h.rdma(port), key), h.fact(port, "declared", key)))
}

// markings is the ToS of RDMA-CM connections, and the one that overrides every application.
func (h host) markings(port string) (cm, forced qos.Opt[int]) {
	if h.facts.At("rdma", h.rdma(port), "tclass").Exists() {
		return h.rdmaSetting(port, "tos"), qos.Some(qos.NotForced)
	}
	return h.rdmaSetting(port, "tos"), h.rdmaSetting(port, "tclass")
}

func (h host) nic(port string) *qos.NIC {
	dev, card := h.rdma(port), h.card(port)
	n := &qos.NIC{
		Device: dev, Model: cmp.Or(models[h.fact(port, "device")], card.At("model").Value()),
		Driver: h.fact(port, "version"), Firmware: h.fact(port, "firmware-version"),
		CMVersion: h.rdmaSetting(port, "mode"),
		NP:        h.enabled(port, "roce_np"), RP: h.enabled(port, "roce_rp"),
		CNPDSCP: h.cc(port, cnpDSCP), CNPPriority: h.cc(port, cnpPrio),
		VFs: number(h.fact(port, "sriov_numvfs")), PCIe: h.pcie(port),
	}
	facts := h.facts.At("rdma", dev)
	n.CMToS, n.ForcedToS = h.markings(port)
	if state, ok := facts.At("state").Lookup(); ok || dev == "" && h.live() {
		n.Ready = qos.Some(strings.HasSuffix(state, "ACTIVE") && facts.At("link_layer").Value() != "InfiniBand" && h.fact(port, "roce_enable") != "0")
	}
	for _, name := range qos.Params() {
		if value := h.cc(port, string(name)); value.Set {
			if n.Params == nil {
				n.Params = make(map[qos.Param]int64, len(ccParams))
			}
			n.Params[name] = int64(value.V)
		}
	}
	for _, index := range facts.At("gid").Keys() {
		gid := facts.At("gid", index)
		if addr, err := netip.ParseAddr(gid.Value()); err == nil && gid.At("type").Exists() {
			n.GIDs = append(n.GIDs, qos.GID{Index: number(index).V, Version: number(roceVersion(gid.At("type").Value())).V, Addr: addr.Unmap(), Netdev: gid.At("netdev").Value()})
		}
	}
	settings := card.At("nv")
	names := settings.Keys()
	n.NV = slices.Grow(n.NV, len(names))
	for _, name := range names {
		setting := settings.At(name)
		value := func(when string) qos.Opt[int64] {
			v, ok := setting.At(when).Int()
			return qos.If(int64(v), ok)
		}
		n.NV = append(n.NV, qos.FirmwareSetting{Name: name, Current: value("current"), NextBoot: value("next")})
	}
	ztr, known := h.facts.At("ztr", h.fact(port, "pci")).Lookup()
	n.ZTR = qos.If(ztr == "true", known)
	return n
}

// live tells a read of the whole host from pasted output.
func (h host) live() bool { return h.Facts[factRoot] != "" }

// card finds the port's firmware settings. Pasted ones that cannot be matched by address fit only if they are of one card.
func (h host) card(port string) *conf.Node {
	cards := h.facts.At("card")
	if own := cards.At(cardOf(h.fact(port, "pci"))); own.Exists() || h.live() || len(cards.Keys()) == 0 {
		return own
	}
	if names := cards.Keys(); len(names) == 1 || port == anyPort {
		return cards.At(names[0])
	}
	return nil
}

// nvName adds the number of the card's port, which counts from 1.
func (h host) nvName(port, name string) string {
	_, function, _ := strings.Cut(h.fact(port, "pci"), ".")
	index := number(strings.TrimPrefix(h.fact(port, "phys_port_name"), "p")).Or(number(function).V)
	return name + "_P" + strconv.Itoa(index+1)
}

// nv is the firmware value in force, or the one that a manifest asks for.
func (h host) nv(port, name string) qos.Opt[int] {
	card, when := h.card(port), "current"
	if card.At("declared").Exists() {
		when = "next"
	}
	return qos.If(card.At("nv", h.nvName(port, name), when).Int())
}

// cc is a DCQCN value. On a live host only the runtime value counts, because it overrides the firmware's.
func (h host) cc(port, name string) qos.Opt[int] {
	if value := number(h.setting(port, "cc", name)); value.Set || h.live() {
		return value
	}
	return h.nv(port, strings.ToUpper(name))
}

const prioMask = "ROCE_CC_PRIO_MASK"

// enabled is where a half of DCQCN is on. The kernel's own driver has no switch: the firmware's mask decides.
func (h host) enabled(port, half string) qos.Opt[qos.PrioSet] {
	var on, read qos.PrioSet
	for prio := range 8 {
		if value := number(h.setting(port, half, strconv.Itoa(prio))); value.Set {
			read |= qos.Prios(prio)
			on |= qos.PrioSet((value.V & 1) << prio)
		}
	}
	// A paste often shows the lossless priority alone, and off there is enough to judge by.
	if !h.live() && read != qos.AllPrios && read&^on&h.dcb(port).pfc.V != 0 {
		return qos.Some(on)
	}
	if read != 0 || h.fact(port, "cc") == viaSysfs {
		return qos.If(on, read == qos.AllPrios)
	}
	mask := h.nv(port, prioMask)
	return qos.If(qos.PrioSet(mask.V&0xff), mask.Set)
}

func (h host) pcie(port string) *qos.PCIe {
	if h.fact(port, "pci") == "" {
		return nil
	}
	speed := func(key string) float64 {
		figure, _, _ := strings.Cut(h.fact(port, key), " ")
		value, _ := strconv.ParseFloat(figure, 64) // "Unknown" reads as zero, which means that
		return value
	}
	numa := number(h.fact(port, "numa_node"))
	return &qos.PCIe{
		Address: h.fact(port, "pci"), Speed: speed("current_link_speed"), MaxSpeed: speed("max_link_speed"),
		Width: number(h.fact(port, "current_link_width")).V, MaxWidth: number(h.fact(port, "max_link_width")).V,
		NUMA: qos.If(numa.V, numa.Set && numa.V >= 0),
	}
}

func (h host) wholeHost(site siteBoot) (*qos.Host, error) {
	netns, daemon := h.facts.At("host", "netns").Value(), h.Settings[lldpad]
	out := &qos.Host{
		ManagedBy: h.Facts[factManager], Persistent: h.persistent(site),
		LLDPad: qos.If(daemon == "running", daemon != ""), NetnsExclusive: qos.If(netns == "exclusive", netns != ""),
	}
	if _, read := h.Facts[factNCCL]; read {
		out.NCCL = map[qos.EnvName]string{}
		for p, value := range h.Settings {
			if p.Within("nccl") {
				out.NCCL[qos.EnvName(p.Segments()[1])] = value
			}
		}
	}
	for _, source := range h.facts.At("marking").Keys() {
		for _, tos := range h.facts.At("marking", source).Keys() {
			out.Markings = append(out.Markings, qos.Marking{Source: source, ToS: number(tos).V, Forced: source == forcedByCNI})
		}
	}
	if job, ok := h.facts.At("job").Lookup(); ok {
		if err := json.Unmarshal([]byte(job), &out.Job); err != nil {
			return nil, fmt.Errorf("the stored NCCL log is damaged: %w", err)
		}
	}
	for _, index := range h.facts.At("test").Keys() {
		var test qos.Test
		if err := json.Unmarshal([]byte(h.facts.At("test", index).Value()), &test); err != nil {
			return nil, fmt.Errorf("the stored perftest result is damaged: %w", err)
		}
		out.Tests = append(out.Tests, test)
	}
	return out, nil
}

// judge adds what only this platform can see of a port.
func (h host) judge(s *qos.State, port qos.Port, d dcb) {
	fault := func(rule qos.Rule, format string, args ...any) *qos.Fault {
		s.Faults = append(s.Faults, qos.Fault{Rule: rule, Ports: []string{port.Name}, Message: fmt.Sprintf(format, args...)})
		return &s.Faults[len(s.Faults)-1]
	}
	if d.ets.Set && slices.Max(d.ets.V[:]) >= 0 && d.ets.V.total() != 100 {
		fault(qos.RuleETSValid, "the ETS weights add up to %d, not 100", d.ets.V.total())
	}
	if entries := d.dscp.V.entries(); d.dscp.Set && entries != 0 && entries != qos.AllDSCP {
		s.Assumed = append(s.Assumed, fmt.Sprintf("%s has entries only for DSCP %s; the rest are taken to reach priority 0", port.Name, entries))
	}
	if port.NIC.Unread != nil {
		s.Assumed = append(s.Assumed, fmt.Sprintf("the capture does not show these settings of %s, so they appear as at the factory and are not judged: %s", port.Name, port.NIC.Unread))
	}
	if h.fact(port.Name, "vf") != "" {
		s.Assumed = append(s.Assumed, port.Name+" is a virtual function: its trust, PFC and ETS are those of its physical function")
	}
	buffers := parseVector(h.Derived[netPath(port.Name, "prio_buffer")], 0, 7)
	sizes := parseVector(h.Derived[netPath(port.Name, "buffer_size")], 0, math.MaxInt32)
	for _, prio := range d.pfc.V.Values() {
		if buffers.Set && sizes.Set && sizes.V.total() > 0 && sizes.V[buffers.V[prio]] == 0 {
			fault(qos.RuleNodropChain, "priority %d has PFC, but its receive buffer %d has no memory", prio, buffers.V[prio]).
				Remedy = "give that buffer a size with mlnx_qos --buffer_size or dcb buffer set"
		}
	}
	if rules := h.facts.At("rdma", port.NIC.Device, "rule").Keys(); rules != nil {
		fault(qos.RuleHostMarking, "%s forces a traffic class on some addresses, whose marking is not judged: %s", port.NIC.Device, strings.Join(rules, "; ")).Unknown = true
	}
}

func (h host) judgeHost(s *qos.State, site siteBoot) {
	if ports := h.unrestored(site); s.Host.Persistent.Is(true) && len(ports) > 0 {
		s.Faults = append(s.Faults, qos.Fault{Rule: qos.RuleConfigPersistent, Ports: ports, Message: "the boot job does not restore this port"})
	}
	if h.Derived[bootFailed] != "" && h.Settings[bootEnabled] == "yes" {
		s.Faults = append(s.Faults, qos.Fault{
			Rule: qos.RuleConfigPersistent, Message: "the last run of " + unitName + " failed",
			Remedy: "journalctl -u " + unitName + "; then systemctl restart " + unitName,
		})
	}
	if h.facts.At("host", "misplaced_rdma_qos").Exists() {
		s.Faults = append(s.Faults, qos.Fault{
			Rule: qos.RuleHostMarking, Message: "rdmaQoS is under args.cni, where rdma-cni does not read it",
			Remedy: `move it beside "type": "rdma"`,
		})
	}
	if _, ok := h.Facts[factOverwritten]; ok {
		s.Faults = append(s.Faults, qos.Fault{
			Rule: qos.RulePFCEnabled, Unknown: true,
			Message: "several mlnx_qos replies differ and name no interface, so only the last is judged; keep the command lines to tell them apart",
		})
	}
	if h.Facts[factRoot] == "no" {
		s.Assumed = append(s.Assumed, "read without root, so the RDMA-CM defaults, debugfs and the firmware settings are unknown")
	}
	if cards := h.facts.At("card").Keys(); len(cards) > 1 && !h.live() {
		s.Assumed = append(s.Assumed, "the mlxconfig output is of several cards and at most the first is shown; give one card at a time")
	}
}
