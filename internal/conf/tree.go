// Package conf holds a device's native configuration as flat trees of paths, and the diff and
// three-way merge that every platform shares. It knows no platform and does no I/O.
package conf

import (
	"maps"
	"slices"
	"strings"
)

// sep sorts before every printable character, so children directly follow their parent.
const sep = "\t"

// Path names one value by the device's own words. Build it with P: native names hold "/", "|" and spaces.
type Path string

// P joins segments into a Path.
func P(segments ...string) Path {
	var room [pathRoom]byte
	return Path(appendSegments(room[:0], segments))
}

// pathRoom holds most paths on the stack while they are built.
const pathRoom = 128

func appendSegments(path []byte, segments []string) []byte {
	for i, s := range segments {
		if i > 0 {
			path = append(path, sep...)
		}
		if path = append(path, s...); strings.IndexByte(s, sep[0]) >= 0 {
			copy(path[len(path)-len(s):], strings.ReplaceAll(s, sep, " "))
		}
	}
	return path
}

func (p Path) appendJoined(to []byte, segments []string) []byte {
	if to = append(to, p...); p != "" && len(segments) > 0 {
		to = append(to, sep...)
	}
	return appendSegments(to, segments)
}

// Join appends segments.
func (p Path) Join(segments ...string) Path {
	var room [pathRoom]byte
	return Path(p.appendJoined(room[:0], segments))
}

// Cut splits off the first segment.
func (p Path) Cut() (first string, rest Path, more bool) {
	if i := strings.IndexByte(string(p), sep[0]); i >= 0 {
		return string(p[:i]), p[i+1:], true
	}
	return string(p), "", false
}

// Segments splits the path.
func (p Path) Segments() []string { return strings.Split(string(p), sep) }

// Within reports whether p is prefix or lies below it.
func (p Path) Within(prefix Path) bool {
	rest, ok := strings.CutPrefix(string(p), string(prefix))
	return ok && (prefix == "" || rest == "" || strings.HasPrefix(rest, sep))
}

// String is the path for messages.
func (p Path) String() string { return strings.ReplaceAll(string(p), sep, " > ") }

// Tree maps native paths to values. A set is one path per member, an ordered list is one value,
// and a flag or an empty container is a path with the value "".
type Tree map[Path]string

// Get is t[p.Join(below...)], without the cost of making that path.
func (t Tree) Get(p Path, below ...string) string {
	var room [pathRoom]byte
	return t[Path(p.appendJoined(room[:0], below))]
}

// Clone copies the tree. The copy of a nil tree is writable.
func (t Tree) Clone() Tree {
	if t == nil {
		return Tree{}
	}
	return maps.Clone(t)
}

// Equal reports whether both trees hold the same values.
func (t Tree) Equal(other Tree) bool { return maps.Equal(t, other) }

// Paths lists the paths in byte order, parents first.
func (t Tree) Paths() []Path {
	paths := slices.AppendSeq(slices.Grow([]Path(nil), len(t)), maps.Keys(t))
	slices.Sort(paths)
	return paths
}

// Under copies what lies within any of the prefixes, keeping whole paths.
func (t Tree) Under(prefixes ...Path) Tree {
	out := Tree{}
	for p, v := range t {
		if slices.ContainsFunc(prefixes, p.Within) {
			out[p] = v
		}
	}
	return out
}

// Remove deletes prefix and all below it.
func (t Tree) Remove(prefix Path) {
	maps.DeleteFunc(t, func(p Path, _ string) bool { return p.Within(prefix) })
}

// Unsaved is the Facts path that a live read sets to "true" when the device's whole running
// configuration differs from its saved one, and to "false" when they agree.
const Unsaved Path = "unsaved"

// Config is the allow-listed part of one device's configuration. It never holds a secret.
type Config struct {
	// Facts are read-only: release, ASIC, ports, speeds. They hold no counter or clock, so that an
	// unchanged device gives an identical Config.
	Facts Tree
	// Settings are writable: diffed, merged and restored.
	Settings Tree
	// Derived is made by the device from its Settings. Saved files and planned configs have none.
	Derived Tree
}

// Equal reports whether both configs hold the same.
func (c Config) Equal(other Config) bool {
	return c.Facts.Equal(other.Facts) && c.Settings.Equal(other.Settings) && c.Derived.Equal(other.Derived)
}

// With is the config that the device would have with other settings.
func (c Config) With(settings Tree) Config { return Config{Facts: c.Facts, Settings: settings} }
