package sonic

import (
	"slices"
	"strings"

	"github.com/openconfig/gnmi/proto/gnmi"
)

// separators lists the databases, with what joins a table to a key in each.
var separators = map[string]string{configDB: "|", "STATE_DB": "|", "APPL_DB": ":", "COUNTERS_DB": ":", "ASIC_DB": ":"}

// reader answers the paths of one Get, which all name one database.
type reader struct {
	d    *device
	req  *gnmi.GetRequest
	name string
	db   database
}

func jsonValue(data []byte) *gnmi.TypedValue {
	return &gnmi.TypedValue{Value: &gnmi.TypedValue_JsonIetfVal{JsonIetfVal: data}}
}

func (r *reader) open(name string) error {
	if r.name == "" {
		var paths [][]string
		for _, path := range r.req.GetPath() {
			paths = append(paths, elements(r.req.GetPrefix(), path))
		}
		r.name, r.db = name, r.d.database(name, paths)
	}
	if r.name != name {
		return deviceError("Target conflict in path")
	}
	return nil
}

// get returns a path's value, or nil where the reply has no notification for it.
func (r *reader) get(path *gnmi.Path) (*gnmi.TypedValue, error) {
	prefix := r.req.GetPrefix()
	names, target := elements(prefix, path), prefix.GetTarget()
	switch {
	case target == "OTHERS" && slices.Equal(names, []string{"osversion", "build"}):
		return jsonValue(encode(map[string]string{"build_version": "SONiC." + r.d.build, "error": ""})), nil
	case separators[target] != "":
		if err := r.open(target); err != nil {
			return nil, err
		}
		return r.byTarget(names)
	case target == "OTHERS" || !isNative(prefix, path) || r.d.release < 202305:
		return nil, deviceError("Node %s not found in the given gnmi path", strings.Join(names, "/")) // invented
	}
	name, rest, err := r.d.splitNative(names)
	if err == nil {
		err = r.open(name)
	}
	if err != nil {
		return nil, err
	}
	return r.byOrigin(rest)
}

// place is where a path points. Depth counts the levels named: table, key, field.
type place struct {
	table      table
	key, field string
	depth      int
	// similar means that the table is absent, but its name begins another's.
	similar bool
}

// locate resolves a path as the server does, by Redis key patterns.
func (r *reader) locate(db database, names []string) (place, error) {
	if len(names) == 0 {
		return place{}, deviceError("Invalid db table Path %s", r.name)
	}
	separator := separators[r.name]
	name, within, narrowed := strings.Cut(names[0], separator)
	p := place{table: db[name], depth: len(names)}
	if narrowed {
		p.table = table{}
		for key, h := range db[name] {
			if rest, ok := strings.CutPrefix(key, within+separator); ok {
				p.table[rest] = h
			}
		}
	}
	if len(p.table) == 0 {
		p.similar = slices.ContainsFunc(sortedKeys(db), func(other string) bool { return strings.HasPrefix(other, names[0]) })
		if !p.similar {
			return p, deviceError("Failed to find %s %s", r.name, strings.Join(names, " "))
		}
	}
	rest := names[1:]
	if p.table[""] != nil {
		rest, p.depth = slices.Concat([]string{""}, rest), p.depth+1
	}
	// A key's parts may come as two elements.
	if len(rest) > 1 && p.table[rest[0]+separator+rest[1]] != nil {
		rest, p.depth = slices.Concat([]string{rest[0] + separator + rest[1]}, rest[2:]), p.depth-1
	}
	if len(rest) > 2 {
		return p, deviceError("Invalid db table Path %s", strings.Join(names, "/"))
	}
	rest = slices.Concat(rest, []string{"", ""})
	p.key, p.field = rest[0], rest[1]
	return p, nil
}

func (r *reader) byOrigin(names []string) (*gnmi.TypedValue, error) {
	db := r.db
	// A running Set's checkpoint answers what it can; Redis answers the rest.
	checkpointed := r.name == configDB && r.d.checkpoint != nil && (len(names) == 0 || r.d.checkpoint.has(names))
	if checkpointed {
		db = r.d.checkpoint
	}
	if len(names) < 3 && !checkpointed && r.req.GetEncoding() != gnmi.Encoding_JSON_IETF {
		return nil, deviceError("Unsupported encoding %s", r.req.GetEncoding()) // invented
	}
	if len(names) == 0 {
		return jsonValue(db.json()), nil
	}
	p, err := r.locate(db, names)
	if err != nil {
		return nil, err
	}
	h, strict := p.table[p.key], r.d.release >= 202605
	value, hasField := h.field(p.field)
	switch {
	case p.depth == 1 && !p.similar:
		return jsonValue(p.table.appendJSON(nil, hash.appendJSON)), nil
	case p.depth == 1 && strict:
		return nil, nil //nolint:nilnil // no notification
	case p.depth == 2 && h != nil:
		return jsonValue(h.appendJSON(nil)), nil
	case p.depth < 3 && !strict:
		return jsonValue([]byte("{}")), nil
	case p.depth == 3 && hasField:
		return jsonValue(value), nil
	}
	return nil, deviceError("No valid entry found for path %s", strings.Join(names, "/"))
}

// byTarget is the older form. It always reads Redis, and shows "@" and NULL as they are stored.
func (r *reader) byTarget(names []string) (*gnmi.TypedValue, error) {
	if r.name == "COUNTERS_DB" && len(names) > 1 && !strings.HasPrefix(names[1], "oid:") && virtualTables[names[0]] {
		return r.virtual(names)
	}
	p, err := r.locate(r.db, names)
	if err != nil {
		return nil, err
	}
	if p.depth == 1 {
		return jsonValue(p.table.appendJSON(nil, hash.appendRaw)), nil
	}
	return rawValue(p.table[p.key], p.field, names)
}

func rawValue(h hash, field string, names []string) (*gnmi.TypedValue, error) {
	if h != nil && field == "" {
		return jsonValue(h.appendRaw(make([]byte, 0, 128))), nil
	}
	if value, ok := h.raw()[field]; ok {
		return &gnmi.TypedValue{Value: &gnmi.TypedValue_StringVal{StringVal: value}}, nil
	}
	return nil, deviceError("No valid entry found on %s", strings.Join(names, "/"))
}

var virtualTables = map[string]bool{"COUNTERS": true, "PERIODIC_WATERMARKS": true}

// virtual resolves port names in COUNTERS_DB (virtual_db.go). "Ethernet*" answers under aliases.
func (r *reader) virtual(names []string) (*gnmi.TypedValue, error) {
	all, part := names[1] == "Ethernet*", strings.Join(names[2:], "/")
	out, found := table{}, false
	for _, port := range r.d.ports {
		label, alias := names[1], r.d.running.db["PORT"][port]["alias"]
		switch {
		case all && alias != "":
			label = alias
		case all:
			label = port
		case label != port && label != alias:
			continue
		}
		found = true
		if part == "Queues" || part == "Pfcwd" || part == "PriorityGroups" {
			r.addIndexed(out, names[0], part, port, label)
			continue
		}
		h := r.db[names[0]][r.db["COUNTERS_PORT_NAME_MAP"][""][port]]
		if !all {
			return rawValue(h, part, names)
		}
		if value, ok := h[part]; ok {
			out[label] = hash{part: value}
		} else if part == "" {
			out[label] = h
		}
	}
	if !found {
		return nil, deviceError("%s not a valid sonic interface", names[1])
	}
	return jsonValue(out.appendJSON(make([]byte, 0, 128*len(out)), hash.appendRaw)), nil
}

func (r *reader) addIndexed(out table, name, part, port, label string) {
	oids := r.db["COUNTERS_QUEUE_NAME_MAP"][""]
	if part == "PriorityGroups" {
		oids = r.db["COUNTERS_PG_NAME_MAP"][""]
	}
	for _, digit := range "01234567" {
		index := ":" + string(digit)
		oid := oids[port+index]
		h := r.db[name][oid]
		if h == nil || (part == "Pfcwd" && h["PFC_WD_STATUS"] == "") {
			continue
		}
		out[label+index] = h
		if part == "Queues" {
			out[label+index+":periodic"] = r.db["PERIODIC_WATERMARKS"][oid]
		}
	}
}
