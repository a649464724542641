package quickjson

import "strings"

// Strings reads an object whose values are all strings, such as a Redis hash. The map may share text's memory.
// It reports false for anything else, which is for Unmarshal.
func Strings[M ~map[string]string](text string) (M, bool) {
	r := NewReader(text)
	m, ok := readStrings[M](r)
	return m, ok && r.End() == nil
}

// Rows is Strings for an object of such objects.
func Rows[M ~map[string]string](text string) (map[string]M, bool) {
	r, rows := NewReader(text), map[string]M{}
	all := r.Kind() == '{'
	for name := range r.Members() {
		if all {
			rows[name], all = readStrings[M](r)
		}
	}
	return rows, all && r.End() == nil
}

func readStrings[M ~map[string]string](r *Reader) (m M, all bool) {
	if r.Kind() != '{' {
		return nil, false
	}
	body, _, _ := strings.Cut(r.text[r.at:], "}")
	m, all = make(M, strings.Count(body, `":`)), true
	for name := range r.Members() {
		if all = all && r.Kind() == '"'; all {
			m[name] = r.Text()
		}
	}
	return m, all
}
