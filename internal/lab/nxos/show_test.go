package nxos

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestPagesUntilToldNotTo(t *testing.T) {
	r := boot(t, sim.Setup{State: sim.Compliant})
	r.login(sim.Username)
	if page := r.send("show run"); r.prompt != "--More--" || strings.Count(page, "\n") != 23 {
		t.Fatalf("%s%s", page, r.prompt)
	}
	_, err := io.WriteString(r.in, "q")
	testenv.OK(t, err)
	r.read()
	r.expect("show run | include random", "maximum-threshold 3000000 bytes\n drop-probability")
	r.expect("term len 0 ; term width 511 ; show run", "3000000 bytes drop-probability", "router bgp")
}

func TestOperationalState(t *testing.T) {
	r := start(t, sim.Setup{State: sim.Compliant, Spare: 1, IGP: []string{eth1}})
	counters := sim.Counters{CRCErrors: 4}
	counters.Prio[3].RxPause, counters.Queue[3].Marks = 12, 77
	r.bench.Set(eth1, sim.Link{Up: true, Speed: 100_000, Peer: "spine1", PeerPort: "swp3"}, counters)
	r.bench.Set(eth2, sim.Link{Up: true, Peer: "gpu1", PeerMAC: "02:00:00:00:00:0a", PeerIsHost: true}, sim.Counters{})
	r.bench.Set("Ethernet1/3", sim.Link{Peer: "spine2"}, sim.Counters{})
	r.expect("show int priority-flow-control", "Ethernet1/1        On   On  (8)        12 ", "Ethernet1/4        Auto Off")
	r.expect("show lldp neighbors detail", "System Name: spine1", "Port id: 0200.0000.000a", "System Name: null", "displayed: 2")
	r.expect("show bgp sessions", "established peers 1")
	r.expect("show ip ospf nei", "neighbors: 1", "Eth1/1")
	r.expect("show int status", "connected routed    full    100G", "notconnec")
	r.expect("show int brief", "Eth1/1        --      eth  routed up      none                       100G(D) --")
	r.expect("show class-map", "c-out-q3", "c-out-8q-q3")
	r.expect("show inventory ; show module ; show privilege", "PID: N9K-C9332D-GX2B", "Virtual Supervisor", "level: 15")
	r.expect("show run | json", "% Invalid command")
	for command, want := range map[string]string{
		"show version":                          `"nxos_ver_str": "10.4(5)"`,
		"show inventory":                        `"name": "\"Chassis\""`,
		"show interface":                        `"ROW_interface": [{`,
		"show interface e1/1":                   `"ROW_interface": {`,
		"show interface e1/1-2":                 `"eth_crc": 4`,
		"show int priority-flow-control detail": `"rx_ppp_cos_3": "12"`,
		"show queuing interface":                `"ECN", "eq-stat-units": "Pkts", "eq-uc-stat-value": "77"`,
	} {
		out, err := r.dial(sim.ReadOnlyUsername).Output(command + " | json")
		if err != nil || !json.Valid(out) || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v: %s", command, err, out)
		}
		if pretty := r.send(command + " | json-pretty"); !json.Valid([]byte(pretty)) || !strings.HasSuffix(pretty, "}") {
			t.Errorf("%s: %s", command, pretty)
		}
	}
}

const netmikoScript = `
import os, sys, netmiko
with netmiko.ConnectHandler(device_type="cisco_nxos", host=sys.argv[1], port=int(sys.argv[2]), username=sys.argv[3],
                            password=os.environ["LAB_PASSWORD"], timeout=120, banner_timeout=120, auth_timeout=120) as c:
    c.send_config_set(["interface Ethernet1/4", "mtu 9216", "priority-flow-control mode on",
                       "service-policy type qos input QOS_CLASSIFICATION"])
    c.save_config()
    print(c.send_command("show running-config"))
`

func TestNetmiko(t *testing.T) {
	python := testenv.Python(t, "netmiko")
	r := boot(t, sim.Setup{State: sim.Compliant, Spare: 1})
	host, port, err := net.SplitHostPort(r.Endpoints.Address)
	testenv.OK(t, err)
	cmd := exec.CommandContext(t.Context(), python, "-c", netmikoScript, host, port, sim.Username)
	cmd.Env = append(os.Environ(), "LAB_PASSWORD="+r.Options.Keys.Password)
	out, err := cmd.CombinedOutput()
	if err != nil || strings.Count(string(out), "input QOS_CLASSIFICATION") != 4 || !strings.Contains(string(out), "router bgp") {
		t.Fatalf("%v: %s", err, out)
	}
	if !r.protects("Ethernet1/4") || r.Dump(true) != r.Dump(false) {
		t.Errorf("the change is not in effect and saved:\n%s", r.Dump(true))
	}
}
