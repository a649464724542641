package connectx

import (
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	emulator "github.com/lossless-fabric/lossless/internal/lab/connectx"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Suite{Spec: Spec(), Emulator: emulator.Platform()})
}

func start(t *testing.T, setup sim.Setup) (*conformance.Rig, qos.Intent, *qos.PortIntent) {
	setup.Ports = max(setup.Ports, 1)
	r := conformance.Start(t, Spec(), emulator.Platform(), setup)
	in, port := conformance.Reference(device.Host, r.Ports())
	return r, in, port
}

func onBothStacks(t *testing.T, test func(t *testing.T, stack string)) {
	t.Parallel()
	for _, stack := range []string{"doca", "inbox"} {
		t.Run(stack, func(t *testing.T) { test(t, stack) })
	}
}

func reloadDriver(r *conformance.Rig) {
	r.Box.With(func(m sim.Model) { m.(sim.HostModel).ReloadDriver() })
	r.Box.Expire()
}

func TestRebootAndDriverReloadLeaveTheHostCompliant(t *testing.T) {
	onBothStacks(t, func(t *testing.T, stack string) {
		name := func(i int) string { return emulator.Platform().PortName(stack, i) }
		r, in, port := start(t, sim.Setup{Variant: stack, Ports: 3, Bonds: []sim.Bond{{ID: 0, Members: []string{name(1), name(2)}}}})
		port.Cable, port.NIC.Force, port.NIC.Params = qos.Some(40), stack == "doca", map[qos.Param]int64{"rpg_ai_rate": 9, "min_time_between_cnps": 0}
		port.Classes[0].DSCP |= qos.DSCPs(10)
		port.Classes[1].DSCP, port.Classes[1].Priority = qos.DSCPs(46), 7
		port.NIC.CNPDSCP, port.NIC.CNPPriority = qos.Some(46), qos.Some(7)
		want := r.Apply(in).Settings
		for _, upset := range []func(){func() { reloadDriver(r) }, func() { r.Box.Reboot(); r.Box.Expire() }} {
			upset()
			testenv.Equal(t, r.Read().Settings, want)
			state := r.State()
			testenv.Equal(t, qos.Check(&state, in), nil)
			testenv.Equal(t, state.Faults, nil)
		}
	})
}

func TestWithoutPersistenceAReloadIsSeen(t *testing.T) {
	t.Parallel()
	r, in, _ := start(t, sim.Setup{})
	in.Host.Persist = false
	if text := r.Apply(in).Text(); strings.Contains(text, "lossless-roce") {
		t.Errorf("the plan touches the boot files:\n%s", text)
	}
	reloadDriver(r)
	state := r.State()
	testenv.Equal(t, state.Host.Persistent, qos.Some(false))
	testenv.Equal(t, slices.ContainsFunc(qos.Unmet(&state, in), func(g qos.Gap) bool { return g.Rule == qos.RuleHostMarking }), true)
}

func TestAToolThatExitsZeroAfterFailingIsCaught(t *testing.T) {
	onBothStacks(t, func(t *testing.T, stack string) {
		r, in, port := start(t, sim.Setup{Variant: stack, State: sim.Compliant})
		in.Host, port.Classes[0].DSCP, port.NIC.Mark = nil, qos.DSCPs(10, 26), qos.Some(10)
		was, p := r.Dumps(), r.MustPlan(in)
		testenv.Equal(t, len(p.Change.Steps), 2)
		for skip := range p.Change.Steps {
			r.Box.Arm(sim.Fault{Kind: sim.Ignore, Skip: skip, Sticky: skip == 0})
			record := r.Push(p)
			r.Box.ClearFaults()
			if record.State == push.Done {
				testenv.Equal(t, r.Read().Settings, p.Settings) // the step was sent again
				r.Rollback(p)
			}
			if skip == 0 && record.State != push.Reverted {
				t.Errorf("with every write ignored, the push ended %s", record.State)
			}
			r.Expect("afterwards", was)
		}
	})
}

func TestOtherIntentsRoundTrip(t *testing.T) {
	onBothStacks(t, func(t *testing.T, stack string) {
		for name, edit := range map[string]func(*qos.PortIntent){
			"pcp": func(p *qos.PortIntent) {
				p.Trust, p.Classes[0].PCP, p.Classes[1].PCP = qos.TrustPCP, qos.Prios(3), qos.Prios(6)
			},
			"lossy":         func(p *qos.PortIntent) { p.Classes[0].Lossless, p.NoPFC = false, qos.AllPrios },
			"weighted CNPs": func(p *qos.PortIntent) { p.Classes[1].Strict, p.Classes[1].Bandwidth = false, qos.Some(10) },
			"all bandwidth": func(p *qos.PortIntent) { p.Classes[0].Bandwidth = qos.Some(100) },
			"no classes":    func(p *qos.PortIntent) { p.Classes, p.Cable = nil, qos.Some(50) },
			"new priority": func(p *qos.PortIntent) {
				p.Classes[0].DSCP, p.Classes[0].Priority, p.NoPFC, p.Retire = qos.DSCPs(10), 4, qos.Prios(3), qos.DSCPs(26)
				p.NIC.Mark, p.NIC.DCQCN, p.Cable = qos.Some(10), qos.Prios(4), qos.Some(50)
			},
		} {
			t.Run(name, func(t *testing.T) {
				r, in, port := start(t, sim.Setup{Variant: stack, State: sim.Brownfield})
				edit(port)
				_, err := r.RoundTrip(in)
				testenv.OK(t, err)
			})
		}
	})
}

func TestLLDPad(t *testing.T) {
	t.Parallel()
	r, in, _ := start(t, sim.Setup{})
	testenv.OK(t, r.Box.Edit(sim.EditLLDPad, r.Ports()[0], true))
	testenv.Equal(t, r.State().Host.LLDPad, qos.Some(true))
	testenv.Equal(t, len(r.MustPlan(in).Warnings), 1)
	in.Knobs = qos.Knobs{knobLLDPad: "stop"}
	_, err := r.RoundTrip(in)
	testenv.OK(t, err)
	r.Apply(in)
	r.Box.Reboot()
	r.Box.Expire()
	testenv.Equal(t, r.State().Host.LLDPad, qos.Some(false))
}

func TestWhatCannotBeReadIsUnknown(t *testing.T) {
	t.Parallel()
	unknown := func(r *conformance.Rig, in qos.Intent) (rules []qos.Rule) {
		state := r.State()
		for _, gap := range qos.Check(&state, in) {
			if !gap.Unknown {
				t.Errorf("known gap: %s", gap)
			}
			rules = append(rules, gap.Rule)
		}
		return slices.Compact(rules)
	}
	r, in, _ := start(t, sim.Setup{})
	r.Apply(in)
	r.Target.Credential.Username = sim.ReadOnlyUsername
	testenv.Equal(t, unknown(r, in), []qos.Rule{qos.RuleRoCEv2, qos.RuleHostMarking, qos.RuleConfigPersistent})

	r, in, _ = start(t, sim.Setup{Variant: "lockdown"})
	r.Apply(in)
	testenv.Equal(t, unknown(r, in), []qos.Rule{qos.RuleNPEnabled, qos.RuleRPEnabled, qos.RuleCNPMarking})
}

func TestAuditReads(t *testing.T) {
	onBothStacks(t, func(t *testing.T, stack string) {
		r, _, _ := start(t, sim.Setup{Variant: stack, State: sim.Compliant})
		r.Bench.Set(r.Ports()[0], sim.Link{Up: true, Speed: 400_000, Peer: "leaf1", PeerPort: "swp7", PeerMAC: "02:00:00:00:00:09"}, sim.Counters{})
		state := r.State()
		port := onlyPort(t, state)
		nic := port.NIC
		seen, err := r.Dial().Observe(t.Context())
		testenv.OK(t, err)
		status := seen.Port(port.Name)
		for what, read := range map[string]bool{
			"device": nic.Device != "", "model": nic.Model != "", "driver": nic.Driver != "", "firmware": nic.Firmware != "", "ready": nic.Ready.V,
			"GIDs": len(nic.GIDs) == 4, "PCIe": nic.PCIe.Width > 0 && nic.PCIe.MaxSpeed > 0 && nic.PCIe.NUMA.Set, "VFs": nic.VFs.Set,
			"firmware settings": slices.ContainsFunc(nic.NV, func(s qos.FirmwareSetting) bool { return s.Name == "USER_PROGRAMMABLE_CC" && s.Current.Set }),
			"ZTR":               nic.ZTR.Set, "parameters": len(nic.Params) == len(qos.Params()), "addresses": port.Addrs != nil, "netns": state.Host.NetnsExclusive.Set,
			"RDMA counters": status.Get(qos.NPSent, qos.WholePort).Set, "queue bytes": status.Get(qos.QueueTxBytes, 3).Set,
		} {
			if !read {
				t.Errorf("not read: %s", what)
			}
		}
		testenv.Equal(t, status.Neighbours, []qos.Neighbour{{System: "leaf1", Port: "swp7", Chassis: "02:00:00:00:00:09"}})
	})
}

func TestRenderedScriptMakesAFactoryHostCompliant(t *testing.T) {
	onBothStacks(t, func(t *testing.T, stack string) {
		r, in, port := start(t, sim.Setup{Variant: stack, Ports: 2})
		in.Host, in.Knobs, port.NIC.Params = nil, qos.Knobs{knobStack: stack}, map[qos.Param]int64{"rpg_ai_rate": 9}
		files, err := Spec().Artifacts(Spec().Blank(r.Ports()), in)
		testenv.OK(t, err)
		testenv.OK(t, r.Dial().Apply(t.Context(), device.Tx{Guard: func() error { return nil }}, device.Change{Steps: []device.Step{{Op: string(files[0].Data)}}}))
		state := r.State()
		testenv.Equal(t, qos.Check(&state, in), nil)
	})
}

func TestCapturedHostsRoundTrip(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"cx5-doca/mlnx_qos-default.txt", "cx5-doca/mlnx_qos-dscp-pfc.txt", "cx5-doca/mlnx_qos-ets.txt", "mlnx_qos-2018.txt"} {
		t.Run(name, func(t *testing.T) {
			f := capture(t, name)
			r, in, _ := start(t, sim.Setup{Config: f.Data})
			testenv.Equal(t, r.State().Ports[0].Classes, onlyPort(t, parse(t, f)).Classes)
			_, err := r.RoundTrip(in)
			testenv.OK(t, err)
		})
	}
}

func TestTheSitesOwnBootJobCounts(t *testing.T) {
	onBothStacks(t, func(t *testing.T, stack string) {
		r, in, port := start(t, sim.Setup{Variant: stack, State: sim.Brownfield, Ports: 3, Spare: 1})
		state := r.State()
		testenv.Equal(t, qos.Check(&state, in), nil)
		testenv.Equal(t, r.MustPlan(in).Text(), "")
		testenv.Equal(t, len(state.Faults), 1)
		testenv.Equal(t, state.Faults[0].Ports, []string{emulator.Platform().PortName(stack, 2)})

		edited := func(edit func(string) string) qos.Opt[bool] {
			c, job := r.Read(), conf.P("site", "cluster-roce.service")
			c.Facts[job] = edit(c.Facts[job])
			h := view(c)
			return h.persistent(h.siteBoot())
		}
		testenv.Equal(t, edited(strings.NewReplacer("reloads\n", "").Replace), qos.Some(false))
		testenv.Equal(t, edited(strings.NewReplacer("echo 106", "echo 96").Replace), qos.Some(false))
		testenv.Equal(t, edited(func(job string) string { return job + "opaque\n" }).Set, false)

		port.Classes[0].DSCP |= qos.DSCPs(34)
		testenv.Equal(t, len(r.Apply(in).Warnings), 1)
		reloadDriver(r)
		state = r.State()
		testenv.Equal(t, qos.Check(&state, in), nil)
	})
}
