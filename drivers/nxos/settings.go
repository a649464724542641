package nxos

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Paths follow the running configuration: block, name, class, then a line's keyword. The value is
// the rest of the line.
const (
	classMaps  = "class-map type qos"
	systemQoS  = "system qos"
	interfaces = "interface"
)

// kind is a type of policy-map.
type kind string

const (
	classifying kind = "policy-map type qos"
	queuing     kind = "policy-map type queuing"
	network     kind = "policy-map type network-qos"
)

var kinds = []kind{network, queuing, classifying}

func (k kind) word() string { return strings.TrimPrefix(string(k), "policy-map type ") }

// classLine is the line that enters a class of such a policy.
func (k kind) classLine(class string) string {
	if k == classifying {
		return "class " + class
	}
	return "class type " + k.word() + " " + class
}

// keyword is the start of a line, which a later line with the same start replaces.
type keyword string

const (
	keyMTU        keyword = "mtu"
	keyPFC        keyword = "priority-flow-control mode"
	keyWatchdog   keyword = "priority-flow-control watch-dog-interval"
	keyInterval   keyword = "priority-flow-control watch-dog interval"
	keyMultiplier keyword = "priority-flow-control watch-dog shutdown-multiplier"
	keyOverride   keyword = "priority-flow-control override-interface mode"
	keyPauseIn    keyword = "flowcontrol receive"
	keyPauseOut   keyword = "flowcontrol send"
	keyClassifier keyword = "service-policy type qos input"
	keyMarker     keyword = "service-policy type qos output"
	keyQueuing    keyword = "service-policy type queuing output"
	keyQueuingIn  keyword = "service-policy type queuing input"
	keyNetwork    keyword = "service-policy type network-qos"

	keyGroup     keyword = "set qos-group"
	keySetDSCP   keyword = "set dscp"
	keySetCoS    keyword = "set cos"
	keyBandwidth keyword = "bandwidth"
	keyPriority  keyword = "priority"
	keyWRED      keyword = "random-detect"
	keyAFD       keyword = "afd"
	keyLimit     keyword = "queue-limit"
	keyPause     keyword = "pause"
	keyPolice    keyword = "police"
	keyShape     keyword = "shape"
)

// attachments gives the kind of policy that each service-policy line names.
var attachments = map[keyword]kind{
	keyClassifier: classifying, keyMarker: classifying, keyQueuing: queuing, keyQueuingIn: queuing, keyNetwork: network,
}

// interfaceKeys are the interface lines in Settings, in the order in which they are sent.
var interfaceKeys = []keyword{keyPauseIn, keyPauseOut, keyMTU, keyQueuingIn, keyQueuing, keyPFC, keyWatchdog, keyMarker, keyClassifier}

func (k keyword) with(value string) string { return strings.TrimSpace(string(k) + " " + value) }

// lines is the body of one block.
type lines map[keyword]string

func (l lines) has(k keyword) bool {
	_, ok := l[k]
	return ok
}

func (l lines) store(t conf.Tree, at conf.Path) {
	for k, v := range l {
		t[at.Join(string(k))] = v
	}
}

// blocks holds bodies by name.
type blocks map[string]lines

// open returns a block, adding it if it is new.
func (b blocks) open(name string) lines {
	if b[name] == nil {
		b[name] = lines{}
	}
	return b[name]
}

func (b blocks) names() []string { return sortedKeys(b) }

func sortedKeys[V any](m map[string]V) []string {
	return slices.SortedFunc(maps.Keys(m), portname.Compare)
}

// ref names a policy-map. Each kind has its own names.
type ref struct {
	kind kind
	name string
}

func (r ref) String() string { return string(r.kind) + " " + r.name }

type policy struct {
	classes blocks
	// order is kept for type qos only, where the first match wins. class-default is last and not in it.
	order []string
}

func newPolicy() *policy { return &policy{classes: blocks{}} }

func (p *policy) clone() *policy {
	out := &policy{classes: make(blocks, len(p.classes)), order: slices.Clone(p.order)}
	for name, body := range p.classes {
		out.classes[name] = maps.Clone(body)
	}
	return out
}

func (p *policy) equal(other *policy) bool {
	return p != nil && other != nil && slices.Equal(p.order, other.order) && maps.EqualFunc(p.classes, other.classes, maps.Equal)
}

// enter returns a class, adding it last if it is new.
func (p *policy) enter(k kind, class string) lines {
	if p.classes[class] == nil && k == classifying && class != classDefault {
		p.order = append(p.order, class)
	}
	return p.classes.open(class)
}

func (p *policy) drop(class string) {
	delete(p.classes, class)
	p.order = slices.DeleteFunc(p.order, func(name string) bool { return name == class })
}

func (p *policy) uses(k keyword) bool {
	for _, body := range p.classes {
		if body.has(k) {
			return true
		}
	}
	return false
}

func (p *policy) store(t conf.Tree, r ref) {
	at := conf.P(string(r.kind), r.name)
	t[at] = strings.Join(p.order, " ")
	for class, body := range p.classes {
		t[at.Join(class)] = ""
		body.store(t, at.Join(class))
	}
}

// field is a packet field that a class-map matches by value.
type field int

const (
	byDSCP field = iota
	byCoS
	byPrecedence
)

var fieldWords = [...]string{"match dscp", "match cos", "match precedence"}

const (
	matchAll = "match-all"
	matchAny = "match-any"
	matchACL = "match access-group name "
)

type classMap struct {
	mode   string
	values [len(fieldWords)]qos.DSCPSet // one bit per value, whatever the field
	others []string                     // whole lines, sorted
}

func (c *classMap) clone() *classMap {
	return &classMap{mode: c.mode, values: c.values, others: slices.Clone(c.others)}
}

func (c *classMap) equal(other *classMap) bool {
	return c != nil && other != nil && c.mode == other.mode && c.values == other.values && slices.Equal(c.others, other.others)
}

// only reports whether the class-map matches on no field but f.
func (c *classMap) only(f field) bool {
	rest := c.values
	rest[f] = 0
	return len(c.others) == 0 && rest == [len(fieldWords)]qos.DSCPSet{}
}

// matchLines writes what c matches and other does not.
func (c *classMap) matchLines(other *classMap) []string {
	var out []string
	for f, words := range fieldWords {
		if set := c.values[f] &^ other.values[f]; set != 0 {
			out = append(out, words+" "+set.String())
		}
	}
	for _, line := range c.others {
		if !slices.Contains(other.others, line) {
			out = append(out, line)
		}
	}
	return out
}

func (c *classMap) store(t conf.Tree, name string) {
	at := conf.P(classMaps, name)
	t[at] = c.mode
	for f, words := range fieldWords {
		for _, v := range c.values[f].Values() {
			t[at.Join(words, strconv.Itoa(v))] = ""
		}
	}
	for _, line := range c.others {
		t[at.Join(line)] = ""
	}
}

// settings is the typed form of a Settings tree.
type settings struct {
	classMaps      map[string]*classMap
	policies       map[ref]*policy
	system, global lines
	interfaces     blocks
}

func newSettings() *settings {
	return &settings{classMaps: map[string]*classMap{}, policies: map[ref]*policy{}, system: lines{}, global: lines{}, interfaces: blocks{}}
}

func (s *settings) openClassMap(name string) *classMap {
	if s.classMaps[name] == nil {
		s.classMaps[name] = &classMap{mode: matchAll}
	}
	return s.classMaps[name]
}

func (s *settings) openPolicy(r ref) *policy {
	if s.policies[r] == nil {
		s.policies[r] = newPolicy()
	}
	return s.policies[r]
}

// refs lists the policies of one kind by name.
func (s *settings) refs(k kind) []ref {
	var out []ref
	for r := range s.policies {
		if r.kind == k {
			out = append(out, r)
		}
	}
	slices.SortFunc(out, func(a, b ref) int { return portname.Compare(a.name, b.name) })
	return out
}

func (s *settings) freePolicy(k kind, stem string) ref {
	return ref{k, freeName(stem, func(name string) bool { return s.policies[ref{k, name}] != nil })}
}

// split cuts a path into its first four segments, and counts them.
func split(p conf.Path) (segments [4]string, n int) {
	for more := true; more && n < len(segments); n++ {
		segments[n], p, more = p.Cut()
	}
	return segments, n
}

// loadSettings reads a tree, or any subset of one. Paths that are not settings are left out.
func loadSettings(t conf.Tree) *settings {
	s := newSettings()
	for path, value := range t {
		switch at, n := split(path); {
		case at[0] == interfaces && n == 3:
			s.interfaces.open(at[1])[keyword(at[2])] = value
		case at[0] == systemQoS && n == 2:
			s.system[keyword(at[1])] = value
		case n == 1 && strings.HasPrefix(at[0], "priority-flow-control "):
			s.global[keyword(at[0])] = value
		case at[0] == classMaps && n > 1:
			c := s.openClassMap(at[1])
			if f := slices.Index(fieldWords[:], at[2]); f >= 0 {
				c.values[f] |= qos.DSCPs(number(at[3], -1))
			} else if n > 2 {
				c.others = append(c.others, at[2])
			} else {
				c.mode = value
			}
		case slices.Contains(kinds, kind(at[0])) && n > 1:
			switch p := s.openPolicy(ref{kind(at[0]), at[1]}); n {
			case 2:
				p.order = strings.Fields(value)
			case 3:
				p.classes.open(at[2])
			default:
				p.classes.open(at[2])[keyword(at[3])] = value
			}
		}
	}
	for _, c := range s.classMaps {
		slices.Sort(c.others)
	}
	// A merge can leave the order and the classes at odds: the classes decide what exists.
	for _, r := range s.refs(classifying) {
		p := s.policies[r]
		p.order = slices.DeleteFunc(p.order, func(class string) bool { return p.classes[class] == nil })
		for _, class := range p.classes.names() {
			if class != classDefault && !slices.Contains(p.order, class) {
				p.order = append(p.order, class)
			}
		}
	}
	return s
}

func (s *settings) tree() conf.Tree {
	t := conf.Tree{}
	for name, c := range s.classMaps {
		c.store(t, name)
	}
	for r, p := range s.policies {
		p.store(t, r)
	}
	s.system.store(t, systemQoS)
	s.global.store(t, "")
	for name, body := range s.interfaces {
		body.store(t, conf.P(interfaces, name))
	}
	return t
}
