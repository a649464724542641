package sonic

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
)

const maxMTU = 9216

// realizer edits a copy of the Settings. Its view stays the switch as it is.
type realizer struct {
	*view
	in     qos.Intent
	out    database
	plans  map[string]*draft
	drafts map[likeness]*draft
	notes  device.Realized
}

// Realize edits each port's policy as if the port had it to itself, then shares objects again.
func (platform) Realize(c conf.Config, in qos.Intent) (device.Realized, error) {
	r := &realizer{view: newView(c), in: in, out: load(c.Settings), plans: map[string]*draft{}, drafts: map[likeness]*draft{}}
	for _, name := range sortedKeys(in.Ports) {
		if !slices.Contains(r.names, name) {
			return device.Realized{}, fmt.Errorf("the switch has no physical port %q", name)
		}
		if err := r.port(name, in.Ports[name]); err != nil {
			return device.Realized{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	r.share()
	if r.chassis && !maps.EqualFunc(r.out[queues], r.db[queues], maps.Equal) {
		return device.Realized{}, errors.New("the QUEUE entries of a VOQ chassis are kept on every line card, and lossless writes only one: change them with the chassis' own tools")
	}
	r.notes.Settings = r.out.tree()
	state := viewOf(load(c.Facts).over(r.out), false).state()
	if gaps := qos.Unmet(&state, in); len(gaps) > 0 {
		return device.Realized{}, fmt.Errorf("no edit of CONFIG_DB meets the contract, since classes or ports that share a setting need different values: %s", gaps[0])
	}
	r.notes.State = &state
	return r.notes, nil
}

func note(list *[]string, format string, arguments ...any) {
	if text := fmt.Sprintf(format, arguments...); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

func (r *realizer) port(name string, want *qos.PortIntent) error {
	if err := r.mtu(name, want.MTU); err != nil || len(want.Classes) == 0 {
		return err
	}
	if want.Lossless() != 0 && (want.DCBX == qos.DCBXAdvertise || want.DCBX == qos.DCBXNegotiate) {
		return fmt.Errorf("community SONiC has no DCBX, so it cannot %s PFC: leave dcbx out for this platform and set PFC statically on its peers", want.DCBX)
	}
	d, err := r.draft(name, want)
	if err != nil {
		return err
	}
	r.plans[name] = d
	if d.asymmetric && want.NoPFC != 0 {
		r.out.set(ports, name, "pfc_asym", "off")
	}
	if want.Lossless() == 0 {
		return nil
	}
	return errors.Join(r.watchdog(name, d), r.headroom(name, d))
}

// likeness is all that a port's draft follows from.
type likeness struct {
	signature, binding string
	want               *qos.PortIntent
}

// draft edits a port's policy. Like ports share the outcome, and each gets a binding of its own.
func (r *realizer) draft(name string, want *qos.PortIntent) (*draft, error) {
	like := likeness{r.signature(name), fmt.Sprint(r.db[portMaps][r.rowsOf(name).maps]), want}
	first := r.drafts[like]
	if first == nil {
		first = r.newDraft(name, want)
		first.pause()
		if err := errors.Join(first.classify(), first.schedule(), first.mark()); err != nil {
			return nil, err
		}
		r.drafts[like] = first
	}
	d, p := *first, *first.policy
	d.policy, p.binding = &p, p.binding.clone()
	return &d, nil
}

func (r *realizer) mtu(name string, want qos.Opt[int]) error {
	if want.V > maxMTU {
		return fmt.Errorf("MTU %d is above SONiC's limit of %d", want.V, maxMTU)
	}
	for _, limit := range r.mtuLimits(name) {
		if r.db[limit.table][limit.key] != nil && r.out[limit.table][limit.key].number("mtu").Or(defaultMTU) < want.V {
			r.out.set(limit.table, limit.key, "mtu", strconv.Itoa(want.V))
		}
	}
	return nil
}

func (r *realizer) watchdog(name string, d *draft) error {
	want := d.want.Watchdog.V
	if !d.want.Watchdog.Set || want.Met(d.watching()) {
		return nil
	}
	if !want.On {
		delete(r.out[watchdogs], name)
		return nil
	}
	d.binding.setPrios(watchdogEnable, d.binding.prios(watchdogEnable)|d.binding.prios(pfcEnable))
	e, global := r.out.row(watchdogs, name), r.out[watchdogs][watchdogGlobal]
	switch {
	case want.Action == qos.WatchdogDisable:
		return errors.New("the PFC watchdog can drop, forward or alert, and cannot disable a port")
	case want.Action != "":
		e["action"] = string(want.Action)
	case e["action"] == "":
		e["action"] = string(qos.WatchdogDrop)
		note(&r.notes.Defaults, "PFC watchdog action: drop")
	}
	// pfcwd's default is 200 ms for each 32 ports, and YANG allows no timer below the poll interval.
	stock := max(min(200*((len(r.names)+31)/32), 5000), global.number(pollInterval).V)
	for _, timer := range []struct {
		field string
		want  time.Duration
		limit int
	}{{"detection_time", want.Detect, 5000}, {"restoration_time", want.Restore, 60000}} {
		switch ms := int(timer.want.Milliseconds()); {
		case timer.want == 0 && e[timer.field] == "":
			e.setNumber(timer.field, stock)
			note(&r.notes.Defaults, "PFC watchdog %s: %d ms", timer.field, stock)
		case timer.want == 0:
		case ms < 100 || ms > timer.limit || timer.want%time.Millisecond != 0:
			return fmt.Errorf("the PFC watchdog's %s is %s, and SONiC takes whole milliseconds from 100 to %d", timer.field, timer.want, timer.limit)
		default:
			e.setNumber(timer.field, ms)
			if global.number(pollInterval).V > ms {
				global.setNumber(pollInterval, ms)
				note(&r.notes.Warnings, "The PFC watchdog's poll interval falls to %d ms on the whole switch: no timer may be below it.", ms)
			}
		}
	}
	return nil
}

// headroom gives each lossless priority a lossless priority group.
func (r *realizer) headroom(name string, d *draft) error {
	var missing []int
	for _, priority := range d.want.Lossless().Values() {
		if index := d.groupOf(priority); index < 0 || index >= priorities {
			return fmt.Errorf("pfc_to_pg_map sends priority %d to group %d, which does not exist", priority, index)
		} else if !r.group(name, index, d.before).lossless {
			missing = append(missing, index)
		}
	}
	if missing != nil && r.showsBuffers() && r.db[pools][losslessPool] == nil {
		return errors.New("the switch has no " + losslessPool + ", and pool sizes depend on the model: load its stock buffers with `sudo config qos reload` while it carries no traffic")
	}
	moved, err := r.cableLength(name, d.want.Cable, missing != nil && r.showsBuffers())
	if err != nil {
		return err
	}
	for _, index := range missing {
		switch {
		case r.dynamic:
			if !r.computed(r.db[groups][r.rowsOf(name).groups[index]]) {
				r.own(groups, name, index)[profileField] = null
			}
		case !d.binding.prios(pfcEnable).Has(index):
			return fmt.Errorf("pfc_to_pg_map uses group %d, and buffermgrd makes only groups with the number of a PFC priority: unbind that map", index)
		case r.observed && !moved && d.before.Has(index) && !r.regenerates(name, d):
			return fmt.Errorf("buffermgrd made no lossless group for priority %d: the SKU's pg_profile_lookup.ini needs a row for this speed and %s", index, r.lengths[name])
		}
	}
	return r.alpha(name, d, moved)
}

// regenerates reports whether the draft should make buffermgrd write a group that it has not: its
// key was one that buffermgrd cannot read, or the priorities change and the profile is there.
func (r *realizer) regenerates(name string, d *draft) bool {
	return parseSpan(r.rowsOf(name).maps).wide() || d.before != d.binding.prios(pfcEnable) && r.db[profiles][r.generatedProfile(name)] != nil
}

// cableLength lengthens the configured cable, and reports whether it did. With needed, the port
// must end with a length that headroom can be sized for.
func (r *realizer) cableLength(name string, want qos.Opt[int], needed bool) (bool, error) {
	have := r.cable(name)
	usable := r.dynamic && have.V > 0 || r.generates(name)
	if (!have.Set || have.V >= want.V) && (usable || !needed) {
		return false, nil
	}
	metres := max(have.V, want.V)
	if metres <= 0 {
		metres = stockCables[len(stockCables)-1]
		note(&r.notes.Defaults, "cable length: %d m, the longest that stock buffer tables cover", metres)
	}
	if !r.dynamic {
		i := slices.IndexFunc(stockCables, func(stock int) bool { return stock >= metres })
		if i < 0 {
			return false, fmt.Errorf("stock headroom tables end at 300 m: for %d m, add a row to the SKU's pg_profile_lookup.ini and set that length on the switch", metres)
		}
		metres = stockCables[i]
	}
	key := "AZURE"
	for i, other := range sortedKeys(r.out[cables]) {
		if i == 0 || r.out[cables][other][name] != "" {
			key = other
		}
	}
	r.out.set(cables, key, name, strconv.Itoa(metres)+"m")
	return true, nil
}

func (r *realizer) alpha(name string, d *draft, moved bool) error {
	want := d.want.Buffers
	if want.LosslessPercent.Set || want.HeadroomPercent.Set {
		note(&r.notes.Warnings, "SONiC sizes its pools in bytes for each model: the contract's pool shares are not applied.")
	}
	if !want.Alpha.Set {
		return nil
	}
	threshold := int(math.Round(math.Log2(want.Alpha.V)))
	if alpha(qos.Some(threshold)) != want.Alpha {
		return fmt.Errorf("buffer alpha %g is not a power of two from 1/256 to 128", want.Alpha.V)
	}
	for _, priority := range d.want.Lossless().Values() {
		at := d.groups[d.groupOf(priority)].alpha
		if moved && !r.dynamic {
			at = address{profiles, profileName(r.db[ports][name]["speed"], r.out.cableLengths()[name])}
		}
		field := alphaField
		if at.table == bufferParams {
			field = "default_" + alphaField
		}
		switch have := r.out[at.table][at.key].number(field); {
		case !have.Set:
			note(&r.notes.Warnings, "Buffer alpha is not set where the lossless profile has no dynamic threshold yet: plan again after this change.")
		case have.V != threshold:
			r.out[at.table][at.key].setNumber(field, threshold)
			note(&r.notes.Warnings, "Buffer alpha changes on every port that uses %s|%s.", at.table, at.key)
		}
	}
	return nil
}
