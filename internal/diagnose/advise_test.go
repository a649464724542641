package diagnose_test

import (
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/connectx"
	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/diagnose"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestAdviceFollowsTheEvidence(t *testing.T) {
	specs := device.Specs{connectx.Spec()}
	const host = "kind: fabric\nname: pod\ndevices:\n- {name: host1, platform: connectx, address: host1.example.net, ports: [ens1]}\n"
	const foreign = "- {name: core1, managed: false}\n"
	loop := []qos.Counter{qos.QueueTxBytes, qos.NPMarked, qos.NPSent, qos.RPHandled}
	on, nextBoot := qos.FirmwareSetting{Current: qos.Some[int64](1)}, qos.FirmwareSetting{Current: qos.Some[int64](0), NextBoot: qos.Some[int64](1)}
	for _, c := range []struct {
		name, mode, others string
		rising             []qos.Counter
		found              qos.Rule
		firmware           qos.FirmwareSetting
		want               diagnose.Option
		why                string
	}{
		{"healthy", "lossless", "", loop, "", on, diagnose.Lossless, "no reason to change"},
		{"idle", "lossless", "", nil, "", on, diagnose.Undecided, "no evidence"},
		{"loss", "lossy", "", loop, qos.RuleRetransmits, on, diagnose.Lossless, "symptom is loss"},
		{"loss under PFC", "lossless", "", loop, qos.RuleLosslessDrops, on, diagnose.Lossless, "headroom"},
		{"blocking", "lossless", "", loop, qos.RulePauseSource, on, diagnose.Lossy, "blocking, not loss"},
		{"blocking with no marks", "lossless", "", loop[:1], qos.RulePauseSource, on, diagnose.ZTR, "needs no marks"},
		{"the same on a new card that does not say", "lossless", "", loop[:1], qos.RulePauseSource, qos.FirmwareSetting{}, diagnose.Undecided, "not seen to close"},
		{"foreign hops", "lossy", foreign, loop, qos.RuleRetransmits, on, diagnose.ZTR, "cannot be changed"},
		{"the same before the reboot", "lossy", foreign, loop, qos.RuleRetransmits, nextBoot, diagnose.Undecided, "PFC needs every hop"},
		{"a fault", "lossless", "", loop, qos.RuleNPSilent, on, diagnose.Undecided, "Mend np-silent on host1"},
	} {
		g := fabric.NewGraph(testenv.Must(fabric.Read(testenv.Must(document.Split("fabric", []byte(host+c.others)))[0], specs, nil)), specs)
		earlier := qos.Counters{Have: 1<<qos.ZTRProbes - 1}
		later := earlier
		for _, counter := range c.rising {
			later.Values[counter] = 1e9
		}
		c.firmware.Name = "USER_PROGRAMMABLE_CC"
		d := audit.Device{
			Node: g.Node("host1"), Earlier: map[string]qos.Counters{"ens1": earlier}, Later: map[string]qos.Counters{"ens1": later}, Seconds: 1,
			State: &qos.State{Ports: []qos.Port{{Name: "ens1", NIC: &qos.NIC{Model: "ConnectX-8", NV: []qos.FirmwareSetting{c.firmware}}}}},
		}
		result := &audit.Result{}
		if c.found != "" {
			result.Findings = []audit.Finding{{Rule: c.found, Device: "host1", Severity: map[bool]audit.Severity{true: audit.Warning, false: audit.Error}[c.found == qos.RulePauseSource]}}
		}
		a := diagnose.Advise(audit.Input{Contract: readContract("mode: " + c.mode), Graph: g, Devices: []audit.Device{d}}, result)
		changes := c.want != diagnose.Undecided && string(c.want) != c.mode
		if a.Option != c.want || !strings.Contains(a.Why, c.why) || (a.Change != "") != changes {
			t.Errorf("%s: %+v", c.name, a)
		}
	}
}
