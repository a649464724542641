package cumulus

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Derived holds "operational WHO KIND ...", where WHO is global or the ports that report the same,
// and what follows KIND has the shape of that kind's profile.
const derivedRoot = "operational"

// operational takes the operational state found at the given words. Counters and clocks are left out.
func (r *reader) operational(at []string, n *conf.Node) error {
	if slices.Equal(at, []string{"interface"}) {
		return r.portStates(n)
	}
	t := conf.Tree{}
	_ = leaves(n, at, func(words []string, value string) error {
		// `nv show ... mapping dscp` names the collection in the command and again in its table.
		if last := len(at) - 1; len(words) > len(at) && words[last] == words[last+1] {
			words = slices.Delete(slices.Clone(words), last, last+1)
		}
		t[conf.P(words...)] = value
		return nil
	})
	root := t.Index()
	if system := root.At("system"); system.Exists() {
		version := cmp.Or(text(system.At("version", "product-release")), text(system.At("product-release")), text(system.At("build")))
		r.fact(factRelease, releaseNumber.FindString(version))
		r.fact(hostnamePath, text(system.At("hostname")))
		r.found = true
	}
	if hardware := root.At("platform"); hardware.Exists() {
		r.fact(factModel, text(hardware.At("product-name")))
		r.fact(factASIC, text(hardware.At("asic-model")))
		r.found = true
	}
	if n := root.At("qos"); n.Exists() {
		r.found = true
		r.summary(global, n.At("roce"))
		for _, kind := range reportedKinds {
			r.typed(global, kind, n.At(kind, global))
		}
	}
	return r.portStates(root.At("interface"))
}

func (r *reader) portStates(all *conf.Node) error {
	for _, key := range all.Keys() {
		names, err := expandPorts(key)
		if err != nil {
			return err
		}
		for _, name := range names {
			if switchPort.MatchString(name) {
				r.portState(name, all.At(key))
			}
		}
	}
	return nil
}

var reportedKinds = []string{kindMapping, kindQueues, kindPFC, kindECN, kindScheduler}

func (r *reader) stateOf(who string) conf.Tree {
	if r.state[who] == nil {
		r.state[who] = conf.Tree{}
	}
	return r.state[who]
}

func (r *reader) portState(name string, n *conf.Node) {
	r.found = true
	p := conf.P(factPort, name)
	r.Facts[p] = cmp.Or(text(n.At("link", "speed")), r.Facts[p])
	if mtu, ok := n.At("link", "mtu").Int(); ok {
		r.stateOf(name)["mtu"] = strconv.Itoa(mtu)
	}
	if state := text(n.At("qos", kindWatchdog, "state")); watchdogWord(state) != "" {
		r.Facts[factWatchdog] = watchdogWord(state)
		r.stateOf(name)[kindWatchdog] = state
	}
	r.summary(name, n.At("qos", "roce", "status"))
	for _, kind := range reportedKinds {
		r.typed(name, kind, n.At("qos", kind))
	}
}

// typed keeps the effective values of one kind, as far as a profile of that kind could hold them.
func (r *reader) typed(who, kind string, n *conf.Node) {
	if priority := n.At(keyPriority); kind == kindPFC && priority.Exists() {
		// A port lists its priorities in one string, a profile as a set.
		_ = leaves(priority, nil, func(words []string, value string) error {
			r.addPriorities(who, strings.Join(append(words, value), ","))
			return nil
		})
	}
	r.keep(who, conf.P(kind), allowed.child("qos").child(kind).each, n)
}

// keep takes the leaves of n that the schema has a value for.
func (r *reader) keep(who string, at conf.Path, s *schema, n *conf.Node) {
	leaf := n.Exists()
	for word, child := range n.Children() {
		if leaf = false; s.child(word) != nil && (at != kindPFC || word != keyPriority) {
			r.keep(who, at.Join(word), s.child(word), child)
		}
	}
	if leaf && s != nil && s.values != "" {
		if value, err := s.scalar(n.Value()); err == nil {
			r.stateOf(who)[at] = value
		}
	}
}

// addPriorities notes PFC priorities. The empty set is a report too: nothing pauses.
func (r *reader) addPriorities(who, list string) {
	t := r.stateOf(who)
	t[conf.P(kindPFC, keyPriority)] = ""
	for _, sp := range numbers(list, priorities) {
		t[conf.P(kindPFC, keyPriority, strconv.Itoa(sp))] = ""
	}
}

// numbers reads a list such as "0,3" or "0-2", and leaves out what is not a number below limit.
func numbers(list string, limit int) []int {
	var out []int
	items, _ := portname.Expand(strings.ReplaceAll(list, " ", ","))
	for _, item := range items {
		if n, err := strconv.Atoi(item); err == nil && n >= 0 && n < limit {
			out = append(out, n)
		}
	}
	return out
}

// summary reads `qos roce` or a port's `qos roce status`, which say the same in different words.
func (r *reader) summary(who string, n *conf.Node) {
	mode := text(n.At("mode"))
	if state := text(n.At("enable")) + text(n.At("state")); mode == "" || state != "" && !isOn(state) {
		return
	}
	if _, known := generated[mode]; !known && !n.At("trust").Exists() || len(n.Keys()) == 1 {
		return // with RoCE off, there is at most the default of mode
	}
	t := r.stateOf(who)
	r.stateOf(global)["mode"] = mode
	put := func(value string, words ...string) {
		if value != "" {
			t[conf.P(words...)] = value
		}
	}
	if pfc := n.At(kindPFC); pfc.At("pfc-priority").Exists() {
		r.addPriorities(who, text(pfc.At("pfc-priority")))
		put(text(pfc.At("tx-enabled")), kindPFC, "tx")
		put(text(pfc.At("rx-enabled")), kindPFC, "rx")
		put(cmp.Or(text(pfc.At(keyCable)), text(n.At(keyCable))), kindPFC, keyCable)
	}
	ecn := n.At(kindECN)
	marks := strings.Contains(strings.ToLower(text(ecn.At("congestion-mode"))), "ecn")
	drops := strings.Contains(strings.ToLower(text(ecn.At("congestion-mode"))), "red")
	if ecn.At("enabled-tc").Exists() {
		t[conf.P(kindECN, keyClass)] = ""
	}
	classes := numbers(text(ecn.At("enabled-tc")), priorities)
	for _, tc := range classes {
		class := strconv.Itoa(tc)
		put(enableWord(marks), kindECN, keyClass, class, "ecn")
		put(enableWord(drops), kindECN, keyClass, class, "red")
		for _, key := range []string{keyMin, keyMax, keyProbability} {
			put(text(ecn.At(key)), kindECN, keyClass, class, key)
		}
	}
	put(map[string]string{"pcp": "l2", "dscp": "l3", "port": "port", "pcp,dscp": "both"}[text(n.At("trust", "trust-mode"))], kindMapping, "trust")
	for _, key := range n.At("prio-map").Keys() {
		row := n.At("prio-map", key)
		for field, limit := range map[string]int{"dscp": dscps, "pcp": priorities} {
			for _, v := range numbers(text(row.At(field)), limit) {
				put(text(row.At("switch-prio")), kindMapping, field, strconv.Itoa(v), keyPriority)
			}
		}
	}
	for _, key := range n.At("tc-map").Keys() {
		row := n.At("tc-map", key)
		tc, weight := text(row.At(keyClass)), strings.ToLower(text(row.At("scheduler-weight")))
		put(tc, kindQueues, keyPriority, text(row.At("switch-prio")), keyClass)
		if percent, ok := strings.CutPrefix(weight, "dwrr-"); ok {
			put("dwrr", kindScheduler, keyClass, tc, "mode")
			put(strings.TrimSuffix(percent, "%"), kindScheduler, keyClass, tc, keyWeight)
		} else if strings.HasPrefix(weight, "strict") {
			put("strict", kindScheduler, keyClass, tc, "mode")
		}
	}
	for _, key := range n.At("pool-map").Keys() {
		row := n.At("pool-map", key)
		if percent, ok := strings.CutSuffix(text(row.At("size")), "%"); ok && text(row.At("name")) == "roce-reserved-ingress" {
			put(strings.Split(percent, ".")[0], "pool-percent")
		}
	}
	put(text(n.At("lldp-app-tlv", "priority")), "app-priority")
}

func enableWord(on bool) string {
	if on {
		return "enable"
	}
	return "disable"
}

// foldState stores what several ports report once, under their joined names.
func foldState(state map[string]conf.Tree) conf.Tree {
	var groups [][]string
	for _, who := range slices.SortedFunc(maps.Keys(state), portname.Compare) {
		i := slices.IndexFunc(groups, func(g []string) bool { return g[0] != global && state[g[0]].Equal(state[who]) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], who)
	}
	var derived conf.Tree
	for _, group := range groups {
		for p, value := range state[group[0]] {
			if derived == nil {
				derived = conf.Tree{}
			}
			derived[conf.P(derivedRoot, strings.Join(group, ",")).Join(p.Segments()...)] = value
		}
	}
	return derived
}

// thresholdStep is how far the ASIC may round an ECN threshold up: 64 cells of at most 192 bytes.
const thresholdStep = 64 * 192

// report lays what the switch reports for one kind over b. Thresholds that only the ASIC's rounding
// sets apart keep their configured value, where there is a configuration to take it from.
func (b *behaviour) report(kind string, n *conf.Node, configured bool) {
	switch kind {
	case kindMapping:
		b.mapping.overlay(n)
	case kindQueues:
		b.queues.overlay(n)
	case kindPFC:
		b.pfc.overlay(n)
	case kindScheduler:
		b.scheduler.overlay(n)
	case kindECN:
		if !n.At(keyClass).Exists() {
			return
		}
		predicted := b.ecn
		b.ecn = ecnTable{}
		b.ecn.overlay(n)
		for tc := range b.ecn {
			have, want := &b.ecn[tc], predicted[tc]
			rounding := qos.ECN{Step: thresholdStep}
			same := func(want, have int) bool { return rounding.SameBytes(int64(want), int64(have)) }
			if configured && same(want.min, have.min) && same(want.max, have.max) {
				have.min, have.max = want.min, want.max
			} else if have.marks && have.min%64 == 0 && have.min%1000 != 0 {
				have.rounded = true
			}
			if !have.marks && !have.drops && !want.marks && !want.drops {
				*have = want
			}
		}
	}
}
