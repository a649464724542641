package nxos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/lab/sim/cli"
)

// object is a JSON object in the switch's order: each item is an encoded `"key": value`.
type object []string

func (o object) String() string { return "{" + strings.Join(o, ", ") + "}" }

func str(key, value string) string {
	return `"` + key + `": ` + string(sim.AppendQuoted(make([]byte, 0, 32), value))
}

func num(key string, value uint64) string { return `"` + key + `": ` + strconv.FormatUint(value, 10) }

// table gives one row as an object and several as an array, and nothing for none.
func table(name string, rows ...object) object {
	if len(rows) == 0 {
		return object{}
	}
	// The text is joined once, since a reply's tables nest four deep.
	parts := append(make([]string, 0, 7+len(rows)*(2*len(rows[0])+2)), `"TABLE_`, name, `": {"ROW_`, name, `": `, either(len(rows) > 1, "[", ""))
	for i, row := range rows {
		parts = append(parts, either(i > 0, ", {", "{"))
		for j, item := range row {
			parts = append(parts, either(j > 0, ", ", ""), item)
		}
		parts = append(parts, "}")
	}
	return object{strings.Join(append(parts, either(len(rows) > 1, "]}", "}")), "")}
}

func (s *session) printf(format string, args ...any) {
	if !s.jsonOnly {
		fmt.Fprintf(&s.text, format, args...)
	}
}

type pipe struct {
	verb string
	call cli.Call
}

var pipeMode = cli.NewMode("", nil, []cli.Command[string]{
	{Pattern: "json", Action: "json"},
	{Pattern: "json-pretty", Action: "json-pretty"},
	{Pattern: "no-more", Action: "no-more"},
	{Pattern: "(include | grep | egrep) [-i] <pattern...>", Action: "include"},
	{Pattern: "exclude [-i] <pattern...>", Action: "exclude"},
	{Pattern: "begin [-i] <pattern...>", Action: "begin"},
	{Pattern: "section <pattern...>", Action: "section"},
}...)

var showVerb = regexp.MustCompile(`(?i)^\s*sh(ow?)?\s`)

// splitPipes separates a show command from its pipes. In other commands "|" is text.
func splitPipes(text string) (command string, pipes []pipe, err error) {
	if !showVerb.MatchString(text) {
		return text, nil, nil
	}
	var parts []string
	quoted, start := false, 0
	for i, r := range text {
		if quoted = quoted != (r == '"' || r == '\''); r == '|' && !quoted {
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	parts = append(parts, text[start:])
	offset := len(parts[0]) + 1
	for _, part := range parts[1:] {
		verb, call, syntax := pipeMode.Match(part)
		if syntax != nil {
			syntax.Offset += offset
			return "", nil, syntax
		}
		pipes = append(pipes, pipe{verb, call})
		offset += len(part) + 1
	}
	return parts[0], pipes, nil
}

// reply prints the current command's output through its pipes, which begin at offset.
func (s *session) reply(pipes []pipe, offset int) (err error) {
	text, length := s.text.String(), s.term.Length
	defer func() { s.term.Length = length }()
	for _, p := range pipes {
		switch p.verb {
		case "no-more":
			s.term.Length = 0
		case "json", "json-pretty":
			if s.json == nil {
				return &cli.SyntaxError{Problem: cli.Invalid, Offset: offset + 2}
			}
			text, err = s.json.render(p.verb == "json-pretty")
		default:
			text, err = cli.Filter(text, p.verb, p.call.Arg("pattern"), p.call.Has("-i"))
		}
		if err != nil {
			return refusal("ERROR: " + err.Error()) // invented
		}
	}
	s.term.Print(text)
	return nil
}

// render ends without a newline, so the prompt follows the brace. Nothing to show is no output.
func (o object) render(pretty bool) (string, error) {
	if len(o) == 0 {
		return "", nil
	}
	if !pretty {
		return o.String(), nil
	}
	var out bytes.Buffer
	err := json.Indent(&out, []byte(o.String()), "", "    ")
	return out.String(), err
}
