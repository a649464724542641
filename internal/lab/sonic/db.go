package sonic

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// hash is one Redis key's fields. As in Redis, a list's name ends in "@" and commas join its items.
// A stored hash is shared and never changed.
type hash map[string]string

// table holds hashes by key. A table that is itself one hash has the single key "".
type table map[string]hash

type database map[string]table

// ref names one key.
type ref struct{ table, key string }

func (h hash) with(pairs ...string) hash {
	out := make(hash, len(h)+len(pairs)/2)
	maps.Copy(out, h)
	for i := 0; i < len(pairs); i += 2 {
		out[pairs[i]] = pairs[i+1]
	}
	return out
}

func (h hash) without(fields ...string) hash {
	out := h.with()
	for _, f := range fields {
		delete(out, f)
	}
	return out
}

func (h hash) merge(other hash) hash {
	out := h.with()
	maps.Copy(out, other)
	return out
}

// same tells an absent key from one with no fields.
func (h hash) same(other hash) bool { return (h == nil) == (other == nil) && maps.Equal(h, other) }

// raw is the hash as Redis holds it: a key with no fields has a filler.
func (h hash) raw() map[string]string {
	if h != nil && len(h) == 0 {
		return hash{"NULL": "NULL"}
	}
	return h
}

// field returns a field as config_db.json has it.
func (h hash) field(name string) (json.RawMessage, bool) {
	if v, ok := h[name+"@"]; ok {
		return encode(strings.Split(v, ",")), true
	}
	v, ok := h[name]
	return encode(v), ok
}

// MarshalJSON gives the form of config_db.json, with lists as arrays.
func (h hash) MarshalJSON() ([]byte, error) { return h.appendJSON(nil), nil }

func (h hash) appendJSON(b []byte) []byte {
	return appendObject(b, h, func(b []byte, name, value string) []byte {
		name, isList := strings.CutSuffix(name, "@")
		if b = append(sim.AppendQuoted(b, name), ':'); isList {
			return append(b, encode(strings.Split(value, ","))...)
		}
		return sim.AppendQuoted(b, value)
	})
}

// appendRaw gives the fields as Redis holds them.
func (h hash) appendRaw(b []byte) []byte {
	return appendObject(b, h.raw(), func(b []byte, name, value string) []byte {
		return sim.AppendQuoted(append(sim.AppendQuoted(b, name), ':'), value)
	})
}

// appendObject writes a JSON object with its members in order, as the server's Go does.
func appendObject[M ~map[string]V, V hash | table | string](b []byte, m M, member func([]byte, string, V) []byte) []byte {
	names := make([]string, 0, 64)
	for name := range m {
		names = append(names, name)
	}
	slices.Sort(names)
	b = append(b, '{')
	for i, name := range names {
		if i > 0 {
			b = append(b, ',')
		}
		b = member(b, name, m[name])
	}
	return append(b, '}')
}

// appendJSON writes each key's hash in the given form.
func (t table) appendJSON(b []byte, form func(hash, []byte) []byte) []byte {
	return appendObject(b, t, func(b []byte, key string, h hash) []byte { return form(h, append(sim.AppendQuoted(b, key), ':')) })
}

func (db database) json() []byte {
	return appendObject(nil, db, func(b []byte, name string, t table) []byte {
		return t.appendJSON(append(sim.AppendQuoted(b, name), ':'), hash.appendJSON)
	})
}

// UnmarshalJSON accepts strings and lists of strings.
func (h *hash) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return deviceError("Invalid entry %s", data)
	}
	*h = make(hash, len(fields))
	for name, value := range fields {
		if err := h.decode(name, value); err != nil {
			return err
		}
	}
	delete(*h, "NULL")
	return nil
}

func (h *hash) decode(name string, value json.RawMessage) error {
	var text *string
	var list []string
	delete(*h, name)
	delete(*h, name+"@")
	switch {
	case json.Unmarshal(value, &text) == nil && text != nil:
		(*h)[name] = *text
	case json.Unmarshal(value, &list) == nil && list != nil:
		(*h)[name+"@"] = strings.Join(list, ",")
	default:
		return deviceError("Invalid field %s", value)
	}
	return nil
}

// parseConfig reads config_db.json, or a dump whose top-level names are whole Redis keys.
func parseConfig(data []byte) (database, error) {
	var top map[string]json.RawMessage
	if err := json.Unmarshal(data, &top); err != nil {
		return nil, fmt.Errorf("the configuration is not a JSON object: %w", err)
	}
	db := database{}
	for name, value := range top {
		name, key, flat := strings.Cut(name, "|")
		if flat {
			value = encode(map[string]json.RawMessage{key: value})
		}
		t := db[name]
		if err := json.Unmarshal(value, &t); err != nil {
			return nil, fmt.Errorf("table %s: %w", name, err)
		}
		db[name] = t
	}
	return db, nil
}

func (db database) put(name, key string, h hash) {
	if db[name] == nil {
		db[name] = table{}
	}
	db[name][key] = h
}

// text is the file that "config save" writes.
func (db database) text() string {
	data, _ := json.MarshalIndent(db, "", "    ") // strings always encode
	return string(data) + "\n"
}

func (db database) metadata(field string) string { return db["DEVICE_METADATA"]["localhost"][field] }

// changedKeys lists the keys that differ, in order.
func changedKeys(old, next database) (refs []ref) {
	for _, name := range allKeys(old, next) {
		for _, key := range allKeys(old[name], next[name]) {
			if !old[name][key].same(next[name][key]) {
				refs = append(refs, ref{name, key})
			}
		}
	}
	return refs
}

// store is a database whose tables are shared with its snapshots until written, so that thousands
// of like switches, and their saved configurations, cost little.
type store struct {
	db    database
	owned map[string]bool
}

func newStore(db database) store { return store{db: maps.Clone(db), owned: map[string]bool{}} }

func (s *store) snapshot() database {
	clear(s.owned)
	return maps.Clone(s.db)
}

// edit returns a table that may be written, creating it if need be.
func (s *store) edit(name string) table {
	if s.db[name] == nil {
		s.db[name] = table{}
	} else if !s.owned[name] {
		s.db[name] = maps.Clone(s.db[name])
	}
	s.owned[name] = true
	return s.db[name]
}

// set writes a key, or deletes it for nil. Redis has no empty tables.
func (s *store) set(name, key string, h hash) {
	t := s.edit(name)
	if t[key] = h; h == nil {
		delete(t, key)
	}
	if len(t) == 0 {
		delete(s.db, name)
	}
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

func allKeys[M ~map[string]V, V any](a, b M) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func encode[T any](v T) []byte {
	data, _ := json.Marshal(v) // only strings and collections of them get here
	return data
}

// number reads a field; an absent or malformed one is 0.
func number(s string) int {
	if s == "" {
		return 0
	}
	n, _ := strconv.Atoi(s)
	return n
}

// deviceError is a message in the switch's own words, with its capitals and full stops.
func deviceError(format string, args ...any) error { return fmt.Errorf(format, args...) }
