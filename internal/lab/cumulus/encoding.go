package cumulus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// String is the value as compact JSON.
func (n *node) String() string { return string(n.appendJSON(nil)) }

func (n *node) appendJSON(b []byte) []byte {
	switch {
	case n == nil || n.kind == kindNull:
		return append(b, "null"...)
	case n.kind == kindString:
		return sim.AppendQuoted(b, n.text)
	case n.kind == kindLiteral:
		return append(b, n.text...)
	}
	b = append(b, '{')
	for i, e := range n.kids {
		if i > 0 {
			b = append(b, ',')
		}
		b = e.value.appendJSON(append(sim.AppendQuoted(b, e.key), ':'))
	}
	return append(b, '}')
}

func parseJSON(data []byte) (*node, error) {
	if !json.Valid(data) {
		return nil, errors.New("the body is not valid JSON")
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return decodeJSON(d)
}

func decodeJSON(d *json.Decoder) (*node, error) {
	token, err := d.Token()
	if err != nil {
		return nil, err
	}
	switch t := token.(type) {
	case nil:
		return null, nil
	case string:
		return str(t), nil
	case json.Delim:
		if t != '{' {
			return nil, errors.New("an array is not of type 'object': NVUE's sets are objects")
		}
	default:
		return &node{kind: kindLiteral, text: fmt.Sprint(t)}, nil
	}
	f := fields{}
	for d.More() {
		key, err := decodeJSON(d)
		if err != nil {
			return nil, err
		}
		if f[key.text], err = decodeJSON(d); err != nil {
			return nil, err
		}
	}
	_, err = d.Token()
	return obj(f), err
}

// fromYAML keeps every scalar but a number as text: a bare on is a word to NVUE.
func fromYAML(y *yaml.Node) (*node, error) {
	switch {
	case y.Kind == yaml.MappingNode:
		f := fields{}
		for i := 0; i < len(y.Content); i += 2 {
			v, err := fromYAML(y.Content[i+1])
			if err != nil {
				return nil, err
			}
			f[y.Content[i].Value] = overlay(f[y.Content[i].Value], v)
		}
		return obj(f), nil
	case y.Kind != yaml.ScalarNode:
		return nil, fmt.Errorf("line %d: want a mapping or a value, not a list or an alias", y.Line)
	case y.Tag == "!!null":
		return null, nil
	case y.Tag == "!!int":
		return scalar(y.Value), nil
	}
	return str(y.Value), nil
}

// scalar reads an untyped word.
func scalar(word string) *node {
	if digits.MatchString(word) {
		return &node{kind: kindLiteral, text: word}
	}
	return str(word)
}

func (n *node) toYAML() *yaml.Node {
	switch {
	case n.kind == kindString && n.text != "on" && n.text != "off":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: n.text}
	case n.kind != kindObject:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.text}
	}
	y := &yaml.Node{Kind: yaml.MappingNode}
	for _, e := range n.kids {
		y.Content = append(y.Content, str(e.key).toYAML(), e.value.toYAML())
	}
	return y
}

// startupYAML is a configuration as nv config show prints it.
func startupYAML(header, config *node) string {
	var out strings.Builder
	e := yaml.NewEncoder(&out)
	e.SetIndent(2)
	if err := errors.Join(e.Encode([]*yaml.Node{nest(header, "header").toYAML(), nest(fold(config, ""), "set").toYAML()}), e.Close()); err != nil {
		return "# " + err.Error() + "\n"
	}
	return out.String()
}
