package document

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Quantity splits "150 kB" into 150 and "kb". A large fabric has two for each link, so it does without a regular expression.
func Quantity(text string) (value float64, unit string, ok bool) {
	const digits = "0123456789"
	text = strings.ToLower(strings.TrimSpace(text))
	unit = strings.TrimLeft(text, digits+".")
	figure := text[:len(text)-len(unit)]
	whole, fraction, pointed := strings.Cut(figure, ".")
	unit = strings.TrimLeft(unit, " \t\n\f\r")
	value, err := strconv.ParseFloat(figure, 64)
	if err != nil || whole == "" || len(whole) > 12 || pointed && fraction == "" || strings.TrimLeft(unit, "abcdefghijklmnopqrstuvwxyz/%") != "" {
		return 0, "", false
	}
	return value, unit, true
}

// Speed is a link speed in Mb/s.
type Speed int

var speedUnit = regexp.MustCompile(`^([mgt](b|bps|b/s|bit|bit/s|be|e|ig|ige)?)?$`)

// UnmarshalText reads 400G, 400 Gbps, 400GbE, 1.6T or 400000 (Mb/s).
func (s *Speed) UnmarshalText(text []byte) error {
	value, unit, ok := Quantity(string(text))
	scale := map[byte]float64{'m': 1, 'g': 1e3, 't': 1e6}[(unit + "m")[0]]
	switch value *= scale; {
	case !ok || !speedUnit.MatchString(unit):
		return fmt.Errorf("%q is not a speed: write it like 400G, or 400000 for Mb/s", text)
	case unit == "" && value < 1000:
		return fmt.Errorf("%q could be Gb/s or Mb/s: write %sG or %sM", text, text, text)
	case value < 10 || value > 12.8e6:
		return fmt.Errorf("%q is not an Ethernet speed: use 10M to 12.8T; a bare number is Mb/s", text)
	}
	*s = Speed(math.Round(value))
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (s Speed) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Speed) String() string {
	if s < 1000 {
		return strconv.Itoa(int(s)) + "M"
	}
	return strconv.FormatFloat(float64(s)/1000, 'f', -1, 64) + "G"
}

// Length is a cable's length in whole metres, rounded up, since headroom must cover it.
type Length int

var metresIn = map[string]float64{
	"": 1, "m": 1, "meter": 1, "meters": 1, "metre": 1, "metres": 1, "km": 1000, "cm": 0.01,
	"ft": 0.3048, "feet": 0.3048, "in": 0.0254, "mi": 1609.344,
}

// UnmarshalText reads 30m, 2 km, 100ft or a bare number of metres.
func (l *Length) UnmarshalText(text []byte) error {
	value, unit, ok := Quantity(string(text))
	scale := metresIn[unit]
	if value *= scale; !ok || scale == 0 || value > 100_000 {
		return fmt.Errorf("%q is not a cable length: write it like 30m, 2km or 100ft, up to 100km", text)
	}
	*l = Length(math.Ceil(value - 1e-9))
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (l Length) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%dm", int(l)), nil }

// Duration is a time.Duration written like 200ms or 5m.
type Duration time.Duration

// UnmarshalText reads Go's duration syntax, with or without spaces.
func (d *Duration) UnmarshalText(text []byte) error {
	v, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || v < 0 {
		return fmt.Errorf("%q is not a duration: write it with a unit, like 200ms, 30s or 5m", text)
	}
	*d = Duration(v)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string { return time.Duration(d).String() }

// Or returns the duration, or fallback when it is not given.
func (d *Duration) Or(fallback time.Duration) time.Duration {
	if d == nil {
		return fallback
	}
	return time.Duration(*d)
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CheckName reports a name that cannot stand in a URL or on a command line.
func (ps *Problems) CheckName(path, name string) {
	if name == "" {
		ps.Add(path, "is required")
	} else if !namePattern.MatchString(name) {
		ps.Add(path, "%q is not allowed: use up to 63 letters, digits, dots, hyphens and underscores", name)
	}
}

// CheckRange reports a given number outside lo to hi.
func (ps *Problems) CheckRange(path string, v *int, lo, hi int) {
	if v != nil && (*v < lo || *v > hi) {
		ps.Add(path, "%d is out of range: use %d to %d", *v, lo, hi)
	}
}
