package sim

import "encoding/json"

var escaped = func() (marks [256]bool) {
	for c := range marks {
		marks[c] = c < ' ' || c > '~' || c == '"' || c == '\\'
	}
	return marks
}()

// AppendQuoted appends s as a JSON string.
func AppendQuoted(b []byte, s string) []byte {
	for _, c := range []byte(s) {
		if escaped[c] {
			quoted, _ := json.Marshal(s) // a string always encodes
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
