package importer

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
)

// Options say how sources become a fabric.
type Options struct {
	Specs device.Specs
	// Name is the fabric's.
	Name string
	// Stored is the fabric as it is, or nil. What the sources do not say stays as it is there.
	Stored *fabric.Fabric
	// Platforms maps a source's platform names to ours. A role may stand for its devices that have no platform, and * for any such device.
	Platforms map[string]string
	// Credential becomes the fabric's default.
	Credential string
	// Prune removes what the sources no longer list, unless the read was partial.
	Prune bool
}

// Summary counts the rows of one source.
type Summary struct {
	File    string `json:"file"`
	Format  Format `json:"format"`
	Devices int    `json:"devices"`
	Links   int    `json:"links"`
}

// Report says how the sources were read.
type Report struct {
	Sources []Summary `json:"sources"`
	Skipped []Remark  `json:"skipped"`
	Notes   []Remark  `json:"notes"`
	Partial bool      `json:"partial" doc:"Something could not be read, so nothing was pruned"`
	// Mapped lists the keys of Options.Platforms that name a platform or a role in the sources.
	Mapped []string `json:"-"`
}

// NoReport is the report of no sources. Its lists are empty, not nil.
func NoReport() Report { return Report{Sources: []Summary{}, Skipped: []Remark{}, Notes: []Remark{}} }

// Result is the whole fabric after an import.
type Result struct {
	Report
	Fabric  *fabric.Fabric
	Changes fabric.Changes
}

type builder struct {
	Options
	remarks
	// platforms remembers what each spelling was read as.
	platforms map[string]string
	devices   deviceSet
	links     []fabric.Link
}

var fabricName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// Title is the name that the sources give their network, if it can be a fabric's.
func Title(sources []*Source) string {
	for _, s := range sources {
		if fabricName.MatchString(s.title) {
			return s.title
		}
	}
	return ""
}

// Build merges the sources into one valid fabric. Where they disagree, the first wins.
func Build(sources []*Source, o Options) (*Result, error) {
	b := &builder{Options: o, platforms: map[string]string{}}
	for _, given := range slices.Sorted(maps.Keys(o.Platforms)) {
		spec, err := o.Specs.Get(o.Platforms[given])
		if err != nil {
			return nil, document.Problems{{Path: "map " + given, Message: err.Error()}}
		}
		b.platforms[fold(given)] = spec.Name
	}
	if b.Stored == nil {
		b.Stored = &fabric.Fabric{}
	}
	r := &Result{Report: NoReport()}
	var listsDevices, listsLinks bool
	for _, s := range sources {
		r.Sources = append(r.Sources, Summary{File: s.file, Format: s.format, Devices: len(s.devices), Links: len(s.links)})
		b.skipped, b.notes, b.partial = append(b.skipped, s.skipped...), append(b.notes, s.notes...), b.partial || s.partial
		listsDevices, listsLinks = listsDevices || s.listsDevices && len(s.devices) > 0, listsLinks || s.listsLinks && len(s.links) > 0
	}
	rows := b.gather(sources)
	if len(b.devices.fresh) > maxDevices {
		return nil, document.Problems{{Message: fmt.Sprintf("the sources hold more than %d devices: split them into fabrics", maxDevices)}}
	}
	b.settleDevices()
	r.Mapped = b.matchedKeys()
	stored := b.storedWithNativePorts()
	b.settleLinks(rows, stored.Links)
	if b.Prune && b.partial {
		b.note(place{}, "", "nothing was pruned, because some rows could not be read")
	}
	prune := b.Prune && !b.partial
	incoming := b.incoming(stored, prune && listsDevices, prune && listsLinks)
	if err := incoming.Normalise(o.Specs, nil).Err(); err != nil {
		return nil, err
	}
	r.Fabric, r.Changes = fabric.Merge(stored, incoming, true)
	r.Skipped, r.Notes, r.Partial = append(r.Skipped, b.skipped...), append(r.Notes, b.notes...), b.partial
	return r, nil
}

// incoming is what the sources gave, with what stays of the stored fabric. A list of devices
// cannot prune cables between devices that stay, and a list of cables cannot prune devices.
func (b *builder) incoming(stored *fabric.Fabric, pruneDevices, pruneLinks bool) *fabric.Fabric {
	f := *stored
	f.Name, f.Devices, f.Links = cmp.Or(b.Name, stored.Name), []fabric.Device{}, b.links
	f.Defaults.Credential = cmp.Or(b.Credential, f.Defaults.Credential)
	kept := map[string]bool{}
	for _, d := range b.devices.all {
		if d.fresh || !pruneDevices {
			f.Devices, kept[d.Name] = append(f.Devices, d.Device), true
		}
	}
	for i := range f.Devices {
		if !kept[f.Devices[i].Pair] {
			f.Devices[i].Pair = ""
		}
	}
	taken := map[fabric.End]bool{}
	for _, l := range b.links {
		taken[l.A], taken[l.B] = true, true
	}
	for _, l := range stored.Links {
		if !pruneLinks && kept[l.A.Device] && kept[l.B.Device] && !taken[l.A] && !taken[l.B] {
			f.Links, taken[l.A], taken[l.B] = append(f.Links, l), true, true
		}
	}
	return &f
}
