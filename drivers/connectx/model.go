package connectx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Settings has the same paths on both stacks. A value that was not read has no path.
//
//	net IF dcbx | pfc | pause | cable | prio_tc | ets | mtu
//	net IF dscp N                 the entries; trust is DSCP exactly when there is one
//	net IF roce_np|roce_rp PRIO
//	net IF cc NAME
//	rdma DEV tos | mode | tclass
//	nccl KEY, file PATH, boot enabled, service lldpad
//
// The fact "net IF map" says that the DSCP entries were read, so that none means PCP trust.
var (
	bootEnabled = conf.P("boot", "enabled")
	bootFailed  = conf.P("boot", "failed") // Derived
	lldpad      = conf.P("service", "lldpad")

	factBlank = conf.P("host", "blank")
	factNCCL  = conf.P("host", "nccl") // the file was read
	factRoot  = conf.P("host", "root")
	// factOverwritten marks pasted replies that differ and name no port, of which the last is kept.
	factOverwritten = conf.P("host", "overwritten")
	factManager     = conf.P("host", "managed_by")
)

// anyPort stands for the port of a capture that does not name it.
const anyPort = "*"

// Where a port keeps its DCQCN parameters.
const (
	viaSysfs   = "sysfs"
	viaDebugfs = "debugfs"
)

func newConfig() conf.Config {
	return conf.Config{Facts: conf.Tree{}, Settings: conf.Tree{}, Derived: conf.Tree{}}
}

func netPath(name string, below ...string) conf.Path { return conf.P(netSegments(name, below)...) }

func netSegments(name string, below []string) []string {
	return append(append(make([]string, 0, 6), "net", name), below...)
}

func rdmaPath(dev string, below ...string) conf.Path { return conf.P("rdma", dev).Join(below...) }

// ccParam is a DCQCN value: its sysfs name and directory, its debugfs name, and its default.
type ccParam struct{ name, dir, debugfs, factory string }

const (
	cnpDSCP = "cnp_dscp"
	cnpPrio = "cnp_802p_prio"
	// cnpPrioMode is only in debugfs, where writing the priority zeroes it.
	cnpPrioMode = "np_cnp_prio_mode"
)

var ccParams = []ccParam{
	{"rpg_ai_rate", "roce_rp", "rp_ai_rate", "5"},
	{"rpg_hai_rate", "roce_rp", "rp_hai_rate", "50"},
	{"rpg_time_reset", "roce_rp", "rp_time_reset", "300"},
	{"rpg_byte_reset", "roce_rp", "rp_byte_reset", "32767"},
	{"rpg_threshold", "roce_rp", "rp_threshold", "1"},
	{"rpg_min_dec_fac", "roce_rp", "rp_min_dec_fac", "50"},
	{"rpg_min_rate", "roce_rp", "rp_min_rate", "1"},
	{"rpg_max_rate", "roce_rp", "rp_max_rate", "0"},
	{"rpg_gd", "roce_rp", "rp_gd", "11"},
	{"dce_tcp_g", "roce_rp", "rp_dce_tcp_g", "1019"},
	{"dce_tcp_rtt", "roce_rp", "rp_dce_tcp_rtt", "1"},
	{"initial_alpha_value", "roce_rp", "rp_initial_alpha_value", "1023"},
	{"rate_reduce_monitor_period", "roce_rp", "rp_rate_reduce_monitor_period", "4"},
	{"rate_to_set_on_first_cnp", "roce_rp", "rp_rate_to_set_on_first_cnp", "0"},
	{"clamp_tgt_rate", "roce_rp", "rp_clamp_tgt_rate", "0"},
	{"clamp_tgt_rate_after_time_inc", "roce_rp", "rp_clamp_tgt_rate_ati", "1"},
	{"min_time_between_cnps", "roce_np", "np_min_time_between_cnps", "4"},
	{cnpDSCP, "roce_np", "np_cnp_dscp", "48"},
	{cnpPrio, "roce_np", "np_cnp_prio", "6"},
}

// vector has a value per priority or traffic class. In ETS that is a weight, or strict or vendor.
type vector [8]int

const (
	strict = -1
	vendor = -2
)

var (
	factoryPrioTC = vector{1, 0, 2, 3, 4, 5, 6, 7}
	factoryETS    = vector{vendor, vendor, vendor, vendor, vendor, vendor, vendor, vendor}
	algorithms    = map[int]string{strict: "strict", vendor: "vendor"}
)

func (v vector) join(sep string, item func(i, value int) string) string {
	items := make([]string, len(v))
	for i, value := range v {
		items[i] = item(i, value)
	}
	return strings.Join(items, sep)
}

func (v vector) String() string {
	text := make([]byte, 0, 64)
	for _, value := range v {
		if value == strict || value == vendor {
			text = append(text, algorithms[value]...)
		} else {
			text = strconv.AppendInt(text, int64(value), 10)
		}
		text = append(text, ',')
	}
	return string(text[:len(text)-1])
}

// parseVector reads what String wrote, if every value is within the bounds.
func parseVector(text string, lowest, highest int) qos.Opt[vector] {
	var v vector
	if strings.Count(text, ",") != len(v)-1 {
		return qos.Opt[vector]{}
	}
	for i := range v {
		var item string
		var value qos.Opt[int]
		switch item, text, _ = strings.Cut(text, ","); item {
		case "strict":
			value = qos.Some(strict)
		case "vendor":
			value = qos.Some(vendor)
		default:
			value = number(item)
		}
		if v[i] = value.V; !value.Set || value.V < lowest || value.V > highest {
			return qos.Opt[vector]{}
		}
	}
	return qos.Some(v)
}

// total is the sum of the weights.
func (v vector) total() (sum int) {
	for _, value := range v {
		sum += max(value, 0)
	}
	return sum
}

func flags(set qos.PrioSet) (v vector) {
	for _, prio := range set.Values() {
		v[prio] = 1
	}
	return v
}

// parseFlags reads what flags made.
func parseFlags(text string) (set qos.Opt[qos.PrioSet]) {
	v := parseVector(text, 0, 1)
	for prio, on := range v.V {
		set.V |= qos.PrioSet(on << prio)
	}
	set.Set = v.Set
	return set
}

func number(text string) qos.Opt[int] {
	if text == "" { // the commonest case, and an error is dear
		return qos.Opt[int]{}
	}
	n, err := strconv.Atoi(text)
	return qos.If(n, err == nil)
}

// dscpMap holds each DSCP's priority, or noEntry.
type dscpMap [64]int

const noEntry = -1

// defaultMap is what mlnx_qos --trust dscp writes.
func defaultMap() (m dscpMap) {
	for dscp := range m {
		m[dscp] = dscp >> 3
	}
	return m
}

func emptyMap() (m dscpMap) {
	for dscp := range m {
		m[dscp] = noEntry
	}
	return m
}

func (m dscpMap) entries() (set qos.DSCPSet) {
	for dscp, prio := range m {
		if prio != noEntry {
			set |= 1 << dscp
		}
	}
	return set
}

func (m dscpMap) store(t conf.Tree, port string) {
	entries := netPath(port, "dscp")
	for dscp, prio := range m {
		entry := conf.Entry{Value: strconv.Itoa(prio), Absent: prio == noEntry}
		if old := t.Get(entries, strconv.Itoa(dscp)); old != entry.Value && (old != "" || !entry.Absent) {
			entry.Path = entries.Join(strconv.Itoa(dscp))
			t.Put(entry)
		}
	}
}

// host reads a Config. It holds no copy, so edits of the Settings show at once.
type host struct {
	conf.Config
	facts *conf.Node
	// dcbs holds the ports that have been parsed, while nothing edits the Settings.
	dcbs map[string]dcb
}

func view(c conf.Config) host { return host{Config: c, facts: c.Facts.Index()} }

func (h host) with(settings conf.Tree) host {
	h.Config = h.With(settings)
	return h
}

// ports lists the ConnectX netdevs.
func (h host) ports() []string { return h.facts.At("net").Keys() }

func (h host) fact(port string, below ...string) string {
	return h.facts.At("net", port).At(below...).Value()
}

func (h host) setting(port string, below ...string) string {
	return h.Settings.Get("", netSegments(port, below)...)
}

func (h host) has(tool string) bool { return h.facts.At("tool", tool).Exists() }

func (h host) members(bond string) []string {
	if bond == "" {
		return nil
	}
	return slices.DeleteFunc(h.ports(), func(port string) bool { return h.fact(port, "bond") != bond })
}

// rdma is the port's RDMA device. The members of a RoCE bond share one, which sits on the first.
func (h host) rdma(port string) string {
	bond := h.fact(port, "bond")
	if dev := cmp.Or(h.fact(port, "rdma"), h.facts.At("upper", bond, "rdma").Value()); dev != "" {
		return dev
	}
	for _, member := range h.members(bond) {
		if dev := h.fact(member, "rdma"); dev != "" {
			return dev
		}
	}
	return ""
}

// stack lists the netdevs whose MTU bounds the port's RoCE traffic: itself, its bond and its VLAN.
func (h host) stack(port string) []string {
	bond := h.fact(port, "bond")
	vlan := h.facts.At("upper", cmp.Or(bond, port), "vlan").Value()
	return slices.DeleteFunc([]string{port, bond, vlan}, func(name string) bool { return name == "" })
}

// expand replaces each bond by its members.
func (h host) expand(names []string) (ports []string) {
	for _, name := range names {
		if members := h.members(name); len(members) > 0 {
			ports = append(ports, members...)
		} else {
			ports = append(ports, name)
		}
	}
	return portname.Sorted(ports)
}

// dcb is a port's classes and scheduling.
type dcb struct {
	pfc         qos.Opt[qos.PrioSet]
	prioTC, ets qos.Opt[vector]
	dscp        qos.Opt[dscpMap]
}

// scheduling is a port's DCB state less its DSCP entries.
func (h host) scheduling(port string) dcb {
	return dcb{pfc: parseFlags(h.setting(port, "pfc")), prioTC: parseVector(h.setting(port, "prio_tc"), 0, 7), ets: parseVector(h.setting(port, "ets"), vendor, 100)}
}

func (h host) dcb(port string) dcb {
	if d, ok := h.dcbs[port]; ok {
		return d
	}
	d := h.scheduling(port)
	if h.facts.At("net", port, "map").Exists() {
		d.dscp = qos.Some(emptyMap())
		entries := append(make([]byte, 0, 64), netPath(port, "dscp", "")...)
		for dscp := range d.dscp.V {
			if prio := number(h.Settings[conf.Path(strconv.AppendInt(entries, int64(dscp), 10))]); prio.Set && prio.V >= 0 && prio.V < 8 {
				d.dscp.V[dscp] = prio.V
			}
		}
	}
	return d
}

// mark is the DSCP that the port's RDMA-CM connections get.
func (h host) mark(port string) qos.Opt[int] {
	tos := number(h.Settings[rdmaPath(h.rdma(port), "tos")])
	return qos.If(tos.V>>2&63, tos.Set)
}
