package rollout

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/store"
)

func TestASoakStandsInOnlyForTheWaveRightAfterIt(t *testing.T) {
	read, lost := &gate.Device{}, &gate.Device{Error: "no answer"}
	s := soak{phase: 1, ended: time.Now(), Interval: gate.Interval{
		First: gate.Sample{"both": read, "came": lost, "went": read},
		Last:  gate.Sample{"both": read, "came": read, "went": lost, "new": read},
	}}
	next := store.Wave{Wave: plan.Wave{Phase: 1}}
	for name, c := range map[string]struct {
		wave  store.Wave
		later time.Duration
		want  []string
	}{
		"at once":       {next, time.Second, []string{"both"}},
		"after a wait":  {next, time.Minute, nil},
		"another phase": {store.Wave{Wave: plan.Wave{Phase: 2}}, time.Second, nil},
		"an undo":       {store.Wave{Wave: next.Wave, Undoes: 1}, time.Second, nil},
	} {
		known := s.before(c.wave, s.ended.Add(c.later))
		for _, sample := range []gate.Sample{known.First, known.Last} {
			if got := slices.Sorted(maps.Keys(sample)); !slices.Equal(got, c.want) {
				t.Errorf("%s: it stands in for %v, want %v", name, got, c.want)
			}
		}
	}
}

func TestNoSwitchIsTakenFromASoakBeforeADisruption(t *testing.T) {
	g := fabric.NewGraph(&fabric.Fabric{Devices: []fabric.Device{{Name: "leaf1", Role: "leaf"}, {Name: "gpu1", Role: "host"}}}, nil)
	kept := withoutSwitches(g, gate.Sample{"leaf1": {}, "gpu1": {}, "removed": {}})
	if got := slices.Sorted(maps.Keys(kept)); !slices.Equal(got, []string{"gpu1"}) {
		t.Errorf("%v are not read again", got)
	}
}
