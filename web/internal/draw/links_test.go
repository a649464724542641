package draw

import (
	"slices"
	"testing"

	"github.com/lossless-fabric/lossless/internal/fabric"
)

func TestGroupsWithCablesBetweenThemAreJoinedOnce(t *testing.T) {
	f := &fabric.Fabric{Devices: []fabric.Device{{Name: "a1", Ports: []string{"spare"}}, {Name: "a2"}, {Name: "b"}, {Name: "c"}, {Name: "bb"}, {Name: "z"}}}
	for _, ends := range [][2]string{{"a1", "b"}, {"b", "a2"}, {"a1", "a2"}, {"c", "b"}, {"c", "bb"}, {"c", "z"}} {
		f.Links = append(f.Links, fabric.Link{A: fabric.End{Device: ends[0], Port: ends[1]}, B: fabric.End{Device: ends[1], Port: ends[0]}})
	}
	g := fabric.NewGraph(f, nil)
	// bb and z are not shown.
	tiers := Tiers{{{Nodes: []*fabric.Node{g.Node("b")}}}, {{Nodes: []*fabric.Node{g.Node("a1"), g.Node("a2")}}, {Nodes: []*fabric.Node{g.Node("c")}}}}
	want := []Link{{A: Place{0, 0}, B: Place{1, 0}}, {A: Place{0, 0}, B: Place{1, 1}}}
	if got := tiers.Links(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
