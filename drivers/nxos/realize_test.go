package nxos

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	emulator "github.com/lossless-fabric/lossless/internal/lab/nxos"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// Each plan is compared with what a person would type, then pushed to the emulator and rolled back.
func TestSmallestChange(t *testing.T) {
	const wred = "random-detect minimum-threshold 150 kbytes maximum-threshold 3000 kbytes drop-probability 7 weight 0 ecn"
	const queue3 = "policy-map type queuing OUT|class type queuing c-out-8q-q3|"
	for name, c := range map[string]struct {
		text  string
		ports int
		vary  func(*qos.PortIntent)
		want  string
	}{
		"nothing":         {text: leaf},
		"global watchdog": {text: leafWith("OUT\npriority-flow-control watch-dog-interval on", "OUT"), want: "priority-flow-control watch-dog-interval on"},
		"port MTU":        {text: leafWith("on\n  mtu 9216", "on"), want: "interface Ethernet1/1|mtu 9216"},
		"lost policy":     {text: leafWith("  service-policy type qos input IN\n", ""), want: "interface Ethernet1/1|service-policy type qos input IN"},
		"detached":        {text: leafWith("  service-policy type network-qos NQ\n", ""), want: "system qos|service-policy type network-qos NQ"},
		"wrong group":     {text: leafWith("qos-group 7", "qos-group 6"), want: "policy-map type qos IN|class CNP|set qos-group 7"},
		"wrong pfc-cos":   {text: leafWith("pfc-cos 3", "pfc-cos 4"), want: "policy-map type network-qos NQ|class type network-qos c-8q-nq3|no pause pfc-cos 4|pause pfc-cos 3"},
		"WRED drops":      {text: leafWith(" ecn", ""), want: queue3 + wred},
		"lower, then raise": {
			text: leafWith("percent 40", "percent 70", "percent 60", "percent 30"),
			want: "policy-map type queuing OUT|class type queuing c-out-8q-q-default|bandwidth remaining percent 40|class type queuing c-out-8q-q3|bandwidth remaining percent 60",
		},
		"KiB reads as kbytes": {text: leaf, vary: func(p *qos.PortIntent) { p.Classes[0].ECN.V.MinBytes.V = 150 * 1024 }},
		"new DSCP, old retired": {
			text: leaf, vary: func(p *qos.PortIntent) { p.Classes[0].DSCP, p.Retire = qos.DSCPs(24), qos.DSCPs(26) },
			want: "class-map type qos match-any DATA|match dscp 24|class-map type qos match-any DATA|no match dscp 26",
		},
		"send the TLV": {text: leaf, vary: func(p *qos.PortIntent) { p.DCBX = qos.DCBXAdvertise }, want: "interface Ethernet1/1-2|priority-flow-control mode on send-tlv"},
		"watchdog time": {
			text: leaf, vary: func(p *qos.PortIntent) { p.Watchdog.V.Detect = 200 * time.Millisecond }, want: "priority-flow-control watch-dog interval 200",
		},
		"PCP": {
			text: leaf, vary: func(p *qos.PortIntent) {
				p.Trust, p.Classes[0].PCP, p.Classes[1].PCP = qos.TrustPCP, qos.Prios(3), qos.Prios(6)
			},
			want: "class-map type qos match-any CNP|match cos 6|class-map type qos match-any DATA|match cos 3",
		},
		"lossy beside a lossless port": {
			text: leaf, ports: 1, vary: func(p *qos.PortIntent) { p.Classes[0].Lossless, p.NoPFC = false, qos.AllPrios },
			want: "interface Ethernet1/1|priority-flow-control mode off",
		},
		"a shared policy is copied": {
			text: leaf, ports: 1, vary: func(p *qos.PortIntent) { p.Classes[0].DSCP |= qos.DSCPs(24) },
			want: "class-map type qos match-any lossless-roce|match dscp 24|policy-map type qos lossless-classify|class DATA|set qos-group 3|class CNP|set qos-group 7|" +
				"class lossless-roce|set qos-group 3|interface Ethernet1/1|service-policy type qos input lossless-classify",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := conformance.Start(t, Spec(), emulator.Platform(), sim.Setup{Ports: 2, Config: []byte(c.text)})
			in, port := conformance.Reference(device.Switch, bothPorts[:2-c.ports])
			if c.vary != nil {
				c.vary(port)
			}
			p, err := r.RoundTrip(in)
			testenv.OK(t, err)
			var sent []string
			for line := range strings.Lines(p.Text()) {
				sent = append(sent, strings.TrimSpace(line))
			}
			expect(t, strings.Join(sent, "|"), c.want)
		})
	}
}

func TestRefusals(t *testing.T) {
	lossless := func(priority int) qos.ClassIntent {
		return qos.ClassIntent{Name: "more", Role: qos.Other, DSCP: qos.DSCPs(priority), Priority: priority, Lossless: true}
	}
	for words, c := range map[string]struct {
		text string
		vary func(*qos.PortIntent)
	}{
		"system jumbomtu of 4000": {text: "system jumbomtu 4000\n" + leafWith("on\n  mtu 9216", "on")},
		"cannot run both":         {text: leafWith("random-detect", "!", "percent 40", "percent 40\n    afd queue-desired 100 kbytes")},
		"off on every port":       {text: "priority-flow-control override-interface mode off\n" + leaf},
		"remove `receive`":        {text: leafWith("pfc-cos 3", "pfc-cos 3 receive")},
		"does not define":         {text: leafWith("input IN", "input GONE")},
		"pause buffer-size":       {leaf, func(p *qos.PortIntent) { p.Cable = qos.Some(300) }},
		"cannot forward":          {leaf, func(p *qos.PortIntent) { p.Watchdog.V.Action = qos.WatchdogForward }},
		"100ms to 1s":             {leaf, func(p *qos.PortIntent) { p.Watchdog.V.Detect = 5 * time.Second }},
		"strict queues adjacent": {leaf, func(p *qos.PortIntent) {
			p.Classes = append(p.Classes, qos.ClassIntent{Name: "voice", Role: qos.Other, DSCP: qos.DSCPs(46), Priority: 5, Strict: true})
		}},
		"4 no-drop classes": {leaf, func(p *qos.PortIntent) {
			p.Classes, p.NoPFC = append(p.Classes, lossless(1), lossless(2), lossless(4)), 0
		}},
	} {
		in, port := conformance.Reference(device.Switch, bothPorts)
		if c.vary != nil {
			c.vary(port)
		}
		_, err := Spec().Realize(decode(t, c.text), in)
		expectError(t, err, words)
	}
}

func TestOtherCurveGetsItsOwnPolicy(t *testing.T) {
	in, _ := conformance.Reference(device.Switch, bothPorts[:1])
	fast, port := conformance.Reference(device.Switch, bothPorts[1:])
	port.Classes[0].ECN.V.MinBytes.V = 600_000
	maps.Copy(in.Ports, fast.Ports)
	r := conformance.Start(t, Spec(), emulator.Platform(), sim.Setup{Ports: 2, Config: []byte(leaf)})
	p, err := r.RoundTrip(in)
	testenv.OK(t, err)
	ports, all := p.Change.Hits(device.Loss)
	expect(t, []any{ports, all}, []any{bothPorts[1:], false})
}

func TestNamesNeverBecomeSyntax(t *testing.T) {
	in, port := conformance.Reference(device.Switch, []string{"Ethernet1/1"})
	port.Classes[0].Name = "x ; reload\n" + strings.Repeat("y", 60)
	realized, err := Spec().Realize(Spec().Blank(nil), in)
	testenv.OK(t, err)
	if _, ok := realized.Settings[conf.P(classMaps, "lossless-x-reload-"+strings.Repeat("y", 17))]; !ok {
		t.Error(Spec().Format(realized.Settings))
	}
	c := decode(t, strings.ReplaceAll(leafWith(" ecn", ""), "OUT", "OUT|x"))
	realized, err = Spec().Realize(c, in)
	testenv.OK(t, err)
	_, err = Spec().Diff(c, realized.Settings, nil)
	expectError(t, err, "characters that the CLI would act on")
}
