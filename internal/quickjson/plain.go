package quickjson

import "strings"

// Strings reads an object whose values are all strings, such as a Redis hash. The map may share text's memory.
// It reports false for anything else, and for escapes and text beyond ASCII: those are for Unmarshal.
func Strings[M ~map[string]string](text string) (M, bool) {
	m, rest, ok := plainStrings[M](text)
	return m, ok && skipSpace(rest) == ""
}

// Rows is Strings for an object of such objects.
func Rows[M ~map[string]string](text string) (map[string]M, bool) {
	rows := map[string]M{}
	rest, ok := members(text, func(name, text string) (rest string, ok bool) {
		rows[name], rest, ok = plainStrings[M](text)
		return rest, ok
	})
	return rows, ok && skipSpace(rest) == ""
}

func plainStrings[M ~map[string]string](text string) (m M, rest string, ok bool) {
	body, _, _ := strings.Cut(text, "}")
	m = make(M, strings.Count(body, `":`))
	rest, ok = members(text, func(name, text string) (rest string, ok bool) {
		m[name], rest, ok = plainString(text)
		return rest, ok
	})
	return m, rest, ok
}

// members reads an object. value reads the value at the start of its text, and returns what follows.
func members(text string, value func(name, text string) (rest string, ok bool)) (rest string, ok bool) {
	if text, ok = token(text, '{'); !ok {
		return "", false
	}
	if rest, ok := token(text, '}'); ok {
		return rest, true
	}
	for more := true; more; text, more = token(text, ',') {
		var name string
		if name, text, ok = plainString(text); ok {
			text, ok = token(text, ':')
		}
		if ok {
			text, ok = value(name, text)
		}
		if !ok {
			return "", false
		}
	}
	return token(text, '}')
}

func plainString(text string) (value, rest string, ok bool) {
	if text, ok = token(text, '"'); !ok {
		return "", "", false
	}
	for i, c := range []byte(text) {
		if c == '"' {
			return text[:i], text[i+1:], true
		}
		if c < ' ' || c > '~' || c == '\\' {
			break
		}
	}
	return "", "", false
}

func token(text string, want byte) (rest string, ok bool) {
	if text = skipSpace(text); text == "" || text[0] != want {
		return text, false
	}
	return text[1:], true
}

func skipSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\n' || text[0] == '\t' || text[0] == '\r') {
		text = text[1:]
	}
	return text
}
