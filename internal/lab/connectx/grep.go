package connectx

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

var basicOperators = regexp.MustCompile(`\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|[(){}|+?]`)

// extended turns a basic regular expression into an extended one.
func extended(basic string) string {
	return basicOperators.ReplaceAllStringFunc(basic, func(s string) string {
		if len(s) == 1 {
			return `\` + s
		}
		if s[0] == '\\' && strings.ContainsAny(s[1:], "(){}|+?") {
			return s[1:]
		}
		return s
	})
}

func grepPattern(patterns []string, o options) (*matcher, error) {
	texts := strings.Split(strings.Join(patterns, "\n"), "\n")
	patterns = slices.Clone(texts)
	for i, p := range patterns {
		if o.has("F") {
			patterns[i] = regexp.QuoteMeta(p)
		} else if !o.has("E") {
			patterns[i] = extended(p)
		}
	}
	expr := "(?:" + strings.Join(patterns, "|") + ")"
	if o.has("x") {
		expr = "^" + expr + "$"
	} else if o.has("w") {
		expr = `\b` + expr + `\b`
	}
	if o.has("i") {
		expr = "(?i)" + expr
	}
	if m, ok := compiled.Get(expr); ok {
		return m, nil
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	m := &matcher{Regexp: re, anyLine: expr == "(?:.)"}
	if tree, err := syntax.Parse(expr, syntax.Perl); err == nil {
		m.needs = needles(tree)
	}
	if !o.has("F") {
		texts = strings.Split(strings.Join(patterns, "|"), "|")
	}
	plain := o.has("F") || !slices.ContainsFunc(texts, func(text string) bool { return text != regexp.QuoteMeta(text) })
	if plain && !o.has("x") && !o.has("w") && !o.has("i") {
		m.needs, m.fixed = texts, true
	}
	compiled.Add(expr, m)
	return m, nil
}

// compiled holds grep's recent patterns: thousands of hosts run the same few.
var compiled, _ = lru.New[string, *matcher](256)

// matcher is a pattern with shortcuts, since package regexp tries each alternative at each byte.
type matcher struct {
	*regexp.Regexp
	anyLine bool
	// needs, if set, holds texts of which every match has one.
	needs []string
	// fixed means that they are enough.
	fixed bool
}

func (m *matcher) matches(line string) bool {
	if m.anyLine {
		return line != ""
	}
	possible := m.needs == nil || slices.ContainsFunc(m.needs, func(text string) bool { return strings.Contains(line, text) })
	return possible && (m.fixed || m.MatchString(line))
}

func needles(re *syntax.Regexp) (texts []string) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			texts = []string{string(re.Rune)}
		}
	case syntax.OpCapture, syntax.OpConcat:
		for i := 0; texts == nil && i < len(re.Sub); i++ {
			texts = needles(re.Sub[i])
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			more := needles(sub)
			if more == nil {
				return nil
			}
			texts = append(texts, more...)
		}
	default:
	}
	return texts
}

func grep(c *call, o options) int {
	patterns := o["e"]
	if patterns == nil {
		if len(c.args) == 0 {
			return c.complain(2, "Usage: grep [OPTION]... PATTERNS [FILE]...")
		}
		patterns, c.args = c.args[:1], c.args[1:]
	}
	re, err := grepPattern(patterns, o)
	if err != nil {
		return c.fail(2, "%v", err)
	}
	limit, err := strconv.Atoi(cmp.Or(o.get("m"), "-1"))
	if err != nil {
		return c.fail(2, "invalid max count")
	}
	found, invert := false, o.has("v")
	ok := c.eachInput(o.has("s"), func(name, text string) {
		var hits []string
		for _, line := range lines(text) {
			if len(hits) != limit && re.matches(line) != invert {
				hits = append(hits, line)
			}
		}
		found = found || hits != nil
		prefix := ""
		if o.has("H") || len(c.args) > 1 && !o.has("h") {
			prefix = name + ":"
		}
		switch {
		case o.has("q"):
			return
		case o.has("l"):
			prefix, hits = "", []string{name}[:min(1, len(hits))]
		case o.has("c"):
			hits = []string{strconv.Itoa(len(hits))}
		case o.has("o"):
			var parts []string
			for _, line := range hits {
				parts = append(parts, re.FindAllString(line, -1)...)
			}
			hits = parts
		}
		for _, line := range hits {
			c.out.WriteString(prefix)
			c.out.WriteString(line)
			c.out.WriteByte('\n')
		}
	})
	if !ok && (!found || !o.has("q")) {
		return 2
	}
	return bit(!found)
}
