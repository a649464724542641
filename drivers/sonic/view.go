package sonic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/portname"
)

// portRows holds the keys of the entries that apply to a port, by queue or priority group.
type portRows struct {
	maps                         string
	queues, groups, queueBuffers [priorities]string
}

// view is a config indexed by port.
type view struct {
	db      database
	names   []string // the physical ports
	rows    map[string]*portRows
	lengths entry
	bondOf  map[string]string
	// untagged is the VLAN of a port or bond, and tagged says that it carries others.
	untagged map[string]string
	tagged   map[string]bool
	dynamic  bool
	// observed means that buffermgrd's rows were read from the switch.
	observed bool
	// chassis means that queues are keyed by line card.
	chassis bool
}

func newView(c conf.Config) *view {
	return viewOf(load(c.Facts, c.Derived, c.Settings), c.Derived[liveMark] != "")
}

func viewOf(d database, observed bool) *view {
	v := &view{
		db: d, rows: map[string]*portRows{}, lengths: d.cableLengths(), dynamic: d.dynamic(),
		bondOf: map[string]string{}, untagged: map[string]string{}, tagged: map[string]bool{},
		observed: observed, chassis: d.about("switch_type") == "voq",
	}
	v.indexMembers()
	v.indexRows()
	for name := range d[ports] {
		v.names = append(v.names, name)
	}
	if v.names == nil {
		v.names = slices.Concat(sortedKeys(v.rows), sortedKeys(v.lengths), sortedKeys(d[watchdogs]))
		v.names = slices.DeleteFunc(v.names, func(name string) bool { return !strings.HasPrefix(name, "Ethernet") })
	}
	v.names = portname.Sorted(v.names)
	return v
}

func (v *view) indexMembers() {
	for bond, e := range v.db[bonds] { // the form before PORTCHANNEL_MEMBER
		for member := range strings.FieldsFuncSeq(e["members"], func(r rune) bool { return r == ',' }) {
			v.bondOf[member] = max(v.bondOf[member], bond)
		}
	}
	for _, key := range sortedKeys(v.db[bondMembers]) {
		bond, member, _ := strings.Cut(key, "|")
		v.bondOf[member] = bond
	}
	for key, e := range v.db[vlanMembers] {
		if vlan, member, _ := strings.Cut(key, "|"); e["tagging_mode"] == "tagged" {
			v.tagged[member] = true
		} else {
			v.untagged[member] = max(v.untagged[member], vlan)
		}
	}
}

func (v *view) indexRows() {
	card := v.localCard()
	for _, t := range bindingTables {
		for key := range v.db[t] {
			s := parseSpan(key)
			if s.card != "" && s.card != card {
				continue
			}
			for _, name := range s.ports {
				rows := v.rows[name]
				if rows == nil {
					rows = &portRows{}
					v.rows[name] = rows
				}
				for i := s.first; i <= min(s.last, priorities-1); i++ {
					if slot := rows.slot(t, i); *slot == "" || v.outranks(t, name, key, *slot) {
						*slot = key
					}
				}
			}
		}
	}
}

func (r *portRows) slot(t table, index int) *string {
	switch t {
	case queues:
		return &r.queues[index]
	case groups:
		return &r.groups[index]
	case queueBuffers:
		return &r.queueBuffers[index]
	}
	return &r.maps
}

// outranks settles overlapping keys. buffermgrd leaves its old rows behind, so its current one
// wins; otherwise the narrower key does.
func (v *view) outranks(t table, port, key, other string) bool {
	if t == groups {
		current := func(key string) bool { return target(v.db[groups][key][profileField]) == v.generatedProfile(port) }
		if current(key) != current(other) {
			return current(key)
		}
	}
	return cmp.Or(cmp.Compare(len(key), len(other)), strings.Compare(key, other)) < 0
}

// localCard is the host|asic prefix of this switch's own queues on a chassis. Without metadata it
// is the card whose ports best match PORT_QOS_MAP.
func (v *view) localCard() string {
	scores := map[string]int{}
	for key := range v.db[queues] {
		if strings.Count(key, "|") != 3 {
			continue
		}
		if s := parseSpan(key); v.db[portMaps][s.ports[0]] != nil {
			scores[s.card]++
		} else {
			scores[s.card]--
		}
	}
	v.chassis = v.chassis || len(scores) > 0
	best := strings.ToLower(v.db.about("hostname") + "|" + v.db.about("asic_name"))
	if _, ok := scores[best]; ok {
		return best
	}
	for i, card := range sortedKeys(scores) {
		if i == 0 || scores[card] > scores[best] {
			best = card
		}
	}
	return best
}

func (v *view) rowsOf(port string) *portRows {
	if rows := v.rows[port]; rows != nil {
		return rows
	}
	return &portRows{}
}

// address names an entry.
type address struct {
	table table
	key   string
}

// mtuLimits lists the entries whose MTU bounds a port: its own or its bond's, then its SVI's.
func (v *view) mtuLimits(port string) []address {
	first := address{ports, port}
	if bond := v.bondOf[port]; bond != "" {
		first = address{bonds, bond}
	} else if v.db[bonds][port] != nil {
		first.table = bonds
	}
	if vlan := v.untagged[first.key]; v.db[vlans][vlan]["mtu"] != "" {
		return []address{first, {vlans, vlan}}
	}
	return []address{first}
}

// bound is the name of the map that a port uses for a field of PORT_QOS_MAP.
func (v *view) bound(port, field string) string {
	name := v.db[portMaps][v.rowsOf(port).maps][field]
	if name == "" && field == dscpField {
		name = v.db[portMaps][mapsGlobal][field]
	}
	return target(name)
}

// showsClasses is false for a fragment that says nothing about classification.
func (v *view) showsClasses() bool {
	return len(v.db[portMaps])+len(v.db[dscpMaps])+len(v.db[pcpMaps]) > 0 || len(v.db[metadata]) > 0 && len(v.db[ports]) > 0
}

// showsBuffers is false for a fragment or template without buffer tables.
func (v *view) showsBuffers() bool { return v.db.live() || len(v.db[pools])+len(v.db[groups]) > 0 }
