package eos

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestFormsOfOneConfiguration(t *testing.T) {
	t.Parallel()
	output, _ := json.Marshal(leaf)
	startup := leafWith("running-config", "startup-config", "mtu 9214", "mtu 1600")
	for name, texts := range map[string][]string{
		"no indentation":        {regexp.MustCompile(`(?m)^ +`).ReplaceAllString(leaf, "")},
		"a margin":              {regexp.MustCompile(`(?m)^`).ReplaceAllString(leaf, "    ")},
		"tabs":                  {strings.ReplaceAll(leaf, "   ", "\t")},
		"a terminal log":        {"leaf1>enable\nleaf1#sh run\n" + leaf + "leaf1#show running-config diffs\n@@ -1,2 +1,2 @@\n interface Ethernet3\n-   mtu 1\nleaf1#"},
		"an eAPI reply":         {`{"jsonrpc":"2.0","id":1,"result":[{"output":""},{"output":` + string(output) + `}]}`},
		"startup beside it":     {leaf, startup},
		"stated defaults":       {leafPlus("qos map dscp 24 25 26 to traffic-class 3\nqos map cos 0 to traffic-class 1")},
		"other spellings":       {leafWith("timeout 0.20", "timeout 0.2", "interface Ethernet1", "int et 1", "   uc-tx-queue 1", "   uc-tx-queue 6\n      priority strict\n   uc-tx-queue 1")},
		"other interface types": {leafPlus("interface Management1/1\n   mtu 1500\ninterface Fabric\ninterface Tunnel4")},
		"a banner":              {leafPlus("banner motd\ninterface Ethernet9\n   mtu 5\nEOF")},
	} {
		if diff := cmp.Diff(decode(t, leaf), decode(t, texts...)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	if c := decode(t, leaf); strings.Contains(fmt.Sprint(c), "hunter2") {
		t.Error("the config holds a password hash")
	} else if again := decode(t, platform{}.Format(c.Settings)); !again.Settings.Equal(c.Settings) {
		t.Errorf("the settings read back from their text as %v", again.Settings)
	}
}

func TestConfigurationAsJSON(t *testing.T) {
	t.Parallel()
	c := decode(t, `{"header":["! device: s1 (DCS-7280CR3, EOS-4.30.2F)"],"cmds":{"hostname s1":null,
		"interface Ethernet1":{"cmds":{"no switchport":null,"tx-queue 3":{"cmds":{"no priority":null,"bandwidth percent 70":null},"comments":[]}}}}}`)
	state := parse(t, c)
	testenv.Is(t, "the release", state.Release, "4.30.2F")
	testenv.Is(t, "the weight", state.Port("Ethernet1").ByDSCP(26).Weight, qos.Some(70))
}

func TestTypedLines(t *testing.T) {
	t.Parallel()
	state := parse(t, decode(t, `s1#configure
s1(config)#qos profile P
s1(config-qos-profile-P)#tx-queue 3
s1(config-qos-profile-P-txq-3)#no priority
s1(config-qos-profile-P-txq-3)#bandwidth percent 200
% Invalid input
s1(config-qos-profile-P-txq-3)#bandwidth percent 80
s1(config-qos-profile-P-txq-3)#priority-flow-control on
s1(config-qos-profile-P)#priority-flow-control priority 3 no-drop
s1(config-qos-profile-P)#qos map dscp 40-41 to traffic-class 3
s1(config)#interface Et1/1-2/1
s1(config-if-Et1/1,2/1)#no switchport
s1(config-if-Et1/1,2/1)#service-profile P
`))
	testenv.Is(t, "ports", len(state.Ports), 2)
	data := state.Port("Ethernet2/1").ByDSCP(41)
	testenv.Is(t, "the data class", fmt.Sprint(data.DSCP, data.Lossless, data.Weight), "24-31,40-41 true 80")
}

func TestFragments(t *testing.T) {
	t.Parallel()
	profile := leaf[strings.Index(leaf, "qos profile"):strings.Index(leaf, "interface Ethernet1")]
	testenv.Is(t, "PFC of a lone profile", parse(t, decode(t, profile)).Port(anyPort).PFC(), qos.Prios(3))
	state := parse(t, decode(t, "interface Ethernet1\n   service-profile GPU\n"))
	if len(state.Ports[0].Classes) != 0 || len(state.Faults) != 1 || !state.Faults[0].Unknown {
		t.Errorf("a port without its profile has the classes %v and the faults %v", state.Ports[0].Classes, state.Faults)
	}
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	for text, words := range map[string]string{
		"":                     "leaf1.cfg: found no EOS configuration",
		"hostname s1\nhello":   "found no EOS configuration",
		`{"result": [{"outp`:   "not valid JSON",
		`{"cmds": ["enable"]}`: "does not hold configuration lines",
		`{"error":{"code":1002,"message":"failed","data":[{"errors":["Invalid input"]}]}}`: "failed: Invalid input",
		leafWith("mtu 9214", "mtu big"):                `line 23: "mtu big": expected a number`,
		leafWith("priority 3 no", "priority 9 no"):     "a priority from 0 to 7",
		leafWith("150 kbytes maximum", "150 maximum"):  "minimum-threshold N UNIT",
		leafWith("timeout 0.20", "timeout 200ms"):      "a time in seconds",
		leafWith("trust dscp", "trust all"):            "dscp or cos",
		leafPlus("qos map dscp 64 to traffic-class 3"): "from 0 to 63",
		leafPlus("qos map dscp 26 to"):                 "expected a number",
		leafPlus("interface Ethernet1/1-4/4"):          "list them one by one",
		leafPlus("interface Ethernet1-999999999"):      "list them one by one",
	} {
		_, err := platform{}.Decode(files(text))
		fails(t, err, words)
	}
}

// Cutting a line after any word must give a config or an error, and never a panic.
func TestCutLines(t *testing.T) {
	t.Parallel()
	lines := strings.Split(leafPlus(policyLines+"\nqos map traffic-class 6 to tx-queue 5\ninterface profile T\n   command no switchport"), "\n")
	lines[slices.Index(lines, "   shape rate 90 percent")] = "   service-policy type qos input IN"
	read := 0
	for i, line := range lines {
		for at := range line {
			if line[at] != ' ' || strings.TrimSpace(line[:at]) == "" {
				continue
			}
			if c, err := (platform{}).Decode(files(strings.Join(slices.Concat(lines[:i], []string{line[:at]}, lines[i+1:]), "\n"))); err == nil {
				read += min(1, len(parse(t, c).Ports))
			}
		}
	}
	if read == 0 {
		t.Error("no cut configuration could be read")
	}
}

const policyLines = `ip access-list RDMA
   10 permit udp any any eq 4791 dscp af31
class-map type qos match-any DATA
   match ip access-group RDMA
policy-map type quality-of-service IN
   class DATA
      set traffic-class 4
   class class-default`

func TestTraps(t *testing.T) {
	t.Parallel()
	const onPort = "   ip address 192.0.2.0/31\n"
	for name, c := range map[string]struct {
		text       string
		gap, fault qos.Rule
	}{
		"defaults need no map line":       {text: leaf},
		"a regrouped map":                 {text: leafPlus("qos map dscp 18 20 26 to traffic-class 4 drop-precedence 2"), gap: qos.RuleDataDSCPMap},
		"CNPs share the data queue":       {text: leafPlus("qos map traffic-class 6 to uc-tx-queue 3"), gap: qos.RuleCNPDSCPMap},
		"a switchport trusts CoS":         {text: leafWith("   qos trust dscp\n", ""), gap: qos.RuleTrustMode},
		"untrusted":                       {text: leafWith("qos trust dscp", "no qos trust"), gap: qos.RuleTrustMode},
		"a bandwidth alone stays strict":  {text: leafWith("no priority\n      bandwidth percent 60", "bandwidth percent 60"), gap: qos.RuleDataBandwidth},
		"the watchdog error-disables":     {text: leafWith("priority-flow-control pause watchdog action drop\n", ""), gap: qos.RuleWatchdogEnabled},
		"the port's line proves nothing":  {text: leafWith("priority-flow-control pause watchdog default timeout 0.20\n", "", onPort, onPort+"   priority-flow-control pause watchdog\n"), gap: qos.RuleWatchdogEnabled},
		"the watchdog is off on a port":   {text: leafWith(onPort, onPort+"   no priority-flow-control pause watchdog\n"), gap: qos.RuleWatchdogEnabled},
		"PFC is banned":                   {text: leafPlus("priority-flow-control all off"), gap: qos.RulePFCEnabled},
		"no-drop without PFC":             {text: leafWith("   priority-flow-control on\n", ""), gap: qos.RulePFCEnabled},
		"the NX-OS line does nothing":     {text: leafWith("priority-flow-control on", "priority-flow-control mode on"), gap: qos.RulePFCEnabled},
		"PFC displaces flow control":      {text: leafWith(onPort, onPort+"   flowcontrol receive on\n")},
		"WRED drops":                      {text: leafWith("ecn minimum", "drop minimum", "max-mark-", "drop-"), gap: qos.RuleWREDDrops},
		"a routed port's MTU":             {text: leafWith("   mtu 9214\n", ""), gap: qos.RuleMTUPath},
		"interface defaults":              {text: leafWith("   mtu 9214\n", "", "!\nend", "interface defaults\n   mtu 9214\nend")},
		"the SVI's MTU":                   {text: leafWith("   mtu 9100\n", ""), gap: qos.RuleMTUPath},
		"l2 mtu":                          {text: leafWith("vlan 20\n", "vlan 20\n   l2 mtu 4000\n"), gap: qos.RuleMTUPath},
		"routed by default":               {text: leafPlus("switchport default mode routed"), gap: qos.RuleMTUPath},
		"an interface profile":            {text: leafWith("   mtu 9214\n", "   profile T\n", "!\nend", "interface profile T\n   command mtu 9000\nend")},
		"a policy-map overrides the maps": {text: leafWith(onPort, onPort+"   service-policy type qos input IN\n", "!\nend", policyLines), gap: qos.RuleDataDSCPMap},
		"port and profile disagree":       {text: leafWith(onPort, onPort+"   uc-tx-queue 3\n      bandwidth percent 70\n"), fault: qos.RuleClassifierBound},
		"a filter":                        {text: leafWith(onPort, onPort+"   ip access-group F in\n", "!\nend", "ip access-list F\n   20 permit ip any any\n   10 deny udp any any"), fault: qos.RuleReachability},
		"a virtual switch":                {text: leafWith("DCS-7060DX5-64S", "cEOSLab"), fault: qos.RulePlatformSupport},
	} {
		t.Run(name, func(t *testing.T) {
			in, _ := reference()
			state := parse(t, decode(t, c.text))
			var gap, fault qos.Rule
			if gaps := qos.Check(state, in); len(gaps) > 0 {
				gap = gaps[0].Rule
			}
			if len(state.Faults) > 0 {
				fault = state.Faults[0].Rule
			}
			testenv.Is(t, "the first gap", gap, c.gap)
			testenv.Is(t, "the first fault", fault, c.fault)
		})
	}
}

func TestPortContext(t *testing.T) {
	t.Parallel()
	state := parse(t, decode(t, leafPlus(`interface Port-Channel5
   switchport mode trunk
   mlag 5
   service-profile GPU
interface Port-Channel9
interface Ethernet3
   speed 400g-8
   channel-group 5 mode active
interface Vxlan1
mlag configuration
   peer-link Port-Channel9
router ospf 1
   network 192.0.2.0/30 area 0`)))
	member := state.Port("Ethernet3")
	testenv.Is(t, "the member", fmt.Sprint(member.Bond, " ", member.Speed, member.PFC(), member.ByDSCP(26).Weight), "Port-Channel5 400000 3 60")
	testenv.Is(t, "its flags", member.Flags, qos.Tagged|qos.MLAG)
	testenv.Is(t, "the peer link", state.Port("Port-Channel9").Flags.Has(qos.PeerLink), true)
	testenv.Is(t, "the routed port's flags", state.Port("Ethernet1").Flags, qos.Routed|qos.IGP)
	testenv.Is(t, "the access port", fmt.Sprint(state.Port("Ethernet2").Addrs, state.Port("Ethernet2").IPMTU), "[192.0.2.129/25] 9100")
	testenv.Is(t, "VXLAN", state.Tunnel != nil, true)
}

func TestPortName(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{"et1": "Ethernet1", "Eth 3/1/1": "Ethernet3/1/1", "po10": "Port-Channel10", "Ethernet0": "", "Vlan5": "", "swp1": "", "Et1.5": "", "7": ""} {
		got, err := portName(typed)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%q is %q, %v", typed, got, err)
		}
	}
}

func TestCommitWarningInALog(t *testing.T) {
	t.Parallel()
	state := parse(t, decode(t, leaf, "leaf1#configure session s commit\n! Error in QoS commit, configuration may differ from hardware (no room)\n"))
	if len(state.Faults) != 1 || !strings.HasSuffix(state.Faults[0].Message, "(no room)") {
		t.Errorf("the faults are %+v", state.Faults)
	}
}
