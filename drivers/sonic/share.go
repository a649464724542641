package sonic

import (
	"maps"
	"slices"
	"strconv"

	"github.com/lossless-fabric/lossless/internal/portname"
)

// slot is a field through which a port, or one of its queues, refers to an object.
type slot struct {
	port  string
	queue int
	field string
}

// demand is the slots that have one object now, or none, and need the same other content.
type demand struct {
	object  address
	content entry
	slots   []slot
}

// share writes the drafts back. An object is edited in place where nobody needs it as it is, since
// that bounces no port. Other slots get an object that has their content, made if need be.
func (r *realizer) share() {
	demands := r.demands()
	slices.SortStableFunc(demands, func(a, b *demand) int { return len(b.slots) - len(a.slots) })
	leaving := map[slot]bool{}
	for _, d := range demands {
		for _, s := range d.slots {
			leaving[s] = true
		}
	}
	taken := map[address]bool{}
	var rebind []*demand
	for _, d := range demands {
		if d.object.key == "" || taken[d.object] || !r.editable(d.object, leaving) {
			rebind = append(rebind, d)
			continue
		}
		taken[d.object] = true
		r.out.put(d.object.table, d.object.key, d.content)
	}
	for _, name := range sortedKeys(r.plans) {
		if binding := r.plans[name].binding; !maps.Equal(binding, r.db[portMaps][r.rowsOf(name).maps]) {
			e := r.own(portMaps, name, 0)
			clear(e)
			maps.Copy(e, binding)
		}
	}
	for _, d := range rebind {
		reference := r.reference(d.object.table, r.provide(d))
		for _, s := range d.slots {
			if d.object.table == wredProfiles || d.object.table == schedulers {
				r.own(queues, s.port, s.queue)[s.field] = reference
			} else {
				r.own(portMaps, s.port, 0)[s.field] = reference
			}
		}
	}
}

func (r *realizer) demands() (all []*demand) {
	add := func(s slot, t table, name string, content entry) {
		if content == nil {
			return
		}
		if has := r.db[t][name]; has == nil {
			name = ""
		} else if name != "" && maps.Equal(content, has) {
			return
		}
		object := address{t, name}
		i := slices.IndexFunc(all, func(d *demand) bool { return d.object == object && maps.Equal(d.content, content) })
		if i < 0 {
			i, all = len(all), append(all, &demand{object: object, content: content})
		}
		all[i].slots = append(all[i].slots, s)
	}
	fields := sortedKeys(mapFields)
	for _, name := range sortedKeys(r.plans) {
		d := r.plans[name]
		for _, field := range fields {
			add(slot{name, 0, field}, mapFields[field], r.bound(name, field), d.maps[field])
		}
		for q, key := range r.rowsOf(name).queues {
			e := r.db[queues][key]
			add(slot{name, q, schedulerField}, schedulers, target(e[schedulerField]), d.scheduler[q])
			add(slot{name, q, wredField}, wredProfiles, target(e[wredField]), d.wred[q])
		}
	}
	return all
}

// editable reports whether nobody who keeps the object needs it unchanged. Those who merely go
// along are named in a warning.
func (r *realizer) editable(object address, leaving map[slot]bool) bool {
	var alongside []string
	for _, t := range []table{portMaps, queues, ipTunnels} {
		for key, e := range r.db[t] {
			for field, value := range e {
				if referenced(t, field) != object.table || target(value) != object.key || key == mapsGlobal {
					continue
				}
				if t == ipTunnels || t == portMaps && field == schedulerField {
					return false
				}
				s := parseSpan(key)
				for _, name := range s.ports {
					for q := s.first; q <= s.last; q++ {
						switch {
						case leaving[slot{name, q, field}]:
						case object.table == wredProfiles && r.indifferent(name, q):
							alongside = append(alongside, "queue "+strconv.Itoa(q))
						default:
							return false
						}
					}
				}
			}
		}
	}
	// A port that only falls back on the switch-wide map is not worth a bounce of all RoCE ports.
	for _, name := range r.names {
		if object.table == dscpMaps && r.bound(name, dscpField) == object.key && !leaving[slot{name, 0, dscpField}] {
			if r.plans[name] != nil {
				return false
			}
			alongside = append(alongside, name)
		}
	}
	if alongside != nil {
		note(&r.notes.Warnings, "%s|%s is edited in place, and also serves %s.", object.table, object.key, portname.Fold(alongside))
	}
	return true
}

// indifferent reports whether another queue of a RoCE port may follow an edit of the WRED profile
// that it shares: one that is lossy, or any where GCU could not make it a profile of its own.
func (r *realizer) indifferent(port string, queue int) bool {
	d := r.plans[port]
	if d == nil {
		return false
	}
	for i, class := range d.want.Classes {
		if class.ECN.Set && d.served[i].Has(queue) {
			return false
		}
	}
	release, _ := r.db.release()
	return d.queue(queue).StoppedBy&^d.want.NoPFC == 0 || release < freeWRED
}

// provide names an object with the demand's content.
func (r *realizer) provide(d *demand) string {
	t := d.object.table
	for _, name := range sortedKeys(r.out[t]) {
		if maps.Equal(r.out[t][name], d.content) {
			return name
		}
	}
	stem := "ROCE"
	if t == schedulers {
		stem += "_" + d.content["type"] + d.content["weight"]
	}
	name := stem
	for n := 2; r.out[t][name] != nil; n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	r.out.put(t, name, d.content)
	return name
}

// reference writes a name in brackets on a switch that does so.
func (r *realizer) reference(t table, name string) string {
	for _, from := range bindingTables {
		for _, e := range r.db[from] {
			for _, value := range e {
				if target(value) != value {
					return "[" + string(t) + "|" + name + "]"
				}
			}
		}
	}
	return name
}

// own returns the entry that holds one port's, queue's or group's fields and nobody else's. Keys
// must not overlap, so one that covers more is first split into single ones.
func (r *realizer) own(t table, port string, index int) entry {
	single := func(port string, index int) string {
		if t == portMaps {
			return port
		}
		return port + "|" + strconv.Itoa(index)
	}
	key := *r.rowsOf(port).slot(t, index)
	if s, e := parseSpan(key), r.out[t][key]; e != nil && s.wide() {
		delete(r.out[t], key)
		for _, name := range s.ports {
			for i := s.first; i <= s.last; i++ {
				if r.out[t][single(name, i)] == nil {
					r.out.put(t, single(name, i), e.clone())
				}
			}
		}
	}
	return r.out.row(t, single(port, index))
}
