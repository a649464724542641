package junos

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestSmallestEdit(t *testing.T) {
	for name, c := range map[string]struct {
		before []string
		vary   func(*qos.PortIntent)
		want   string
		hurts  device.Disruption
	}{
		"compliant under other names": {hurts: device.None},
		"a list is deleted before it is set": {
			vary: func(p *qos.PortIntent) { p.Classes[0].ECN.V.MinPercent = qos.Some(42.5) }, hurts: device.None,
			want: "delete ~ drop-profiles curve interpolate fill-level\nset ~ drop-profiles curve interpolate fill-level [ 42.5 90 ]",
		},
		"a second DSCP": {
			vary: func(p *qos.PortIntent) { p.Classes[0].DSCP |= qos.DSCPs(24) }, hurts: device.Loss,
			want: "set ~ congestion-notification-profile pause input dscp code-point 011000 pfc",
		},
		"a retired DSCP, by its own spelling": {
			vary: func(p *qos.PortIntent) { p.Retire = qos.DSCPs(24) }, hurts: device.None,
			want: "delete ~ classifiers dscp marks forwarding-class rdma loss-priority low code-points cs3",
		},
		"the header and the unit's limit": {
			before: []string{"set interfaces et-0/0/1 mtu 9000", "set interfaces et-0/0/0 unit 0 family inet mtu 1500"}, hurts: device.Flap,
			want: "set interfaces et-0/0/0 unit 0 family inet mtu 9000\nset interfaces et-0/0/1 mtu 9014",
		},
		"a rewrite to a lossy DSCP": {
			before: []string{"set ~ rewrite-rules dscp out forwarding-class notify loss-priority low code-point cs1", "set ~ interfaces et-* unit * rewrite-rules dscp out"},
			want:   "set ~ rewrite-rules dscp out forwarding-class notify loss-priority low code-point 110000", hurts: device.None,
		},
		"watchdog timers": {
			vary: func(p *qos.PortIntent) { p.Watchdog.V.Detect = 250 * time.Millisecond }, hurts: device.Loss,
			want: "set ~ congestion-notification-profile pause pfc-watchdog detection 25\nset ~ congestion-notification-profile pause pfc-watchdog poll-interval 10",
		},
		"other rates make room": {
			before: []string{"delete ~ schedulers rest transmit-rate", "set ~ schedulers rest transmit-rate percent 30"}, hurts: device.None,
			vary: func(p *qos.PortIntent) { p.Classes[0].Bandwidth = qos.Some(90) },
			want: "set ~ schedulers bulk transmit-rate percent 90\nset ~ schedulers rest transmit-rate percent 10",
		},
		"buffers total 100 and match at egress": {
			vary: func(p *qos.PortIntent) { p.Buffers.LosslessPercent = qos.Some(60) }, hurts: device.Loss,
			want: `set ~ shared-buffer egress buffer-partition lossless percent 60
set ~ shared-buffer egress buffer-partition lossy percent 40
set ~ shared-buffer ingress buffer-partition lossless percent 60
set ~ shared-buffer ingress buffer-partition lossless-headroom percent 24
set ~ shared-buffer ingress buffer-partition lossy percent 16`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			in, port := reference(port0, port1)
			if c.vary != nil {
				c.vary(port)
			}
			p := plan(t, edited(t, c.before...), in)
			expect(t, commands(p), c.want)
			expect(t, []device.Disruption{p.Change.Disruption(), p.Undo.Disruption()}, []device.Disruption{c.hurts, c.hurts})
		})
	}
}

func TestSharedPolicyIsCopiedAndBoundInFull(t *testing.T) {
	in, port := reference(port0)
	port.Classes[0].DSCP |= qos.DSCPs(24)
	c := decode(t, leafConfig)
	p := plan(t, c, in)
	expect(t, commands(p), `set ~ interfaces et-0/0/0 scheduler-map queues
set ~ interfaces et-0/0/0 unit * classifiers dscp marks
set ~ congestion-notification-profile lossless-pfc1 input dscp code-point 011000 pfc
set ~ congestion-notification-profile lossless-pfc1 input dscp code-point 011010 pfc
set ~ congestion-notification-profile lossless-pfc1 output ieee-802.1 code-point 011 flow-control-queue 5
set ~ congestion-notification-profile lossless-pfc1 pfc-watchdog
set ~ interfaces et-0/0/0 congestion-notification-profile lossless-pfc1`)
	for _, change := range []device.Change{p.Change, p.Undo} {
		hit, _ := change.Hits(device.Loss)
		expect(t, hit, []string{port0})
	}
	after := parse(t, c.With(p.Settings))
	expect(t, summary(after.Port(port1)), summary(parse(t, c).Port(port1)))
	expect(t, after.Faults, nil)
}

func TestPortsShareThePoliciesThatTheyAgreeOn(t *testing.T) {
	in, near := reference(port0)
	_, far := reference()
	in.Ports[port1], near.Cable, far.Cable = far, qos.Some(3), qos.Some(30)
	near.Classes[0].DSCP, far.Classes[0].DSCP = qos.DSCPs(26, 34), qos.DSCPs(26, 34)
	expect(t, commands(plan(t, edited(t), in)), `set ~ classifiers dscp marks forwarding-class rdma loss-priority low code-points 100010
set ~ congestion-notification-profile pause input dscp code-point 100010 pfc`)

	far.Classes[0].ECN.V.Probability, far.Cable = qos.Some(20), qos.Some(300)
	p := plan(t, edited(t), in)
	s := parse(t, p.Before.With(p.Settings))
	for port, want := range map[string]string{port0: "7 unknown", port1: "20 300"} {
		expect(t, fmt.Sprint(s.Port(port).ByDSCP(34).ECN.Probability, s.Port(port).Cable), want)
	}
	expect(t, strings.Contains(p.Text(), "lossless-map"), false)
}

func TestPolicyFromAGroupIsCopied(t *testing.T) {
	in, port := reference(port0, port1)
	port.Classes[0].ECN.V.Probability = qos.Some(20)
	p := plan(t, edited(t, "delete ~ drop-profiles", "set apply-groups site",
		"set groups site ~ drop-profiles curve interpolate fill-level [ 55 90 ] drop-probability [ 0 7 ]"), in)
	expect(t, commands(p), `set ~ drop-profiles lossless-ecn1 interpolate drop-probability [ 0 20 ]
set ~ drop-profiles lossless-ecn1 interpolate fill-level [ 55 90 ]
set ~ schedulers bulk drop-profile-map loss-priority any protocol any drop-profile lossless-ecn1`)
}

func TestByteThresholdsAreNotComparable(t *testing.T) {
	in, _ := conformance.Reference(device.Switch, []string{port0, port1})
	c := decode(t, leafConfig)
	p := plan(t, c, in)
	expect(t, commands(p), "")
	expect(t, strings.Contains(fmt.Sprint(p.Warnings), "percent of the queue"), true)
	gap := qos.Check(parse(t, c), in)[0]
	expect(t, fmt.Sprint(gap.Rule, " ", gap.Unknown), "ecn-thresholds true")
	expect(t, plan(t, blank([]string{port0, port1}), in).Defaults, []string{"ECN of the roce class: from 55% to 90% of the queue, probability 7%"})
}

func TestRefusals(t *testing.T) {
	for words, c := range map[string]struct {
		before string
		vary   func(*qos.PortIntent)
	}{
		"needs mtu 9230":      {vary: func(p *qos.PortIntent) { p.MTU = qos.Some(9216) }},
		"but not alert":       {vary: func(p *qos.PortIntent) { p.Watchdog.V.Action = qos.WatchdogAlert }},
		"cannot run from 95%": {vary: func(p *qos.PortIntent) { p.Classes[0].ECN.V = qos.Curve{MinPercent: qos.Some(95.0)} }},
		"has no port":         {before: "set interfaces et-0/0/1 number-of-sub-ports 2"},
		"takes all":           {before: "set ~ interfaces et-* unit * forwarding-class notify"},
		"closes this gap":     {before: "set apply-groups g\nset groups g interfaces <*> ether-options flow-control\nset interfaces et-0/0/0 ether-options no-flow-control"},
		"is deactivated":      {before: "deactivate interfaces et-0/0/1 mtu"},
		"cannot also pause by dscp": {
			before: "delete ~ congestion-notification-profile pause input\nset ~ congestion-notification-profile pause input ieee-802.1 code-point 101 pfc",
			vary:   func(p *qos.PortIntent) { p.NoPFC = 0 },
		},
	} {
		in, port := reference(port0, port1)
		if c.vary != nil {
			c.vary(port)
		}
		before := edited(t, c.before)
		r, err := Spec().Realize(before, in)
		if err == nil {
			_, err = Spec().Diff(before, r.Settings, nil)
		}
		refused(t, err, words)
	}
}

func TestUndoSparesWhatOthersAdded(t *testing.T) {
	bare := decode(t, leafConfig).Settings
	change, err := Spec().Diff(edited(t, "set ~ schedulers extra priority low", "set ~ schedulers extra something-new 5"), bare, nil)
	testenv.OK(t, err)
	expect(t, commands(conformance.Plan{Change: change}), "delete ~ schedulers extra priority")

	_, err = Spec().Diff(edited(t), edited(t, "delete ~ schedulers bulk").Settings, nil)
	refused(t, err, "schedulers bulk is used but not defined")
}

func TestOddNamesStayOneWord(t *testing.T) {
	in, port := reference(port0, port1)
	port.Classes[0].Bandwidth = qos.Some(90)
	p := plan(t, decode(t, strings.ReplaceAll(leafConfig, "bulk", `"a; \"b\" <c>"`)), in)
	expect(t, commands(p), `set ~ schedulers "a; \"b\" <c>" transmit-rate percent 90`)
}
