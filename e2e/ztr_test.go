package e2e

import (
	"slices"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestAnAuditSamplesTheAlgorithmsCountersWhereItRuns(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, NICs: 1, Platforms: []string{"cumulus"}, State: sim.Compliant})
	host := h.Lab.Box("host1")
	client := testenv.Must(ssh.Dial("tcp", host.Endpoints.Address, &ssh.ClientConfig{
		User: sim.Username, Auth: []ssh.AuthMethod{ssh.Password(host.Options.Keys.Password)}, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	}))
	defer client.Close()
	out, err := testenv.Must(client.NewSession()).CombinedOutput(
		`sudo mlxconfig -y -d "$(basename "$(readlink /sys/class/infiniband/*/device)")" set USER_PROGRAMMABLE_CC=1 ROCE_CC_LEGACY_DCQCN=0`)
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	host.Reboot()
	h.Edit("contract.yaml", "mode: lossless", "mode: lossless\ncongestion: ztr")

	rules := harness.JSON[service.AuditView](h, 2, "audit", "lab", "--sample", "100ms").Rules
	blind := rules[slices.IndexFunc(rules, func(r audit.Tally) bool { return r.Rule == qos.RuleZTRBlind })]
	testenv.Is(t, "hosts whose probes were seen to return", blind.Pass, 1)
}
