package e2e

import (
	"testing"

	"github.com/lossless-fabric/lossless/internal/gate"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// The stored readings' stamps give only their order: within the first wave, or after it.
func TestASoakServesAsTheNextWavesReadings(t *testing.T) {
	t.Parallel()
	for promote, reused := range map[string]bool{"auto": true, "manual": false} {
		t.Run(promote, func(t *testing.T) {
			t.Parallel()
			s := startSteering(t, server.Config{}, lab.Config{Spines: 1, Leaves: 2, Hosts: 2})
			options := []string{"--select", "role=leaf", "--no-canary", "--waves", "1", "--promote", promote}
			if reused {
				s.applyGated(0, options...)
			} else {
				s.applyGated(2, options...)
				s.Must(0, "rollout", "promote")
			}
			s.changed("leaf[1-2]")
			db := testenv.Must(store.Open(t.Context(), s.Path("lossless.db")))
			defer db.Close()
			waves := testenv.Must(db.Rollout(t.Context(), s.newest().ID)).Waves
			if len(waves) != 2 || waves[0].Gate.Verdict != gate.Pass || waves[1].Gate.Verdict != gate.Pass {
				t.Fatalf("the waves are %+v", waves)
			}
			before := testenv.Must(store.GetJSON[gate.Interval](t.Context(), db, waves[1].Baseline))
			// The first gate watched the spine, but not the second wave's leaf.
			for name, want := range map[string]bool{"spine1": reused, waves[1].Devices[0]: false} {
				first, last := before.First[name], before.Last[name]
				if first == nil || last == nil || len(first.Ports) == 0 || first.At.Before(waves[0].StartedAt) || !last.At.After(first.At) {
					t.Fatalf("%s has the readings %+v and %+v", name, first, last)
				}
				if got := first.At.Before(waves[0].EndedAt); got != want {
					t.Errorf("%s: the second wave starts from the first one's soak: %t, want %t", name, got, want)
				}
			}
		})
	}
}
