package quickjson

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

var values = []string{
	`[1, -0.5e+3, 18446744073709551615, true, false, null, {"a": [[], {}], "\u00e9\\": "\ud83d\ude00"}]`, `0`, "\"\xff\"",
	`01`, `1.`, `-`, `nul`, `nulls`, `[1,]`, `[,1]`, `[1 2]`, `[1}`, `{"a":}`, `{1:2}`, `"\x"`, `"\`, `"a`, `[`, "1\x00",
}

func decode(r *Reader) any {
	switch r.Kind() {
	case '{':
		object := map[string]any{}
		for name := range r.Members() {
			object[name] = decode(r)
		}
		return object
	case '[':
		list := []any{}
		for range r.Items() {
			list = append(list, decode(r))
		}
		return list
	case '"':
		return r.Text()
	case 't', 'f':
		return r.Text() == "true"
	case 'n':
		r.Text()
		return nil
	}
	return json.Number(r.Text())
}

// readsAsEncodingJSON runs on the seeds of FuzzPlain too.
func readsAsEncodingJSON(t *testing.T, text string) {
	if strings.Count(text, "[")+strings.Count(text, "{") > maxDepth {
		return
	}
	read, skipped := NewReader(text), NewReader(text)
	got, valid := decode(read), json.Valid([]byte(text))
	if skipped.Text(); (read.End() == nil) != valid || (skipped.End() == nil) != valid {
		t.Fatalf("%q is valid: %t; reading gives %v, and skipping %v", text, valid, read.End(), skipped.End())
	}
	var want any
	d := json.NewDecoder(strings.NewReader(text))
	if d.UseNumber(); valid && (d.Decode(&want) != nil || !reflect.DeepEqual(got, want)) {
		t.Errorf("%q reads as %v; encoding/json has %v", text, got, want)
	}
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": [1, 2`:            "not valid JSON at byte 11: it is cut short",
		`{"a" 1}`:                "not valid JSON at byte 5: a colon was expected",
		`{} switch#`:             "text follows the JSON document at byte 3",
		strings.Repeat("[", 1e6): "not valid JSON at byte 100: less nesting was expected",
	} {
		r := NewReader(text)
		if r.Text(); r.End() == nil || r.End().Error() != want {
			t.Errorf("%.20q gives %v, not %s", text, r.End(), want)
		}
	}
}
