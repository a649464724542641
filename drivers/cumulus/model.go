package cumulus

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// The traffic pools that we size.
const (
	poolLossy        = "default-lossy"
	poolLossless     = "default-lossless"
	poolRoCELossy    = "roce-lossy"
	poolRoCELossless = "roce-lossless"
)

// model is what Facts and Settings predict.
type model struct {
	facts, settings *conf.Node
	qos             *conf.Node
	mode            string
	// ports lists the switch ports, and bonds the bonds with any of them as members.
	ports, bonds []string
	bondOf       map[string]string
	// parents holds the interfaces that have subinterfaces.
	parents map[string]bool
	// base is what the mode generates, and global that with default-global on top.
	base   roceProfile
	global behaviour
	cache  map[binding]*behaviour
	// learnt holds, by name, what the switch says a mapping profile gives for the entries that it leaves out.
	learnt map[string]mapping
}

// binding names the profile that a port takes for each of boundKinds.
type binding [len(boundKinds)]string

var boundKinds = [...]string{kindMapping, kindPFC, kindECN, kindScheduler, kindRemark, kindPause}

func newModel(facts *conf.Node, settings conf.Tree) *model {
	m := &model{facts: facts, settings: settings.Index(), mode: modeOff, bondOf: map[string]string{}, parents: map[string]bool{}, cache: map[binding]*behaviour{}}
	m.qos, m.ports = m.settings.At("qos"), facts.At(factPort).Keys()
	for _, name := range facts.At("interface").Keys() {
		members := facts.At("interface", name, "bond", "member").Keys()
		for _, member := range members {
			m.bondOf[member] = name
		}
		if parent, _, ok := strings.Cut(name, "."); ok {
			m.parents[parent] = true
		}
		if len(members) > 0 {
			m.bonds = append(m.bonds, name)
		}
	}
	if roce := m.qos.At("roce"); featureOn(roce) {
		m.mode = cmp.Or(roce.At("mode").Value(), modeLossless)
	}
	m.generate(m.mode)
	return m
}

// generate works out the global behaviour under a mode.
func (m *model) generate(mode string) {
	m.mode, m.base = mode, generated[mode]
	b := m.base.behaviour
	b.pfc.cable = number(m.qos.At("roce", keyCable), b.pfc.cable)
	if mode == modeOff && m.qos.At(kindScheduler, global, keyClass).Exists() {
		b.scheduler = scheduler{} // the manual: a queue that is given no value has weight 0
	}
	b.queues.overlay(m.qos.At(kindQueues, global))
	for _, kind := range boundKinds {
		b.overlay(kind, m.qos.At(kind, global))
	}
	m.global = b
}

// known reports whether we know what the mode generates.
func (m *model) known() bool { return m.base.kind != "" }

func (b *behaviour) overlay(kind string, profile *conf.Node) {
	switch kind {
	case kindMapping:
		b.mapping.overlay(profile)
	case kindPFC:
		b.pfc.overlay(profile)
	case kindECN:
		b.ecn.overlay(profile)
	case kindScheduler:
		b.scheduler.overlay(profile)
	case kindRemark:
		b.remark = readRemark(profile)
	case kindPause:
		b.pause = profile.Exists() && (switchedOn(profile.At("tx"), true) || switchedOn(profile.At("rx"), true))
	}
}

// holder is the interface whose profiles and MTU a port uses: its bond, or itself.
func (m *model) holder(port string) string { return cmp.Or(m.bondOf[port], port) }

// profile names the profile of a kind that is in effect on a port.
func (m *model) profile(port, kind string) string { return boundProfile(m.portQoS(port), kind) }

func (m *model) portQoS(port string) *conf.Node {
	return m.settings.At("interface", m.holder(port), "qos")
}

func boundProfile(portQoS *conf.Node, kind string) string {
	return cmp.Or(portQoS.At(kind, "profile").Value(), global)
}

// behaviour is shared by the ports that bind the same profiles: do not edit it.
func (m *model) behaviour(port string) *behaviour {
	var key binding
	bound := m.portQoS(port)
	for i, kind := range boundKinds {
		key[i] = boundProfile(bound, kind)
	}
	if b := m.cache[key]; b != nil {
		return b
	}
	b := m.global
	for i, kind := range boundKinds {
		if key[i] == global {
			continue
		}
		switch kind {
		case kindMapping:
			b.mapping = unlisted.mapping
			if seen, ok := m.learnt[key[i]]; ok {
				b.mapping.dscp, b.mapping.pcp = seen.dscp, seen.pcp
			}
		case kindPFC:
			b.pfc = unlisted.pfc
		case kindECN:
			b.ecn = unlisted.ecn
		case kindScheduler:
			b.scheduler = unlisted.scheduler
		}
		b.overlay(kind, m.qos.At(kind, key[i]))
	}
	m.cache[key] = &b
	return &b
}

// reportsOf finds the operational values in Derived by port, and under global.
func reportsOf(derived conf.Tree) map[string]*conf.Node {
	reports, root := map[string]*conf.Node{}, derived.Index().At(derivedRoot)
	for _, group := range root.Keys() {
		for who := range strings.SplitSeq(group, ",") {
			reports[who] = root.At(group)
		}
	}
	return reports
}

// learn fills learnt. The manual says what a mapping without entries gives, but not one with a few.
func (m *model) learn(reports map[string]*conf.Node) {
	m.learnt = map[string]mapping{}
	for _, port := range m.ports {
		name, report := m.profile(port, kindMapping), reports[port].At(kindMapping)
		if _, seen := m.learnt[name]; seen || name == global || !report.Exists() {
			continue
		}
		reported, seen := unlisted.mapping, unlisted.mapping
		reported.overlay(report)
		if m.partial(name, "dscp", dscps) {
			seen.dscp = reported.dscp
		}
		if m.partial(name, "pcp", priorities) {
			seen.pcp = reported.pcp
		}
		m.learnt[name] = seen
	}
}

// partial reports whether a mapping profile lists some of a field's values, but not all.
func (m *model) partial(name, field string, all int) bool {
	listed := len(m.qos.At(kindMapping, name, field).Keys())
	return 0 < listed && listed < all
}

// losslessPool is the percent of the buffer that lossless traffic has. Without one, PFC has no headroom.
func (m *model) losslessPool() qos.Opt[int] {
	switch {
	case m.mode == modeLossless:
		return qos.Some(number(m.qos.At(kindPool, poolRoCELossless, keyPercent), m.base.pool))
	case m.base.pool != 0:
		return qos.Some(m.base.pool)
	}
	return qos.If(m.qos.At(kindPool, poolLossless, keyPercent).Int())
}

// alphas are NVUE's words for a dynamic threshold.
var alphas = func() map[string]float64 {
	words := map[string]float64{"alpha_0": 0, "alpha_1_128": 1.0 / 128}
	for n := 1; n <= 64; n *= 2 {
		words["alpha_"+strconv.Itoa(n)] = float64(n)
		if n > 1 {
			words["alpha_1_"+strconv.Itoa(n)] = 1 / float64(n)
		}
	}
	return words
}()

func (m *model) alpha() qos.Opt[float64] {
	alpha, ok := alphas[strings.ToLower(m.settings.At(alphaPath.Segments()...).Value())]
	return qos.If(alpha, ok)
}

// polling returns the watchdog's interval in milliseconds, and how many polls a queue must be stuck for.
func (m *model) polling() (interval, polls int) {
	return number(m.qos.At(kindWatchdog, "polling-interval"), 100), number(m.qos.At(kindWatchdog, "robustness"), 3)
}

func (m *model) watched(port string) bool {
	return isOn(m.settings.At("interface", port, "qos", kindWatchdog, "state").Value())
}

func (m *model) watchdog(on bool) qos.Watchdog {
	if !on {
		return qos.Watchdog{}
	}
	interval, polls := m.polling()
	return qos.Watchdog{On: true, Detect: time.Duration(interval*polls) * time.Millisecond, Action: qos.WatchdogDrop}
}

func (m *model) advertises(port string) bool {
	return isOn(m.settings.At("interface", port, "lldp", "dcbx-pfc-tlv").Value())
}

func (m *model) mtu(name string) int {
	return number(m.settings.At("interface", name, "link", "mtu"), defaultMTU)
}

// carriers lists the interfaces whose MTUs all limit a port: itself, its bond and its SVI.
func (m *model) carriers(port string) []string {
	names := []string{port}
	if bond := m.bondOf[port]; bond != "" {
		names = append(names, bond)
	}
	if svi := m.svi(port); svi != "" {
		names = append(names, svi)
	}
	return names
}

// svi names the interface that routes the port's untagged VLAN, or is "".
func (m *model) svi(port string) string {
	domains := m.facts.At("interface", m.holder(port), "bridge", "domain")
	for _, name := range domains.Keys() {
		vlan := number(domains.At(name, "access"), number(domains.At(name, "untagged"), number(m.facts.At("bridge", "domain", name, "untagged"), 1)))
		if svi := "vlan" + strconv.Itoa(vlan); m.facts.At("interface", svi).Exists() && domains.At(name, "untagged").Value() != "none" {
			return svi
		}
	}
	return ""
}

func (m *model) shutdown(port string) bool {
	down := func(name string) bool { return m.facts.At("interface", name, "link", "state", "down").Exists() }
	return down(port) || down(m.holder(port))
}

// inUse reports whether the port is configured and not shut down.
func (m *model) inUse(port string) bool {
	return (m.bondOf[port] != "" || m.settings.At("interface", port).Exists()) && !m.shutdown(port)
}
