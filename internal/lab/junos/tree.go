package junos

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// node is a configured statement. None is changed in place, so the candidate and fifty rollbacks
// share what they have in common. The readers all accept nil.
type node struct {
	*statement
	key      string
	values   []string
	kids     []*node
	inactive bool
}

// path leads down from the root. Its nodes have no children; the last may have values.
type path []node

var empty = &node{statement: schema}

func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	return n.kids
}

// all returns the entries of a list.
func (n *node) all(keyword string) (entries []*node) {
	for _, k := range n.children() {
		if k.keyword == keyword {
			entries = append(entries, k)
		}
	}
	return entries
}

func (n *node) entry(keyword, key string) *node {
	for _, k := range n.children() {
		if k.key == key && k.keyword == keyword {
			return k
		}
	}
	return nil
}

// at descends through containers, and through the first entry of a list.
func (n *node) at(keywords ...string) *node {
	for _, keyword := range keywords {
		i := slices.IndexFunc(n.children(), func(k *node) bool { return k.keyword == keyword })
		if i < 0 {
			return nil
		}
		n = n.kids[i]
	}
	return n
}

func (n *node) has(keywords ...string) bool { return n.at(keywords...) != nil }

func (n *node) list(keywords ...string) []string {
	if n = n.at(keywords...); n == nil {
		return nil
	}
	return n.values
}

// value returns a leaf's value or a list's first key, or "".
func (n *node) value(keywords ...string) string {
	switch n = n.at(keywords...); {
	case n == nil:
		return ""
	case len(n.values) > 0:
		return n.values[0]
	}
	return n.key
}

func (n *node) index(like *node) int {
	return slices.IndexFunc(n.children(), func(k *node) bool { return k.statement == like.statement && k.key == like.key })
}

func (n *node) counterpart(like *node) *node {
	if i := n.index(like); i >= 0 {
		return n.kids[i]
	}
	return nil
}

func (n *node) withKids(kids []*node) *node {
	c := *n
	c.kids = kids
	return &c
}

// put adds or replaces a child, in the device's order.
func (n *node) put(kid *node) *node {
	kids := append(make([]*node, 0, len(n.kids)+1), n.kids...)
	if i := n.index(kid); i >= 0 {
		kids[i] = kid
		return n.withKids(kids)
	}
	if kid.is(choice) {
		kids = slices.DeleteFunc(kids, func(k *node) bool { return k.is(choice) })
	}
	i := len(kids)
	for i > 0 && (kids[i-1].order > kid.order || kid.is(sorted) && kids[i-1].statement == kid.statement && comparePorts(kids[i-1].key, kid.key) > 0) {
		i--
	}
	return n.withKids(slices.Insert(kids, i, kid))
}

// set merges a statement in. The values of a leaf-list join those already there.
func (n *node) set(p path) *node {
	if len(p) == 0 {
		return n
	}
	kid := node{statement: p[0].statement, key: p[0].key}
	if old := n.counterpart(&kid); old != nil {
		kid = *old
	}
	if kid.kind == leaf {
		kid.values = nil
	}
	for _, v := range p[0].values {
		if !slices.Contains(kid.values, v) {
			kid.values = append(slices.Clip(kid.values), v)
		}
	}
	if next := kid.set(p[1:]); !next.hollow() {
		return n.put(next)
	}
	return n
}

func (n *node) hollow() bool {
	return len(n.kids) == 0 && (n.kind == container && !n.is(keep) || n.is(prune))
}

// change replaces what p names with fn's result, nil to remove it, and reports whether it was
// there. A list without a key stands for all its entries, and the start of a verbatim line for it.
func (n *node) change(p path, fn func(*node) *node) (*node, bool) {
	var kids []*node
	found := false
	for _, k := range n.kids {
		want := p[0].key
		if k.statement == p[0].statement && (k.key == want || want == "" || k.kind == verbatim && strings.HasPrefix(k.key, want+" ")) {
			hit := true
			if len(p) == 1 {
				k = fn(k)
			} else if k, hit = k.change(p[1:], fn); k.hollow() {
				k = nil
			}
			found = found || hit
		}
		if k != nil {
			kids = append(kids, k)
		}
	}
	return n.withKids(kids), found
}

// remove deletes a statement, or the given values of a leaf-list.
func (n *node) remove(p path) (*node, bool) {
	values, present := p[len(p)-1].values, true
	next, found := n.change(p, func(k *node) *node {
		if k.kind != leafList || len(values) == 0 {
			return nil
		}
		c := *k
		c.values = slices.DeleteFunc(slices.Clone(k.values), func(v string) bool { return slices.Contains(values, v) })
		if present = len(c.values) < len(k.values); len(c.values) == 0 {
			return nil
		}
		return &c
	})
	return next, found && present
}

func (n *node) equal(o *node) bool {
	if n == o || n == nil || o == nil {
		return n == o
	}
	return n.statement == o.statement && n.key == o.key && n.inactive == o.inactive &&
		slices.Equal(n.values, o.values) && slices.EqualFunc(n.kids, o.kids, (*node).equal)
}

// comparePorts orders names with their numbers compared as numbers, and physical ports first.
func comparePorts(a, b string) int {
	return cmp.Or(cmp.Compare(strings.Count(b, "/"), strings.Count(a, "/")), sim.Natural(a, b))
}
