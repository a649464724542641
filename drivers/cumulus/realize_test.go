package cumulus

import (
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

type tweak func(*qos.Intent, *qos.PortIntent)

// plain is an intent for swp1 and swp2 that the lossless profile meets as it is.
func plain(edit tweak) qos.Intent {
	in, port := conformance.Reference(device.Switch, []string{"swp1", "swp2"})
	port.Classes[0].Bandwidth, port.Classes[0].ECN, port.Watchdog = qos.Opt[int]{}, qos.Some(qos.Curve{}), qos.Opt[qos.Watchdog]{}
	if edit != nil {
		edit(&in, port)
	}
	return in
}

func plan(t *testing.T, release, config string, in qos.Intent) (device.Change, error) {
	t.Helper()
	c := decode(t, "nv set interface swp1-2\n"+config)
	c.Facts[factRelease] = release
	realized, err := platform{}.Realize(c, in)
	if err != nil {
		return device.Change{}, err
	}
	again, err := platform{}.Realize(c.With(realized.Settings), in)
	if err != nil || !again.Settings.Equal(realized.Settings) {
		t.Errorf("realizing twice gives %v, %v", conf.Diff(realized.Settings, again.Settings), err)
	}
	return platform{}.Diff(c, realized.Settings, in.Knobs)
}

func mode(name string) tweak {
	return func(in *qos.Intent, _ *qos.PortIntent) { in.Knobs = qos.Knobs{knobMode: name} }
}

func watchdog(w qos.Watchdog) tweak {
	return func(_ *qos.Intent, p *qos.PortIntent) { p.Watchdog = qos.Some(w) }
}

func lossy(_ *qos.Intent, p *qos.PortIntent) { p.Classes[0].Lossless, p.NoPFC = false, qos.AllPrios }

func TestSmallestEdit(t *testing.T) {
	const on = "nv set qos roce enable on\n"
	for name, c := range map[string]struct {
		release, config string
		edit            tweak
		disruption      device.Disruption
		want            string
	}{
		"5.14 spelling": {"5.14.0", "", watchdog(qos.Watchdog{On: true}), device.Loss, `
set qos roce enable on
set qos roce mode lossless
set interface swp1-2 qos pfc-watchdog state enable`},
		"5.16 spelling": {"5.16.1", "", watchdog(qos.Watchdog{On: true}), device.Loss, `
set qos roce mode lossless
set qos roce state enabled
set interface swp1-2 qos pfc-watchdog state enabled`},
		"already met": {"5.14.0", on, nil, device.None, ""},
		"an earlier lossy": {"5.14.0", on + "nv set qos roce mode lossy", nil, device.Loss, `
set qos roce mode lossless`},
		"one pool": {"5.14.0", on, mode(modeSinglePool), device.Loss, `
set qos roce mode lossless-single-ipool`},
		"going lossy takes the watchdog and pools along": {"5.14.0", on + "nv set interface swp1 qos pfc-watchdog\nnv set qos traffic-pool roce-lossless memory-percent 90\nnv set qos traffic-pool default-lossy memory-percent 10", lossy, device.Loss, `
unset qos traffic-pool default-lossy
unset qos traffic-pool roce-lossless
unset interface swp1 qos pfc-watchdog
set qos roce mode lossy`},
		"RED alone is wrong": {"5.14.0", on + "nv set qos congestion-control theirs traffic-class 3 min-threshold 40000\nnv set interface swp1-2 qos congestion-control profile theirs", nil, device.None, `
set qos congestion-control theirs traffic-class 3 red disable`},
		"the manual's move to priority 2": {"5.14.0", on, func(_ *qos.Intent, p *qos.PortIntent) {
			p.Classes[0].Priority, p.NoPFC = 2, qos.AllPrios&^qos.Prios(2)
		}, device.Loss, `
set qos egress-queue-mapping default-global switch-priority 2 traffic-class 3
set qos egress-queue-mapping default-global switch-priority 3 traffic-class 0
set qos mapping default-global dscp 26 switch-priority 2
set qos mapping default-global trust both
set qos pfc default-global switch-priority 2`},
		"profiles on the bond, watchdogs on members, outsiders alone": {"5.14.0", on + "nv set interface bond1 bond member swp1-2\nnv set interface swp3", func(_ *qos.Intent, p *qos.PortIntent) {
			p.Classes[0].DSCP, p.Watchdog = qos.DSCPs(34), qos.Some(qos.Watchdog{On: true})
		}, device.None, `
set qos mapping lossless-map1 dscp 0-7 switch-priority 0
set qos mapping lossless-map1 dscp 8-15 switch-priority 1
set qos mapping lossless-map1 dscp 16-23 switch-priority 2
set qos mapping lossless-map1 dscp 24-31,34 switch-priority 3
set qos mapping lossless-map1 dscp 32-33,35-39 switch-priority 4
set qos mapping lossless-map1 dscp 40-47 switch-priority 5
set qos mapping lossless-map1 dscp 48-55 switch-priority 6
set qos mapping lossless-map1 dscp 56-63 switch-priority 7
set qos mapping lossless-map1 pcp 0 switch-priority 0
set qos mapping lossless-map1 pcp 1 switch-priority 1
set qos mapping lossless-map1 pcp 2 switch-priority 2
set qos mapping lossless-map1 pcp 3 switch-priority 3
set qos mapping lossless-map1 pcp 4 switch-priority 4
set qos mapping lossless-map1 pcp 5 switch-priority 5
set qos mapping lossless-map1 pcp 6 switch-priority 6
set qos mapping lossless-map1 pcp 7 switch-priority 7
set qos mapping lossless-map1 trust both
set interface bond1 qos mapping profile lossless-map1
set interface swp1-2 qos pfc-watchdog state enable`},
		"one wrong override beside a foreign port": {"5.14.0", on + "nv set interface swp3\nnv set qos mapping default-global dscp 10,26 switch-priority 0", nil, device.None, `
unset qos mapping default-global dscp 26`},
		"retire": {"5.14.0", on + "nv set qos mapping default-global dscp 34,40 switch-priority 3", func(_ *qos.Intent, p *qos.PortIntent) { p.Retire = qos.DSCPs(24, 34) }, device.None, `
unset qos mapping default-global dscp 34`},
		"bandwidth": {"5.14.0", on, func(_ *qos.Intent, p *qos.PortIntent) { p.Classes[0].Bandwidth = qos.Some(70) }, device.None, `
set qos egress-scheduler default-global traffic-class 0 bw-percent 30
set qos egress-scheduler default-global traffic-class 0,3 mode dwrr
set qos egress-scheduler default-global traffic-class 3 bw-percent 70
set qos egress-scheduler default-global traffic-class 6 mode strict`},
		"buffers, cable and DCBX": {"5.14.0", on, func(_ *qos.Intent, p *qos.PortIntent) {
			p.Cable, p.DCBX, p.Buffers = qos.Some(300), qos.DCBXAdvertise, qos.BufferIntent{LosslessPercent: qos.Some(60), Alpha: qos.Some(0.25)}
		}, device.Loss, `
set qos advance-buffer-config default-global ingress-lossless-buffer shared-alpha alpha_1_4
set qos pfc default-global cable-length 300
set qos pfc default-global switch-priority 3
set qos traffic-pool default-lossy memory-percent 40
set qos traffic-pool roce-lossless memory-percent 60
set interface swp1-2 lldp dcbx-pfc-tlv on`},
		"cable before 5.4": {"5.3.1", on, func(_ *qos.Intent, p *qos.PortIntent) { p.Cable = qos.Some(300) }, device.Loss, `
set qos roce cable-length 300`},
		"watchdog timers": {"5.14.0", on + "nv set interface swp1-2 qos pfc-watchdog", watchdog(qos.Watchdog{On: true, Detect: 500 * time.Millisecond}), device.None, `
set qos pfc-watchdog robustness 5`},
		"MTU only where it is short": {"5.14.0", on + "nv set interface swp1 link mtu 1500", nil, device.Flap, `
set interface swp1 link mtu 9000`},
		"link pause gives way": {"5.14.0", on + "nv set qos link-pause old tx enable\nnv set interface swp1 qos link-pause profile old", nil, device.Loss, `
unset interface swp1 qos link-pause`},
		"a switch built by hand stays so": {"5.14.0", `nv set qos traffic-pool default-lossless memory-percent 50
nv set qos pfc default-global switch-priority 3
nv set qos mapping default-global trust l2
nv set qos egress-scheduler default-global traffic-class 0,3 bw-percent 50
nv set qos egress-scheduler default-global traffic-class 6 mode strict
nv set qos congestion-control default-global traffic-class 3 red disable`, nil, device.None, `
set qos mapping default-global trust both`},
	} {
		t.Run(name, func(t *testing.T) {
			change, err := plan(t, c.release, c.config, plain(c.edit))
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			for _, step := range change.Steps {
				got += "\n" + step.Text
			}
			testenv.Equal(t, strings.ReplaceAll(got, "\nnv ", "\n"), c.want)
			testenv.Equal(t, change.Disruption(), c.disruption)
		})
	}
}

func TestRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		release, config string
		edit            tweak
	}{
		"needs release 5.18":        {"5.16.0", "", mode(modeDCI)},
		"needs release 5.12":        {"5.11.0", "", mode(modeSinglePool)},
		"has no lossless pool":      {"5.14.0", "", mode(modeMultiTC)},
		"needs release 5.6":         {"5.5.0", "", watchdog(qos.Watchdog{On: true})},
		"needs its own pfc profile": {"5.3.1", "nv set interface swp3", func(_ *qos.Intent, p *qos.PortIntent) { p.Cable = qos.Some(300) }},
		"always drops":              {"5.14.0", "", watchdog(qos.Watchdog{On: true, Action: qos.WatchdogForward})},
		"cannot detect after 5ms":   {"5.14.0", "", watchdog(qos.Watchdog{On: true, Detect: 5 * time.Millisecond})},
		"link pause is on":          {"5.14.0", "nv set qos link-pause default-global tx enable", nil},
		"no port swp1":              {"5.14.0", "nv set interface swp1 link breakout 4x", nil},
		"is not known":              {"5.19.0", "nv set qos roce mode future", nil},
		"above 9216":                {"5.14.0", "", func(_ *qos.Intent, p *qos.PortIntent) { p.MTU = qos.Some(9500) }},
		"leaves no buffer":          {"5.14.0", "", func(_ *qos.Intent, p *qos.PortIntent) { p.Buffers.LosslessPercent = qos.Some(100) }},
		"alpha 3 is not":            {"5.14.0", "", func(_ *qos.Intent, p *qos.PortIntent) { p.Buffers.Alpha = qos.Some(3.0) }},
		"ask for different things": {"5.14.0", "nv set interface b bond member swp1-2", func(in *qos.Intent, _ *qos.PortIntent) {
			in.Ports["swp2"] = plain(lossy).Ports["swp2"]
		}},
	} {
		if _, err := plan(t, c.release, c.config, plain(c.edit)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSnapshotFromBeforeTheRename(t *testing.T) {
	old, now := decode(t, "nv set qos roce enable on"), decode(t, "nv set qos roce state enabled")
	now.Facts[factRelease] = "5.15.0"
	if _, err := (platform{}).Diff(now, old.Settings, nil); err == nil || !strings.Contains(err.Error(), "other side of 5.15") {
		t.Errorf("got %v", err)
	}
}
