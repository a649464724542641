package quickjson

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"
)

// Reader reads JSON value by value, several times as fast as decoding by reflection: gates read
// megabytes of counters a second. What it returns may share the text's memory. After an error it reads nothing.
type Reader struct {
	text      string
	at, depth int
	err       error
}

// maxDepth bounds the nesting, and so the stack.
const maxDepth = 100

// NewReader starts at the first value of text.
func NewReader(text string) *Reader { return &Reader{text: text} }

// Err is the first fault in what has been read.
func (r *Reader) Err() error { return r.err }

// End is Err for a text that must hold no more.
func (r *Reader) End() error {
	if r.Kind(); r.err == nil && r.at < len(r.text) {
		return fmt.Errorf("text follows the JSON document at byte %d", r.at)
	}
	return r.err
}

func (r *Reader) fail(wanted string) {
	switch {
	case r.err != nil:
	case r.at >= len(r.text):
		r.err = fmt.Errorf("not valid JSON at byte %d: it is cut short", len(r.text))
	default:
		r.err = fmt.Errorf("not valid JSON at byte %d: %s was expected", r.at, wanted)
	}
	r.at = len(r.text)
}

// Kind is the first byte of what comes next, or 0 at the end.
func (r *Reader) Kind() byte {
	for ; r.at < len(r.text); r.at++ {
		if c := r.text[r.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (r *Reader) take(c byte) bool {
	if r.Kind() != c {
		return false
	}
	r.at++
	return true
}

// Members reads an object, and yields each name with the reader at its value. A value that is left
// unread is skipped, and null has no members. The loop must run to its end.
func (r *Reader) Members() iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := r.open('{', '}', "an object"); more; more = r.next('}') {
			name := r.quoted()
			if !r.take(':') {
				r.fail("a colon")
				return
			}
			r.Kind()
			if start := r.at; !yield(name) {
				return
			} else if r.at == start {
				r.Text()
			}
		}
	}
}

// Items is Members for a list.
func (r *Reader) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, more := 0, r.open('[', ']', "a list"); more; i, more = i+1, r.next(']') {
			r.Kind()
			if start := r.at; !yield(i) {
				return
			} else if r.at == start {
				r.Text()
			}
		}
	}
}

// open enters an object or a list, and reports whether it holds anything.
func (r *Reader) open(first, last byte, what string) bool {
	switch {
	case r.Kind() == 'n':
		r.Text()
	case r.depth == maxDepth:
		r.fail("less nesting")
	case !r.take(first):
		r.fail(what)
	case !r.take(last):
		r.depth++
		return true
	}
	return false
}

func (r *Reader) next(last byte) bool {
	if r.take(',') {
		return true
	}
	if r.depth--; !r.take(last) {
		r.fail("a comma or " + string(last))
	}
	return false
}

// Text reads a value: a string's content, "" for null, and anything else as it is written.
func (r *Reader) Text() string {
	kind, start := r.Kind(), r.at
	switch kind {
	case '"':
		return r.quoted()
	case '{':
		r.Members()(func(string) bool { return true })
	case '[':
		r.Items()(func(int) bool { return true })
	default:
		return r.word()
	}
	return r.text[start:r.at]
}

// word reads a number, true, false or null.
func (r *Reader) word() string {
	end, digits := r.at, true
	for ; end < len(r.text); end++ {
		c := r.text[end]
		if c >= '0' && c <= '9' {
			continue
		}
		if (c < 'a' || c > 'z') && !strings.ContainsRune("+-.E", rune(c)) {
			break
		}
		digits = false
	}
	word := r.text[r.at:end]
	plain := digits && (len(word) == 1 || len(word) > 1 && word[0] != '0') || word == "true" || word == "false"
	if !plain && !json.Valid([]byte(word)) {
		r.fail("a value")
		return ""
	}
	if r.at = end; word == "null" {
		return ""
	}
	return word
}

// special marks the bytes of a string that do not stand for themselves.
var special = func() (marks [256]bool) {
	for c := range marks {
		marks[c] = c < ' ' || c > '~' || c == '"' || c == '\\'
	}
	return marks
}()

func (r *Reader) quoted() string {
	if r.Kind() != '"' {
		r.fail("a string")
		return ""
	}
	rest := r.text[r.at+1:]
	end := 0
	for end < len(rest) && !special[rest[end]] {
		end++
	}
	if end < len(rest) && rest[end] == '"' {
		r.at += end + 2
		return rest[:end]
	}
	for ; end < len(rest) && rest[end] != '"'; end++ {
		if rest[end] == '\\' {
			end++
		}
	}
	var text string
	if end >= len(rest) {
		r.at = len(r.text)
	} else if json.Unmarshal([]byte(r.text[r.at:r.at+end+2]), &text) == nil {
		r.at += end + 2
		return text
	}
	r.fail("a string without raw control characters or unknown escapes")
	return ""
}
