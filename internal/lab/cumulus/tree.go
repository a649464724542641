package cumulus

import (
	"slices"
	"strconv"
	"strings"
)

type kind uint8

const (
	kindObject kind = iota
	kindString
	kindLiteral // a number or boolean, as JSON text
	kindNull
)

// node is an immutable JSON value, so that revisions and ports can share subtrees. nil is absent.
type node struct {
	kind kind
	text string
	kids []entry // sorted by key
}

type entry struct {
	key   string
	value *node
}

type fields map[string]*node

var (
	empty = &node{}
	null  = &node{kind: kindNull}
)

func str(s string) *node { return &node{kind: kindString, text: s} }

func num[T int | uint64](n T) *node {
	if n < 0 {
		return &node{kind: kindLiteral, text: strconv.Itoa(int(n))}
	}
	return &node{kind: kindLiteral, text: strconv.FormatUint(uint64(n), 10)}
}

// obj builds an object of the fields that are not nil.
func obj(f fields) *node {
	n := &node{kids: make([]entry, 0, len(f))}
	for k, v := range f {
		if v != nil {
			n.kids = append(n.kids, entry{k, v})
		}
	}
	return n.sorted()
}

func (n *node) sorted() *node {
	slices.SortFunc(n.kids, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return n
}

// count is one counter of counts.
type count struct {
	key   string
	value uint64
}

// counts is obj for counters, of which one reply has thousands.
func counts(all ...count) *node {
	nodes, kids := make([]node, len(all)+1), make([]entry, len(all))
	for i, c := range all {
		nodes[i+1] = node{kind: kindLiteral, text: strconv.FormatUint(c.value, 10)}
		kids[i] = entry{c.key, &nodes[i+1]}
	}
	nodes[0].kids = kids
	return nodes[0].sorted()
}

// nest puts v at a path in an otherwise empty tree.
func nest(v *node, path ...string) *node {
	for _, key := range slices.Backward(path) {
		v = &node{kids: []entry{{key, v}}}
	}
	return v
}

// table is an object keyed 0 to n-1.
func table(n int, row func(i int) *node) *node {
	t := &node{kids: make([]entry, 0, n)}
	for i := range n {
		if v := row(i); v != nil {
			t.kids = append(t.kids, entry{strconv.Itoa(i), v})
		}
	}
	return t.sorted()
}

func (n *node) isObject() bool { return n != nil && n.kind == kindObject }
func (n *node) isNull() bool   { return n != nil && n.kind == kindNull }

func (n *node) entries() []entry {
	if n == nil {
		return nil
	}
	return n.kids
}

func (n *node) fields() fields {
	f := make(fields, len(n.entries()))
	for _, e := range n.entries() {
		f[e.key] = e.value
	}
	return f
}

func (n *node) at(path ...string) *node {
	for _, key := range path {
		i, ok := slices.BinarySearchFunc(n.entries(), key, func(e entry, k string) int { return strings.Compare(e.key, k) })
		if !ok {
			return nil
		}
		n = n.kids[i].value
	}
	return n
}

// word is the scalar at a path, or "".
func (n *node) word(path ...string) string {
	if n = n.at(path...); n == nil {
		return ""
	}
	return n.text
}

func (n *node) intOr(fallback int) int {
	if i, err := strconv.Atoi(n.word()); err == nil {
		return i
	}
	return fallback
}

// onOr reads a switch in any of NVUE's three spellings.
func (n *node) onOr(fallback bool) bool {
	if n == nil {
		return fallback
	}
	return n.text == "on" || n.text == "enable" || n.text == "enabled"
}

// enabled reads a feature's on-switch under either of its names.
func (n *node) enabled() bool { return n.at("enable").onOr(false) || n.at("state").onOr(false) }

// numbered calls fn for the entries keyed 0 to limit-1.
func (n *node) numbered(limit int, fn func(i int, v *node)) {
	for _, e := range n.entries() {
		if i, err := strconv.Atoi(e.key); err == nil && i >= 0 && i < limit {
			fn(i, e.value)
		}
	}
}

// overlay merges b over a, keeping nulls: it joins two patches.
func overlay(a, b *node) *node {
	if b == nil {
		return a
	}
	if !a.isObject() || !b.isObject() {
		return b
	}
	f := a.fields()
	for _, e := range b.kids {
		f[e.key] = overlay(f[e.key], e.value)
	}
	return obj(f)
}

// patched applies a merge patch to a whole configuration.
func patched(config, patch *node) *node {
	if out := patchAt(config, patch, ""); out != nil {
		return out
	}
	return empty
}

func patchAt(base, patch *node, key string) *node {
	switch {
	case patch == nil:
		return base
	case patch.isNull():
		return nil
	case !patch.isObject():
		return patch
	case len(patch.kids) == 0 && base.isObject():
		return base
	case len(patch.kids) == 0:
		return empty
	}
	f := base.fields()
	for _, e := range patch.kids {
		f[e.key] = patchAt(f[e.key], e.value, e.key)
		if key == "state" && e.value.isObject() { // link state is a choice, not a set
			f = fields{e.key: f[e.key]}
		}
	}
	if out := obj(f); len(out.kids) > 0 {
		return out
	}
	if base.isObject() && len(base.kids) == 0 { // nothing was unset, so it stays
		return base
	}
	return nil
}

// diff is the patch that turns from into to, or nil if they are equal.
func diff(to, from *node) *node {
	switch {
	case to == from:
		return nil
	case to == nil:
		return null
	case !to.isObject() || !from.isObject():
		if from != nil && to.kind == from.kind && to.text == from.text {
			return nil
		}
		return to
	}
	f := fields{}
	for _, e := range from.kids {
		f[e.key] = null
	}
	for _, e := range to.kids {
		f[e.key] = diff(e.value, from.at(e.key))
	}
	if out := obj(f); len(out.kids) > 0 {
		return out
	}
	return nil
}

// compact makes interfaces with equal settings share one subtree.
func compact(config *node) *node {
	if config.at("interface") == nil {
		return config
	}
	seen, interfaces := fields{}, fields{}
	for _, e := range config.at("interface").kids {
		id := e.value.String()
		if seen[id] == nil {
			seen[id] = e.value
		}
		interfaces[e.key] = seen[id]
	}
	root := config.fields()
	root["interface"] = obj(interfaces)
	return obj(root)
}
