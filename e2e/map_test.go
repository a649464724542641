package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestAMapKeyThatMatchesNothingIsWarnedOf(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	sheet := []byte("Name,Platform,Role,State\nleaf1,,Leaf,planned\ngpu1,Rocky,host,planned\n")
	if err := os.WriteFile(h.Path("devices.csv"), sheet, 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second import finds the platforms stored
		said := h.Must(0, "import", h.Path("devices.csv"), "--fabric", "pod1", "--map", "LEAF=nxos,rocky=connectx,*=eos,spien=eos")
		if testenv.Contains(t, said, `key "spien" matches no platform or role`); strings.Count(said, "matches no") != 1 {
			t.Errorf("a key that matches is warned of:\n%s", said)
		}
	}
	offline, err := service.Preview(drivers.All(), service.ImportRequest{
		Files: []service.File{{Name: "devices.csv", Data: sheet}}, Platforms: map[string]string{"leaf": "nxos", "spien": "eos"},
	})
	if err != nil || len(offline.Warnings) != 1 || !strings.Contains(offline.Warnings[0], "spien") {
		t.Errorf("a preview warns of %q (%v)", offline.Warnings, err)
	}
}
