package connectx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lossless-fabric/lossless/internal/qos"
)

// classify sends each class's DSCPs to its priority.
func (d *dcb) classify(want *qos.PortIntent) {
	if want.Trust == qos.TrustPCP {
		d.dscp.V = emptyMap()
		return
	}
	// All 64 entries are written, because the card's value for a DSCP without one cannot be read.
	if d.dscp.V.entries() == 0 {
		d.dscp.V = defaultMap()
	}
	for _, dscp := range (want.Retire & d.dscp.V.entries()).Values() {
		d.dscp.V[dscp] = defaultMap()[dscp]
	}
	p := d.profile()
	for _, cnp := range []bool{false, true} { // where CNPs fit depends on where data goes
		for i := range want.Classes {
			class, was := &want.Classes[i], d.dscp.V
			if cnp != (class.Role == qos.CNP) {
				continue
			}
			for _, dscp := range class.DSCP.Values() {
				c := p.ByDSCP(dscp)
				if !p.Fits(want, class, c) || cnp && (c.Lossless || !p.Scheduled(class, c)) {
					d.dscp.V[dscp] = class.Priority
				}
			}
			if d.dscp.V != was {
				p = d.profile()
			}
		}
	}
}

// served reports whether every class has the queue and the service that it asks for.
func (d dcb) served(want *qos.PortIntent) bool {
	p := d.profile()
	for i := range want.Classes {
		class := &want.Classes[i]
		for _, prio := range priorities(p, want, class) {
			if c := &p.Classes[prio]; !p.Fits(want, class, c) || !p.Scheduled(class, c) {
				return false
			}
		}
	}
	return true
}

// priorities lists where a class's traffic goes.
func priorities(p *qos.Profile, want *qos.PortIntent, class *qos.ClassIntent) (prios []int) {
	for _, c := range p.Reached(want.Trust, class) {
		prios = append(prios, c.Priority.V)
	}
	if prios == nil {
		return []int{class.Priority}
	}
	return prios
}

// defaultDataShare is for data classes that name no bandwidth and have no weight yet.
const defaultDataShare = 50

// schedule gives the classes their queues and weights, and returns the default that it took, if any.
func (d *dcb) schedule(want *qos.PortIntent) (note string, err error) {
	if d.served(want) {
		return "", nil
	}
	d.separate(want)
	ets := &d.ets.V
	var least vector // the weight that each traffic class must have
	var wantStrict, unweighted qos.PrioSet
	allStrict := slices.Min(ets[:]) == strict && slices.Max(ets[:]) == strict
	for i := range want.Classes {
		class := &want.Classes[i]
		for _, prio := range priorities(d.profile(), want, class) {
			switch tc := d.prioTC.V[prio]; {
			case class.Strict:
				wantStrict |= qos.Prios(tc)
			case class.Bandwidth.Set:
				least[tc] = max(least[tc], class.Bandwidth.V)
			case class.Role == qos.Data && ets[tc] <= 0:
				unweighted |= qos.Prios(tc)
			case class.Role == qos.Data:
				least[tc] = max(least[tc], 1)
			}
		}
	}
	for _, tc := range unweighted.Values() {
		least[tc] = max(least[tc], 1, min(defaultDataShare/len(unweighted.Values()), (100-least.total())/2))
		note = fmt.Sprintf("a data class with no bandwidth gets an ETS weight of %d%%", least[tc])
	}
	if least.total() > 100 {
		return "", fmt.Errorf("the classes need %d%% of the bandwidth", least.total())
	}
	var flexible []int // the weighted traffic classes that carry something and may give way
	for tc := range ets {
		used := slices.Contains(d.prioTC.V[:], tc)
		switch {
		case wantStrict.Has(tc):
			ets[tc] = strict
			continue
		case ets[tc] == strict && least[tc] == 0 && !allStrict:
			continue
		case !used:
			ets[tc] = 0
		case ets[tc] < 0: // the driver ranks a vendor class above strict ones, so none may stay
			ets[tc] = 1
		}
		if used && (least[tc] == 0 || ets[tc] > least[tc]) {
			flexible = append(flexible, tc)
		}
	}
	ets.share(least, flexible)
	if !d.served(want) {
		return "", errors.New("the classes ask for schedules that one ETS table cannot give; give each class a priority of its own, apart from priority 0")
	}
	return note, nil
}

// separate moves each scheduled priority that shares a traffic class with default traffic or with
// another class of the intent into a free one.
func (d *dcb) separate(want *qos.PortIntent) {
	prios := []int{max(d.dscp.V[0], 0)}
	for i := range want.Classes {
		prios = append(prios, priorities(d.profile(), want, &want.Classes[i])...)
	}
	tcs := &d.prioTC.V
	for i, prio := range prios {
		if !slices.ContainsFunc(prios[:i], func(other int) bool { return other != prio && tcs[other] == tcs[prio] }) {
			continue
		}
		for _, tc := range []int{prio, 7, 6, 5, 4, 3, 2, 1, 0} {
			if !slices.Contains(tcs[:], tc) {
				tcs[prio] = tc
				break
			}
		}
	}
}

// share makes the weights add up to 100. Each class gets its least, and the flexible ones split the
// rest in the proportions that they had, none falling to zero while there is a point to give.
func (v *vector) share(least vector, flexible []int) {
	was, left := *v, 100-least.total()
	for tc, weight := range v {
		if weight >= 0 {
			v[tc] = least[tc]
		}
	}
	if flexible == nil {
		for tc, weight := range v {
			if weight > 0 {
				flexible = append(flexible, tc)
			}
		}
	}
	if flexible == nil { // nothing weighted carries traffic, and the driver takes no table that adds up to zero
		for tc := range v {
			v[tc] = strict
		}
		return
	}
	for ; left > 0; left-- {
		// The next point goes to the class that is furthest below its old proportion.
		neediest := slices.MinFunc(flexible, func(a, b int) int {
			switch {
			case was[a] == 0 || was[b] == 0:
				return was[b] - was[a]
			default:
				return v[a]*was[b] - v[b]*was[a]
			}
		})
		v[neediest]++
	}
}
