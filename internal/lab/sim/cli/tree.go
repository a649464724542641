package cli

import (
	"slices"
	"strings"
)

// Tree is an indented configuration. No method changes it in place, so the running configuration,
// the saved one and every checkpoint share what they have in common.
type Tree []Node

// Node is a line and the lines under it.
type Node struct {
	Line string
	Kids Tree
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// ParseTree nests lines by indentation, dropping blank lines and "!" comments.
func ParseTree(text string) Tree {
	var lines []string
	for line := range strings.Lines(text) {
		if s := strings.TrimSpace(line); s != "" && s[0] != '!' {
			lines = append(lines, line)
		}
	}
	return nest(lines)
}

func nest(lines []string) (t Tree) {
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && indent(lines[end]) > indent(lines[0]) {
			end++
		}
		t = append(t, Node{strings.TrimSpace(lines[0]), nest(lines[1:end])})
		lines = lines[end:]
	}
	return t
}

// Starts reports whether the line begins with these whole words.
func (n Node) Starts(words string) bool {
	return strings.HasPrefix(n.Line, words) && (len(n.Line) == len(words) || n.Line[len(words)] == ' ')
}

// Index returns the position of exactly this line, or -1.
func (t Tree) Index(line string) int {
	return slices.IndexFunc(t, func(n Node) bool { return n.Line == line })
}

// Has reports whether exactly this line is there.
func (t Tree) Has(line string) bool { return t.Index(line) >= 0 }

// Under returns the lines under this one, if any.
func (t Tree) Under(line string) Tree {
	if i := t.Index(line); i >= 0 {
		return t[i].Kids
	}
	return nil
}

// Value returns the rest of the first line that starts with the words, or "".
func (t Tree) Value(words string) string {
	for _, n := range t {
		if n.Starts(words) {
			return strings.TrimSpace(n.Line[len(words):])
		}
	}
	return ""
}

// Keep returns the nodes that pass the test.
func (t Tree) Keep(test func(Node) bool) Tree {
	return slices.DeleteFunc(slices.Clone(t), func(n Node) bool { return !test(n) })
}

// Without drops every line that starts with the words.
func (t Tree) Without(words string) Tree {
	return t.Keep(func(n Node) bool { return !n.Starts(words) })
}

// Set puts line in the place of the first that starts with the words, keeping what is under it,
// or else at the end.
func (t Tree) Set(words, line string) Tree {
	i := slices.IndexFunc(t, func(n Node) bool { return n.Starts(words) })
	if i < 0 {
		return slices.Concat(t, Tree{{Line: line}})
	}
	t = slices.Clone(t)
	t[i].Line = line
	return t
}

// Edit replaces the lines under path with what fn makes of them, creating the path if need be.
func (t Tree) Edit(path []string, fn func(Tree) Tree) Tree {
	if len(path) == 0 {
		return fn(t)
	}
	i := t.Index(path[0])
	if i < 0 {
		return slices.Concat(t, Tree{{path[0], Tree(nil).Edit(path[1:], fn)}})
	}
	t = slices.Clone(t)
	t[i].Kids = t[i].Kids.Edit(path[1:], fn)
	return t
}

// Equal compares lines and their order, at every depth.
func (t Tree) Equal(other Tree) bool {
	return slices.EqualFunc(t, other, func(a, b Node) bool { return a.Line == b.Line && a.Kids.Equal(b.Kids) })
}

// Text prints the tree, indenting each level by step.
func (t Tree) Text(step string) string {
	var out strings.Builder
	t.print(&out, "", step)
	return out.String()
}

func (t Tree) print(out *strings.Builder, margin, step string) {
	for _, n := range t {
		out.WriteString(margin)
		out.WriteString(n.Line)
		out.WriteByte('\n')
		if len(n.Kids) > 0 {
			n.Kids.print(out, margin+step, step)
		}
	}
}
