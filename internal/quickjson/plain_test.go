package quickjson

import (
	"encoding/json"
	"reflect"
	"testing"
)

type hash = map[string]string

var texts = map[string]struct{ strings, rows bool }{
	`{}`: {true, true}, ` { "a" : "1" ,"b":"}","a":""}` + "\n": {strings: true}, `{"p":{"a":"1"}, "q":{},"p":{"b":"2"}}`: {rows: true},
	``: {}, `null`: {}, `{"a":1}`: {}, `{"a":"1",}`: {}, `{"a":"1"`: {}, `{"a":"1"}}`: {}, `{"a" "1"}`: {}, `{"a":"\n\""}`: {strings: true}, `{"a":"é"}`: {strings: true},
	"{\"a\":\"\t\"}": {}, `{"p":{"a":["1"]}}`: {}, `{"p":{"a":"1"},"q":"2"}`: {}, `{"p":{"a":"1"}`: {}, `{"a":"1""b":"2"}`: {},
}

func TestOnlyPlainObjectsAreTaken(t *testing.T) {
	for text, want := range texts {
		if _, ok := Strings[hash](text); ok != want.strings {
			t.Errorf("Strings(%q) reports %t", text, ok)
		}
		if _, ok := Rows[hash](text); ok != want.rows {
			t.Errorf("Rows(%q) reports %t", text, ok)
		}
	}
}

func FuzzPlain(f *testing.F) {
	for text := range texts {
		f.Add(text)
	}
	for _, text := range values {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agree(t, text, Strings[hash])
		agree(t, text, Rows[hash])
		readsAsEncodingJSON(t, text)
	})
}

func agree[T any](t *testing.T, text string, read func(string) (T, bool)) {
	var want T
	err := json.Unmarshal([]byte(text), &want)
	if got, ok := read(text); ok && (err != nil || !reflect.DeepEqual(got, want)) {
		t.Errorf("%q reads as %v; encoding/json has %v, %v", text, got, want, err)
	}
}
