package nxos

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

const (
	egress  = "policy-map type queuing QOS_EGRESS_PORT ; class type queuing "
	network = "policy-map type network-qos qos_network ; class type network-qos "
)

var bonded = sim.Setup{State: sim.Compliant, Ports: 6, Bonds: []sim.Bond{
	{ID: 10, Members: []string{"Ethernet1/3", "Ethernet1/4"}, MLAG: true},
	{ID: 20, Members: []string{"Ethernet1/5"}, PeerLink: true},
}}

func TestEnableAndRemove(t *testing.T) {
	r := start(t, sim.Setup{})
	factory := r.Dump(false)
	r.configure("class-map match-any D ; match dscp af31 ; class-map type qos C ; match dscp cs6 ; " +
		"policy-map type qos IN ; class C ; set qos-group 7 ; class D ; set qos-group 3 ; " +
		"policy-map type queuing OUT ; class type queuing c-out-8q-q7 ; priority level 1 ; class type queuing c-out-8q-q3 ; band rem per 90 ; " +
		"random-detect minimum-threshold 150 kbytes maximum-threshold 3000 kbytes drop-probability 7 weight 0 ecn ; " +
		"policy-map type network-qos NQ ; class type network-qos c-8q-nq-default ; mtu 9216 ; class type network-qos c-8q-nq3 ; pause pfc-cos 3 ; " +
		"system qos ; service-policy type network-qos NQ ; service-policy type queuing output OUT ; " +
		"int e1/1-2, Ethernet 1/4 ; mtu 9216 ; priority-flow-control mode on ; service-policy type qos input IN ; priority-flow-control watch-dog-interval on")
	if r.prompt != "leaf1(config-if-range)# " {
		t.Errorf("prompt %q", r.prompt)
	}
	if in, out := r.meets(eth1, data); in.MaxIP != 1500 || out.Watchdog || out.MinBytes != 150*1024 {
		t.Errorf("without the class MTU and the global watchdog: %+v %+v", in, out)
	}
	r.quiet("exit ; priority-flow-control watch-dog-interval on ; policy-map type network-qos NQ ; class type network-qos c-8q-nq3 ; mtu 9216")
	if _, out := r.meets(eth1, data); !out.Watchdog || !r.protects("Ethernet1/4") || r.protects("Ethernet1/3") {
		t.Errorf("wrong ports protected:\n%s", r.Dump(false))
	}
	r.expect("show run ipqos", "match-any D\n  match dscp 26\n", "    pause pfc-cos 3\n    mtu 9216\n")
	r.quiet("int e1/1-2,e1/4 ; no mtu ; no priority-flow-control mode ; no service-policy type qos input IN ; no priority-flow-control watch-dog-interval on ; " +
		"system qos ; no service-policy type network-qos NQ ; service-policy type queuing output default-8q-out-policy ; no priority-flow-control watch-dog-interval ; " +
		"no policy-map type qos IN ; no policy-map type queuing OUT ; no policy-map type network-qos NQ ; no class-map type qos match-any D ; no class-map C")
	if got := r.Dump(false); got != factory {
		t.Errorf("left behind:\n%s", got)
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	r := start(t, bonded)
	r.configure("policy-map type queuing four ; class type queuing c-out-q2 ; bandwidth remaining percent 5")
	before := r.Dump(false)
	for line, want := range map[string]string{
		"frobnicate":                                                strings.Repeat(" ", len("leaf1(config)# ")) + "^\n% Invalid command at '^' marker.",
		"policy-map type queuing":                                   "% Incomplete command",
		"class-map type qos match-any":                              "% Incomplete command",
		"s qos":                                                     "% Ambiguous command",
		"int e1/1 ; mtu 9217":                                       "% Invalid number",
		"int e1/5-9":                                                "% Invalid command",
		"int e1/1-3 ; mtu 9000":                                     "not allowed on port-channel member",
		"int po20 ; mtu 9000":                                       "peer-link",
		"int e1/1 ; channel-group 10":                               "command failed: port not compatible",
		"int e1/1 ; service-policy input absent":                    "not found",
		"class-map CNP ; match dscp 64":                             "% Invalid command",
		"class-map " + strings.Repeat("n", 41):                      "% Invalid command",
		"class-map type queuing c-out-8q-q3":                        "% Invalid command",
		"no class-map CNP":                                          "Reference count",
		"no policy-map QOS_CLASSIFICATION":                          "Reference count",
		"policy-map QOS_CLASSIFICATION ; class absent":              "not found",
		"policy-map type queuing default-8q-out-policy":             "cannot be modified",
		"system qos ; service-policy type queuing output four":      "Template mismatch",
		egress + "c-out-8q-q9":                                      "% Invalid command",
		egress + "c-out-8q-q3 ; bandwidth remaining percent 61":     `Module 1 returned status "Total bandwidth remaining is greater than 100%`,
		egress + "c-out-8q-q3 ; no bandwidth remaining percent":     "attached at system level",
		egress + "c-out-8q-q3 ; random-detect minimum-threshold 15": "% Incomplete command",
		egress + "c-out-8q-q6 ; priority level 2":                   "both bandwidth and priority",
		egress + "c-out-8q-q0 ; afd":                                "% Invalid command",
		egress + "c-out-8q-q1 ; afd queue-desired 600 kbytes ecn":   "AFD and WRED",
		network + "c-8q-nq-default ; pause pfc-cos 0":               "qos-group 0",
	} {
		r.send("conf t")
		if r.expect(line, want); r.Dump(false) != before {
			t.Fatalf("%s changed the configuration", line)
		}
	}
	r.configure("policy-map type queuing six ; class type queuing c-out-8q-q6 ; priority")
	r.expect("system qos ; service-policy type queuing output six", "should be adjacent")
	r.login(sim.ReadOnlyUsername)
	r.expect("conf t", "Permission denied")
}

func TestClassOrder(t *testing.T) {
	r := start(t, sim.Setup{State: sim.Compliant})
	class := func(m sim.Marking, want int) {
		t.Helper()
		if in, _ := r.meets(eth1, m); in.Class != want {
			t.Errorf("%+v is in group %d, not %d", m, in.Class, want)
		}
	}
	r.configure("class-map match-any wide ; match dscp 24-31 ; match cos 5 ; policy-map QOS_CLASSIFICATION ; class wide ; set qos-group 1")
	class(data, 3)
	class(sim.Marking{DSCP: 25}, 1)
	class(sim.Marking{PCP: 5}, 0)
	class(sim.Marking{PCP: 5, Tagged: true}, 1)
	r.quiet("no class wide ; class wide insert-before ROCEv2 ; set qos-group 1")
	class(data, 1)
	r.quiet("class-map wide ; no match dscp 26")
	class(data, 3)
	r.expect("show run | section wide", "match dscp 24-25,27-31")
	r.quiet("class-map match-all wide")
	class(sim.Marking{DSCP: 25}, 0)
	class(sim.Marking{DSCP: 25, PCP: 5, Tagged: true}, 1)
}

func TestPortChannels(t *testing.T) {
	r := start(t, bonded)
	r.configure("int po10 ; mtu 9100 ; policy-map empty ; int e1/3 ; service-policy input empty")
	r.expect("show run int e1/4", "  priority-flow-control mode on\n  mtu 9100\n  channel-group 10 mode active\n")
	r.expect("show port-channel summary", "10    Po10(SU)    Eth      LACP      Eth1/3(P)    Eth1/4(P)")
	r.expect("show int po20", "MTU 9216 bytes")
	if !r.protects("Ethernet1/3") {
		t.Error("a member's own policy took effect")
	}
	r.quiet("int e1/1 ; channel-group 10 force mode active ; int po10 ; priority-flow-control mode auto")
	if r.protects(eth1) || !r.protects(eth2) {
		t.Error("a new member does not follow its port-channel")
	}
}

func TestBreakout(t *testing.T) {
	r := start(t, sim.Setup{State: sim.Compliant})
	r.configure("interface breakout module 1 port 2-3 map 100g-2x ; int e1/3/1-2 ; no shut")
	r.With(func(m sim.Model) {
		if got := short(fmt.Sprint(m.Ports())); got != "[Eth1/1 Eth1/2/1 Eth1/2/2 Eth1/3/1 Eth1/3/2 Eth1/4]" {
			t.Error(got)
		}
	})
	r.expect("int e1/2", "% Invalid")
	r.quiet("no interface breakout module 1 port 2 map 100g-2x ; int e1/2")
}

func TestDisruptions(t *testing.T) {
	r := start(t, bonded)
	for _, c := range [][2]string{
		{"int e1/1 ; mtu 9216 ; priority-flow-control mode off ; class-map CNP ; match dscp 46", "[]"},
		{egress + "c-out-8q-q3 ; bandwidth remaining percent 60", "[]"},
		{egress + "c-out-8q-q3 ; bandwidth remaining percent 50", "[{loss []}]"},
		{network + "c-8q-nq3 ; mtu 4200", "[{loss []}]"},
		{"policy-map type queuing own ; class type queuing c-out-8q-q1 ; bandwidth remaining percent 9", "[]"},
		{"int e1/2 ; service-policy type queuing output own", "[{loss [Ethernet1/2]}]"},
		{"int po10 ; mtu 9000", "[{flap [Ethernet1/3 Ethernet1/4]}]"},
	} {
		r.configure(c[0])
		if got := fmt.Sprint(r.bench.TakeHits()); got != c[1] {
			t.Errorf("%s: %s, want %s", c[0], got, c[1])
		}
	}
	if _, out := r.meets(eth2, data); out.Marks || !out.Starved {
		t.Errorf("the port's own queuing policy is not in effect: %+v", out)
	}
}

func TestRecovery(t *testing.T) {
	r := start(t, sim.Setup{State: sim.Compliant})
	before := r.Dump(false)
	r.quiet("show run diff")
	r.expect("checkpoint one ; checkpoint file bootflash:one ; checkpoint one ; checkpoint system1", "Done\nDone\n", "already exists", "Invalid Checkpoint Name")
	r.configure("int e1/1 ; mtu 9000 ; end")
	testenv.OK(t, r.Edit(sim.EditUnrelated, eth1, false))
	edited := r.Dump(false)
	r.expect("show run diff", "-   mtu 9216\n", "+   mtu 9000\n", "+ ntp server")
	r.quiet("show start | include ntp")
	r.send("configure replace bootflash:one commit-timeout 3600")
	r.expect("rollback running-config checkpoint one", "Commit pending")
	if r.Dump(false) != before {
		t.Error("replace did not load the file")
	}
	if r.Expire(); r.Dump(false) != edited {
		t.Error("the timer did not revert")
	}
	r.expect("copy run start", "please wait)...\nCopy complete.\n")
	r.Arm(sim.Fault{Kind: sim.Refuse})
	if r.expect("rollback running-config checkpoint one", "Rollback failed."); r.Dump(false) != edited {
		t.Error("a failed rollback changed the configuration")
	}
	r.expect("rollback running-config checkpoint one atomic", "\n#Generating Rollback Patch\n", "Rollback completed successfully.")
	if r.Dump(false) != before || r.Dump(true) != edited {
		t.Error("rollback must restore all of running and none of saved")
	}
	for i := range 9 {
		r.expect(fmt.Sprint("checkpoint c", i), "Done")
	}
	r.expect("checkpoint more ; no checkpoint one ; show checkpoint summary", "Limit Reached", "1) c0:\nCreated by lossless")
	r.send("reload")
	if r.send("y"); r.prompt != "" || r.Dump(false) != edited {
		t.Error("reload did not load the saved configuration")
	}
}

func TestFaults(t *testing.T) {
	r := start(t, sim.Setup{})
	before := r.Dump(false)
	r.send("conf t")
	r.Arm(sim.Fault{Kind: sim.Refuse})
	r.expect("class-map A", "Unable to perform", sim.RefusalWords)
	r.Arm(sim.Fault{Kind: sim.Ignore})
	if r.quiet("class-map A"); r.prompt != "leaf1(config-cmap-qos)# " {
		t.Errorf("an ignored command left the prompt at %q", r.prompt)
	}
	r.Arm(sim.Fault{Kind: sim.Late, Skip: 1, Delay: 1 << 50})
	if r.send("int e1/1 ; mtu 9000 ; shutdown"); r.prompt != "" || r.Dump(false) != before {
		t.Fatal("a faulted command took effect")
	}
	r.Expire()
	if in, out := r.meets(eth1, data); in.MaxIP != 9000 || !out.Up {
		t.Errorf("only the late command should land: %+v %+v", in, out)
	}
}
