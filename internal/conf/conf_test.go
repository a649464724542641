package conf

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/lossless-fabric/lossless/internal/testenv"
)

var (
	word  = rapid.StringOfN(rapid.RuneFrom([]rune("ab/|= \\\né")), 1, 3, -1)
	trees = rapid.Custom(func(t *rapid.T) Tree {
		tree := Tree{}
		for range rapid.IntRange(0, 6).Draw(t, "size") {
			tree[P(rapid.SliceOfN(word, 1, 3).Draw(t, "path")...)] = rapid.OneOf(word, rapid.Just("")).Draw(t, "value")
		}
		return tree
	})
)

func TestPathsKeepTheirSegments(t *testing.T) {
	testenv.SeedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		if segments := rapid.SliceOfN(word, 1, 4).Draw(t, "segments"); !slices.Equal(P(segments...).Segments(), segments) {
			t.Fatal(P(segments...).Segments())
		}
	})
	if P("Ethernet1/10").Within(P("Ethernet1/1")) {
		t.Error("a path lies within one that only starts alike")
	}
}

func TestEncodingAndPatchesLoseNothing(t *testing.T) {
	testenv.SeedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		a, b := trees.Draw(t, "a"), trees.Draw(t, "b")
		if back, err := DecodeTree(a.Encode()); err != nil || !back.Equal(a) {
			t.Fatalf("decoded %q, %v", back, err)
		}
		if got := Diff(a, b).Apply(a); !got.Equal(b) || (a.Hash() == b.Hash()) != a.Equal(b) {
			t.Fatalf("patched %q", got)
		}
	})
}

func TestMerge(t *testing.T) {
	before := Tree{"mtu": "1500", "pfc": "off", "admin": "up"}
	target := Tree{"mtu": "9216", "ecn": "on", "admin": "up"}
	down := []Entry{{Path: "admin", Value: "down"}}

	halfWay := Tree{"mtu": "9216", "pfc": "off", "admin": "down", "theirs": "x"}
	if got, err := Merge(before, target, halfWay, down); err != nil || !got.Equal(Tree{"mtu": "9216", "ecn": "on", "admin": "up", "theirs": "x"}) {
		t.Errorf("forwards: %v, %v", got, err)
	}
	if got, err := Merge(target, before, halfWay, down); err != nil || !got.Equal(Tree{"mtu": "1500", "pfc": "off", "admin": "up", "theirs": "x"}) {
		t.Errorf("back: %v, %v", got, err)
	}
	if got, _ := Merge(before, target, halfWay, nil); got["admin"] != "down" {
		t.Error("a port that someone else shut was brought up")
	}
	_, err := Merge(before, target, Tree{"mtu": "9000", "pfc": "off"}, nil)
	if conflicts, _ := errors.AsType[ConflictError](err); len(conflicts) != 1 || conflicts[0].Now.Value != "9000" {
		t.Errorf("a third value gives %v", err)
	}
}

func TestIndexFindsEachOfManyChildren(t *testing.T) {
	tree := Tree{}
	for i := range 300 {
		tree[P("port", strconv.Itoa(i))] = strconv.Itoa(-i)
		ports := tree.Index().At("port")
		for j, name := range ports.Keys() {
			testenv.Equal(t, []string{name, ports.At(name).Value()}, []string{strconv.Itoa(j), strconv.Itoa(-j)})
		}
		if len(ports.Keys()) != i+1 || ports.At("300").Exists() {
			t.Fatalf("%d ports are indexed as %v", i+1, ports.Keys())
		}
	}
}
