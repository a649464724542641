package eos

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestPlans(t *testing.T) {
	t.Parallel()
	const curve = "random-detect ecn minimum-threshold 150 kbytes maximum-threshold 3000 kbytes max-mark-probability "
	const counters = "; interface Ethernet1; uc-tx-queue 3; random-detect ecn count; interface Ethernet2; uc-tx-queue 3; random-detect ecn count"
	for name, c := range map[string]struct {
		text          string
		vary          func(*qos.PortIntent)
		want, refusal string
		hurts         device.Disruption
	}{
		"compliant":  {text: leaf},
		"a new DSCP": {text: leaf, vary: func(p *qos.PortIntent) { p.Classes[0].DSCP = qos.DSCPs(26, 34, 35) }, want: "qos map dscp 34 35 to traffic-class 3"},
		"a retired DSCP": {
			text: leafPlus("qos map dscp 10 34 to traffic-class 3"), vary: func(p *qos.PortIntent) { p.Retire = qos.DSCPs(34) }, want: "qos map dscp 34 to traffic-class 4",
		},
		"CNPs may stay in another strict queue": {text: leaf, vary: func(p *qos.PortIntent) { p.Classes[1].DSCP = qos.DSCPs(46) }},
		"CNPs leave the default queue":          {text: leafPlus("qos map dscp 48 to traffic-class 1"), want: "qos map dscp 48 to traffic-class 6"},
		"trust":                                 {text: leafWith("   qos trust dscp\n", ""), want: "qos profile lossless-roce; priority-flow-control on; priority-flow-control priority 3 no-drop; qos trust dscp; shape rate 90 percent; uc-tx-queue 1; no priority; bandwidth percent 40; uc-tx-queue 3; no priority; bandwidth percent 60; " + curve + "7; interface Ethernet2; no service-profile GPU; service-profile lossless-roce"},
		"the attached profile is edited": {
			text: leaf, vary: func(p *qos.PortIntent) { p.Classes[0].ECN.V.Probability = qos.Some(20) }, want: "qos profile GPU; uc-tx-queue 3; " + curve + "20" + counters,
		},
		"weights fall before they rise": {
			text: leaf, vary: func(p *qos.PortIntent) { p.Classes[0].Bandwidth = qos.Some(80) },
			want: "qos profile GPU; uc-tx-queue 1; bandwidth percent 20; uc-tx-queue 3; bandwidth percent 80",
		},
		"WRED goes before ECN comes": {
			text: leafWith("ecn minimum", "drop minimum", "max-mark-", "drop-"), want: "qos profile GPU; uc-tx-queue 3; no random-detect drop; " + curve + "7" + counters,
		},
		"segments cannot be compared": {text: leafWith("150 kbytes", "9 segments", "3000 kbytes", "90 segments"), want: "qos profile GPU; uc-tx-queue 3; " + curve + "7" + counters},
		"the SVI's MTU":               {text: leafWith("   mtu 9100\n", ""), want: "interface Vlan20; mtu 9000"},
		"a port's MTU":                {text: leafWith("   mtu 9214\n", ""), want: "interface Ethernet1; mtu 9000", hurts: device.Flap},
		"PFC is banned":               {text: leafPlus("priority-flow-control all off"), want: "no priority-flow-control all off", hurts: device.Loss},
		"the watchdog's action":       {text: leafWith("priority-flow-control pause watchdog action drop\n", ""), want: "priority-flow-control pause watchdog action drop"},
		"a timeout too short for the polling": {
			text: leafPlus("priority-flow-control pause watchdog default polling-interval 0.100\npriority-flow-control pause watchdog default recovery-time 1"),
			vary: func(p *qos.PortIntent) { p.Watchdog.V.Detect = 50 * time.Millisecond },
			want: "no priority-flow-control pause watchdog default polling-interval; priority-flow-control pause watchdog default timeout 0.05",
		},
		"alerts": {text: leaf, vary: func(p *qos.PortIntent) { p.Watchdog.V.Action = qos.WatchdogAlert }, want: "qos profile GPU; priority-flow-control pause watchdog port action notify-only"},
		"DCBX":   {text: leaf, vary: func(p *qos.PortIntent) { p.DCBX = qos.DCBXAdvertise }, want: "interface Ethernet1; dcbx mode ieee; interface Ethernet2; dcbx mode ieee"},
		"PCP": {text: leaf, vary: func(p *qos.PortIntent) {
			p.Trust, p.Classes[0].PCP, p.Classes[1].PCP = qos.TrustPCP, qos.Prios(3), qos.Prios(6)
		}, want: "qos profile GPU; qos trust cos"},
		"lossy": {
			text: leaf, vary: func(p *qos.PortIntent) { p.Classes[0].Lossless, p.NoPFC = false, qos.AllPrios },
			want: "qos profile GPU; no priority-flow-control priority 3; no priority-flow-control", hurts: device.Loss,
		},
		"MTU 9216":       {text: leaf, vary: func(p *qos.PortIntent) { p.MTU = qos.Some(9216) }, refusal: "at most 9214"},
		"priority 7":     {text: leaf, vary: func(p *qos.PortIntent) { p.Classes[0].Priority = 7 }, refusal: "control traffic"},
		"all of it":      {text: leaf, vary: func(p *qos.PortIntent) { p.Classes[0].Bandwidth = qos.Some(100) }, refusal: "lower them by 1"},
		"an odd time":    {text: leaf, vary: func(p *qos.PortIntent) { p.Watchdog.V.Detect = 15 * time.Millisecond }, refusal: "cannot do 15ms"},
		"no such port":   {text: leafWith("Ethernet2", "Ethernet2/1"), refusal: "no port Ethernet2"},
		"a policy-map":   {text: leafWith("shape rate 90 percent", "service-policy type qos input IN", "!\nend", policyLines), refusal: "policy-map IN overrides"},
		"an unsafe name": {text: strings.ReplaceAll(leafWith("percent 60", "percent 6"), "GPU", "a;reload"), refusal: "treats specially"},
	} {
		t.Run(name, func(t *testing.T) {
			in, port := reference()
			if c.vary != nil {
				c.vary(port)
			}
			before := decode(t, c.text)
			realized, err := platform{}.Realize(before, in)
			var change device.Change
			if err == nil {
				change, err = platform{}.Diff(before, realized.Settings, nil)
			}
			if c.refusal != "" {
				fails(t, err, c.refusal)
				return
			} else if err != nil {
				t.Fatal(err)
			}
			var lines []string
			for _, step := range change.Steps {
				for line := range strings.Lines(step.Text) {
					lines = append(lines, strings.TrimSpace(line))
				}
			}
			testenv.Is(t, "the plan", strings.Join(lines, "; "), c.want)
			testenv.Is(t, "its disruption", change.Disruption(), device.Worst(c.hurts))
		})
	}
}

// The port's line is right and the profile's wrong. Either may win on a switch, so both must be right.
func TestPortAndProfileAreMadeToAgree(t *testing.T) {
	t.Parallel()
	c := decode(t, strings.ReplaceAll(leafWith("qos trust dscp", "qos trust cos"), "   service-profile GPU\n", "   service-profile GPU\n   qos trust dscp\n"))
	in, _ := reference()
	realized, err := platform{}.Realize(c, in)
	if err != nil {
		t.Fatal(err)
	}
	testenv.Is(t, "the profile's trust", loadSettings(realized.Settings).profiles["GPU"][top(keyTrust)], "dscp")
	testenv.Is(t, "faults", len(parse(t, c.With(realized.Settings)).Faults), 0)
}

func TestPortsWithTheirOwnTimers(t *testing.T) {
	t.Parallel()
	in, port := reference()
	slow := *port
	port.Watchdog.V.Detect, slow.Watchdog.V.Detect = 200*time.Millisecond, time.Second
	in.Ports["Ethernet2"] = &slow
	c := decode(t, leaf)
	realized, err := platform{}.Realize(c, in)
	if err != nil {
		t.Fatal(err)
	}
	after := loadSettings(realized.Settings)
	testenv.Is(t, "the copy's timer", after.profiles["lossless-roce"][top(keyPortTimer)], "timeout 1.00 polling-interval auto recovery-time 0.20")
	if diff := cmp.Diff(loadSettings(c.Settings).profiles["GPU"], after.profiles["GPU"]); diff != "" {
		t.Errorf("the shared profile changed:\n%s", diff)
	}
}

func TestQueueWordComesFromTheSwitch(t *testing.T) {
	t.Parallel()
	const bare = "! Command: show running-config\ninterface Ethernet1\ninterface Ethernet2\n"
	for all, want := range map[string]string{
		"   mc-tx-queue 0\n   uc-tx-queue 0\n": "\n   uc-tx-queue 3\n",
		"   tx-queue 0\n":                      "\n   tx-queue 3\n",
		"":                                     "`show running-config all` tells",
	} {
		in, _ := reference()
		realized, err := platform{}.Realize(decode(t, bare, "! Command: show running-config all\ninterface Ethernet1\n"+all), in)
		if got := (platform{}).Format(realized.Settings) + strings.Join(realized.Warnings, "\n"); err != nil || !strings.Contains(got, want) {
			t.Errorf("want %q in %s (%v)", want, got, err)
		}
	}
}
