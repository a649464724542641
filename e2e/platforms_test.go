package e2e

import (
	"testing"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestOneContractOnEveryPlatform(t *testing.T) {
	t.Parallel()
	config := lab.Config{Spines: 2, Leaves: 4, Hosts: 4}
	for _, p := range lab.Platforms() {
		config.Platforms = append(config.Platforms, p.Name)
	}
	h := harness.Start(t, config)
	was := h.Dumps()
	testenv.Contains(t, h.Must(1, "apply", "lab", "--yes", "--allow", "flap"), "--allow reboot")
	h.Must(0, "apply", "lab", "--yes", "--allow", "reboot", "--soak", "0s")
	testenv.Contains(t, h.Must(0, "audit", "lab"), "10 of 10 devices compliant", "6 of 6 NIC pairs protected")
	if v := h.Verdict(); v.Unprotected != 0 {
		t.Errorf("the lab's verdict is %+v", v)
	}
	h.Must(0, "rollout", "rollback", "--yes")
	sameDumps(t, h, was)
}
