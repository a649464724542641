package draw

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/portname"
)

// MaxBoxes is how many boxes of a row stay readable.
const MaxBoxes = 8

// placeLabels are the labels that say where a device stands, widest first.
var placeLabels = []string{"site", "hall", "pod", "block", "su", "plane", "row", "rack", "rail"}

// Group is devices of one tier that are drawn as one box.
type Group struct {
	Name  string
	Nodes []*fabric.Node
}

// Tiers is some of a fabric, folded: the groups of each tier, top first.
type Tiers [][]Group

// Fold sorts devices into tiers, and folds each into at most MaxBoxes groups.
func Fold(nodes []*fabric.Node) (t Tiers) {
	byTier := map[int][]*fabric.Node{}
	for _, n := range nodes {
		byTier[n.Tier] = append(byTier[n.Tier], n)
	}
	for _, tier := range slices.Backward(slices.Sorted(maps.Keys(byTier))) {
		t = append(t, foldTier(byTier[tier]))
	}
	return t
}

func foldTier(nodes []*fabric.Node) []Group {
	for _, key := range placeLabels {
		if groups := byLabel(nodes, key); len(nodes) > MaxBoxes && len(groups) > 1 {
			return runs(groups, key+" ")
		}
	}
	groups := make([]Group, len(nodes))
	for i, n := range nodes {
		groups[i] = Group{n.Name, []*fabric.Node{n}}
	}
	return runs(groups, "")
}

func byLabel(nodes []*fabric.Node, key string) (groups []Group) {
	members := map[string][]*fabric.Node{}
	for _, n := range nodes {
		value := n.Labels[key]
		if value == "" {
			value = "unset"
		}
		members[value] = append(members[value], n)
	}
	for _, value := range slices.SortedFunc(maps.Keys(members), portname.Compare) {
		groups = append(groups, Group{value, members[value]})
	}
	return groups
}

// runs joins neighbouring groups until they fit a row.
func runs(groups []Group, prefix string) (joined []Group) {
	for run := range slices.Chunk(groups, (len(groups)+MaxBoxes-1)/MaxBoxes) {
		g := Group{Name: prefix + nameRange(run[0].Name, run[len(run)-1].Name)}
		for _, part := range run {
			g.Nodes = append(g.Nodes, part.Nodes...)
		}
		joined = append(joined, g)
	}
	return joined
}

// nameRange writes leaf1–16 for leaf1 and leaf16.
func nameRange(first, last string) string {
	if first == last {
		return first
	}
	stem := len(last)
	for stem > 0 && '0' <= last[stem-1] && last[stem-1] <= '9' {
		stem--
	}
	if stem < len(last) && stem < len(first) && first[:stem] == last[:stem] {
		last = last[stem:]
	}
	return fmt.Sprintf("%s–%s", first, last)
}

// Has reports whether there is a group at a place.
func (t Tiers) Has(p Place) bool {
	return p.Row >= 0 && p.Row < len(t) && p.Box >= 0 && p.Box < len(t[p.Row])
}

// Open folds one group anew, with the devices of other tiers that it is cabled to.
func (t Tiers) Open(p Place) Tiers {
	shown := map[*fabric.Node]bool{}
	for _, n := range t[p.Row][p.Box].Nodes {
		shown[n] = true
		for _, port := range n.RoCE {
			if port.Far != nil && port.Far.Tier != n.Tier {
				shown[port.Far] = true
			}
		}
	}
	return Fold(slices.SortedFunc(maps.Keys(shown), func(a, b *fabric.Node) int { return a.Index - b.Index }))
}

// Links joins each two groups that have a cable between them.
func (t Tiers) Links() (links []Link) {
	var places []Place
	// number counts a node's group from 1, by the node's index. A map is slow for a fabric's 100,000 ports.
	var number []int
	for row, groups := range t {
		for box, g := range groups {
			places = append(places, Place{row, box})
			for _, n := range g.Nodes {
				number = append(number, make([]int, max(0, n.Index+1-len(number)))...)
				number[n.Index] = len(places)
			}
		}
	}
	for i, g := range slices.Concat(t...) {
		joined := make([]bool, len(places)+1)
		for _, n := range g.Nodes {
			for _, port := range n.RoCE {
				if port.Far == nil || port.Far.Index >= len(number) {
					continue
				}
				// An earlier group has made its own links.
				if far := number[port.Far.Index]; far > i+1 && !joined[far] {
					joined[far], links = true, append(links, Link{A: places[i], B: places[far-1]})
				}
			}
		}
	}
	return links
}
