package nxos

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/portname"
)

// Paths in Facts.
const (
	factHostname = "hostname"
	factModel    = "model"
	factRelease  = "version"
	factQueues   = "queues"
	factJumbo    = "system jumbomtu"
	factHashing  = "ip load-sharing"
	// factPartial marks input that is not a whole configuration, so that what it lacks is unknown.
	factPartial = "partial"
	// factListed marks policies that come from "show policy-map", which does not say what is attached.
	factListed  = "listed"
	factModules = "module"
	factACLs    = "ip access-list"
	// factGroups holds the qos-group of each network-qos or queuing class-map that is not built in.
	factGroups   = "class-map qos-group"
	factProfiles = "port-profile"
	factVLANs    = "vlan configuration"
)

// Interface lines in Facts.
const (
	keyBond       keyword = "channel-group"
	keyAddress    keyword = "ip address"
	keyRouted     keyword = "no switchport"
	keyMode       keyword = "switchport mode"
	keyAccessVLAN keyword = "switchport access vlan"
	keyNativeVLAN keyword = "switchport trunk native vlan"
	keyShutdown   keyword = "shutdown"
	keySpeed      keyword = "speed"
	keyIGP        keyword = "ip router"
	keyVPC        keyword = "vpc"
	keySegment    keyword = "ethernet-segment"
	keyProfile    keyword = "inherit port-profile"
	keyFilterIn   keyword = "ip access-group in"
	keyFilterOut  keyword = "ip access-group out"
	// keyUnseen marks a port that only outputs without MTUs mention, such as "show running-config ipqos".
	keyUnseen keyword = "! mtu not shown"
	// keyDisagrees holds a member's line that its port-channel contradicts.
	keyDisagrees keyword = "! differs from its port-channel:"
)

// view answers what is in effect, from settings that may be edited and facts that stay.
type view struct {
	*settings
	facts                    conf.Tree
	context, profiles, vlans blocks
	members                  map[string][]string
	modules                  []string
	queues                   queueModel
	queuesAssumed            bool
}

func newView(c conf.Config) *view {
	v := &view{settings: loadSettings(c.Settings), facts: c.Facts, context: blocks{}, profiles: blocks{}, vlans: blocks{}, members: map[string][]string{}}
	tables := map[string]blocks{interfaces: v.context, factProfiles: v.profiles, factVLANs: v.vlans}
	for path, value := range c.Facts {
		switch at, n := split(path); {
		case at[0] == factModules:
			v.modules = append(v.modules, value)
		case tables[at[0]] == nil:
		case n == 2:
			tables[at[0]].open(at[1])
		case n == 3:
			tables[at[0]].open(at[1])[keyword(at[2])] = value
		}
	}
	for name := range v.interfaces {
		v.context.open(name)
	}
	for name := range v.context {
		if bond := v.bond(name); bond != "" {
			v.members[bond] = append(v.members[bond], name)
		}
	}
	v.queues = v.findQueueModel()
	if v.queuesAssumed = v.queues == 0; v.queuesAssumed {
		v.queues = 8
	}
	return v
}

// findQueueModel goes by the system's policies, because class-maps of both models always exist.
func (v *view) findQueueModel() queueModel {
	model := cmp.Or(v.modelOf(v.systemPolicy(keyNetwork)), v.modelOf(v.systemPolicy(keyQueuing)))
	if fact := number(v.facts[factQueues], 0); fact == 4 || fact == 8 {
		model = cmp.Or(model, queueModel(fact))
	}
	for _, r := range slices.Concat(v.refs(network), v.refs(queuing)) {
		model = cmp.Or(model, v.modelOf(r))
	}
	return model
}

func (v *view) modelOf(r ref) queueModel {
	model := builtinPolicies[r.name]
	if p := v.policies[r]; p != nil {
		for class := range p.classes {
			model = max(model, builtinClasses[class].model)
		}
	}
	return model
}

func (v *view) partial() bool { return v.facts[factPartial] != "" }

// portsOnly is true of a capture of interfaces alone, which says nothing of the policies.
func (v *view) portsOnly() bool {
	return v.partial() && len(v.policies) == 0 && len(v.system) == 0 && len(v.global) == 0
}

func (v *view) jumboMTU() int { return number(v.facts[factJumbo], maxMTU) }

func (v *view) bond(port string) string {
	if id := v.context[port][keyBond]; id != "" {
		return portChannel + firstWord(id)
	}
	return ""
}

// holder is the interface whose lines count for a port: its port-channel, or itself.
func (v *view) holder(port string) string {
	if bond := v.bond(port); v.context[bond] != nil {
		return bond
	}
	return port
}

// lookup finds an interface's line, or the one that it inherits from port-profiles.
func (v *view) lookup(name string, k keyword) (string, bool) {
	if value, ok := v.interfaces[name][k]; ok {
		return value, true
	}
	const deepest = 5 // also ends a loop of profiles
	body := v.context[name]
	for i := 0; body != nil && i <= deepest; i++ {
		if value, ok := body[k]; ok {
			return value, true
		}
		if len(v.profiles) == 0 {
			break
		}
		body = v.profiles[body[keyProfile]]
	}
	return "", false
}

func (v *view) value(name string, k keyword) string {
	value, _ := v.lookup(name, k)
	return value
}

func (v *view) is(name string, k keyword) bool {
	_, ok := v.lookup(name, k)
	return ok
}

func (v *view) pfcOn(name string) bool { return firstWord(v.value(name, keyPFC)) == "on" }

// overridden is true where one global line turns PFC off, whatever the ports say.
func (v *view) overridden() bool { return v.global[keyOverride] == "off" }

func (v *view) systemPolicy(k keyword) ref { return ref{attachments[k], firstWord(v.system[k])} }

// policyOn is the policy in effect on an interface: its own, or else the system's.
func (v *view) policyOn(name string, k keyword) ref {
	return ref{attachments[k], firstWord(cmp.Or(v.value(name, k), v.system[k]))}
}

// missing reports whether r names a policy that is neither defined nor built in.
func (v *view) missing(r ref) bool {
	return r.name != "" && v.policies[r] == nil && !isBuiltinPolicy(r.name)
}

// boundElsewhere reports whether a port-profile or a VLAN attaches the policy.
func (v *view) boundElsewhere(r ref) bool {
	for _, table := range []blocks{v.profiles, v.vlans} {
		for _, body := range table {
			if len(attachedBy(body, r)) > 0 {
				return true
			}
		}
	}
	return false
}

// attachedBy lists the lines of a block that attach the policy.
func attachedBy(body lines, r ref) []keyword {
	var keys []keyword
	for k, value := range body {
		if attachments[k] == r.kind && firstWord(value) == r.name {
			keys = append(keys, k)
		}
	}
	slices.Sort(keys)
	return keys
}

// groupOf is the qos-group of a queuing or network-qos class, or -1.
func (v *view) groupOf(class string) int {
	if builtin, ok := builtinClasses[class]; ok {
		return builtin.group
	}
	if group := number(v.facts[conf.P(factGroups, class)], -1); group < 8 {
		return group
	}
	return -1
}

// byGroup indexes the classes of a queuing or network-qos policy, which may be nil.
func (v *view) byGroup(p *policy) (classes [8]lines) {
	if p != nil {
		for _, name := range p.classes.names() {
			if group := v.groupOf(name); group >= 0 && classes[group] == nil {
				classes[group] = p.classes[name]
			}
		}
	}
	return classes
}

// queuingPolicy is the named policy, or what the built-in one holds.
func (v *view) queuingPolicy(r ref) *policy {
	if p := v.policies[r]; p != nil {
		return p
	}
	p := newPolicy()
	for group := 1; group < v.queues.top(); group++ {
		p.classes[v.queues.className(queuing, group)] = lines{keyBandwidth: remaining + "0"}
	}
	p.classes[v.queues.className(queuing, 0)] = lines{keyBandwidth: remaining + "100"}
	p.classes[v.queues.className(queuing, v.queues.top())] = lines{keyPriority: "level 1"}
	return p
}

func (v *view) routed(name string) bool { return v.is(name, keyRouted) || v.is(name, keyAddress) }

func (v *view) trunk(name string) bool { return v.value(name, keyMode) == "trunk" }

// gateway is the addressed SVI of a switched port's untagged VLAN, or "".
func (v *view) gateway(name string) string {
	vlan := keyAccessVLAN
	if v.trunk(name) {
		vlan = keyNativeVLAN
	}
	if gateway := svi + cmp.Or(v.value(name, vlan), "1"); !v.routed(name) && v.is(gateway, keyAddress) {
		return gateway
	}
	return ""
}

// mtu is an interface's own MTU. The vPC peer link prints none and carries jumbo frames.
func (v *view) mtu(name string) int {
	if v.value(name, keyVPC) == "peer-link" {
		return number(v.value(name, keyMTU), maxMTU)
	}
	return number(v.value(name, keyMTU), defaultMTU)
}

func (v *view) ipMTU(name string) int {
	if gateway := v.gateway(name); gateway != "" {
		return min(v.mtu(name), v.mtu(gateway))
	}
	return v.mtu(name)
}

// physical lists the physical ports behind the interfaces.
func (v *view) physical(names ...string) []string {
	var ports []string
	for _, name := range names {
		name, _, _ = strings.Cut(name, ".")
		switch {
		case strings.HasPrefix(name, ethernet):
			ports = append(ports, name)
		case strings.HasPrefix(name, svi):
			for port := range v.context {
				if strings.HasPrefix(port, ethernet) && isPort(port) && v.gateway(v.holder(port)) == name {
					ports = append(ports, port)
				}
			}
		default:
			ports = append(ports, v.members[name]...)
		}
	}
	return portname.Sorted(ports)
}
