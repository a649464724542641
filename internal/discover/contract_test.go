package discover_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/check"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/discover"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// TestRealConfigurationsNeedNoChange takes each saved configuration on its own.
func TestRealConfigurationsNeedNoChange(t *testing.T) {
	t.Parallel()
	// The marking that each file's authors meant, and the real faults.
	want := map[string]string{
		"ipqos-10.4.4-class-mtu-1500.txt": "lossless [26] 3 mtu-path", "azure-local-input.cfg": "lossless [] 3",
		"era-2-8-9-400-core-01.5.13.yaml": "lossless [26] 3", "era-2-8-9-400-core-01.5.13.commands.txt": "lossless [26] 3",
		"leaf1_qfx5240-64od.conf": "lossless [26] 3", "spine1_qfx5240-64od.conf": "lossless [26] 3",
		"compute-spine1_qfx5210-64c.conf": "lossy [26 8] 3", "storage-leaf2_qfx5130-32cd.conf": "lossy [26 8] 3", "storage-spine1_qfx5220-32cd.conf": "lossy [26 8] 3",
		"mlnx_qos-dscp-pfc.txt": "lossless [26] 3", "mlnx_qos-ets.txt": "lossless [26] 3", "mlnx_qos-2018.txt": "lossless [26] 3",
	}
	for _, name := range strings.Fields(`config_db-s6000-full config_db-vs-voq config_db-z9264-bracket-refs config_db-z9264-plain-refs qos-arista7050cx3-dualtor
		qos-arista7060x6 qos-arista7800r3a-36dm2-d36-lc qos-dell9332 qos-inventec-d7054 qos-mellanox4600c-c64-remap-disabled`) {
		want[name+".json"] = "lossless [3] 3"
	}
	got := map[string]string{}
	err := filepath.WalkDir(testenv.Captures(t), func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || filepath.Base(filepath.Dir(path)) != "config" && want[e.Name()] == "" {
			return err
		}
		d := testenv.Must(check.Source{Specs: specs}.Load(path))[0]
		alone := audit.Offline(d.Name, &d.Spec, d.State)
		r := discover.Saved("", specs, []audit.Device{alone})
		if r.Contract == nil {
			return nil
		}
		c := testenv.Must(contract.ReadFile(path, []byte(testenv.Must(r.Documents())), specs))
		got[e.Name()] = fmt.Sprint(c.Mode, " ", c.RoCE.DSCP, *c.RoCE.Priority)
		for _, difference := range r.Differ {
			got[e.Name()] += " " + string(difference.Rule)
		}
		if edit, err := plan.ToIntent(d.Spec, d.Config, d.State, testenv.Must(c.Intent(alone.Node, d.State)), plan.Options{}); err != nil || len(edit.Steps) > 0 != (len(r.Differ) > 0) {
			t.Errorf("%s: the plan is %v, %v", path, edit.Steps, err)
		}
		return nil
	})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got)\n%s", err, diff)
	}
}

// tuned is a switch with two ports set up for RoCE, each then edited.
func tuned(name, platform string, edits ...func(*qos.Port)) audit.Device {
	state := &qos.State{}
	for i := range 2 {
		p := qos.Port{Name: fmt.Sprint("swp", i+1), Speed: 100_000, Profile: &qos.Profile{
			Treatment: qos.Treatment{IPMTU: qos.Some(9216), Trust: qos.TrustDSCP, SendsPause: qos.Prios(3), ObeysPause: qos.Prios(3)},
			Classes: []qos.Class{
				{DSCP: qos.AllDSCP &^ qos.DSCPs(24, 48), Priority: qos.Some(0), Weight: qos.Some(30)},
				{DSCP: qos.DSCPs(24), Queue: 3, Priority: qos.Some(3), Lossless: true, StoppedBy: qos.Prios(3), Weight: qos.Some(70),
					ECN: qos.ECN{Marks: true, Curve: qos.Curve{MinBytes: qos.Some[int64](150_000), MaxBytes: qos.Some[int64](900_000)}}},
				{DSCP: qos.DSCPs(48), Queue: 6, Priority: qos.Some(6), Strict: true},
			},
		}}
		for _, edit := range edits {
			edit(&p)
		}
		state.Ports = append(state.Ports, p)
	}
	state.Compact()
	return audit.Offline(name, new(testenv.Must(specs.Get(platform))), state)
}

func onSecond(edit func(*qos.Port)) func(*qos.Port) {
	return func(p *qos.Port) {
		if p.Name == "swp2" {
			edit(p)
		}
	}
}

func TestMajority(t *testing.T) {
	t.Parallel()
	const usual = `kind: contract
mode: lossless
roce: {dscp: [24], priority: 3, bandwidth: 70}
cnp: {dscp: [48], priority: 6}
ecn: {min: 150KB, max: 900KB}
mtu: {switch: 9216}
`
	deep := func(p *qos.Port) { p.Classes[1].ECN.MinBytes = qos.Some[int64](600_000) }
	fast := onSecond(func(p *qos.Port) { deep(p); p.Speed = 400_000 })
	inPercent := func(p *qos.Port) {
		p.Classes[1].ECN.Curve = qos.Curve{MinPercent: qos.Some(55.0), MaxPercent: qos.Some(90.0)}
	}
	small := func(p *qos.Port) { p.IPMTU = qos.Some(1500) }
	noPFC := func(p *qos.Port) { p.SendsPause, p.ObeysPause = 0, 0 }
	watched := func(p *qos.Port) { p.Watchdog.On = true }
	for name, c := range map[string]struct {
		devices []audit.Device
		want    string
	}{
		"one device is no exception": {[]audit.Device{tuned("a", "nxos", deep), tuned("b", "cumulus"), tuned("c", "cumulus")},
			usual + "differs: a swp1-2: ECN on the roce queue (3): expected min 150KB, max 900KB, found min 600KB, max 900KB (ecn-thresholds)"},
		"two of a platform are": {[]audit.Device{tuned("a", "cumulus"), tuned("b", "cumulus"), tuned("c", "nxos", deep), tuned("d", "nxos", deep)},
			usual + "overrides:\n  - {match: {platform: [nxos]}, ecn: {min: 600KB, max: 900KB}}"},
		"another unit is": {[]audit.Device{tuned("a", "junos", inPercent), tuned("b", "cumulus"), tuned("c", "cumulus")},
			usual + "overrides:\n  - {match: {platform: [junos]}, ecn: {min: 55%, max: 90%}}"},
		"a speed is": {[]audit.Device{tuned("a", "cumulus", fast), tuned("b", "cumulus", fast)},
			usual + "overrides:\n  - {match: {platform: [cumulus], speed: [400G]}, ecn: {min: 600KB, max: 900KB}}"},
		"a small MTU is a mistake": {[]audit.Device{tuned("a", "cumulus", onSecond(small)), tuned("b", "cumulus")},
			usual + "differs: a swp2: IP MTU: expected at least 9216, found 1500 (mtu-path)"},
		"most have no watchdog, so none is taken away": {[]audit.Device{tuned("a", "cumulus", watched), tuned("b", "cumulus"), tuned("c", "cumulus")}, usual},
		"PFC off is a mistake": {[]audit.Device{tuned("a", "cumulus", noPFC), tuned("b", "cumulus")},
			usual + "differs: a swp1-2: PFC: expected on for priority 3, found off (pfc-enabled)"},
		"lossy": {[]audit.Device{tuned("a", "cumulus", noPFC), tuned("b", "cumulus", noPFC)}, strings.Replace(usual, "lossless", "lossy", 1)},
		"a lone device keeps its ports apart": {[]audit.Device{tuned("a", "cumulus", onSecond(watched), onSecond(small))},
			usual + "overrides:\n  - {match: {port: [swp2]}, mtu: {switch: 1500}, watchdog: {enabled: true}}"},
		"a value that no contract may ask for": {[]audit.Device{tuned("a", "cumulus", func(p *qos.Port) { p.IPMTU = qos.Some(12000) })},
			strings.Replace(usual, "mtu: {switch: 9216}\n", "note: the MTU was left out, because a contract cannot ask for it: mtu.switch: 12000 is out of range: use 1280 to 9978", 1)},
	} {
		r := discover.Saved("", specs, c.devices)
		if diff := cmp.Diff(strings.Fields(c.want), strings.Fields(testenv.Must(r.Documents())+strings.Join(r.Lines(), "\n"))); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
	}
}

func TestNothingToInfer(t *testing.T) {
	t.Parallel()
	spec := testenv.Must(specs.Get("nxos"))
	down := audit.Offline("b", &spec, nil)
	down.Err = errors.New("no route")
	r := discover.Saved("", specs, []audit.Device{audit.Offline("a", &spec, new(testenv.Must(spec.Parse(spec.Blank(nil))))), down})
	if want := []string{"unread: b: no route", "note: " + discover.ErrNoRoCE.Error()}; r.Contract != nil || !slices.Equal(r.Lines(), want) {
		t.Errorf("got %v, %v", r.Contract, r.Lines())
	}
}
