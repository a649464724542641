package nxos

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestSpellingsMeanTheSame(t *testing.T) {
	flat := regexp.MustCompile(`(?m)^ +`).ReplaceAllString(leaf, "")
	typed := regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(flat, "leaf1(config)# $1")
	for name, text := range map[string]string{
		"flat":           flat,
		"shifted":        strings.ReplaceAll("\n"+leaf, "\n", "\n    "),
		"tabs":           strings.ReplaceAll(leaf, "  ", "\t"),
		"formatted":      Spec().Format(decode(t, leaf).Settings),
		"typed, refused": typed + "leaf1(config-if)# mtu 9000\nERROR: not allowed\nleaf1(config-if)# mtu 1600^C\n",
		"log":            "leaf1# sh run\n" + leaf + "leaf1# show startup-config\n" + leafWith("dscp 26", "dscp 10") + "leaf1# ",
		"abbreviated":    leafWith("interface Ethernet1/1", "int e 1/1", "dscp 26", "ip dscp af31", "type qos input IN", "input IN", "policy-map type qos IN", "policy-map IN"),
		"wrapped WRED":   leafWith(" maximum-threshold", "\n        maximum-threshold", " ecn", "\n        ecn"),
		"continued":      leafWith(" drop-probability 7", " drop-probability \\\n 7"),
		"remarks":        leafWith("dscp 26", "dscp 26   ! data", "pfc-cos 3", "pfc-cos 3 # no-drop", "level 1", "level 1 <-- CNP", " ecn", " ecn ← marks", "input IN", "input IN ! 1", "mode on", "mode on\n  description a \\"),
		"one line":       "conf t ; " + strings.ReplaceAll(flat, "\n", " ; "),
		"alias":          leaf + "cli alias name small conf t ; interface Ethernet1/1 ; mtu 2000\n",
		"banner":         leafWith("feature lldp", "banner motd @\ninterface Ethernet1/9\n  mtu 2000\n@"),
		"defaults shown": leaf + "interface Ethernet1/3\n  mtu 1500\n  priority-flow-control mode auto\n  flowcontrol send off\n",
		"control plane":  leaf + "policy-map type control-plane COPP\n  class X\n    set cos 7\ncontrol-plane\n  service-policy input COPP\n",
		"undone":         leaf + "class-map type qos match-any DATA\n  match dscp 10-12\n  no match dscp 10,11,12\n",
		"range":          leafWith("on\n  mtu 9216", "on", "Ethernet1/2", "Eth1/1 - Eth1/2"),
		"global last":    leafWith("OUT\npriority-flow-control watch-dog-interval on", "OUT") + "interface Ethernet1/3\npriority-flow-control watch-dog-interval on\n",
	} {
		t.Run(name, func(t *testing.T) { expect(t, decode(t, text).Settings, decode(t, leaf).Settings) })
	}
}

func TestBadInputNamesTheCause(t *testing.T) {
	for text, words := range map[string]string{
		"just some notes\n":                         "leaf.cfg: found no NX-OS configuration",
		leafWith("dscp 26", "dscp 64"):              `line 10: "match dscp 64": "64" is not a value or a range from 0 to 63`,
		leafWith("qos-group 3", "qos-group 8"):      "from 0 to 7",
		leafWith("mode on", "mode maybe"):           "expected on, off or auto",
		leafWith("Ethernet1/2", "Ethernet1/9-2"):    "runs backwards",
		leaf + "hostname leaf2\n":                   "one device at a time",
		`{"TABLE_pmap": {"ROW_pmap": {"pmap-key": `: "damaged JSON",
	} {
		_, err := Spec().Decode(files(text))
		expectError(t, err, words)
	}
}

func TestSecretsAreLeftOut(t *testing.T) {
	c := decode(t, leaf+"  description s3cret\n  ip ospf authentication-key 3 s3cret\nusername admin password 5 s3cret\nsnmp-server community s3cret\n")
	if all := fmt.Sprint(c.Facts, c.Settings); strings.Contains(all, "s3cret") {
		t.Error(all)
	}
}

func TestAudit(t *testing.T) {
	const member = "interface Ethernet1/1\n  channel-group 5 mode active\n"
	acl := func(entry string) string {
		return leafWith("match dscp 26", "match access-group name A") + "ip access-list A\n  10 " + entry + "\n"
	}
	for name, c := range map[string]struct {
		text   string
		gap    qos.Rule
		faults []qos.Rule
	}{
		"compliant":                {text: leaf},
		"no global watchdog":       {text: leafWith("OUT\npriority-flow-control watch-dog-interval on", "OUT"), gap: qos.RuleWatchdogEnabled},
		"no port MTU":              {text: leafWith("on\n  mtu 9216", "on"), gap: qos.RuleMTUPath},
		"MTU on the default class": {text: leafWith("    mtu 9216\n", "", "pfc-cos 3\n", "pfc-cos 3\n  class type network-qos c-8q-nq-default\n    mtu 9216\n"), gap: qos.RuleMTUPath},
		"small SVI":                {text: leaf + "interface Vlan1\n  ip address 192.0.2.1/24\n", gap: qos.RuleMTUPath},
		"WRED drops":               {text: leafWith(" ecn", ""), gap: qos.RuleWREDDrops},
		"AFD marks":                {text: leafWith("random-detect minimum-threshold 150 kbytes maximum-threshold 3000 kbytes drop-probability 7 weight 0", "afd queue-desired 150 kbytes")},
		"PFC auto":                 {text: leafWith("mode on", "mode auto"), gap: qos.RulePFCEnabled},
		"PFC overridden":           {text: leaf + "priority-flow-control override-interface mode off\n", gap: qos.RulePFCEnabled, faults: []qos.Rule{qos.RulePFCEnabled}},
		"PFC not overridden":       {text: leaf + "no priority-flow-control override-interface mode off\n"},
		"pauses received only":     {text: leafWith("pfc-cos 3", "pfc-cos 3 receive"), gap: qos.RulePFCEnabled},
		"policed data":             {text: leafWith("qos-group 3", "qos-group 3\n    police cir 1 gbps conform transmit violate drop"), faults: []qos.Rule{qos.RuleNodropChain}},
		"policed CNPs":             {text: leafWith("qos-group 7", "qos-group 7\n    police cir 1 gbps conform transmit violate drop")},
		"802.3x":                   {text: leafWith("mode on", "mode on\n  flowcontrol receive on"), gap: qos.RuleGlobalPause},
		"earlier class wins":       {text: leafWith("  class DATA", "  class P\n    set qos-group 1\n  class DATA") + "class-map P\n  match precedence 3\n", gap: qos.RuleDataDSCPMap},
		"later class loses":        {text: leafWith("qos-group 7", "qos-group 7\n  class P\n    set qos-group 1") + "class-map P\n  match precedence 3\n"},
		"match-all, two fields":    {text: leafWith("match-any DATA", "match-all DATA\n  match precedence 4"), gap: qos.RuleDataDSCPMap},
		"match-all, two values":    {text: leafWith("match-any DATA", "match-all DATA\n  match dscp 24")},
		"ACL by DSCP":              {text: acl("permit udp any any eq 4791 dscp af31")},
		"ACL for TCP":              {text: acl("permit tcp any any dscp 26"), gap: qos.RuleDataDSCPMap},
		"ACL by address":           {text: acl("permit ip 192.0.2.0/24 any dscp 26"), gap: qos.RuleDataDSCPMap, faults: []qos.Rule{qos.RuleDataDSCPMap}},
		"interface queuing":        {text: leafWith("input IN", "input IN\n  service-policy type queuing output Q") + "policy-map type queuing Q\n  class type queuing c-out-8q-q7\n    priority level 1\n  class type queuing c-out-8q-q3\n    bandwidth remaining percent 60\n", gap: qos.RuleECNEnabled},
		"through a port-channel":   {text: leafWith("interface Ethernet1/1\n", member+"interface port-channel5\n")},
		"policy on a member":       {text: leafWith("interface Ethernet1/1\n", member+"  service-policy type qos input IN\ninterface port-channel5\n", "9216\n  service-policy type qos input IN", "9216"), gap: qos.RuleTrustMode, faults: []qos.Rule{qos.RuleClassifierBound, qos.RuleClassifierBound}},
		"through a port-profile":   {text: leafWith("interface Ethernet1/1\n", "interface Ethernet1/1\n  inherit port-profile GPU\nport-profile type ethernet GPU\n")},
		"undefined policy":         {text: leafWith("input IN", "input GONE"), gap: qos.RuleTrustMode, faults: []qos.Rule{qos.RuleClassifierBound}},
		"filter blocks":            {text: leafWith("input IN", "input IN\n  ip access-group F in") + "ip access-list F\n  20 permit ip any any\n  10 deny udp any any range 4000 5000\n", faults: []qos.Rule{qos.RuleReachability}},
		"filter passes":            {text: leafWith("input IN", "input IN\n  ip access-group F in") + "ip access-list F\n  10 deny udp any any eq ntp\n  20 permit ip any any\n"},
		"old line card":            {text: "leaf1# show module\n1    52   48x1/10G Ethernet Module   N9K-X9564PX   ok\nleaf1# show run\n" + leaf, faults: []qos.Rule{qos.RulePlatformSupport}},
	} {
		t.Run(name, func(t *testing.T) {
			s := parse(t, c.text)
			in, _ := conformance.Reference(device.Switch, bothPorts[:1])
			var want, faults []qos.Rule
			if c.gap != "" {
				want = append(want, c.gap)
			}
			for _, f := range s.Faults {
				faults = append(faults, f.Rule)
			}
			expect(t, rules(qos.Unmet(&s, in)), want)
			expect(t, faults, c.faults)
		})
	}
}

func TestShowPolicyMapSystem(t *testing.T) {
	s := parse(t, `leaf1# show policy-map system
  Type network-qos policy-maps
  ============================
  policy-map type network-qos NQ
    class type network-qos c-nq2
      match qos-group 2
      pause pfc-cos 3
      mtu 4500
  Service-policy (queuing) output:   OUT
    policy statistics status:   disabled
    Class-map (queuing):   c-out-q2 (match-any)
      bandwidth remaining percent 70
    Class-map (queuing):   c-out-q-default (match-any)
      bandwidth remaining percent 30
`)
	expect(t, describe(s.Port("*")), "mtu unknown pfc 3 watchdog off\nq0 dscp 0-63 weight 30 mtu 1500\nq2 lossless weight 70 mtu 4500")
}

func TestWhatACaptureLacksIsUnknown(t *testing.T) {
	const ipqos = "leaf1# show run ipqos\ninterface Ethernet1/1\n  service-policy type qos input IN\n"
	s := parse(t, ipqos)
	expect(t, describe(s.Port("Ethernet1/1")), "mtu unknown pfc none watchdog off")
	s = parse(t, ipqos+"leaf1# show interface\nEthernet1/1 is up\n  MTU 1500 bytes, BW 100000000 Kbit , DLY 10 usec\n")
	expect(t, []any{s.Ports[0].MTU, s.Ports[0].Speed}, []any{qos.Some(1500), 100_000})

	policies, _, _ := strings.Cut(leaf, "system qos")
	s = parse(t, policies)
	expect(t, []any{s.Port("*").PFC(), len(s.Faults), s.Faults[0].Unknown}, []any{qos.Prios(3), 2, true})
}

func TestBreakoutReplacesThePort(t *testing.T) {
	c := decode(t, "interface breakout module 1 port 3-4 map 100g-2x\n"+leaf)
	s, err := Spec().Parse(c)
	testenv.OK(t, err)
	expect(t, []int{len(s.Ports), s.Port("Ethernet1/4/2").Speed}, []int{6, 100_000})
	in, _ := conformance.Reference(device.Switch, []string{"Ethernet1/3"})
	_, err = Spec().Realize(c, in)
	expectError(t, err, "Ethernet1/3 is broken out")
}

func TestPortNames(t *testing.T) {
	for typed, want := range map[string]string{"Eth 1/1": "Ethernet1/1", "e1/2/3": "Ethernet1/2/3", "Po5": "port-channel5", "mgmt0": "", "Eth1/1-4": "", "swp1": "", "Eth1/1 ; reload": ""} {
		got, err := Spec().Port(typed)
		expect(t, []any{got, err != nil}, []any{want, want == ""})
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(leaf)
	f.Add("leaf1# show run\ninterface breakout module 1 port 1 map 10g-4x\nip access-list A\n 10 permit udp any any eq 4791\n")
	f.Add(`{"TABLE_pmap":{"ROW_pmap":{"yqos-or-q":"queuing","pmap-name-out":"Q"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Spec().Decode(files(text))
		if err != nil {
			return
		}
		s, err := Spec().Parse(c)
		testenv.OK(t, err)
		for _, port := range s.Ports {
			var seen qos.DSCPSet
			for _, class := range port.Classes {
				seen ^= class.DSCP
			}
			if len(port.Classes) > 0 && seen != qos.AllDSCP {
				t.Errorf("%s: DSCP %s is not in exactly one class", port.Name, ^seen)
			}
		}
		in, _ := conformance.Reference(device.Switch, bothPorts)
		if realized, err := Spec().Realize(c, in); err == nil {
			_, _ = Spec().Diff(c, realized.Settings, nil) // a refusal is fine, a panic is not
		}
	})
}

func BenchmarkParse128Ports(b *testing.B) {
	c := decode(b, leafWith("Ethernet1/2", "Ethernet1/2-128"))
	for b.Loop() {
		_, err := Spec().Parse(c)
		testenv.OK(b, err)
	}
}

func TestLinesOfOtherNexusSeriesAreNamed(t *testing.T) {
	s := parse(t, leafWith("pause pfc-cos 3", "pause no-drop\n    congestion-control random-detect ecn"))
	for _, words := range []string{"has no `pfc-cos`", "not from `congestion-control`"} {
		if !strings.Contains(strings.Join(s.Assumed, "\n"), words) {
			t.Errorf("%q lacks %q", s.Assumed, words)
		}
	}
	expect(t, s.Port("Ethernet1/1").PFC(), 0)
}
