package e2e

import (
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/hook"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// withFabric is a server that knows pod1, whose devices are never dialled.
func withFabric(t *testing.T) *harness.Harness {
	h := harness.Serve(t, server.Config{})
	h.Stdin = `kind: fabric
name: pod1
devices:
  - {name: leaf1, platform: nxos, address: 192.0.2.1}
  - {name: win1, platform: winof, address: 192.0.2.2}
links:
  - {a: "leaf1:Ethernet1/7", b: "win1:M1"}
`
	h.Must(0, "import", "-")
	return h
}

func TestListsOfAnUnknownFabricAreErrors(t *testing.T) {
	t.Parallel()
	h := withFabric(t)
	for _, command := range []string{
		"events", "events --export csv", "finding list", "waiver list", "schedule list", "freeze list", "contract list", "device list", "trial list",
		"rollout list", "audit --history", "discover --history", "doctor --history", "storm --history", "advise --history",
	} {
		testenv.Contains(t, h.Must(1, append(strings.Fields(command), "nope")...), `no fabric "nope"`)
	}
	testenv.Contains(t, h.Must(0, "events", "pod1", "--actor", "nobody"), "There are none")

	h.Must(0, "fabric", "remove", "pod1", "--yes")
	testenv.Contains(t, h.Must(0, "events", "pod1"), "fabric.deleted")
	testenv.Contains(t, h.Must(0, "events", "pod1", "--actor", "nobody"), "There are none")
}

func TestContractPreviewStoresNothing(t *testing.T) {
	t.Parallel()
	h := withFabric(t)
	h.Stdin = "kind: contract\nmode: lossless\nroce: {dscp: 26, priority: 3}\n"
	testenv.Contains(t, h.Must(0, "contract", "preview", "pod1", "-"), "== nxos leaf1 Ethernet1/7", "match dscp 26", "Enable-NetQosFlowControl -Priority 3")
	testenv.Equal(t, len(harness.JSON[[]store.ContractVersion](h, 0, "contract", "list", "pod1")), 0)

	h.Stdin = "kind: contract\nmode: lossless\nroce: {dscp: 26, priority: 0}\n"
	testenv.Contains(t, h.Must(1, "contract", "preview", "pod1", "-"), "refused: ", "data at priority 0 needs a DSCP from 0 to 7")
	h.Stdin = "kind: contract\nmode: lossless\nroce: {dscp: 26, priority: 9}\n"
	testenv.Contains(t, h.Must(1, "contract", "preview", "pod1", "-"), ":3", "roce.priority")
}

func TestImportWarnsOfAHookThatTheServerLacks(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{Hooks: hook.Commands{"slurm": {"true"}}})
	h.Stdin = "{kind: fabric, name: pod1, devices: [], rollout: {hooks: [{command: slurm}, {command: slurn}]}}"
	out := h.Must(0, "import", "-")
	testenv.Contains(t, out, `names the hook command "slurn"`)
	testenv.Is(t, "warnings", strings.Count(out, "warning:"), 1)
}
