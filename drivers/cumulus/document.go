package cumulus

import (
	"errors"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/quickjson"
)

const (
	// null stands for JSON's null in a flattened document.
	null = "\x00"
	// maxPaths and maxDepth bound what aliases and ranges may expand to.
	maxPaths = 1 << 20
	maxDepth = 40
)

var errTooLarge = errors.New("it expands to more than any switch holds")

// indexJSON reads a document. An empty object has the value "", and list items have their position
// as key. Numbers keep their digits: counters need all 64 bits.
func indexJSON(data []byte) (*conf.Node, error) {
	const bytesPerValue = 32
	defer cpu.Turn()()
	r := &jsonReader{Reader: quickjson.NewReader(string(data)), Builder: conf.NewBuilder(len(data) / bytesPerValue)}
	if r.value(r.Root, 0); r.tooDeep {
		return nil, errTooLarge
	}
	if err := r.End(); err != nil {
		return nil, err
	}
	return r.Root, nil
}

type jsonReader struct {
	*quickjson.Reader
	*conf.Builder
	tooDeep bool
}

func (r *jsonReader) value(n *conf.Node, depth int) {
	if depth == maxDepth && (r.Kind() == '{' || r.Kind() == '[') {
		r.tooDeep = true
		return
	}
	empty := true
	switch r.Kind() {
	case '{':
		for name := range r.Members() {
			empty = false
			r.value(r.Child(n, name), depth+1)
		}
	case '[':
		for i := range r.Items() {
			empty = false
			r.value(r.Child(n, strconv.Itoa(i)), depth+1)
		}
	case 'n':
		r.Text()
		r.Set(n, null)
		return
	default:
		r.Set(n, r.Text())
		return
	}
	if empty {
		r.Set(n, "")
	}
}

// flattenJSON turns a document into paths.
func flattenJSON(data []byte) (conf.Tree, error) {
	root, err := indexJSON(data)
	t := conf.Tree{}
	root.CopyTo(t)
	delete(t, "")
	return t, err
}

// flattenYAML does the same for YAML. It reads nodes, so that a bare "on" stays a word.
func flattenYAML(data []byte) (conf.Tree, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	t, visited := conf.Tree{}, 0
	var walk func(n *yaml.Node, at conf.Path, depth int) bool
	walk = func(n *yaml.Node, at conf.Path, depth int) bool {
		if visited++; visited > maxPaths || depth > maxDepth {
			return false
		}
		switch {
		case n.Kind == yaml.AliasNode:
			return walk(n.Alias, at, depth+1)
		case n.Tag == "!!null":
			t[at] = null
		case len(n.Content) == 0:
			t[at] = n.Value
		}
		for i, child := range n.Content {
			below := at
			switch {
			case n.Kind == yaml.SequenceNode:
				below = at.Join(strconv.Itoa(i))
			case n.Kind == yaml.MappingNode && i%2 == 0:
				continue
			case n.Kind == yaml.MappingNode && n.Content[i-1].Tag != "!!merge":
				below = at.Join(n.Content[i-1].Value)
			}
			if !walk(child, below, depth+1) {
				return false
			}
		}
		return true
	}
	if !walk(&root, "", 0) {
		return nil, errTooLarge
	}
	delete(t, "")
	return t, nil
}

// text is a node's value, with null read as absent.
func text(n *conf.Node) string {
	if v := n.Value(); v != null {
		return v
	}
	return ""
}

// number is a node's value, or fallback when it has none.
func number(n *conf.Node, fallback int) int {
	if v, ok := n.Int(); ok {
		return v
	}
	return fallback
}

// leaves calls visit with the words from n down to each node that has no children.
func leaves(n *conf.Node, words []string, visit func(words []string, value string) error) error {
	keys := n.Keys()
	if n != nil && len(keys) == 0 {
		return visit(words, n.Value())
	}
	for _, key := range keys {
		if err := leaves(n.At(key), append(words[:len(words):len(words)], key), visit); err != nil {
			return err
		}
	}
	return nil
}
