package junos

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/drivers/internal/netconf"
	"github.com/lossless-fabric/lossless/internal/device"
	emulator "github.com/lossless-fabric/lossless/internal/lab/junos"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func capture(t *testing.T, name string) string {
	t.Helper()
	return string(testenv.Capture(t, "junos", name))
}

func capturedReply(t *testing.T, name string) *netconf.Element {
	t.Helper()
	root, err := netconf.Parse([]byte(capture(t, name)))
	testenv.OK(t, err)
	return root
}

const (
	losslessDesign = `
mtu 9216 ip 9170 trust dscp pfc 3/3 watchdog on, detect 200ms, restore 200ms
q0 dscp 0-25,27-47,49-63
q3 dscp 48 strict
q4 dscp 26 priority 3 lossless stopped by 3 marks min 55%, max 90%, probability 100%`
	eightClasses = `
mtu 9216 ip 9170 trust dscp pfc none/none watchdog off
q0 dscp 10 weight 50 marks min 0%, max 20%, probability 100% remark 10
q1 dscp 0-7,9,11-15,17-23,25,27-31,33-39,41-45,47,49-55,57-63 weight 2 remark 0
q2 dscp 32 weight 12 marks min 1%, max 2%, probability 100% remark 32
q3 dscp 16,40 weight 12 marks min 1%, max 2%, probability 100% remark 16
q4 dscp 24 weight 12 marks min 1%, max 2%, probability 100% remark 24
q5 dscp 8,26 weight 12 marks min 1%, max 2%, probability 100% remark 8
q6 dscp 46,56 strict remark 46
q7 dscp 48 strict remark 48`
)

var capturedConfigs = map[string]struct{ port, want string }{
	"leaf1_qfx5240-64od":          {"et-0/0/0:0", `"GPU-R1-L1" "" speed 400000 bond ""` + losslessDesign},
	"spine1_qfx5240-64od":         {"et-0/0/0:0", `"spine1" "" speed 400000 bond ""` + losslessDesign},
	"compute-spine1_qfx5210-64c":  {port0, `"spine001-001-1" "23.4R2-S3.2" speed 0 bond ""` + eightClasses},
	"storage-spine1_qfx5220-32cd": {port0, `"spine002-001-1" "23.4R2-S3-202409180120.0-EVO" speed 0 bond ""` + eightClasses},
	"spine1_qfx5220-32cd": {port0, `"spine1" "25.2X100-D20.6-EVO" speed 0 bond ""
mtu 9216 ip 9170 trust none pfc none/none watchdog off
q0 dscp 0-63 weight 15
q3 dscp none weight 35
q4 dscp none weight 35
q7 dscp none weight 15`},
	"storage-leaf2_qfx5130-32cd": {port0, `"leaf002-001-2" "23.4R2-S3-202409180120.0-EVO" speed 100000 bond ""
mtu 9216 ip 9170 trust dscp pfc none/none watchdog off
q0 dscp 10 weight 49 marks min 0%, max 20%, probability 100% remark 10
q1 dscp 0-7,9,11-25,27-45,47,49-55,57-63 weight 2 remark 0
q5 dscp 8,26 weight 49 marks min 1%, max 2%, probability 100% remark 8
q6 dscp 46,56 strict remark 46
q7 dscp 48 strict remark 48`},
	// The IP MTU comes from a group, through the bond.
	"ag1-1_acx7100-32c": {"et-0/0/8", `"" "" speed 0 bond "ae71"
mtu 9192 ip 9106 trust none pfc none/none watchdog off
q0 dscp 0-63 weight 50
q1 dscp none weight 20
q3 dscp none weight 5
q4 dscp none weight 5
q5 dscp none weight 20`},
}

func TestCapturedConfigs(t *testing.T) {
	t.Parallel()
	for name, c := range capturedConfigs {
		t.Run(name, func(t *testing.T) {
			text := capture(t, "config/"+name+".conf")
			config := decode(t, text)
			s := parse(t, config)
			p := s.Port(c.port)
			expect(t, fmt.Sprintf("%q %q speed %d bond %q\n%s", s.Hostname, s.Release, p.Speed, p.Bond, summary(p)), c.want)
			expect(t, s.Faults, nil)
			expect(t, detect(device.File{Data: []byte(text)}) >= 90, true)
			expect(t, decode(t, Spec().Format(config.Settings)).Settings, config.Settings)
		})
	}
}

func TestCapturedConfigsTakeTheContract(t *testing.T) {
	t.Parallel()
	for name, c := range capturedConfigs {
		t.Run(name, func(t *testing.T) {
			text := capture(t, "config/"+name+".conf")
			in, _ := reference(c.port)
			offline := plan(t, decode(t, text), in)
			r := conformance.Start(t, Spec(), emulator.Platform(), sim.Setup{Config: []byte(text)})
			live, err := r.RoundTrip(in)
			testenv.OK(t, err)
			expect(t, live.Text(), offline.Text())
		})
	}
}

func TestJunipersDesignMeetsItsOwnContract(t *testing.T) {
	c := decode(t, capture(t, "config/leaf1_qfx5240-64od.conf"))
	in, port := reference("et-0/0/0:0", "et-0/0/1:1")
	port.Classes[0].Bandwidth, port.Classes[0].ECN.V.Probability = qos.Opt[int]{}, qos.Some(100)
	port.Buffers = qos.BufferIntent{LosslessPercent: qos.Some(66), HeadroomPercent: qos.Some(24)}
	expect(t, qos.Check(parse(t, c), in), nil)
	expect(t, commands(plan(t, c, in)), "")
}

func TestCapturedFacts(t *testing.T) {
	for name, want := range map[string]string{
		"state/sw_info_simple_get-software-information.xml": "lsys500 srx3600 12.3X48-D40.5",
		"state/sw_info_ex_get-software-information.xml":     "sw1 ex2200-c-12t-2g 11.4R1.6",
		"state/sw_info_dual_command.xml":                    "baku mx480 15.1F5.15-C1.12",
	} {
		s := parse(t, decode(t, capture(t, name)))
		expect(t, s.Hostname+" "+s.Model+" "+s.Release, want)
	}
	c := decode(t, capture(t, "netconf/get-config-rfc-compliant.xml"))
	expect(t, Spec().Format(c.Facts), "set interfaces fxp0 unit 0 family inet address 10.0.0.15/24\n")
	expect(t, len(parse(t, c).Ports), 0)
	p := parse(t, decode(t, capture(t, "state/interface-extensive-pfc.xml"))).Port("et-0/0/24")
	expect(t, fmt.Sprint(p.MTU, p.Speed, p.Classes), "9216 40000 []")
}

func TestCapturedCounters(t *testing.T) {
	var seen qos.Observation
	observePorts(&seen, capturedReply(t, "state/interface-extensive-pfc.xml"))
	p := seen.Port("et-0/0/24")
	expect(t, fmt.Sprint(p.Up, p.Speed, p.Get(qos.RxBytes, qos.WholePort), p.Get(qos.TxBytes, qos.WholePort), p.Get(qos.LinkFlaps, qos.WholePort), p.Get(qos.LinkErrors, qos.WholePort)),
		"true 40000 917670462 32313870891611 3 0")
	expect(t, fmt.Sprint(p.Get(qos.PrioRxPause, 7), p.Get(qos.PrioTxPause, 3), p.Get(qos.QueueDrops, 4), p.Get(qos.QueueDrops, 5), p.Get(qos.QueueMarks, 4), p.Get(qos.QueueWatchdog, 4)),
		"0 0 0 unknown unknown unknown")
}

func TestCapturedNeighbours(t *testing.T) {
	for name, want := range map[string][]string{
		"lldp-neighbors":            {"ge-0/0/0 rtr00.demo ge-0/0/0", "xe-0/1/0 spine00 xe-0/0/0", "xe-4/3/6 peer00.lab.demo Ethernet1"},
		"lldp-neighbors-no-port-id": {"ge-2/0/0 EX9208 ge-3/3/1"},
		"lldp-interface-neighbors":  {"ge-2/0/0 EX9208 ge-3/3/1"},
	} {
		var seen qos.Observation
		observeNeighbours(&seen, capturedReply(t, "state/"+name+".xml"))
		var got []string
		for port, status := range seen.Ports {
			for _, n := range status.Neighbours {
				got = append(got, strings.Join([]string{port, n.System, n.Port}, " "))
			}
		}
		slices.Sort(got)
		expect(t, got, want)
	}
}

func TestCapturedHistoryAndComparisons(t *testing.T) {
	expect(t, fmt.Sprint(readCommit(capturedReply(t, "netconf/body-history-pending.xml"))), "{operator  true}")
	expect(t, fmt.Sprint(readCommit(capturedReply(t, "netconf/body-history-rolled-back.xml"))), "{root  false}")
	expect(t, hierarchies(capture(t, "state/compare-rollback.diff")), []string{"system", interfaces})
	expect(t, hierarchies(capturedReply(t, "netconf/body-compare-rfc-compliant.xml").First("configuration-output").Value()), []string{groups})
	expect(t, device.FailureOf(new(conn).refusal("lock", capturedReply(t, "netconf/body-lock-denied-rfc-compliant.xml").Problems())), device.Busy)
}
