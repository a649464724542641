package sonic

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// defaultMTU is what a port or bond without one runs with. SONiC's MTU is the IP MTU.
const defaultMTU = 9100

// Parse works out what the config means.
func (platform) Parse(c conf.Config) (qos.State, error) { return newView(c).state(), nil }

func (v *view) state() qos.State {
	s := qos.State{
		Hostname: v.db.about("hostname"), Model: v.db.about("hwsku"), ASIC: v.db.asic(),
		Release: v.db[system]["localhost"]["version"], Tunnel: v.tunnel(),
	}
	if fields := v.db[hashes]["GLOBAL"]["ecmp_hash"]; fields != "" {
		s.HashesSourcePort = qos.Some(slices.Contains(strings.Split(fields, ","), "L4_SRC_PORT"))
	}
	if v.names == nil {
		v.bindTemplate()
	}
	uses, profiles := v.uses(), map[string]*qos.Profile{}
	inBond := map[string]*qos.Profile{}
	for _, name := range v.names {
		signature := v.signature(name)
		if profiles[signature] == nil {
			profiles[signature] = v.profile(name)
		}
		bond := v.bondOf[name]
		use := uses[cmp.Or(bond, name)]
		port := qos.Port{Name: name, Bond: bond, Speed: v.db[ports][name].number("speed").V, Flags: use.flags, Addrs: use.addrs, Profile: profiles[signature]}
		if e := v.db[ports][name]; e != nil && e[adminStatus] != "up" {
			port.Flags |= qos.Shutdown
		}
		s.Ports, inBond[bond] = append(s.Ports, port), cmp.Or(inBond[bond], port.Profile)
	}
	for name := range v.db[bonds] {
		if v.db[ports][name] != nil {
			continue
		}
		profile := inBond[name]
		if profile == nil {
			profile = v.profile(name)
		}
		s.Ports = append(s.Ports, qos.Port{Name: name, Flags: uses[name].flags | qos.IsBond, Addrs: uses[name].addrs, Profile: profile})
	}
	s.Compact()
	s.Faults, s.Assumed = v.faults(&s), v.assumptions()
	return s
}

func (v *view) profile(port string) *qos.Profile {
	p := v.policy(port).profile()
	if !v.showsClasses() {
		p.Classes = nil
	}
	p.Cable = v.cable(port)
	for i, limit := range v.mtuLimits(port) {
		e := v.db[limit.table][limit.key]
		mtu := e.number("mtu").Or(defaultMTU)
		if i == 0 {
			p.MTU = qos.If(mtu, e != nil)
		}
		p.IPMTU = qos.If(min(mtu, p.IPMTU.Or(mtu)), p.MTU.Set)
	}
	return p
}

var (
	bindingFields  = []string{dscpField, pcpField, queueField, groupField, pauseField, senderField, remarkField, pfcEnable, watchdogEnable}
	watchdogFields = []string{"action", "detection_time", "restoration_time"}
)

// signature is equal for ports with equal profiles, so that each is worked out once.
func (v *view) signature(port string) string {
	var b strings.Builder
	b.Grow(512)
	add := func(e entry, fields ...string) {
		for _, field := range fields {
			b.WriteString(e[field])
			b.WriteByte(0)
		}
		if e == nil {
			b.WriteByte(1)
		}
	}
	rows := v.rowsOf(port)
	add(v.db[portMaps][rows.maps], bindingFields...)
	add(v.db[watchdogs][port], watchdogFields...)
	add(v.db[ports][port], "speed", adminStatus, "pfc_asym")
	add(v.lengths, port)
	for _, limit := range v.mtuLimits(port) {
		add(v.db[limit.table][limit.key], "mtu")
	}
	queueRows, groupRows, bufferRows := v.db[queues], v.db[groups], v.db[queueBuffers]
	for i := range priorities {
		add(queueRows[rows.queues[i]], schedulerField, wredField)
		add(groupRows[rows.groups[i]], profileField)
		add(bufferRows[rows.queueBuffers[i]], profileField)
		if v.dynamic {
			add(v.db[appliedGroups][strings.ReplaceAll(rows.groups[i], "|", ":")], profileField)
		}
	}
	return b.String()
}

// bindTemplate gives a fragment without ports the port "*", bound to its maps.
func (v *view) bindTemplate() {
	v.names, v.rows["*"] = []string{"*"}, &portRows{maps: "*"}
	for field, t := range mapFields {
		if name := v.usual(t); name != "" && t != schedulers && t != remarkMaps {
			v.db.set(portMaps, "*", field, name)
		}
	}
}

// usual is the map that most ports bind, or else the stock one or the first.
func (v *view) usual(t table) string {
	count := map[string]int{"AZURE": 1}
	for _, e := range v.db[portMaps] {
		for field, name := range e {
			if mapFields[field] == t {
				count[target(name)] += 2
			}
		}
	}
	best := ""
	for _, name := range sortedKeys(v.db[t]) {
		if best == "" || count[name] > count[best] {
			best = name
		}
	}
	return best
}

// use is what a port or bond does in the network.
type use struct {
	flags qos.PortFlags
	addrs []netip.Prefix
}

func (v *view) uses() map[string]use {
	all := map[string]use{}
	add := func(name string, flags qos.PortFlags, addrs ...netip.Prefix) {
		all[name] = use{all[name].flags | flags, append(all[name].addrs, addrs...)}
	}
	for _, t := range []table{portAddresses, bondAddresses, vlanAddresses} {
		for _, key := range sortedKeys(v.db[t]) {
			name, text, _ := strings.Cut(key, "|")
			add(name, qos.Routed)
			if prefix, err := netip.ParsePrefix(text); err == nil {
				add(name, 0, prefix)
			}
		}
	}
	for name, vlan := range v.untagged {
		add(name, 0, all[vlan].addrs...)
	}
	for name := range v.tagged {
		add(name, qos.Tagged)
	}
	for key := range v.db[mlagInterfaces] {
		_, name, _ := strings.Cut(key, "|")
		add(name, qos.MLAG)
	}
	for _, e := range v.db[mlagDomains] {
		add(e["peer_link"], qos.PeerLink)
	}
	return all
}

func (v *view) tunnel() *qos.Tunnel {
	var tunnel *qos.Tunnel
	for _, e := range v.db[vxlanTunnels] {
		if strings.Contains(e["src_ip"], ":") {
			return &qos.Tunnel{Overhead: 70}
		}
		tunnel = &qos.Tunnel{Overhead: 50}
	}
	return tunnel
}

func (v *view) assumptions() (all []string) {
	if !v.showsBuffers() && len(v.db[portMaps]) > 0 {
		all = append(all, "There are no buffer tables: the priority group of each PFC priority is taken to have headroom.")
	}
	if v.chassis && v.db.about("hostname") == "" {
		all = append(all, "Queues are keyed by line card and the host is not named: the card whose ports match PORT_QOS_MAP is taken to be this one.")
	}
	return all
}
