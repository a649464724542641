package conf

import (
	"hash/maphash"
	"iter"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/lossless-fabric/lossless/internal/portname"
)

// Node is a read-only index of a Tree. Every method accepts a nil Node, which stands for "absent".
type Node struct {
	parent      *Node
	name, value string
	set         bool
	// The children are a list, and past fewChildren a hash table as well. A map costs too much to make for so many small nodes.
	count       int32
	first, next *Node
	table       []*Node // a power of two long, and at most half full
	keys        atomic.Pointer[[]string]
}

const fewChildren = 4

var seed = maphash.MakeSeed()

// Index builds the nested view of the tree in one pass. Later edits of the tree do not show in it.
func (t Tree) Index() *Node {
	b := NewBuilder(len(t))
	for p, v := range t {
		n := b.Root
		for more := true; more; {
			var segment string
			segment, p, more = p.Cut()
			n = b.Child(n, segment)
		}
		b.Set(n, v)
	}
	return b.Root
}

// Builder makes the nested view of a document that is itself nested, without its paths.
type Builder struct {
	Root  *Node
	batch int
	spare []Node
}

// NewBuilder starts a view of about so many values.
func NewBuilder(size int) *Builder { return &Builder{Root: &Node{}, batch: size/4 + 1} }

// Child returns a child of n, which it adds if need be.
func (b *Builder) Child(n *Node, name string) *Node {
	child := n.child(name)
	if child == nil {
		if len(b.spare) == 0 {
			b.spare = make([]Node, b.batch)
		}
		child, b.spare = &b.spare[0], b.spare[1:]
		child.parent, child.name = n, name
		n.adopt(child)
	}
	return child
}

// Set gives n a value.
func (*Builder) Set(n *Node, value string) { n.value, n.set = value, true }

func (n *Node) child(name string) *Node {
	if n.table != nil {
		return *n.slot(name)
	}
	c := n.first
	for c != nil && c.name != name {
		c = c.next
	}
	return c
}

// slot is where the table has a child, or would have it.
func (n *Node) slot(name string) **Node {
	for i := maphash.String(seed, name); ; i++ {
		if at := &n.table[i&uint64(len(n.table)-1)]; *at == nil || (*at).name == name {
			return at
		}
	}
}

func (n *Node) adopt(child *Node) {
	child.next, n.first = n.first, child
	switch n.count++; {
	case n.count <= fewChildren:
	case 2*int(n.count) <= len(n.table):
		*n.slot(child.name) = child
	default:
		n.table = make([]*Node, max(4*len(n.table), 4*fewChildren))
		for c := n.first; c != nil; c = c.next {
			*n.slot(c.name) = c
		}
	}
}

// At descends by segments.
func (n *Node) At(segments ...string) *Node {
	for _, s := range segments {
		if n == nil {
			return nil
		}
		n = n.child(s)
	}
	return n
}

// Exists reports whether the node has a value or anything below it.
func (n *Node) Exists() bool { return n != nil }

// Lookup returns the node's own value, and whether it has one.
func (n *Node) Lookup() (string, bool) {
	if n == nil {
		return "", false
	}
	return n.value, n.set
}

// Value is the node's own value, or "".
func (n *Node) Value() string {
	v, _ := n.Lookup()
	return v
}

// Int reads the value as a decimal number.
func (n *Node) Int() (int, bool) {
	if n.Value() == "" {
		return 0, false // spares making an error
	}
	v, err := strconv.Atoi(n.Value())
	return v, err == nil
}

// Path is where the node is.
func (n *Node) Path() Path {
	if n == nil || n.parent == nil {
		return ""
	}
	return n.parent.Path().Join(n.name)
}

// Keys lists the children in natural order.
func (n *Node) Keys() []string {
	if n == nil || n.first == nil {
		return nil
	}
	keys := n.keys.Load()
	if keys == nil {
		names := make([]string, 0, n.count)
		for c := n.first; c != nil; c = c.next {
			names = append(names, c.name)
		}
		slices.Reverse(names) // to the document's order, which is often the right one
		slices.SortFunc(names, portname.Compare)
		keys = &names
		n.keys.Store(keys)
	}
	return slices.Clone(*keys)
}

// Children yields the children by name, in no order.
func (n *Node) Children() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if n == nil {
			return
		}
		for c := n.first; c != nil && yield(c.name, c); {
			c = c.next
		}
	}
}

// CopyTo writes the node and all below it into t, at their own paths.
func (n *Node) CopyTo(t Tree) {
	if n != nil {
		n.copyAt(t, n.Path())
	}
}

func (n *Node) copyAt(t Tree, at Path) {
	if n.set {
		t[at] = n.value
	}
	for child := n.first; child != nil; child = child.next {
		child.copyAt(t, at.Join(child.name))
	}
}
