package nxos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/drivers/internal/indented"
)

// command is one line, less a leading "no".
type command struct {
	words   []string
	negated bool
}

func (c command) match(keywords ...string) ([]string, bool) {
	return indented.Match(c.words, keywords...)
}

func (c command) is(keywords ...string) bool {
	_, ok := c.match(keywords...)
	return ok
}

// mode reads the lines of one block, and reports whether a line was one of its own.
type mode func(command) (bool, error)

func foreignMode(command) (bool, error) { return false, nil }

// reader follows configuration modes as the CLI does, so that it reads what people type as well as
// what a switch prints. Indentation only ends a block, and only where the text uses it.
type reader struct {
	*decoder
	mode   mode // nil at the top
	margin int  // the indentation of the line that opened the mode
	nested bool // the mode has had an indented line
	// leaveClass closes a policy-map's class, and reports whether one was open.
	leaveClass func() bool
}

func (d *decoder) configuration(s indented.Section) error {
	all := commandLines(s.Text)
	usesIndentation := slices.ContainsFunc(all, func(l indented.Line) bool { return l.Indent != all[0].Indent })
	r := &reader{decoder: d}
	for i, line := range all {
		if s.Typed && wasRefused(all[i:]) {
			continue
		}
		if err := r.line(line, usesIndentation && !s.Typed); err != nil {
			return fmt.Errorf("line %d: %q: %w", s.Offset+line.Number, line.Text(), err)
		}
	}
	return nil
}

// wasRefused reports whether the first line of a terminal log was cancelled or answered with an error.
func wasRefused(from []indented.Line) bool {
	return strings.HasSuffix(from[0].Text(), "^C") || len(from) > 1 && (from[1].Text() == "^" || refuses(from[1].Text()))
}

func (r *reader) line(line indented.Line, usesIndentation bool) error {
	c := command{words: line.Words}
	if rest, ok := line.Match("no"); ok {
		c = command{words: rest, negated: true}
	}
	if len(c.words) == 0 {
		return nil
	}
	if c.is("end") || c.is("exit") {
		if c.is("end") || r.leaveClass == nil || !r.leaveClass() {
			r.mode = nil
		}
		return nil
	}
	inside := r.mode != nil && line.Indent > r.margin
	r.nested = r.nested || inside
	// The watchdog line is valid both globally and under an interface.
	global := usesIndentation && !inside && c.is("priority-f|low-control", "watch-dog-interval")
	if r.mode != nil && !global {
		if ok, err := r.mode(c); ok || err != nil {
			return err
		}
	}
	leaveClass := r.leaveClass
	r.leaveClass = nil
	next, known, err := r.top(c, inside)
	if known || !inside && r.nested {
		r.mode, r.margin, r.nested = next, line.Indent, false
	} else {
		r.leaveClass = leaveClass
	}
	return err
}

// foreignBlocks start blocks whose lines must not be taken for those of the block before.
var foreignBlocks = []string{"vlan", "router", "control-plane", "line", "route-map", "monitor", "role", "evpn", "vdc", "table-map", "template"}

// top reads a global line, and returns the mode that it opens, if any.
func (r *reader) top(c command, inside bool) (next mode, known bool, err error) {
	if rest, ok := c.match("int|erface", "breakout"); ok && !c.negated {
		r.understood = true
		return nil, true, r.breakout(rest)
	}
	if rest, ok := c.match("int|erface"); ok && len(rest) > 0 && rest[0] != "breakout" && strings.ContainsAny(strings.Join(rest, ""), "0123456789") && !slices.Contains(rest, "is") {
		next, err := r.openInterfaces(strings.Join(rest, ""), c.negated)
		return next, true, err
	}
	if rest, ok := c.match("class-m|ap"); ok {
		return r.openClassMap(rest, c.negated), true, nil
	}
	if rest, ok := c.match("policy-m|ap"); ok {
		return r.openPolicyMap(rest, c.negated), true, nil
	}
	if c.is("sys|tem", "qos") {
		r.understood = true
		return func(c command) (bool, error) { return servicePolicy(c, r.system) }, true, nil
	}
	if rest, ok := c.match("priority-f|low-control"); ok {
		// The last word is the value: "watch-dog interval 200", "watch-dog-interval on".
		if len(rest) > 1 && rest[0] != "mode" && !slices.Contains(rest, "watch-dog-interval") || len(rest) == 2 && rest[0] == "watch-dog-interval" {
			r.understood = true
			set(r.global, keyword("priority-flow-control "+strings.Join(rest[:len(rest)-1], " ")), rest[len(rest)-1], c.negated)
		}
		return nil, true, nil
	}
	if inside {
		return nil, false, nil
	}
	return r.context(c)
}

// context reads the global lines that end up in Facts.
func (r *reader) context(c command) (next mode, known bool, err error) {
	last := c.words[len(c.words)-1]
	switch {
	case c.negated:
		return nil, false, nil
	case len(c.words) == 2 && (c.is("hostname") || c.is("switchname")):
		if earlier := r.named; earlier != "" && earlier != last {
			return nil, true, fmt.Errorf("the input already holds the configuration of %s: give one device at a time", earlier)
		}
		r.facts[factHostname], r.named = last, last
	case c.is("version") && len(c.words) > 1 && strings.Contains(c.words[1], "("):
		r.facts[factRelease], r.understood = c.words[1], true
	case c.is("feature") || c.is("boot", "nxos") || c.is("username"):
		r.whole = true
	case c.is("system", "jumbomtu"):
		r.facts[factJumbo] = last
	case c.is("ip", "load-sharing", "address"):
		r.facts[factHashing] = strings.Join(c.words[2:], " ")
	case c.is("ip", "access-list") || c.is("ip", "access", "list"):
		return r.openACL(last), true, nil
	case c.is("port-profile"):
		return interfaceMode(r.profiles.open(last)), true, nil
	case c.is("vlan", "configuration"):
		body := r.vlans.open(last)
		return func(c command) (bool, error) { return servicePolicy(c, body) }, true, nil
	case slices.Contains(foreignBlocks, c.words[0]) || c.is("vrf", "context") || c.is("vpc", "domain") || c.is("ipv6", "access-list") || c.is("mac", "access-list"):
		return foreignMode, true, nil
	default:
		return nil, false, nil
	}
	return nil, true, nil
}

func set(body lines, k keyword, value string, negated bool) {
	if negated {
		delete(body, k)
	} else {
		body[k] = value
	}
}

func (r *reader) openACL(name string) mode {
	r.acls[name] = slices.Clip(r.acls[name])
	return func(c command) (bool, error) {
		entries := r.acls[name]
		sequence := 10
		if len(entries) > 0 {
			sequence += entries[len(entries)-1].sequence
		}
		if n := number(c.words[0], -1); n >= 0 {
			sequence, c.words = n, c.words[1:]
		}
		if i := slices.IndexFunc(c.words, func(word string) bool { return strings.HasPrefix(word, "[match=") }); i >= 0 {
			c.words = c.words[:i]
		}
		entry := c.is("permit") || c.is("deny")
		if entry && !c.negated {
			r.acls[name] = append(entries, aclLine{sequence, strings.Join(c.words, " ")})
		}
		return entry, nil
	}
}
