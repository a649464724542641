package nxos

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// What a queue gets where neither the intent nor the switch has a value.
const (
	defaultShare       = 50
	defaultMinBytes    = 150_000
	defaultMaxBytes    = 3_000_000
	defaultProbability = 7
	// spareShare is what the default queue keeps for as long as others can give.
	spareShare = 5
)

// queueNeed is what the classes of one qos-group ask of its queue.
type queueNeed struct {
	strict, weighted bool
	data             bool
	share            int // the least percent, if any
	ecn              qos.Opt[qos.Curve]
}

func (j *job) queueNeeds() (needs [8]queueNeed) {
	for i, c := range j.want.Classes {
		n := &needs[j.groups[i]]
		n.strict = n.strict || c.Strict
		n.weighted = n.weighted || !c.Strict && (c.Bandwidth.Set || c.Role == qos.Data)
		n.data = n.data || c.Role == qos.Data
		n.ecn = cmp.Or(n.ecn, c.ECN)
		if !c.Strict {
			n.share = max(n.share, c.Bandwidth.V)
		}
	}
	return needs
}

// realizeQueuing edits the system's policy for the largest cohort that uses it, unless another is
// content with it as it is. Other cohorts get a copy on their interfaces.
func (r *realizer) realizeQueuing() error {
	var distinct [][8]queueNeed
	all := r.cohorts(keyQueuing, func(j *job) string {
		needs := j.queueNeeds()
		if !slices.Contains(distinct, needs) {
			distinct = append(distinct, needs)
		}
		return strconv.Itoa(slices.Index(distinct, needs))
	})
	edited := make([]*policy, len(all))
	taken := map[ref]bool{}
	for i, c := range all {
		have := r.queuingPolicy(c.policy)
		edited[i] = have.clone()
		if err := r.editQueues(edited[i], c.jobs[0].queueNeeds()); err != nil {
			return fmt.Errorf("%s: %w", c.jobs[0].name, err)
		}
		if edited[i].equal(have) {
			edited[i], taken[c.policy] = nil, true
		}
	}
	system := r.systemPolicy(keyQueuing)
	for i, c := range all {
		switch p, first := edited[i], !taken[c.policy]; {
		case p == nil:
		case first && c.policy == system:
			taken[c.policy] = true
			id := system
			if r.policies[id] == nil {
				id = r.queuingLike(p, c)
				r.system[keyQueuing] = id.name
			} else {
				r.policies[id] = p
			}
			if others := r.outsiders(func(name string) bool { return r.policyOn(name, keyQueuing) == id }); len(others) > 0 {
				r.warn("queuing policy %s is system-wide, so the change also reaches %s", id.name, portname.Fold(others))
			}
		case first && r.policies[c.policy] != nil && r.usedOnlyBy(c.policy, alike(all, c)):
			taken[c.policy], r.policies[c.policy] = true, p
		case c.policy == system && p.equal(r.policies[r.systemPolicy(keyQueuing)]):
		default:
			r.attach(c, keyQueuing, r.queuingLike(p, c))
			r.warn("some Nexus models refuse WRED in a queuing policy on an interface")
		}
	}
	return r.checkAFD()
}

// queuingLike returns a policy with the content of p: one that exists, or a new one. In place of the
// built-in policy, an unattached one that does the job will do as well, if it lists every queue: a
// switch may add the missing ones on attaching it, and an undo would not take them out.
func (r *realizer) queuingLike(p *policy, c *cohort) ref {
	for _, id := range r.refs(queuing) {
		have := r.policies[id]
		if have.equal(p) {
			return id
		}
		if r.policies[c.policy] == nil && r.modelOf(id) == r.queues && len(have.classes) == int(r.queues) && !r.attached(id) {
			trial, scratch := have.clone(), realizer{view: r.view}
			if scratch.editQueues(trial, c.jobs[0].queueNeeds()) == nil && trial.equal(have) {
				return id
			}
		}
	}
	id := r.freePolicy(queuing, "queuing")
	r.policies[id] = p
	return id
}

func (r *realizer) checkAFD() error {
	var afd, wred ref
	for _, id := range r.refs(queuing) {
		if p := r.policies[id]; p.uses(keyAFD) && r.attached(id) {
			afd = id
		}
		if p := r.policies[id]; p.uses(keyWRED) && r.attached(id) {
			wred = id
		}
	}
	if afd.name != "" && wred.name != "" {
		return fmt.Errorf("ECN needs WRED in policy %s, but policy %s uses AFD, and NX-OS cannot run both: remove AFD, or give the RoCE queue AFD with ecn", wred.name, afd.name)
	}
	return nil
}

func (r *realizer) editQueues(p *policy, needs [8]queueNeed) error {
	if err := r.editPriorities(p, needs); err != nil {
		return err
	}
	if err := r.editShares(p, needs); err != nil {
		return err
	}
	for group, need := range needs {
		have := marking(r.byGroup(p)[group])
		met, _ := need.ecn.V.Met(have)
		if have.Drops && need.data || need.ecn.Set && (!have.Marks || !met) {
			if err := r.editMarking(r.openClass(queuing, p, group), need.ecn.V); err != nil {
				return err
			}
		}
	}
	return nil
}

// editPriorities keeps to the switch's rules: strict queues are adjacent and start at the top, and
// beside them there is only remaining bandwidth.
func (r *realizer) editPriorities(p *policy, needs [8]queueNeed) error {
	top, changed := r.queues.top(), false
	for group, need := range needs {
		switch strict := r.byGroup(p)[group].has(keyPriority); {
		case need.strict && !strict:
			class := r.openClass(queuing, p, group)
			delete(class, keyBandwidth)
			class[keyPriority], changed = "level "+strconv.Itoa(top-group+1), true
		case need.weighted && !need.strict && strict:
			class := r.openClass(queuing, p, group)
			delete(class, keyPriority)
			class[keyBandwidth], changed = remaining+"0", true
		}
	}
	if !changed {
		return nil
	}
	classes := r.byGroup(p)
	for group, class := range classes {
		if class.has(keyPriority) && group < top && !classes[group+1].has(keyPriority) {
			return fmt.Errorf("queue %d would be strict and queue %d not, but NX-OS needs strict queues adjacent and starting at queue %d: give the class a bandwidth, or a higher priority", group, group+1, top)
		}
		if strings.HasPrefix(class[keyBandwidth], "percent ") && p.uses(keyPriority) {
			class[keyBandwidth] = remaining + strconv.Itoa(weight(class))
		}
	}
	return nil
}

// editShares raises the shares that fall short. It takes the excess from the default queue, then from
// our own classes' surplus, and from other people's queues last.
func (r *realizer) editShares(p *policy, needs [8]queueNeed) error {
	classes := r.byGroup(p)
	var weights, least [8]int
	total, promised := 0, 0
	for group, class := range classes {
		if !class.has(keyPriority) {
			weights[group] = weight(class)
		}
		total += weights[group]
		promised += needs[group].share
	}
	short := false
	for group, need := range needs {
		if !need.weighted || need.strict {
			continue
		}
		if least[group] = need.share; need.data {
			least[group] = max(1, need.share)
		}
		share := (200*weights[group] + total) / max(1, 2*total) // rounded as qos.Profile.Share does
		short = short || share < need.share || weights[group] == 0 && least[group] > 0
	}
	if !short {
		return nil
	}
	excess := -100
	for group, need := range needs {
		if weights[group] == 0 && least[group] > 0 && need.share == 0 {
			weights[group] = max(1, min(defaultShare, 100-promised-spareShare))
			r.took("a bandwidth share for queue %d, of %d%% at most", group, defaultShare)
		}
		weights[group] = max(weights[group], least[group])
		excess += weights[group]
	}
	// take lowers the largest weight above its floor, a percent at a time, so that cuts are shared.
	take := func(floor func(group int) int) {
		for ; excess > 0; excess-- {
			best := -1
			for group, w := range weights {
				if w > max(floor(group), least[group]) && (best < 0 || w > weights[best]) {
					best = group
				}
			}
			if best < 0 {
				return
			}
			weights[best]--
		}
	}
	only := func(gives func(group int) bool, floor int) func(int) int {
		return func(group int) int {
			if gives(group) {
				return floor
			}
			return weights[group]
		}
	}
	take(only(func(group int) bool { return group == 0 }, spareShare))
	take(only(func(group int) bool { return needs[group].weighted }, spareShare))
	take(func(int) int { return 1 })
	take(func(int) int { return 0 })
	if excess > 0 {
		return fmt.Errorf("the classes' bandwidths add up to %d%%: lower one", 100+excess)
	}
	for group, w := range weights {
		if w == weight(classes[group]) || classes[group].has(keyPriority) {
			continue
		}
		if group != 0 && !needs[group].weighted {
			r.warn("queue %d, which is not the contract's, goes from %d%% to %d%% to make room", group, weight(classes[group]), w)
		}
		form := remaining
		if strings.HasPrefix(cmp.Or(classes[group][keyBandwidth], classes[0][keyBandwidth]), "percent ") {
			form = "percent "
		}
		r.openClass(queuing, p, group)[keyBandwidth] = form + strconv.Itoa(w)
	}
	return nil
}

// editMarking writes the WRED line, keeping each part of the old one that the curve allows.
func (r *realizer) editMarking(class lines, want qos.Curve) error {
	have, words := marking(class), strings.Fields(class[keyWRED])
	if class.has(keyAFD) {
		delete(class, keyAFD)
		r.warn("AFD without ecn drops RoCE packets, so WRED with ecn replaces it")
	}
	if class.has(keyLimit) && !class.has(keyWRED) {
		r.warn("some Nexus models refuse random-detect on a queue that has a queue-limit")
	}
	if class.has(keyWRED) && have.Drops && !slices.Contains(words, wordMin) && want == (qos.Curve{}) {
		class[keyWRED] = strings.TrimSpace(class[keyWRED] + " " + wordECN)
		return nil
	}
	threshold := func(word string, want, found qos.Opt[int64], fallback int64) (string, qos.Opt[int64]) {
		if old := after(words, word, 1); old != "" && (!want.Set || found.Set && have.SameBytes(want.V, found.V)) {
			if unit := after(words, word, 2); byteUnits[unit] != 0 || unit == "packets" {
				return old + " " + unit, found
			}
		}
		if !want.Set {
			r.took("ECN %s %s", word, qos.FormatBytes(fallback))
		}
		return formatSize(want.Or(fallback)), qos.Some(want.Or(fallback))
	}
	low, lowBytes := threshold(wordMin, want.MinBytes, have.MinBytes, min(defaultMinBytes, want.MaxBytes.Or(defaultMinBytes)))
	high, highBytes := threshold(wordMax, want.MaxBytes, have.MaxBytes, max(defaultMaxBytes, lowBytes.V))
	// A threshold that is not managed gives way to one that is.
	switch crossed := lowBytes.Set && highBytes.Set && lowBytes.V > highBytes.V; {
	case crossed && want.MinBytes.Set && want.MaxBytes.Set:
		return fmt.Errorf("the ECN minimum %s is above the maximum %s", low, high)
	case crossed && want.MinBytes.Set:
		high = low
	case crossed:
		low = high
	}
	if !want.Probability.Set && !have.Probability.Set {
		r.took("ECN probability %d%%", defaultProbability)
	}
	class[keyWRED] = fmt.Sprintf("%s %s %s %s %s %d weight %s %s", wordMin, low, wordMax, high,
		wordProbability, want.Probability.Or(have.Probability.Or(defaultProbability)), cmp.Or(after(words, "weight", 1), "0"), wordECN)
	if slices.Contains(words, "cap-average") {
		class[keyWRED] += " cap-average"
	}
	return nil
}
