package sonic

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// edit changes one entry. A nil side means that the key does not exist.
type edit struct {
	address
	from, to entry
}

func (e edit) whole() bool { return e.from == nil || e.to == nil }

// changes lists the fields to write and to remove.
func (e edit) changes() (written, removed []string) {
	for _, field := range sortedKeys(e.to) {
		if old, ok := e.from[field]; !ok || old != e.to[field] {
			written = append(written, field)
		}
	}
	for _, field := range sortedKeys(e.from) {
		if _, ok := e.to[field]; !ok {
			removed = append(removed, field)
		}
	}
	return written, removed
}

// replacesOnly reports whether the edit does nothing but give some of the fields other values.
func (e edit) replacesOnly(fields ...string) bool {
	written, removed := e.changes()
	return !e.whole() && removed == nil && len(e.from) == len(e.to) &&
		!slices.ContainsFunc(written, func(field string) bool { return !slices.Contains(fields, field) })
}

// writeOrder prepares queues and buffers before PFC, and PFC before the maps that send traffic
// there. The watchdog is last: it takes the priorities that the port has when its entry is written.
var writeOrder = slices.Concat(
	[]table{bonds, vlans, ports, cables, bufferParams, pools, profiles, wredProfiles, schedulers, queueMaps, groupMaps, pauseMaps, senderMaps, remarkMaps},
	bindingTables, []table{pcpMaps, dscpMaps, watchdogs})

// edits lists the differences: new objects, then changes in writeOrder, then objects to remove.
func edits(from, to database) []edit {
	var created, changed, removed []edit
	for _, t := range writeOrder {
		var gone, rest []edit
		for _, key := range differingKeys(from[t], to[t]) {
			switch e, object := (edit{address{t, key}, from[t][key], to[t][key]}), slices.Contains(objectTables, t); {
			case object && e.from == nil:
				created = append(created, e)
			case object && e.to == nil:
				removed = append(removed, e)
			case e.to == nil:
				gone = append(gone, e) // first, or it would unbind what an overlapping key has just bound
			default:
				rest = append(rest, e)
			}
		}
		changed = slices.Concat(changed, gone, rest)
	}
	slices.Reverse(removed)
	return slices.Concat(created, changed, removed)
}

func differingKeys(from, to map[string]entry) (keys []string) {
	for key, e := range from {
		if other := to[key]; other == nil || !maps.Equal(e, other) {
			keys = append(keys, key)
		}
	}
	for key := range to {
		if from[key] == nil {
			keys = append(keys, key)
		}
	}
	return portname.Sorted(keys)
}

// Diff plans one Set for all but the watchdog, so that a port goes down once, and a second for the
// watchdog. What GCU would refuse is an error, or a direct write where the knob allows it.
func (platform) Diff(from conf.Config, to conf.Tree, knobs qos.Knobs) (device.Change, error) {
	patch := conf.Diff(from.Settings, to)
	if len(patch) == 0 {
		return device.Change{}, nil
	}
	now := load(from.Facts, from.Derived, from.Settings)
	var goal database
	if slices.ContainsFunc(patch, func(e conf.Entry) bool { return e.Absent }) {
		goal = load(from.Facts, from.Derived, to) // what goes may uncover a derived value
	} else {
		goal = now.over(load(patch.Apply(nil)))
	}
	if err := reconcile(now, goal, to); err != nil {
		return device.Change{}, err
	}
	all := edits(now, goal)
	if all == nil {
		return device.Change{}, nil
	}
	gcu := newUpdater(now)
	blocked := gcu.blocked(goal)
	var first, main, watchdog, last []edit
	var reason string
	for _, e := range all {
		why := blocked
		if why == "" {
			why = gcu.refusal(e, len(now[e.table]) > 0)
		}
		switch {
		case why == "" && e.table == watchdogs:
			watchdog = append(watchdog, e)
		case why == "":
			main = append(main, e)
		case blocked == "" && (e.table == watchdogs || e.to == nil):
			last = append(last, e)
		default:
			first = append(first, e)
		}
		if reason == "" && why != "" {
			reason = fmt.Sprintf("SONiC's config updater would refuse the change to %.80q: %s", string(e.table)+"|"+e.key, why)
		}
	}
	if reason != "" && knobs[knobDirect] != whenRefused {
		return device.Change{}, fmt.Errorf("%s. To write CONFIG_DB directly over SSH instead, without SONiC's validation, set the knob %s: %s", reason, knobDirect, whenRefused)
	}
	change := device.Change{Warnings: warnings(now, gcu, all, reason)}
	// A watchdog keeps the priorities that it started with, so it is stopped and started for a new one.
	stale := staleWatchdogs(now, goal, all)
	if blocked == "" && gcu.listed && now[watchdogs][watchdogGlobal] != nil {
		for _, at := range stale {
			watchdog = slices.DeleteFunc(watchdog, func(e edit) bool { return e.address == at })
			main, watchdog = append(main, edit{at, now[watchdogs][at.key], nil}), append(watchdog, edit{at, nil, goal[watchdogs][at.key]})
		}
	} else if stale != nil {
		change.Warnings = append(change.Warnings, "A running PFC watchdog does not take up a new priority, and this switch's config updater cannot restart it: stop and start it with `pfcwd` after this change.")
	}
	w := writer{db: now}
	if err := w.direct(first); err != nil {
		return device.Change{}, err
	}
	w.bounce(main)
	w.set(watchdog)
	if err := w.direct(last); err != nil {
		return device.Change{}, err
	}
	change.Steps = w.steps
	return change, nil
}

func staleWatchdogs(now, goal database, all []edit) (stale []address) {
	for _, e := range all {
		gains := e.table == portMaps && e.to.prios(watchdogEnable)&^e.from.prios(watchdogEnable) != 0
		if gains && now[watchdogs][e.key] != nil && goal[watchdogs][e.key] != nil {
			stale = append(stale, address{watchdogs, e.key})
		}
	}
	return stale
}

// reconcile drops from the goal what is not ours to add or remove.
func reconcile(now, goal database, to conf.Tree) error {
	for p := range to {
		name, rest, _ := p.Cut()
		key, field, _ := rest.Cut()
		t := table(name)
		if !slices.Contains(qosTables, t) && !slices.Contains(settingFields[t], string(field)) {
			return fmt.Errorf("%s is not a setting that is managed on SONiC", p)
		}
		if settingFields[t] != nil && now[t][key] == nil {
			return fmt.Errorf("%s %q does not exist on the switch: create it first", t, key)
		}
	}
	for t := range settingFields {
		for key := range now[t] {
			goal.row(t, key)
		}
	}
	if now.dynamic() {
		return nil
	}
	// buffermgrd's profiles come when it needs them, and stay.
	for key := range goal[profiles] {
		if generatedName.MatchString(key) && now[profiles][key] == nil {
			delete(goal[profiles], key)
		}
	}
	for key, e := range now[profiles] {
		if generatedName.MatchString(key) && goal[profiles][key][alphaField] == "" {
			goal.put(profiles, key, e)
		}
	}
	return nil
}

func warnings(now database, gcu updater, all []edit, refusal string) []string {
	out := []string{"SONiC saves any other unsaved edits too."}
	if refusal != "" {
		out = append(out, refusal+". What it refuses is written to CONFIG_DB over SSH, without SONiC's validation.")
	}
	guarded := slices.ContainsFunc(all, func(e edit) bool { return e.table == wredProfiles || gcu.checks(e.table) })
	if _, sure := now.release(); guarded && !sure {
		out = append(out, fmt.Sprintf("The release is unknown: what SONiC's config updater refuses is predicted for %d.", gcu.release))
	}
	return out
}
