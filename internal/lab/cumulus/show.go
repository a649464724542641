package cumulus

import (
	"fmt"
	"slices"
	"time"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// operational builds the parts of the operational tree that the pointers reach.
func (d *device) operational(wanted pointers) *node {
	f := d.running.fields()
	for key, build := range map[string]func() *node{
		"system": d.showSystem, "platform": d.showPlatform, "mlag": d.showMLAG, "qos": d.showQoS, "vrf": d.showVRFs,
		"interface": func() *node { return d.showInterfaces(wanted.below("interface")) },
	} {
		if wanted.below(key) != nil {
			f[key] = build()
		}
	}
	return obj(f)
}

func (d *device) showSystem() *node {
	f := d.running.at("system").fields()
	f["uptime"] = num(int(time.Since(d.booted).Seconds()))
	switch version := str(d.release.String()); {
	case d.release >= sinceVersionTree:
		f["version"] = nest(version, "product-release")
	case d.release >= sinceOperStatus:
		f["product-release"] = version
	default:
		f["build"] = str("Cumulus Linux " + version.text)
	}
	return obj(f)
}

func (d *device) mac(i int) string {
	return fmt.Sprintf("02:c1:%02x:%02x:%02x:%02x", d.box.Setup.Index>>8&255, d.box.Setup.Index&255, i>>8&255, i&255)
}

func (d *device) showPlatform() *node {
	return obj(fields{
		"manufacturer": str("Nvidia"), "product-name": str(d.model.name), "asic-model": str(d.model.asic),
		"system-mac": str(d.mac(0)), "serial-number": str(fmt.Sprintf("LAB%07d", d.box.Setup.Index)),
	})
}

// members lists the physical ports behind an interface: itself, or a bond's members.
func (d *device) members(name string) (names []string) {
	if _, physical := d.ports[name]; physical {
		return []string{name}
	}
	for _, e := range d.running.at("interface", name, "bond", "member").entries() {
		names = append(names, e.key)
	}
	return names
}

func (d *device) carrier(name string) bool {
	return slices.ContainsFunc(d.members(name), func(m string) bool { return d.ports[m].up && d.box.Link(m).Up })
}

func (d *device) showMLAG() *node {
	if !d.running.at("mlag").enabled() {
		return nil
	}
	alive := d.carrier("peerlink")
	return overlay(d.running.at("mlag"), obj(fields{
		"local-role": str(pick(d.box.Setup.Index%2 == 0 || !alive, "primary", "secondary")), "local-id": str(d.mac(0)),
		"peer-alive": str(pick(alive, "True", "False")), "backup-active": str("True"), "peer-interface": str("peerlink.4094"),
	}))
}

// showVRFs adds the routing neighbours. No capture shows their keys.
func (d *device) showVRFs() *node {
	vrfs := d.running.at("vrf").fields()
	peer := func(name string) (string, bool) {
		if !d.carrier(name) {
			return "", false
		}
		link := d.box.Link(d.members(name)[0])
		return link.Peer, link.Peer != "" && !link.PeerIsHost
	}
	for name, vrf := range vrfs {
		sessions := fields{}
		for _, e := range vrf.at("router", "bgp", "neighbor").entries() {
			if host, up := peer(e.key); up {
				sessions[e.key] = overlay(e.value, obj(fields{"state": str("established"), "remote-hostname": str(host)}))
			}
		}
		if vrf.at("router", "bgp") != nil {
			vrf = overlay(patched(vrf, nest(null, "router", "bgp", "neighbor")), nest(obj(sessions), "router", "bgp", "neighbor"))
		}
		if vrf.at("router", "ospf").enabled() {
			adjacent := empty
			for _, e := range d.running.at("interface").entries() {
				if host, up := peer(e.key); up && e.value.at("router", "ospf").enabled() {
					adjacent = overlay(adjacent, nest(str("full"), host, "interface", e.key, "state"))
				}
			}
			vrf = overlay(vrf, nest(adjacent, "router", "ospf", "neighbor"))
		}
		vrfs[name] = vrf
	}
	return obj(vrfs)
}

func (d *device) showInterfaces(wanted pointers) *node {
	all := d.running.at("interface").fields()
	for _, name := range d.names {
		all[name] = overlay(nest(str("swp"), "type"), all[name])
	}
	for name, settings := range all {
		if parts := wanted.below(name); parts != nil && len(d.members(name)) > 0 {
			all[name] = d.showInterface(name, settings, parts)
		}
	}
	return obj(all)
}

func (d *device) showInterface(name string, settings *node, wanted pointers) *node {
	f := settings.fields()
	p, physical := d.ports[d.members(name)[0]], swpName.MatchString(name)
	if p.policy == nil {
		return settings
	}
	if wanted.below("link") != nil {
		f["link"] = patched(f["link"], d.showLink(name, p))
	}
	if parts := wanted.below("qos"); parts != nil {
		f["qos"] = d.showPortQoS(name, p, parts)
	}
	if physical && wanted.below("counters") != nil {
		f["counters"] = showCounters(d.box.Counters(name))
	}
	if link := d.box.Link(d.members(name)[0]); physical && wanted.below("lldp") != nil && link.Peer != "" && d.carrier(name) {
		f["lldp"] = overlay(f["lldp"], showNeighbour(link))
	}
	for _, e := range settings.at("bond", "member").entries() {
		up := d.carrier(e.key)
		state := obj(fields{"bonding-state": str(pick(up, "active", "backup")), "mii-status": str(pick(up, "up", "down"))})
		f["bond"] = overlay(f["bond"], nest(state, "member", e.key))
	}
	if settings.at("bond", "mlag").enabled() {
		f["bond"] = overlay(f["bond"], nest(str(pick(d.carrier("peerlink") && d.carrier(name), "dual", "single")), "mlag", "status"))
	}
	return obj(f)
}

func (d *device) showLink(name string, p port) *node {
	var speed int
	var total sim.Counters
	for _, member := range d.members(name) {
		if d.carrier(member) {
			speed += d.box.Link(member).Speed
		}
		c := d.box.Counters(member)
		total.RxBytes, total.TxBytes = total.RxBytes+c.RxBytes, total.TxBytes+c.TxBytes
		total.CRCErrors, total.Flaps = total.CRCErrors+c.CRCErrors, total.Flaps+c.Flaps
	}
	state := pick(d.carrier(name), "up", "down")
	f := fields{
		"mtu": num(p.mtu), "state": nest(empty, state), "mac": str(d.mac(slices.Index(d.names, d.members(name)[0]) + 1)),
		"stats": obj(fields{
			"in-bytes": num(total.RxBytes), "out-bytes": num(total.TxBytes), "in-errors": num(total.CRCErrors),
			"out-errors": num(0), "carrier-transitions": num(2 * total.Flaps),
		}),
	}
	if speed > 0 {
		f["speed"] = str(pick(speed%1000 == 0, fmt.Sprintf("%dG", speed/1000), fmt.Sprintf("%dM", speed)))
	}
	if d.release >= sinceOperStatus {
		f["oper-status"], f["admin-status"] = str(state), str(pick(p.up, "up", "down"))
	}
	return obj(f)
}

func showNeighbour(link sim.Link) *node {
	return nest(obj(fields{
		"age":     str("120"),
		"chassis": obj(fields{"system-name": str(link.Peer), "chassis-id": str(link.PeerMAC)}),
		"port":    obj(fields{"name": str(link.PeerPort), "type": str("ifname"), "ttl": num(120), "description": str("")}),
	}), "neighbor", link.Peer)
}
