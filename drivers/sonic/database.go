package sonic

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// entry is one Redis hash.
type entry map[string]string

// database holds entries by table and key. In a Tree a field is the path table, key, field, and an
// entry without fields is the path table, key.
type database map[table]map[string]entry

func load(trees ...conf.Tree) database {
	d := database{}
	for _, tree := range trees {
		for p, value := range tree {
			t, rest, hasKey := p.Cut()
			key, rest, hasField := rest.Cut()
			switch field, _, deeper := rest.Cut(); {
			case hasKey && !hasField:
				d.row(table(t), key)
			case hasField && !deeper:
				d.set(table(t), key, field, value)
			}
		}
	}
	return d
}

// over is d with the fields of edits. It shares the entries that only one of them has.
func (d database) over(edits database) database {
	out := make(database, len(d))
	for t, rows := range d {
		out[t] = maps.Clone(rows)
	}
	for t, rows := range edits {
		for key, e := range rows {
			if old := d[t][key]; old != nil {
				old = old.clone()
				maps.Copy(old, e)
				e = old
			}
			out.put(t, key, e)
		}
	}
	return out
}

func (d database) row(t table, key string) entry {
	rows := d[t]
	if rows == nil {
		rows = map[string]entry{}
		d[t] = rows
	}
	e := rows[key]
	if e == nil {
		e = entry{}
		rows[key] = e
	}
	return e
}

func (d database) put(t table, key string, e entry) {
	if d[t] == nil {
		d[t] = map[string]entry{}
	}
	d[t][key] = e
}

func (d database) set(t table, key, field, value string) { d.row(t, key)[field] = value }

func (d database) tree() conf.Tree {
	size := 0
	for _, rows := range d {
		for _, e := range rows {
			size += len(e)
		}
	}
	tree := make(conf.Tree, size)
	for t, rows := range d {
		for key, e := range rows {
			e.copyTo(tree, t, key)
		}
	}
	return tree
}

func (d database) about(field string) string { return d[metadata]["localhost"][field] }

func (d database) dynamic() bool {
	model := d.about("buffer_model")
	// A fragment has no metadata, but only the dynamic model has that table.
	return model == "dynamic" || model == "" && len(d[bufferParams]) > 0
}

func (d database) live() bool { return d[system]["localhost"]["live"] != "" }

func (d database) cableLengths() entry {
	all := entry{}
	for _, key := range sortedKeys(d[cables]) {
		maps.Copy(all, d[cables][key])
	}
	return all
}

func (e entry) copyTo(tree conf.Tree, t table, key string) {
	if len(e) == 0 {
		tree[conf.P(string(t), key)] = ""
	}
	e.copyFields(tree, t, key)
}

func (e entry) copyFields(tree conf.Tree, t table, key string) {
	for field, value := range e {
		tree[conf.P(string(t), key, field)] = value
	}
}

func (e entry) only(fields ...string) entry {
	out := entry{}
	for _, field := range fields {
		if value, ok := e[field]; ok {
			out[field] = value
		}
	}
	return out
}

func (e entry) clone() entry {
	out := make(entry, len(e))
	maps.Copy(out, e)
	return out
}

func (e entry) without(fields ...string) entry {
	out := e.clone()
	for _, field := range fields {
		delete(out, field)
	}
	return out
}

func (e entry) number(field string) qos.Opt[int] {
	value := e[field]
	if value == "" {
		return qos.Opt[int]{}
	}
	n, err := strconv.Atoi(value)
	return qos.If(n, err == nil)
}

func (e entry) bytes(field string) qos.Opt[int64] {
	n := e.number(field)
	return qos.If(int64(n.V), n.Set)
}

// at looks a number up in a QoS map. SAI sends what a map leaves out to 0.
func (e entry) at(from int) int { return e.number(strconv.Itoa(from)).V }

func (e entry) setNumber(field string, n int) {
	if !e.number(field).Is(n) {
		e[field] = strconv.Itoa(n)
	}
}

// prios reads a list such as "3,4".
func (e entry) prios(field string) (set qos.PrioSet) {
	for item := range strings.SplitSeq(e[field], ",") {
		if n, err := strconv.Atoi(strings.TrimSpace(item)); err == nil {
			set |= qos.Prios(n)
		}
	}
	return set
}

func (e entry) setPrios(field string, set qos.PrioSet) {
	if e.prios(field) == set {
		return
	}
	if set == 0 {
		delete(e, field) // before 202511 YANG takes no empty list
		return
	}
	var items []string
	for _, p := range set.Values() {
		items = append(items, strconv.Itoa(p))
	}
	e[field] = strings.Join(items, ",")
}

func sortedKeys[K ~string, V any](m map[K]V) []K {
	return slices.SortedFunc(maps.Keys(m), func(a, b K) int { return portname.Compare(string(a), string(b)) })
}

// span is what the key of a per-port entry covers: Ethernet0, Ethernet0,Ethernet4|3-4, or on a
// chassis host|asic0|Ethernet0|3.
type span struct {
	card        string
	ports       []string
	first, last int
}

// maxIndex bounds a key's range; the CPU port has the most queues, 48.
const maxIndex = 63

func parseSpan(key string) span {
	var s span
	if strings.Count(key, "|") == 3 {
		parts := strings.SplitN(key, "|", 3)
		s.card, key = strings.ToLower(parts[0]+"|"+parts[1]), parts[2]
	}
	names, rest, indexed := strings.Cut(key, "|")
	s.ports = strings.Split(names, ",")
	for i, name := range s.ports {
		s.ports[i] = strings.TrimSpace(name)
	}
	if indexed {
		indexes, _, _ := strings.Cut(rest, "|")
		s.first, s.last = parseRange(indexes)
		s.last = min(s.last, maxIndex)
	}
	return s
}

// parseRange reads "3" or "3-4". Anything else gives an empty range.
func parseRange(text string) (first, last int) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	if errFirst != nil || errLast != nil {
		return 0, -1
	}
	return first, last
}

func (s span) wide() bool { return len(s.ports) > 1 || s.last > s.first }

func (s span) overlaps(other span) bool {
	return s.card == other.card && s.first <= other.last && other.first <= s.last &&
		slices.ContainsFunc(s.ports, func(name string) bool { return slices.Contains(other.ports, name) })
}
