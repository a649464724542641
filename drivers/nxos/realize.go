package nxos

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// job is one interface to configure: a port, or the port-channel of some.
type job struct {
	name string
	want *qos.PortIntent
	// groups holds the qos-group of each class of want.
	groups []int
}

type realizer struct {
	*view
	jobs []*job // those with classes
	out  device.Realized
	// chosen keeps a class in one qos-group on all ports: it enters by one and leaves by another.
	chosen map[classKey]int
}

func (p platform) Realize(c conf.Config, in qos.Intent) (device.Realized, error) {
	r := &realizer{view: newView(c), chosen: map[classKey]int{}}
	all, err := r.findJobs(in)
	if err != nil {
		return device.Realized{}, err
	}
	state, err := p.Parse(c)
	if err != nil {
		return device.Realized{}, err
	}
	r.jobs = slices.DeleteFunc(slices.Clone(all), func(j *job) bool { return len(j.want.Classes) == 0 })
	gaps := qos.Check(&state, in)
	unread := func(g qos.Gap) bool { return !g.Unknown || g.Rule == qos.RuleDataDSCPMap }
	if !slices.ContainsFunc(gaps, unread) && !slices.ContainsFunc(r.jobs, func(j *job) bool { return j.want.Retire != 0 }) {
		r.out.Settings = c.Settings.Clone()
		r.warnUnknown(gaps)
		return r.out, nil
	}

	if err := r.checkPausing(); err != nil {
		return device.Realized{}, err
	}
	for _, j := range all {
		if err := r.raiseMTU(j); err != nil {
			return device.Realized{}, err
		}
	}
	for _, stage := range []func() error{r.checkDefined, r.realizeNetwork, r.realizePFC, r.realizeWatchdog, r.realizeQueuing, r.realizeClassifiers} {
		if err := stage(); err != nil {
			return device.Realized{}, err
		}
	}
	r.out.Settings = r.tree()
	if state, err = p.Parse(c.With(r.out.Settings)); err != nil {
		return device.Realized{}, err
	}
	gaps = qos.Check(&state, in)
	if i := slices.IndexFunc(gaps, func(g qos.Gap) bool { return !g.Unknown }); i >= 0 {
		return device.Realized{}, fmt.Errorf("%s (%s)", gaps[i], wayOut(gaps[i]))
	}
	r.warnUnknown(gaps)
	r.out.State = &state
	return r.out, nil
}

func wayOut(g qos.Gap) string {
	if g.Rule == qos.RuleCableLength {
		return "links over 100 m need `pause buffer-size B pause-threshold P resume-threshold R pfc-cos N` in the no-drop class; take the sizes for this model from Cisco and set them on the switch"
	}
	return "NX-OS has one network-qos policy and one watchdog interval for all ports, and one setting per queue: make the contract's classes and overrides agree with each other and with the other classes on this switch"
}

func addOnce(list *[]string, text string) {
	if !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

func (r *realizer) warn(format string, args ...any) {
	addOnce(&r.out.Warnings, fmt.Sprintf(format, args...))
}

func (r *realizer) took(format string, args ...any) {
	addOnce(&r.out.Defaults, fmt.Sprintf(format, args...))
}

func (r *realizer) warnUnknown(gaps []qos.Gap) {
	for _, g := range gaps {
		if g.Unknown {
			r.warn("%s: %s cannot be set or compared on this switch; it has %s", g.What, g.Want, g.Found)
		}
	}
	for _, j := range r.jobs {
		if j.want.Watchdog.V.Restore != 0 && j.want.Lossless() != 0 {
			r.warn("the watchdog's restore time is not managed on NX-OS")
		}
	}
}

func (r *realizer) findJobs(in qos.Intent) ([]*job, error) {
	var jobs []*job
	byName := map[string]*job{}
	for _, port := range sortedKeys(in.Ports) {
		holder := r.holder(port)
		switch {
		case r.context[port] == nil && r.context[port+"/1"] != nil:
			return nil, fmt.Errorf("%s is broken out: name its lanes, such as %s/1", port, port)
		case r.context[port] == nil || !isPort(port):
			return nil, fmt.Errorf("the switch has no port %s", port)
		case r.bond(port) != "" && holder == port:
			return nil, fmt.Errorf("%s is a member of %s, which the configuration does not show", port, r.bond(port))
		}
		want := in.Ports[port]
		if j := byName[holder]; j != nil {
			a, b := *j.want, *want
			a.Cable, b.Cable = qos.Opt[int]{}, qos.Opt[int]{}
			if !reflect.DeepEqual(a, b) {
				return nil, fmt.Errorf("the members of %s are given different settings, but NX-OS configures them together: make the overrides match all or none", holder)
			}
			continue
		}
		byName[holder] = &job{name: holder, want: want}
		jobs = append(jobs, byName[holder])
		if others := slices.DeleteFunc(slices.Clone(r.members[holder]), func(m string) bool { return in.Ports[m] != nil }); len(others) > 0 && holder != port {
			r.warn("%s is configured as a whole, which includes %s", holder, portname.Fold(others))
		}
	}
	return jobs, nil
}

// checkDefined refuses to build on policies that a fragment does not show.
func (r *realizer) checkDefined() error {
	for _, j := range r.jobs {
		for _, k := range []keyword{keyClassifier, keyQueuing, keyNetwork} {
			id := r.policyOn(j.name, k)
			if r.missing(id) {
				return fmt.Errorf("%s uses %s, which the configuration does not define: give the whole running configuration", j.name, id)
			}
			if p := r.policies[id]; p != nil {
				if i := slices.IndexFunc(p.order, func(class string) bool { return r.classMaps[class] == nil }); i >= 0 {
					return fmt.Errorf("%s uses class-map %s, which the configuration does not define: give the whole running configuration", id, p.order[i])
				}
			}
		}
	}
	return nil
}

// outsiders lists the ports and port-channels that carry no class of the intent and pass the test.
func (r *realizer) outsiders(test func(name string) bool) []string {
	inside := map[string]bool{}
	for _, j := range r.jobs {
		inside[j.name] = true
	}
	return slices.DeleteFunc(r.context.names(), func(name string) bool {
		return inside[name] || !isPort(name) || r.holder(name) != name || !test(name)
	})
}

// raiseMTU goes to the system's jumbo MTU, the only other value that a switched port takes. Under
// OSPF or IS-IS it writes the intent's own, which the neighbour gets too.
func (r *realizer) raiseMTU(j *job) error {
	need := j.want.MTU.V
	for _, name := range []string{j.name, r.gateway(j.name)} {
		if name == "" || r.mtu(name) >= need {
			continue
		}
		mtu := r.jumboMTU()
		if need > mtu {
			return fmt.Errorf("%s needs MTU %d, above the system jumbomtu of %d: lower the contract's MTU or raise `system jumbomtu` (at most %d)", name, need, mtu, maxMTU)
		}
		if r.is(name, keyIGP) {
			mtu = need
		}
		set(r.interfaces.open(name), keyMTU, strconv.Itoa(mtu), mtu == defaultMTU)
	}
	return nil
}

func (r *realizer) realizePFC() error {
	for _, j := range r.jobs {
		if j.want.Lossless() == 0 {
			continue
		}
		for _, k := range []keyword{keyPauseIn, keyPauseOut} {
			if r.interfaces[j.name][k] == "on" {
				delete(r.interfaces[j.name], k)
			}
		}
		have, mode := r.value(j.name, keyPFC), "on"
		switch dcbx := j.want.DCBX; {
		case dcbx == qos.DCBXStatic && r.pfcOn(j.name), dcbx == qos.DCBXNegotiate && have == "":
			continue
		case dcbx == qos.DCBXAdvertise || dcbx == qos.DCBXNegotiate:
			mode = "on send-tlv"
		}
		if have != mode {
			r.interfaces.open(j.name)[keyPFC] = mode
		}
	}
	return r.stopPausing()
}

// stopPausing ends PFC on the priorities that must not have it: on the port alone where it needs
// none and others do, else in the network-qos policy.
func (r *realizer) stopPausing() error {
	var needed qos.PrioSet
	for _, j := range r.jobs {
		needed |= j.want.Lossless()
	}
	others := r.outsiders(r.pfcOn)
	for _, j := range r.jobs {
		paused := r.paused()
		extra := paused & j.want.NoPFC
		switch {
		case extra == 0 || !r.pfcOn(j.name):
		case j.want.Lossless() == 0 && extra == paused && (extra&needed != 0 || len(others) > 0):
			r.interfaces.open(j.name)[keyPFC] = "off"
		case extra&needed != 0:
			return fmt.Errorf("%s must not pause priority %s, which other ports need: NX-OS pauses the same priorities on every port that has PFC on", j.name, extra&needed)
		default:
			r.unpause(extra)
			if len(others) > 0 {
				r.warn("priority %s also stops being lossless on %s: the network-qos policy is system-wide", extra, portname.Fold(others))
			}
		}
	}
	noDrop := 0
	for _, class := range r.networkClasses() {
		if class.has(keyPause) {
			noDrop++
		}
	}
	if noDrop > maxNoDrop {
		return fmt.Errorf("the switch would need %d no-drop classes (priorities %s), and NX-OS allows %d: retire one first", noDrop, r.paused(), maxNoDrop)
	}
	if noDrop > portableNoDrop {
		r.warn("some Nexus models refuse more than %d no-drop classes", portableNoDrop)
	}
	return nil
}

func (r *realizer) realizeWatchdog() error {
	for _, j := range r.jobs {
		want, line := j.want.Watchdog.V, r.value(j.name, keyWatchdog)
		if !j.want.Watchdog.Set || j.want.Lossless() == 0 || want.Met(r.watchdog(line)) {
			continue
		}
		body := r.interfaces.open(j.name)
		if !want.On {
			if delete(body, keyWatchdog); r.is(j.name, keyWatchdog) {
				body[keyWatchdog] = "off"
			}
			continue
		}
		next := line
		switch alerts := strings.Contains(line, "disable-action"); {
		case !slices.Contains([]qos.WatchdogAction{"", qos.WatchdogDrop, qos.WatchdogAlert}, want.Action):
			return fmt.Errorf("the NX-OS watchdog drops or alerts, and cannot %s: choose another action", want.Action)
		case want.Action == qos.WatchdogAlert && (!alerts || firstWord(line) != "on"):
			next = "on disable-action"
		case want.Action == qos.WatchdogDrop && alerts, firstWord(line) != "on":
			next = "on"
		}
		if next != line {
			body[keyWatchdog] = next
		}
		r.global[keyWatchdog] = "on"
		if want.Detect == 0 && !r.global.has(keyInterval) {
			r.took("watchdog interval %d ms", defaultInterval)
		}
		if want.Met(r.watchdog(next)) {
			continue
		}
		step := time.Duration(r.multiplier(next)) * time.Millisecond
		interval := int(want.Detect / step)
		if want.Detect%step != 0 || interval < defaultInterval || interval > maxInterval {
			return fmt.Errorf("the watchdog of %s detects in %s to %s, not in %s: choose a time in that range", j.name, defaultInterval*step, maxInterval*step, want.Detect)
		}
		set(r.global, keyInterval, strconv.Itoa(interval), interval == defaultInterval)
	}
	return nil
}

// cohort is the jobs that use one policy and ask the same of it.
type cohort struct {
	policy ref
	asks   string
	jobs   []*job
}

// cohorts groups the jobs, largest cohort first.
func (r *realizer) cohorts(k keyword, asks func(*job) string) []*cohort {
	var all []*cohort
	for _, j := range r.jobs {
		policy, asked := r.policyOn(j.name, k), asks(j)
		i := slices.IndexFunc(all, func(c *cohort) bool { return c.policy == policy && c.asks == asked })
		if i < 0 {
			i, all = len(all), append(all, &cohort{policy: policy, asks: asked})
		}
		all[i].jobs = append(all[i].jobs, j)
	}
	slices.SortStableFunc(all, func(a, b *cohort) int { return cmp.Compare(len(b.jobs), len(a.jobs)) })
	return all
}

// attach gives a cohort's interfaces a policy of their own.
func (r *realizer) attach(c *cohort, k keyword, to ref) {
	c.policy = to
	for _, j := range c.jobs {
		_, options, _ := strings.Cut(r.value(j.name, k), " ")
		r.interfaces.open(j.name)[k] = strings.TrimSpace(to.name + " " + options)
	}
}

// usedOnlyBy reports whether nothing but the named interfaces would feel an edit of the policy.
func (r *realizer) usedOnlyBy(id ref, names map[string]bool) bool {
	users, system := r.users(id)
	for name := range r.context {
		if system && isPort(name) && r.holder(name) == name && (r.policyOn(name, keyClassifier) == id || r.policyOn(name, keyQueuing) == id) {
			users = append(users, name)
		}
	}
	return !r.boundElsewhere(id) && !slices.ContainsFunc(users, func(name string) bool { return !names[name] })
}

// alike names the interfaces of all cohorts that ask the same as c.
func alike(all []*cohort, c *cohort) map[string]bool {
	names := map[string]bool{}
	for _, other := range all {
		for _, j := range other.jobs {
			names[j.name] = other.asks == c.asks
		}
	}
	return names
}
