package store

import (
	"slices"
	"testing"
)

func TestByteCacheKeepsTheNewestThatFit(t *testing.T) {
	value := make([]byte, 1000)
	c := newByteCache(3 * weight(value))
	expect := func(want ...string) {
		t.Helper()
		if got := c.Keys(); !slices.Equal(got, want) {
			t.Errorf("it holds %v, want %v", got, want)
		}
	}
	for _, key := range []string{"a", "b", "b", "c", "d"} {
		c.keep(key, value)
	}
	expect("b", "c", "d")
	c.keep("large", make([]byte, 2000))
	expect("d", "large")
	c.Purge()
	for _, key := range []string{"e", "f", "g"} {
		c.keep(key, value)
	}
	expect("e", "f", "g")
}
