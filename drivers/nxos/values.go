package nxos

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/drivers/internal/acl"
	"github.com/lossless-fabric/lossless/internal/qos"
)

const (
	defaultMTU = 1500
	maxMTU     = 9216
)

// number reads a decimal number that is not negative, or gives the fallback.
func number(text string, fallback int) int {
	if n, err := strconv.ParseUint(text, 10, 31); err == nil {
		return int(n)
	}
	return fallback
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

// after returns the nth word after key, or "".
func after(words []string, key string, n int) string {
	if i := slices.Index(words, key); i >= 0 && i+n < len(words) {
		return words[i+n]
	}
	return ""
}

// parseValues reads a list such as "24-31,af41" of one field's values.
func parseValues(f field, text string) (qos.DSCPSet, error) {
	highest := 7
	one := func(word string) int { return number(word, -1) }
	switch f {
	case byDSCP:
		highest = 63
		one = func(word string) int { return qos.If(qos.ParseDSCP(word)).Or(-1) }
	case byPrecedence:
		one = func(word string) int { return number(word, slices.Index(acl.Precedences, word)) }
	}
	var set qos.DSCPSet
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		lo, hi := one(item), one(item)
		if from, to, ok := strings.Cut(item, "-"); ok && lo < 0 {
			lo, hi = one(from), one(to)
		}
		if lo < 0 || hi < lo || hi > highest {
			return 0, fmt.Errorf("%q is not a value or a range from 0 to %d", item, highest)
		}
		for v := lo; v <= hi; v++ {
			set |= qos.DSCPs(v)
		}
	}
	if set == 0 {
		return 0, fmt.Errorf("a value from 0 to %d is missing", highest)
	}
	return set, nil
}

// pausedBy reads the priorities of a network-qos class's pause line.
func pausedBy(class lines) qos.PrioSet {
	if !class.has(keyPause) {
		return 0
	}
	set, _ := parseValues(byCoS, after(strings.Fields(class[keyPause]), "pfc-cos", 1))
	return qos.Prios(set.Values()...)
}

// sentBy leaves out a class in "pause receive only mode", as Cisco's YANG model calls it.
func sentBy(class lines) qos.PrioSet {
	if slices.Contains(strings.Fields(class[keyPause]), "receive") {
		return 0
	}
	return pausedBy(class)
}

// headroom reads "pause buffer-size B pause-threshold P": what is left when the pause is sent.
func headroom(class lines) qos.Opt[int64] {
	words := strings.Fields(class[keyPause])
	size, threshold := number(after(words, "buffer-size", 1), -1), number(after(words, "pause-threshold", 1), -1)
	return qos.If(int64(size-threshold), threshold >= 0 && size >= threshold)
}

func classMTU(class lines) int { return number(class[keyMTU], defaultMTU) }

const remaining = "remaining percent "

// weight reads both "bandwidth remaining percent" and "bandwidth percent". Absent is 0.
func weight(class lines) int {
	return number(after(strings.Fields(class[keyBandwidth]), "percent", 1), 0)
}

// Cisco does not say whether a kbyte is 1000 or 1024 bytes; see qos.ECN.LooseKilo.
var byteUnits = map[string]int64{"bytes": 1, "kbytes": 1000, "mbytes": 1000 * 1000}

// size is missing for a size in packets or time.
func size(amount, unit string) qos.Opt[int64] {
	n := number(amount, -1)
	return qos.If(int64(n)*byteUnits[unit], n >= 0 && byteUnits[unit] != 0)
}

func formatSize(bytes int64) string {
	for _, kilo := range []int64{1000, 1024} {
		if bytes%kilo == 0 {
			return fmt.Sprint(bytes/kilo, " kbytes")
		}
	}
	return fmt.Sprint(bytes, " bytes")
}

const (
	wordMin         = "minimum-threshold"
	wordMax         = "maximum-threshold"
	wordProbability = "drop-probability"
	wordECN         = "ecn"
)

// marking reads a queuing class's WRED or AFD line. AFD has no curve to compare.
func marking(class lines) qos.ECN {
	if !class.has(keyWRED) && !class.has(keyAFD) {
		return qos.ECN{}
	}
	words := strings.Fields(class[keyWRED] + " " + class[keyAFD])
	marks := slices.Contains(words, wordECN)
	probability := number(after(words, wordProbability, 1), -1)
	minUnit, maxUnit := after(words, wordMin, 2), after(words, wordMax, 2)
	return qos.ECN{
		Marks: marks, Drops: !marks, LooseKilo: byteUnits[minUnit] > 1 || byteUnits[maxUnit] > 1,
		Curve: qos.Curve{
			MinBytes:    size(after(words, wordMin, 1), minUnit),
			MaxBytes:    size(after(words, wordMax, 1), maxUnit),
			Probability: qos.If(probability, probability >= 0),
		},
	}
}
