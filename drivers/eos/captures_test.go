package eos

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func captured(t *testing.T, name string) *qos.State {
	t.Helper()
	data := testenv.Capture(t, "eos", name)
	if detect(device.File{Data: data}) < 85 {
		t.Errorf("%s is not detected", name)
	}
	return parse(t, decode(t, string(data)))
}

// schedule lists the weighted queues that a port's classes show.
func schedule(p *qos.Port) string {
	weights := map[int]int{}
	for _, c := range p.Classes {
		if !c.Strict {
			weights[c.Queue] = c.Weight.V
		}
	}
	return fmt.Sprint(weights)
}

func TestCapturedRunningConfigAll(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct{ model, release, bridged, noECN string }{
		"run-all-7260CX-4.19.txt":  {"DCS-7260CX-64", "4.19.1F", "Ethernet1/2", "no random-detect ecn"},
		"run-all-7260CX3-4.21.txt": {"DCS-7260CX3-64", "4.21.7M", "Ethernet1/3", "no random-detect ecn minimum-threshold"},
	} {
		t.Run(name, func(t *testing.T) {
			state := captured(t, "config/"+name)
			testenv.Is(t, "the switch", fmt.Sprint(state.Model, state.Release, len(state.Ports)), fmt.Sprint(want.model, want.release, 2))
			routed, bridged := state.Port("Ethernet1/1"), state.Port(want.bridged)
			testenv.Is(t, "the routed port", fmt.Sprint(routed.MTU, routed.IPMTU, routed.Trust, routed.PFC(), routed.Watchdog), "9212 9212 dscp none off")
			testenv.Is(t, "its weights", schedule(routed), "map[0:69 1:1 2:20 4:10]")
			testenv.Is(t, "its data class", *routed.ByDSCP(26), qos.Class{DSCP: 0xff << 24, Queue: 3, Priority: qos.Some(3), Strict: true})
			testenv.Is(t, "its default queue", routed.Default().Queue, 1)
			testenv.Is(t, "the bridged port", fmt.Sprint(bridged.IPMTU, bridged.Trust, bridged.Default().DSCP, bridged.ByPCP(3).Queue), "9214 pcp 0-63 3")
			testenv.Is(t, "its weights", schedule(bridged), "map[]")

			c := decode(t, string(testenv.Capture(t, "eos", "config", name)))
			in, port := reference()
			in.Ports = map[string]*qos.PortIntent{routed.Name: port, bridged.Name: port}
			realized, err := platform{}.Realize(c, in)
			if err != nil {
				t.Fatal(err)
			}
			testenv.Is(t, "the planned weights", schedule(parse(t, c.With(realized.Settings)).Port(routed.Name)), "map[0:14 1:1 2:15 3:60 4:10]")
			testenv.Is(t, "the undo of ECN", (&differ{from: newView(c)}).undo(key{name: keyECN}, ""), want.noECN)
		})
	}
}

func TestCapturedAVD(t *testing.T) {
	t.Parallel()
	state := captured(t, "config/avd-qos.cfg")
	testenv.Is(t, "ports", len(state.Ports), 6)
	routed := state.Port("Ethernet1")
	testenv.Is(t, "Ethernet1", fmt.Sprint(routed.MTU, routed.Trust, routed.PFC(), routed.Addrs), "1500 dscp none [172.31.255.1/31]")
	testenv.Is(t, "what its policy sends to class 5", routed.ByDSCP(46).DSCP, qos.DSCPs(46))
	testenv.Is(t, "what class-default takes", fmt.Sprint(routed.ByDSCP(26).Queue, routed.ByDSCP(26).Weight), "1 50")
	member := state.Port("Ethernet3")
	testenv.Is(t, "a member", member.Bond+" "+schedule(member), "Port-Channel3 map[3:30]")
	testenv.Is(t, "Ethernet7's weights", schedule(state.Port("Ethernet7")), "map[5:19]")
	testenv.Is(t, "where Ethernet6 puts untagged packets", state.Port("Ethernet6").Default().Queue, 2)
	testenv.Is(t, "a policy-map that the file lacks is unknown", slices.ContainsFunc(state.Faults, func(f qos.Fault) bool {
		return f.Unknown && slices.Contains(f.Ports, "Ethernet6") && strings.HasPrefix(f.Message, "policy-map test_qos_policy_v1 ")
	}), true)

	v := newView(decode(t, string(testenv.Capture(t, "eos", "config", "avd-qos.cfg"))))
	testenv.Is(t, "the maps", fmt.Sprint(v.class(dscpMap, 26), v.class(dscpMap, 24), v.class(dscpMap, 48), v.class(cosMap, 3), v.class(cosMap, 4), v.queueOf(6)), "4 1 6 3 2 2")
	testenv.Is(t, "the default watchdog", v.watchdog(nil).String(), "on, detect 50ms, restore 1.22s, action forward")
	pfc := stack{v.profiles["test_with_pfc"]}
	testenv.Is(t, "a profile's watchdog", v.watchdog(pfc).String(), "on, detect 50ms, restore 1.11s, action drop")
	testenv.Is(t, "PFC under the ban", v.paused(pfc), 0)
	delete(v.global, top(keyAllOff))
	testenv.Is(t, "PFC without it", v.paused(pfc), qos.Prios(0))
	for _, c := range []struct {
		profile      string
		queue        int
		curve        string
		marks, drops bool
	}{
		{"test", 2, "min 320KB, max 320KB, probability 90%", true, false},
		{"test", 4, "probability 100%", true, false},
		{"uc_mc_queues_test", 1, "probability 90%", true, false},
		{"wred_queues_test", 2, "on", false, true},
		{"wred_uc_queues_test", 4, "on", false, true},
	} {
		ecn := v.queue(stack{v.profiles[c.profile]}, c.queue).ECN
		testenv.Is(t, c.profile, fmt.Sprint(ecn.Curve, ecn.Marks, ecn.Drops), fmt.Sprint(c.curve, " ", c.marks, c.drops))
	}
	testenv.Is(t, "ports beside the MMU profiles", len(captured(t, "config/avd-platform.cfg").Ports), 0)
}

func TestCapturedShowCommands(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"state/show-version.json":   "DCS-7160-48TC6-F 4.26.14M",
		"state/show-version.txt":    "DCS-7010T-48-R 4.28.9M",
		"eapi/runcmds-success.json": "cEOSLab 4.31.1F",
	} {
		state := captured(t, name)
		testenv.Is(t, name, state.Model+" "+state.Release, want)
	}
	state := captured(t, "state/show-interfaces.json")
	routed, bridged := state.Port("Ethernet1"), state.Port("Ethernet3")
	testenv.Is(t, "the ports", fmt.Sprint(len(state.Ports), routed.MTU, routed.Speed, routed.Addrs, bridged.MTU, len(routed.Classes)), "7 1500 10000 [172.16.11.1/24] 9214 0")
	testenv.Is(t, "a disabled port", bridged.Flags.Has(qos.Shutdown), true)
	for name, words := range map[string]string{
		"eapi/runcmds-error.json":       "'bad command' failed: invalid command: Invalid input (at token 1: 'bad')",
		"state/session-diffs.diff":      "found only a diff",
		"state/show-lldp-neighbors.txt": "found no EOS configuration",
	} {
		_, err := platform{}.Decode(files(string(testenv.Capture(t, "eos", name))))
		fails(t, err, words)
	}
	for _, name := range []string{"state/ssh-commit-warning.txt", "eapi/commit-timer-warning.json"} {
		if faults := captured(t, name).Faults; len(faults) != 1 || !strings.Contains(faults[0].Message, "(Insufficient HW resources on Chip-0,dscp not supported)") {
			t.Errorf("%s gives the faults %+v", name, faults)
		}
	}
	fails(t, hardwareRefusal([]json.RawMessage{testenv.Capture(t, "eos", "eapi", "commit-timer-warning.json")}), "Insufficient HW resources")
}

func observedIn(t *testing.T, data []byte) *qos.Observation {
	t.Helper()
	results, err := savedResults(data)
	if err != nil {
		t.Fatal(err)
	}
	var o observation
	for _, result := range results {
		var r report
		if err := json.Unmarshal(result, &r); err != nil {
			t.Fatal(err)
		}
		o.read(r)
	}
	return &o.Observation
}

func TestCapturedCounters(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, port string
		counter    qos.Counter
		index      int
		want       string
	}{
		{"show-interfaces", "Ethernet1", qos.TxBytes, qos.WholePort, "1231864"},
		{"show-interfaces", "Ethernet3", qos.LinkFlaps, qos.WholePort, "2"},
		{"pfc-counters", "Ethernet3/1/1", qos.PrioRxPause, qos.WholePort, "1"},
		{"pfc-counters", "Ethernet3/2/1", qos.PrioTxPause, qos.WholePort, "2"},
		{"ecn-counters-queue", "Ethernet10/20/1", qos.QueueMarks, 1, "2"},
		{"ecn-counters-queue", "Ethernet10/28/1", qos.QueueMarks, 0, "unknown"},
		{"counters-queue-detail", "Ethernet2", qos.QueueDrops, 1, "2"},
		{"counters-queue-detail", "Ethernet2", qos.QueueDrops, 0, "0"},
		{"counters-queue-detail-modular", "Ethernet1/1", qos.QueueDrops, 0, "2"},
	} {
		testenv.Is(t, c.file+" "+c.port, observedIn(t, testenv.Capture(t, "eos", "state", c.file+".json")).Port(c.port).Get(c.counter, c.index).String(), c.want)
	}
}

func TestCapturedNeighbours(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, port, want string
		ports            int
	}{
		{"eapi/show-lldp-neighbors.json", "Ethernet3", "testsw1.aristanetworks.com:Ethernet48", 3},
		{"state/lldp-detail-linux-host.json", "Ethernet22", "linux:eth0", 1},
		{"state/lldp-detail.json", "Ethernet8", "78m3:eth3", 41},
		{"state/lldp-detail.json", "Ethernet47", "ms01.bru01:", 41},
	} {
		seen := observedIn(t, testenv.Capture(t, "eos", c.file))
		testenv.Is(t, c.file+": ports", len(seen.Ports), c.ports)
		n := seen.Port(c.port).Neighbours[0]
		testenv.Is(t, c.file, n.System+":"+n.Port, c.want)
	}
	var table observation
	table.neighbourTable(string(testenv.Capture(t, "eos", "state", "show-lldp-neighbors.txt")))
	testenv.Is(t, "the table", fmt.Sprint(len(table.Ports), table.Port("Ethernet7").Neighbours), "6 [{arista2 Ethernet7 }]")
}
