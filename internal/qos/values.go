// Package qos is the vendor-neutral vocabulary: the Intent that a contract gives one device, the
// State that its configuration means, what can be observed on it, and the Gaps between Intent and
// State. It does no I/O.
package qos

import (
	"encoding/json"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// Opt is a value that may be missing: unknown in a State, unmanaged in an Intent. Missing is not zero.
type Opt[T comparable] struct {
	V   T
	Set bool
}

// Some is a value that is there.
func Some[T comparable](v T) Opt[T] { return Opt[T]{V: v, Set: true} }

// If is Some(v) when ok, else missing. It takes the results of a lookup directly.
func If[T comparable](v T, ok bool) Opt[T] {
	if !ok {
		return Opt[T]{}
	}
	return Some(v)
}

// Or returns the value, or fallback when it is missing.
func (o Opt[T]) Or(fallback T) T {
	if o.Set {
		return o.V
	}
	return fallback
}

// Is reports whether the value is there and equals v.
func (o Opt[T]) Is(v T) bool { return o.Set && o.V == v }

// Ptr returns the value, or nil.
func (o Opt[T]) Ptr() *T {
	if !o.Set {
		return nil
	}
	return &o.V
}

func (o Opt[T]) String() string {
	if !o.Set {
		return "unknown"
	}
	return fmt.Sprint(o.V)
}

// MarshalJSON writes the value, or null.
func (o Opt[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Ptr()) }

// UnmarshalJSON reads a value or null.
func (o *Opt[T]) UnmarshalJSON(data []byte) error {
	*o = Opt[T]{Set: string(data) != "null"}
	return json.Unmarshal(data, &o.V)
}

// DSCPSet is a set of DSCP values, 0 to 63.
type DSCPSet uint64

// AllDSCP holds every value.
const AllDSCP = ^DSCPSet(0)

// DSCPs builds a set. Values out of range are left out.
func DSCPs(values ...int) DSCPSet { return DSCPSet(mask(values, 64)) }

// Has reports whether v is a member.
func (s DSCPSet) Has(v int) bool { return s>>uint(v)&1 != 0 }

// Values lists the members in order; it is never nil.
func (s DSCPSet) Values() []int { return members(uint64(s)) }

// String is a range list such as "24-31,48".
func (s DSCPSet) String() string { return ranges(s.Values()) }

// PrioSet is a set of 802.1p or PFC priorities, 0 to 7.
type PrioSet uint8

// AllPrios holds every priority.
const AllPrios = ^PrioSet(0)

// Prios builds a set. Values out of range are left out.
func Prios(values ...int) PrioSet { return PrioSet(mask(values, 8) & 0xff) }

// Has reports whether v is a member.
func (s PrioSet) Has(v int) bool { return s>>uint(v)&1 != 0 }

// Values lists the members in order; it is never nil.
func (s PrioSet) Values() []int { return members(uint64(s)) }

// String is a range list such as "3-4".
func (s PrioSet) String() string { return ranges(s.Values()) }

func mask(values []int, limit int) (m uint64) {
	for _, v := range values {
		if v >= 0 && v < limit {
			m |= 1 << v
		}
	}
	return m
}

func members(m uint64) []int {
	out := make([]int, 0, bits.OnesCount64(m))
	for ; m != 0; m &= m - 1 {
		out = append(out, bits.TrailingZeros64(m))
	}
	return out
}

func ranges(values []int) string {
	if len(values) == 0 {
		return "none"
	}
	var parts []string
	for i := 0; i < len(values); i++ {
		part := strconv.Itoa(values[i])
		first := i
		for i+1 < len(values) && values[i+1] == values[i]+1 {
			i++
		}
		if i > first {
			part += "-" + strconv.Itoa(values[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}

// dscpNames are the standard code points: RFC 2474, 2597, 3246, 5865 and 8622.
var dscpNames = map[string]int{
	"default": 0, "be": 0, "df": 0, "le": 1, "va": 44, "ef": 46,
	"cs0": 0, "cs1": 8, "cs2": 16, "cs3": 24, "cs4": 32, "cs5": 40, "cs6": 48, "cs7": 56,
	"af11": 10, "af12": 12, "af13": 14, "af21": 18, "af22": 20, "af23": 22,
	"af31": 26, "af32": 28, "af33": 30, "af41": 34, "af42": 36, "af43": 38,
}

// ParseDSCP reads a decimal number from 0 to 63, or a standard name such as af31 in any case.
func ParseDSCP(text string) (int, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if v, ok := dscpNames[text]; ok {
		return v, true
	}
	v, err := strconv.Atoi(text)
	return v, err == nil && v >= 0 && v <= 63
}

// ToS is the type-of-service byte that carries dscp with ECT(0) set, as RoCE senders write it.
func ToS(dscp int) int { return dscp<<2 | 2 }

// RoCEMTU is the RDMA MTU on a netdev: the largest of 256 to 4096 that fits with 96 bytes of
// headers (the kernel's iboe_get_mtu). It is 0 when none fits.
func RoCEMTU(ipMTU int) int {
	for size := 4096; size >= 256; size /= 2 {
		if size <= ipMTU-96 {
			return size
		}
	}
	return 0
}
