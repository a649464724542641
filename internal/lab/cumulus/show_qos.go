package cumulus

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

const cnpPriority = 6

// list is the indexes below n that pass, as NVUE's comma string.
func list(n int, passes func(int) bool) string {
	var items []string
	for i := range n {
		if passes(i) {
			items = append(items, strconv.Itoa(i))
		}
	}
	return cmp.Or(strings.Join(items, ","), "-")
}

// String is the set as NVUE's comma string.
func (s prioritySet) String() string { return list(8, s.has) }

func enableWord(on bool) *node { return str(pick(on, "enable", "disable")) }

// rocePriority is the lowest priority with PFC, or else the profile's.
func (p *policy) rocePriority() int {
	return pick(p.pfc.priorities == 0, 3, bits.TrailingZeros8(uint8(p.pfc.priorities)))
}

func (d *device) showQoS() *node {
	qos := d.running.at("qos")
	f := d.shape.at("qos").fill(qos).fields()
	if mode := roceMode(qos); mode != "" {
		f["roce"] = d.showRoCE(mode)
	}
	for kind, n := range showProfiles(d.global, func(bytes int) int { return bytes }) {
		if kind != "pfc" {
			f[kind] = overlay(f[kind], nest(n, global))
		}
	}
	if set := d.global.pfc.priorities; set != 0 {
		priorities := table(8, func(i int) *node {
			if set.has(i) {
				return empty
			}
			return nil
		})
		f["pfc"] = d.shape.at("qos", "pfc").fill(overlay(f["pfc"], nest(priorities, global, "switch-priority")))
	}
	return obj(f)
}

// roceSummary is what the global and the per-port views share. They use different words.
func roceSummary(mode string, p *policy, perPort bool, round func(int) int) fields {
	yesNo := func(on bool) *node { return str(pick(perPort, pick(on, "yes", "no"), pick(on, "enabled", "disabled"))) }
	priority := p.rocePriority()
	congestion := fields{
		"congestion-mode": str(pick(perPort, "ecn, absolute", "ECN")),
		"enabled-tc":      str(list(8, func(i int) bool { return p.ecn[i].marks })),
	}
	if e := p.ecn[p.queue[priority]]; e.set {
		congestion["min-threshold"], congestion["max-threshold"], congestion["probability"] = num(round(e.min)), num(round(e.max)), num(e.probability)
	}
	pfc := fields{"pfc-priority": str(p.pfc.priorities.String())}
	if p.pfc.priorities != 0 {
		pfc["rx-enabled"], pfc["tx-enabled"] = yesNo(p.pfc.rx), yesNo(p.pfc.tx)
		if !perPort {
			pfc["cable-length"] = num(p.pfc.cable)
		}
	}
	trust := map[string]string{"l2": "pcp", "l3": "dscp", "both": "pcp,dscp", "port": "port"}[p.mapping.trust]
	return fields{
		"mode": str(mode), "pfc": obj(pfc), "congestion-control": obj(congestion), "trust": nest(str(trust), "trust-mode"),
		"lldp-app-tlv": obj(fields{"priority": num(priority), "protocol-id": num(4791), "selector": str("UDP")}),
	}
}

func classRow(p *policy, priority int, strict, dwrr string) *node {
	w := p.scheduler[p.queue[priority]]
	return obj(fields{
		"switch-prio": num(priority), "traffic-class": num(p.queue[priority]),
		"scheduler-weight": str(pick(w.strict, strict, fmt.Sprintf("%s-%d%%", dwrr, w.percent))),
	})
}

func (d *device) showRoCE(mode string) *node {
	p := d.global
	f := roceSummary(mode, p, false, func(bytes int) int { return bytes })
	f["prio-map"] = table(8, func(priority int) *node {
		return obj(fields{
			"switch-prio": num(priority),
			"pcp":         str(list(8, func(i int) bool { return p.mapping.pcp[i] == priority })),
			"dscp":        str(list(64, func(i int) bool { return p.mapping.dscp[i] == priority })),
		})
	})
	f["tc-map"] = table(8, func(priority int) *node { return classRow(p, priority, "strict-priority", "DWRR") })
	f["pool-map"], f["exception-list"] = d.showPools(mode, "Dynamic"), empty
	if mode == modeMultiTC {
		f["extended-features"] = nest(str("enabled"), "packet-trim", "status")
	}
	return obj(f) // the manual's output has the on-switch only in the applied column
}

func (d *device) showPools(mode, dynamic string) *node {
	p, shares := d.global, poolShares(d.running.at("qos"))
	row := func(name, size string, priorities, classes prioritySet) *node {
		return obj(fields{
			"name": str(name), "mode": str(dynamic), "size": str(size),
			"switch-priorities": str(priorities.String()), "traffic-class": str(classes.String()),
		})
	}
	roce := cmp.Or(p.pfc.priorities, readSet(d.running.at("qos", "traffic-pool", "roce-lossy", "switch-priority")), 1<<3)
	reserved := strconv.Itoa(shares["roce-lossless"]+shares["roce-lossy"]) + "%"
	lossy := strconv.Itoa(pick(mode == modeDCI, 99, shares["default-lossy"])) + "%"
	f := fields{"0": row("lossy-default-ingress", lossy, 0xff, 0), "2": row("lossy-default-egress", lossy, 0, p.classesOf(0xff))}
	if mode == modeLossless || mode == modeLossy {
		f["0"], f["1"] = row("lossy-default-ingress", lossy, ^roce, 0), row("roce-reserved-ingress", reserved, roce, 0)
	}
	if mode != modeMultiTC {
		f["2"] = row("lossy-default-egress", lossy, 0, p.classesOf(^roce))
		f["3"] = row("roce-reserved-egress", pick(mode == modeLossy, reserved, "inf"), 0, p.classesOf(roce))
	}
	return obj(f)
}

func (p pause) show() fields {
	f := fields{"tx": enableWord(p.tx), "rx": enableWord(p.rx), "cable-length": num(p.cable)}
	for key, bytes := range map[string]int{"xoff-threshold": p.xoff, "xon-threshold": p.xon, "port-buffer": p.buffer} {
		if bytes > 0 {
			f[key] = num(bytes)
		}
	}
	return f
}

// showProfiles is a policy's typed values, by kind of profile.
func showProfiles(p *policy, round func(int) int) fields {
	pfc := p.pfc.show()
	pfc["switch-priority"] = str(p.pfc.priorities.String())
	if p.pfc.priorities == 0 {
		pfc = nil
	}
	return fields{
		"pfc": obj(pfc),
		"mapping": obj(fields{
			"trust": str(p.mapping.trust), "port-default-sp": num(p.mapping.fallback),
			"pcp":  table(8, func(i int) *node { return nest(num(p.mapping.pcp[i]), "switch-priority") }),
			"dscp": table(64, func(i int) *node { return nest(num(p.mapping.dscp[i]), "switch-priority") }),
		}),
		"egress-queue-mapping": nest(table(8, func(i int) *node { return nest(num(p.queue[i]), "traffic-class") }), "switch-priority"),
		"congestion-control": nest(table(8, func(i int) *node {
			e := p.ecn[i]
			if !e.set {
				return nil
			}
			return obj(fields{
				"ecn": enableWord(e.marks), "red": enableWord(e.red), "probability": num(e.probability),
				"min-threshold": num(round(e.min)), "max-threshold": num(round(e.max)),
			})
		}), "traffic-class"),
		"egress-scheduler": nest(table(8, func(i int) *node {
			if p.scheduler[i].strict {
				return nest(str("strict"), "mode")
			}
			return obj(fields{"mode": str("dwrr"), "bw-percent": num(p.scheduler[i].percent)})
		}), "traffic-class"),
	}
}

func (d *device) showPortQoS(name string, p port, wanted pointers) *node {
	f := fields{}
	for _, kind := range append([]string{"egress-queue-mapping"}, profileKinds...) {
		if wanted.below(kind) != nil {
			if d.shown.fields == nil || d.shown.policy != *p.policy {
				d.shown.policy, d.shown.fields = *p.policy, showProfiles(p.policy, d.rounded)
			}
			f = maps.Clone(d.shown.fields)
			break
		}
	}
	if p.linkPause != (pause{}) {
		f["link-pause"] = obj(p.linkPause.show())
	}
	for _, kind := range profileKinds {
		f[kind] = overlay(f[kind], d.running.at("interface", cmp.Or(p.bond, name), "qos", kind))
	}
	if !swpName.MatchString(name) {
		return obj(f)
	}
	if wanted.below("pfc-watchdog") != nil {
		f["pfc-watchdog"] = d.showWatchdog(name, p)
	}
	if mode := roceMode(d.running.at("qos")); mode != "" && wanted.below("roce") != nil {
		f["roce"] = obj(fields{"status": d.showRoCEStatus(mode, p.policy, wanted.below("roce").below("status")), "counters": showRoCECounters(d.box.Counters(name), p.policy)})
	}
	return obj(f)
}

func (d *device) showRoCEStatus(mode string, p *policy, wanted pointers) *node {
	classes := obj(fields{
		"roce": classRow(p, p.mapping.dscp[26], "strict priority", "dwrr"),
		"cnp":  classRow(p, p.mapping.dscp[48], "strict priority", "dwrr"),
	})
	if len(wanted) == 1 && slices.Equal(wanted[0], []string{"tc-map"}) { // the rest takes long to make for every port
		return nest(classes, "tc-map")
	}
	f := roceSummary(mode, p, true, d.rounded)
	marking := func(pcp, dscp int) *node {
		return obj(fields{"pcp": str(strconv.Itoa(pcp)), "dscp": str(strconv.Itoa(dscp)), "switch-prio": num(p.mapping.dscp[dscp])})
	}
	f["prio-map"] = obj(fields{"roce": marking(3, 26), "cnp": marking(6, 48)})
	f["tc-map"] = classes
	f["pool-map"] = d.showPools(mode, "DYNAMIC")
	return obj(f)
}
