package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func sameDumps(t *testing.T, h *harness.Harness, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, h.Dumps()); diff != "" {
		t.Errorf("the devices are not as they were (-was +is):\n%s", diff)
	}
}

func TestFactoryToCleanAndBack(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		h := harness.Serve(t, server.Config{DB: location}).Import(lab.Config{Spines: 1, Leaves: 2, Hosts: 2})
		was := h.Dumps()
		if h.Verdict().Unprotected == 0 {
			t.Fatal("a factory lab is protected")
		}
		h.Must(2, "audit", "lab", "--sample", "0s")
		testenv.Contains(t, h.Must(1, "apply", "lab", "--yes"), "consent with --allow")
		testenv.Contains(t, h.Must(1, "apply", "lab", "--allow", "flap"), "not confirmed")
		sameDumps(t, h, was)

		testenv.Contains(t, h.Must(0, "apply", "lab", "--yes", "--allow", "flap", "--soak", "0s"), "gate: pass", "succeeded")
		if v := h.Verdict(); v.Unprotected != 0 {
			t.Errorf("after the rollout: %+v", v)
		}
		testenv.Contains(t, h.Must(0, "plan", "lab"), "No changes")
		h.Must(0, "audit", "lab")

		rollouts := harness.JSON[[]store.Rollout](h, 0, "rollout", "list")
		if len(rollouts) != 1 || rollouts[0].State != store.Succeeded {
			t.Fatalf("rollouts: %+v", rollouts)
		}
		testenv.Contains(t, h.Must(0, "rollout", "show", "--device", "spine1"), "> ", "+  priority-flow-control mode on")
		h.Restart()
		testenv.Contains(t, h.Must(0, "rollout", "rollback", rollouts[0].ID, "--yes"), "every device is back as it was")
		sameDumps(t, h, was)
	})
}
