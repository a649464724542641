package cumulus

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// crashingPorts is where an unfiltered read brings nvued down. NVIDIA's client says only "many".
const crashingPorts = 32

// pointers are JSON pointers, in which * matches any key.
type pointers [][]string

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

func parsePointers(values []string) (out pointers, valid bool) {
	for _, value := range values {
		for text := range strings.SplitSeq(value, ",") {
			if !strings.HasPrefix(text, "/") {
				return nil, false
			}
			keys := strings.FieldsFunc(text, func(c rune) bool { return c == '/' })
			for i, key := range keys {
				keys[i] = unescapePointer.Replace(key)
			}
			out = append(out, keys)
		}
	}
	return out, true
}

// whole says that a pointer ends here, and so covers everything below.
func (p pointers) whole() bool {
	return slices.ContainsFunc(p, func(keys []string) bool { return len(keys) == 0 })
}

// below is what remains of the pointers under a key.
func (p pointers) below(key string) (rest pointers) {
	for _, keys := range p {
		if len(keys) == 0 {
			return pointers{nil}
		}
		if keys[0] == key || keys[0] == "*" {
			rest = append(rest, keys[1:])
		}
	}
	return rest
}

func filter(n *node, include, omit pointers) *node {
	switch {
	case include == nil || omit.whole():
		return nil
	case include.whole() && (omit == nil || !n.isObject()), n.isNull():
		return n
	}
	var kept []entry
	for _, e := range n.entries() {
		if v := filter(e.value, include.below(e.key), omit.below(e.key)); v != nil {
			kept = append(kept, entry{e.key, v})
		}
	}
	if kept != nil || include.whole() {
		return &node{kids: kept}
	}
	return nil
}

var applyID = regexp.MustCompile(`^rev_(\d+)_apply_\d+(/success|/done|/start)?$`)

// configAt is the configuration that a rev parameter names, or nil.
func (d *device) configAt(id string) *node {
	switch id {
	case stateApplied:
		return d.running
	case "startup":
		return d.saved
	case "empty":
		return empty
	case statePending:
		for _, r := range slices.Backward(d.revisions) {
			if r.state == statePending {
				return r.config
			}
		}
		return d.running
	}
	if m := applyID.FindStringSubmatch(id); m != nil {
		id = m[1]
	}
	if r := d.revision(id); r != nil {
		return r.config
	}
	return nil
}

func (d *device) read(q *request) reply {
	include, includeOK := parsePointers(q.query["include"])
	omit, omitOK := parsePointers(q.query["omit"])
	switch view := q.query.Get("view"); {
	case !includeOK || !omitOK:
		return failure(http.StatusBadRequest, "include and omit take JSON pointers, which start with /")
	case view != "" && (include != nil || omit != nil):
		return failure(http.StatusBadRequest, "view cannot be combined with include or omit")
	case view == "lldp" || view == "lldp-detail":
		include = pointers{{"*", "lldp"}}
	case view != "":
		return failure(http.StatusBadRequest, "Unknown view: "+view)
	case include == nil:
		include = pointers{nil}
	}
	if cmp.Or(q.query.Get("rev"), "operational") == "operational" {
		return d.readOperational(q, include, omit)
	}
	body, refusal := d.readConfig(q)
	if body == nil {
		return refusal
	}
	body = overlay(empty, filter(body, include, omit))
	if d.release < sinceExpand || !strings.EqualFold(q.query.Get("expand"), "true") {
		body = fold(body, q.last())
	}
	return ok(body)
}

func (q *request) last() string {
	if len(q.path) == 0 {
		return ""
	}
	return q.path[len(q.path)-1]
}

// readConfig returns a revision's subtree or its diff, or else nil and the refusal.
func (d *device) readConfig(q *request) (*node, reply) {
	var sides []*node
	for _, id := range []string{q.query.Get("rev"), q.query.Get("diff")} {
		if id == "" {
			continue
		}
		config := d.configAt(id)
		if config == nil {
			return nil, failure(http.StatusNotFound, "Unknown revision: "+id)
		}
		if !strings.EqualFold(q.query.Get("filled"), "false") {
			config = d.filled(config)
		}
		if !d.exists(config, q.path) && !q.query.Has("diff") {
			return nil, notFound
		}
		sides = append(sides, overlay(empty, config.at(q.path...)))
	}
	if len(sides) == 2 {
		return overlay(empty, diff(sides[0], sides[1])), reply{}
	}
	return sides[0], reply{}
}

// exists is true of a path that is set, or that is a fixed part of something set.
func (d *device) exists(config *node, path []string) bool {
	if config.at(path...) != nil {
		return true
	}
	parent := path[:len(path)-1]
	s := d.shape.at(parent...)
	if s == nil {
		return false
	}
	_, fixed := s.keys[path[len(parent)]]
	return fixed && d.exists(config, parent)
}

func (d *device) filled(config *node) *node {
	link := obj(fields{"mtu": num(defaultMTU), "state": nest(empty, "up")})
	defaults := fields{}
	for _, e := range config.at("interface").entries() {
		if isPort := swpName.MatchString(e.key); isPort || e.value.at("bond") != nil {
			f := fields{"link": patched(link, e.value.at("link"))}
			if isPort {
				f["qos"] = nest(empty, "pfc-watchdog")
			}
			defaults[e.key] = obj(f)
		}
	}
	return d.shape.fill(overlay(nest(obj(defaults), "interface"), config))
}

func (d *device) readOperational(q *request, include, omit pointers) reply {
	if q.query.Has("diff") {
		return failure(http.StatusBadRequest, "diff needs a configuration revision in rev")
	}
	var wanted pointers
	for _, keys := range include {
		wanted = append(wanted, slices.Concat(q.path, keys))
	}
	if len(d.names) >= crashingPorts && wanted.below("interface").below("*").whole() {
		clear(d.tokens)
		return failure(http.StatusBadGateway, "Bad Gateway")
	}
	body := d.operational(wanted).at(q.path...)
	if body == nil {
		if d.exists(d.running, q.path) && !q.under("mlag") {
			return ok(empty)
		}
		return notFound
	}
	return ok(overlay(empty, filter(body, include, omit)))
}
