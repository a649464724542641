package sim

import (
	"cmp"
	"strings"
)

// Natural compares text with its numbers as numbers.
func Natural(a, b string) int {
	for a != "" && b != "" {
		i, j := len(a)-len(strings.TrimLeft(a, "0123456789")), len(b)-len(strings.TrimLeft(b, "0123456789"))
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if c := cmp.Or(cmp.Compare(i, j), cmp.Compare(a[:i], b[:j])); c != 0 {
			return c
		}
		a, b = a[i:], b[j:]
	}
	return cmp.Compare(a, b)
}
