// Package portname orders, expands and folds port names such as Ethernet1/1-32 and swp1s0-3.
package portname

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxExpansion bounds what one list may expand to; the largest chassis has under 5,000 ports.
const MaxExpansion = 16384

// Compare orders names as people do: swp2 before swp10.
func Compare(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	if len(a) == len(b) && i >= len(a)-1 && (i == len(a) || isDigit(a[i]) == isDigit(b[i])) {
		return strings.Compare(a[i:], b[i:]) // the same, or so but for the last digit or letter
	}
	for i > 0 && isDigit(a[i-1]) { // a number is compared whole
		i--
	}
	j := i
	for i < len(a) && j < len(b) {
		if !isDigit(a[i]) || !isDigit(b[j]) {
			if a[i] != b[j] {
				return cmp.Compare(a[i], b[j])
			}
			i, j = i+1, j+1
			continue
		}
		x, y := digitRun(a[i:]), digitRun(b[j:])
		i, j = i+len(x), j+len(y)
		if x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0"); len(x) != len(y) {
			return cmp.Compare(len(x), len(y))
		}
		if c := strings.Compare(x, y); c != 0 {
			return c
		}
	}
	return cmp.Or(cmp.Compare(len(a)-i, len(b)-j), strings.Compare(a, b))
}

// Sorted returns the distinct names in Compare order.
func Sorted(names []string) []string {
	out := slices.Clone(names)
	slices.SortFunc(out, Compare)
	return slices.Compact(out)
}

// Expand lists the ports of a comma-separated list. The last number of an item may be a range,
// and a bare number or range inherits the prefix before it: swp1,4-6 is swp1, swp4, swp5, swp6.
func Expand(list string) ([]string, error) {
	var out []string
	inherited := ""
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		prefix, first, last, ok := splitRange(item)
		if !ok {
			out, inherited = append(out, item), ""
			continue
		}
		if prefix == "" {
			prefix = inherited
		}
		inherited = prefix
		if last == "" {
			out = append(out, prefix+first)
			continue
		}
		lo, errLo := strconv.Atoi(first)
		hi, errHi := strconv.Atoi(last)
		if errLo != nil || errHi != nil || hi-lo >= MaxExpansion-len(out) {
			return nil, fmt.Errorf("%q expands to more than %d ports", list, MaxExpansion)
		}
		if hi < lo {
			return nil, fmt.Errorf("range %q runs backwards", item)
		}
		for n := range hi - lo + 1 {
			out = append(out, prefix+strconv.Itoa(lo+n))
		}
	}
	return out, nil
}

// Fold writes names as a short list that Expand reads back: Ethernet1/1-4, Ethernet1/7.
func Fold(names []string) string {
	names = Sorted(names)
	var parts []string
	for i := 0; i < len(names); i++ {
		part := names[i]
		prefix, digits := splitNumber(part)
		if first, err := strconv.Atoi(digits); err == nil && strconv.Itoa(first) == digits {
			last := first
			for i+1 < len(names) && names[i+1] == prefix+strconv.Itoa(last+1) {
				i, last = i+1, last+1
			}
			if last > first {
				part += "-" + strconv.Itoa(last)
			}
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// splitRange cuts "swp4-11" into "swp", "4", "11", and "et-0/0/1" into "et-0/0/", "1", "".
func splitRange(item string) (prefix, first, last string, ok bool) {
	prefix, first = splitNumber(item)
	if first == "" {
		return "", "", "", false
	}
	if head, found := strings.CutSuffix(prefix, "-"); found {
		if p, lo := splitNumber(head); lo != "" {
			return p, lo, first, true
		}
	}
	return prefix, first, "", true
}

func splitNumber(s string) (prefix, digits string) {
	i := len(s)
	for i > 0 && isDigit(s[i-1]) {
		i--
	}
	return s[:i], s[i:]
}

func digitRun(s string) string {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
