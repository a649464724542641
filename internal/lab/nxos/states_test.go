package nxos

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestStates(t *testing.T) {
	for _, variant := range Platform().Variants {
		for _, state := range []sim.State{sim.Factory, sim.Brownfield, sim.Compliant} {
			name := func(i int) string { return portName(variant, i) }
			r := boot(t, sim.Setup{Variant: variant, State: state, Ports: 128, Spare: 2, IGP: []string{name(0)}, Bonds: []sim.Bond{
				{ID: 1, Members: []string{name(1), name(2)}}, {ID: 2, Members: []string{name(3)}, MLAG: true}, {ID: 3, Members: []string{name(4)}, PeerLink: true},
			}})
			for i := range 128 {
				_, out := r.meets(name(i), data)
				if want := state != sim.Factory && i < 126; r.protects(name(i)) != want || out.Watchdog != want || !out.Up {
					t.Fatalf("%s %s %s: %+v", variant, state, name(i), out)
				}
			}
			if dump := r.Dump(false); dump != r.Dump(true) || !strings.Contains(dump, sim.PlantedSecret) {
				t.Errorf("%s %s: unsaved, or without secrets", variant, state)
			}
			testenv.OK(t, r.Edit(sim.EditForeignClass, name(1), false))
			if in, _ := r.meets(name(2), sim.Marking{DSCP: 18}); in.Class == 0 || in.Pauses != -1 {
				t.Errorf("%s %s: the foreign class meets %+v", variant, state, in)
			}
		}
	}
}

func TestEdits(t *testing.T) {
	harmless := []sim.Edit{sim.EditUnrelated, sim.EditForeignClass, sim.EditECNRetune, sim.EditMTUHigh, sim.EditWatchdogOff, sim.EditAlpha}
	hostOnly := []sim.Edit{sim.EditLLDPad, sim.EditToSZero, sim.EditNPOff, sim.EditRPOff, sim.EditGIDv1}
	for _, variant := range []string{"9332d", "93180-4q"} {
		for _, e := range sim.Edits {
			r := boot(t, sim.Setup{Variant: variant, State: sim.Brownfield, Bonds: []sim.Bond{{ID: 1, Members: []string{eth1}}}})
			switch err := r.Edit(e, eth1, false); {
			case slices.Contains(hostOnly, e):
				if !errors.Is(err, sim.ErrNoSuchEdit) {
					t.Errorf("%s: %v", e, err)
				}
			case err != nil || r.Dump(false) == r.Dump(true) || r.protects(eth1) != slices.Contains(harmless, e):
				t.Errorf("%s %s: error %v, protected %v", variant, e, err, r.protects(eth1))
			}
		}
	}
}

func TestLoad(t *testing.T) {
	r := start(t, sim.Setup{Config: []byte(`sw# sh run
version 9.3(9) Bios:version 07.69
novel knob 7
policy-map type network-qos four
  class type network-qos c-nq1
    pause pfc-cos 5
system qos
  service-policy type network-qos four
interface Ethernet1/2/1
  priority-flow-control mode on
sw# show clock
12:00:00
`)})
	r.expect("show run", "version 9.3(9)", "\nnovel knob 7\n")
	r.expect("show policy-map system | json", `"xpmap-name": "four"`, `"pmap-name": "default-out-policy"`)
	r.expect("show int priority-flow-control", "Ethernet1/2/1      On   On  (20)")
	if dump := r.Dump(true); strings.Contains(dump, "12:00") || strings.Contains(dump, eth2+"\n") {
		t.Error(dump)
	}
	if _, err := sim.Start(Platform(), sim.Setup{Config: []byte(`{"PORT": {}}`)}, sim.Options{}); err == nil {
		t.Error("another platform's file was loaded")
	}
}

func TestCaptures(t *testing.T) {
	for _, c := range []struct {
		file, port string
		marking    sim.Marking
		want       sim.Ingress
	}{
		{"ipqos-10.4.4-class-mtu-1500.txt", "Ethernet1/13", data, sim.Ingress{Class: 3, Pauses: 3, MaxIP: 1500, DSCP: 26}},
		{"azure-local-input.cfg", "Ethernet1/17", sim.Marking{PCP: 3, Tagged: true}, sim.Ingress{Class: 3, Pauses: 3, MaxIP: 9216}},
		{"show-running-config-interface-10.3.4a.txt", "Ethernet1/49", data, sim.Ingress{Pauses: -1, MaxIP: 9216, DSCP: 26}},
	} {
		text := testenv.Capture(t, "nxos", "qos", c.file)
		r := boot(t, sim.Setup{Config: text})
		if in, out := r.meets(c.port, c.marking); in != c.want || !out.Up {
			t.Errorf("%s: %+v %+v", c.file, in, out)
		}
		config, _, _ := strings.Cut(string(text), "# show interface")
		dump := r.Dump(true)
		for line := range strings.Lines(config) {
			if line = strings.TrimRight(line, " \r\n"); strings.HasPrefix(line, " ") && !strings.Contains(dump, line+"\n") {
				t.Errorf("%s: lost %q", c.file, line)
			}
		}
	}
}
