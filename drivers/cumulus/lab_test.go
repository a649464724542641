package cumulus

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/device"
	emulator "github.com/lossless-fabric/lossless/internal/lab/cumulus"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Suite{Spec: Spec(), Emulator: emulator.Platform()})
}

func start(t *testing.T, setup sim.Setup) (*conformance.Rig, qos.Intent, *qos.PortIntent) {
	t.Helper()
	if setup.Ports == 0 {
		setup.Ports = 2
	}
	r := conformance.Start(t, Spec(), emulator.Platform(), setup)
	in, port := conformance.Reference(device.Switch, r.Ports())
	return r, in, port
}

func TestEveryModeAndSetting(t *testing.T) {
	lossyMode := func(name string) tweak {
		return func(in *qos.Intent, p *qos.PortIntent) { lossy(in, p); mode(name)(in, p) }
	}
	for name, edit := range map[string]tweak{
		modeLossless: mode(modeLossless), modeSinglePool: mode(modeSinglePool), modeDCI: mode(modeDCI),
		modeLossy: lossyMode(modeLossy), modeMultiTC: lossyMode(modeMultiTC),
		"buffers, cable, DCBX and timers": func(_ *qos.Intent, p *qos.PortIntent) {
			p.Cable, p.DCBX, p.Buffers = qos.Some(300), qos.DCBXAdvertise, qos.BufferIntent{LosslessPercent: qos.Some(70), Alpha: qos.Some(2.0)}
			p.Watchdog.V.Detect = 450e6
		},
		"PCP and a weighted CNP class": func(_ *qos.Intent, p *qos.PortIntent) {
			p.Trust, p.Classes[0].PCP, p.Classes[1].PCP = qos.TrustPCP, qos.Prios(3), qos.Prios(6)
			p.Classes[1].Strict, p.Classes[1].Bandwidth = false, qos.Some(10)
		},
		"data on 6, and a further lossy class": func(_ *qos.Intent, p *qos.PortIntent) {
			p.Classes[0].Priority, p.Classes[1].Priority, p.NoPFC = 6, 7, qos.AllPrios&^qos.Prios(6)
			p.Classes = append(p.Classes, qos.ClassIntent{Name: "storage", Role: qos.Other, DSCP: qos.DSCPs(18), Priority: 2, Bandwidth: qos.Some(15)})
		},
		"no classes": func(_ *qos.Intent, p *qos.PortIntent) { *p = qos.PortIntent{MTU: qos.Some(9216)} },
	} {
		for _, state := range []sim.State{sim.Factory, sim.Brownfield} {
			t.Run(name+" from "+string(state), func(t *testing.T) {
				t.Parallel()
				r, in, port := start(t, sim.Setup{Variant: "5.18", State: state, Ports: 3, Spare: 1})
				edit(&in, port)
				was := r.Dumps()
				p := r.Apply(in)
				testenv.Equal(t, r.State().Faults, nil)
				r.Rollback(p)
				r.Expect("after the rollback", was)
			})
		}
	}
}

func TestCapturedConfigsRoundTrip(t *testing.T) {
	// None of them needs to be refused.
	for _, name := range []string{coreYAML, coreCommands, oobYAML} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _, _ := start(t, sim.Setup{Config: []byte(capture(t, name))})
			var ports []string
			for _, port := range captured(t, name).Ports {
				if !port.Flags.Has(qos.IsBond) && len(ports) < 40 {
					ports = append(ports, port.Name)
				}
			}
			in, _ := conformance.Reference(device.Switch, ports)
			if p, err := r.RoundTrip(in); err != nil || len(p.Change.Steps) == 0 {
				t.Fatalf("%d steps, %v", len(p.Change.Steps), err)
			}
		})
	}
}

func TestPartialMappingIsLearntFromTheSwitch(t *testing.T) {
	r, in, _ := start(t, sim.Setup{State: sim.Compliant, Config: []byte(`nv set qos mapping few trust l3
nv set qos mapping few dscp 26 switch-priority 3
nv set interface swp1-2 qos mapping profile few
`)})
	testenv.Equal(t, r.Apply(in).Text(), "nv set qos mapping few dscp 48 switch-priority 6\n")
}

func TestPrompts(t *testing.T) {
	for config, words := range map[string]string{
		"# lab: hand-edited /etc/frr/frr.conf\n": "/etc/frr/frr.conf",
		"# lab: failing-service frr\n":           "Failure during apply",
	} {
		r, in, _ := start(t, sim.Setup{Config: []byte(config)})
		was := r.Dumps()
		if record := r.Push(r.MustPlan(in)); record.State != push.Reverted || !strings.Contains(record.Error, words) {
			t.Errorf("%s: ended %s: %s", config, record.State, record.Error)
		}
		r.Expect("after a prompt", was)
	}
	r, in, _ := start(t, sim.Setup{Config: []byte("# lab: hand-edited /etc/frr/frr.conf\n")})
	in.Knobs = qos.Knobs{knobWarnings: "accept"}
	r.Apply(in)
}

func TestConfirmTimer(t *testing.T) {
	r, in, _ := start(t, sim.Setup{})
	was, p, ctx := r.Dumps(), r.MustPlan(in), t.Context()
	tx := func(id string) device.Tx { return device.Tx{ID: "lossless-" + id, Guard: func() error { return nil }} }
	mode := func() qos.Mode { return r.State().Mode.V }

	testenv.Equal(t, r.Dial().Apply(ctx, tx("a"), p.Change), nil)
	testenv.Equal(t, mode(), qos.ModeLossless)
	// Another transaction neither gets in, nor ends ours, nor saves it.
	testenv.Equal(t, device.FailureOf(r.Dial().Apply(ctx, tx("b"), p.Undo)), device.Busy)
	testenv.Equal(t, device.FailureOf(r.Dial().Commit(ctx, tx("b"))), device.Busy)
	testenv.Equal(t, r.Dial().Abort(ctx, tx("b")), nil)
	testenv.Equal(t, mode(), qos.ModeLossless)
	r.Expect("once the timer has run out", was)

	testenv.Equal(t, r.Dial().Apply(ctx, tx("c"), p.Change), nil)
	testenv.Equal(t, r.Dial().Abort(ctx, tx("c")), nil)
	testenv.Equal(t, mode(), qos.ModeOff)

	testenv.Equal(t, r.Dial().Apply(ctx, tx("d"), p.Change), nil)
	testenv.Equal(t, r.Dial().Commit(ctx, tx("d")), nil)
	r.Box.Expire()
	testenv.Equal(t, mode(), qos.ModeLossless)

	// The same change again is empty, and must not be applied.
	r.Transcript = nil
	testenv.Equal(t, r.Dial().Apply(ctx, tx("e"), p.Change), nil)
	if strings.Contains(fmt.Sprint(r.Transcript), `"state":"apply"`) {
		t.Error("an empty revision was applied")
	}
}

func TestStrayChangesAreFound(t *testing.T) {
	touched := decode(t, "nv set interface swp1-2 link mtu 9000").Settings.Paths()
	for diff, want := range map[string]string{
		`{"interface": {"swp1-2": {"link": {"mtu": 9000}, "type": "swp"}}}`: "",
		`{"interface": {"swp1": null}}`:                                     "",
		`{"interface": {"swp1-3": {"link": {"mtu": 9000}}}}`:                "interface swp1-3 link",
		`{"interface": {"swp1": {"description": null}}}`:                    "interface swp1 description",
		`{"service": {"syslog": null}}`:                                     "service syslog",
	} {
		tree, err := flattenJSON([]byte(diff))
		testenv.Equal(t, err, nil)
		testenv.Equal(t, spoken(stray(tree.Index(), touched)), want)
	}
}

func TestCounters(t *testing.T) {
	r, _, _ := start(t, sim.Setup{State: sim.Compliant})
	counters := sim.Counters{RxBytes: 1 << 60}
	counters.Prio[3].RxPause, counters.Prio[3].TxPause, counters.Queue[3].Marks, counters.Queue[3].Drops = 1, 2, 3, 4
	r.Bench.Set("swp1", sim.Link{Up: true, Speed: 400_000}, counters)
	seen, err := r.Dial().Observe(t.Context())
	testenv.Equal(t, err, nil)
	p := seen.Port("swp1")
	testenv.Equal(t, fmt.Sprint(p.PFC, p.Speed, p.Get(qos.RxBytes, qos.WholePort), p.Get(qos.PrioRxPause, 3), p.Get(qos.PrioTxPause, 3),
		p.Get(qos.QueueMarks, 3), p.Get(qos.QueueDrops, 3), p.Get(qos.QueueWatchdog, 3), p.Get(qos.PrioRxDrops, 3)), "3 400000 1152921504606846976 1 2 3 4 0 0")
}

func TestBondMembers(t *testing.T) {
	tree, err := flattenJSON([]byte(`{"bond1": {"bond": {"member": {
		"swp1": {"bonding-state": "active", "mii-status": "up"}, "swp2": {"bonding-state": "backup", "mii-status": "up"}, "swp3": {}}}}}`))
	testenv.Equal(t, err, nil)
	var o qos.Observation
	observeBonds(&o, tree.Index())
	testenv.Equal(t, []qos.Opt[bool]{o.Port("swp1").Bundled, o.Port("swp2").Bundled, o.Port("swp3").Bundled}, []qos.Opt[bool]{qos.Some(true), qos.Some(false), {}})
}

func TestAdjacencies(t *testing.T) {
	for reply, want := range map[string]string{
		`{"default": {"router": {"bgp": {"neighbor": {"swp1": {"state": "established"}, "swp2": {"state": "idle"}}},
		  "ospf": {"neighbor": {"192.0.2.9": {"interface": {"swp3": {"local-ip": {"192.0.2.0": {"state": "full"}}}}}}}}}}`: "2",
		`{"default": {"router": {"bgp": {"neighbor": {}}}}}`:           "0",
		`{"default": {"router": {"bgp": {"neighbor": {"swp1": {}}}}}}`: "unknown",
	} {
		tree, err := flattenJSON([]byte(reply))
		testenv.Equal(t, err, nil)
		testenv.Equal(t, adjacencies(tree.Index()).String(), want)
	}
}

func BenchmarkParse(b *testing.B) {
	c := conformance.Start(b, Spec(), emulator.Platform(), sim.Setup{State: sim.Brownfield, Ports: 128}).Read()
	for b.Loop() {
		parse(b, c)
	}
}

func leaf() device.MLAG {
	return device.MLAG{PeerLink: []string{"swp2-3"}, Backup: "192.0.2.12", SystemMAC: "44:38:39:BE:EF:AA", Priority: new(1000),
		Bonds: []device.MLAGBond{{Name: "bond1", ID: 1, Members: []string{"swp1"}}}, VLANs: []int{10, 20, 30}}
}

func TestDayOneLoads(t *testing.T) {
	in, _ := conformance.Reference(device.Switch, []string{"swp1", "swp4"})
	files, err := dayOne("leaf1", leaf(), in)
	if err != nil || len(files) != 2 {
		t.Fatal(len(files), err)
	}
	for i, side := range []struct{ variant, on string }{{"5.14", "enable on"}, {"5.15", "state enabled"}} {
		r, _, _ := start(t, sim.Setup{Variant: side.variant, Ports: 4, Config: files[i].Data})
		all, _ := conformance.Reference(device.Switch, []string{"swp1", "swp2", "swp3", "swp4"})
		testenv.Equal(t, r.MustPlan(all).Text(), "")
		s := r.State()
		testenv.Equal(t, fmt.Sprintln(s.Hostname, s.Release[:4], s.Members("peerlink"), s.Port("swp1").Flags.Has(qos.MLAG), s.Faults), "leaf1 "+side.variant+" [swp2 swp3] true []\n")
		for _, line := range []string{"qos roce " + side.on, "mlag " + side.on, "mlag backup 192.0.2.12 vrf mgmt", "mlag mac-address 44:38:39:be:ef:aa",
			"mlag priority 1000", "interface bond1 bond mlag id 1", "bridge domain br_default vlan 10,20,30"} {
			if !strings.Contains(string(files[i].Data), "\nnv set "+line+"\n") {
				t.Errorf("%s lacks %q", files[i].Name, line)
			}
		}
	}
}

func TestDayOneKeepsTextOutOfCommands(t *testing.T) {
	for want, spoil := range map[string]func(*string, *device.MLAG){
		"cannot be a Cumulus hostname": func(name *string, _ *device.MLAG) { *name = "a; reboot" },
		"cannot name a bond":           func(_ *string, m *device.MLAG) { m.Bonds[0].Name = "b\nreboot" },
		"not a Cumulus switch port":    func(_ *string, m *device.MLAG) { m.PeerLink = []string{"$(reboot)"} },
		"already in peer_link":         func(_ *string, m *device.MLAG) { m.Bonds[0].Members = []string{"SWP3"} },
	} {
		name, m := "leaf1", leaf()
		spoil(&name, &m)
		if _, err := dayOne(name, m, qos.Intent{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
