package sonic

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestStates(t *testing.T) {
	bonds := []sim.Bond{{ID: 1, Members: []string{"Ethernet0", "Ethernet4"}, MLAG: true}, {ID: 2, Members: []string{"Ethernet8"}, PeerLink: true}}
	for _, variant := range Platform().Variants {
		for _, state := range []sim.State{sim.Factory, sim.Brownfield, sim.Compliant} {
			t.Run(variant+" "+string(state), func(t *testing.T) {
				r := start(t, sim.Setup{Variant: variant, State: state, Ports: 6, Spare: 1, Bonds: bonds, IGP: []string{"Ethernet12"}})
				for i := range 6 {
					testenv.Is(t, portName(i), r.protects(portName(i)), state != sim.Factory && i < 5)
				}
				before := r.Dump(false)
				has(t, before, sim.PlantedSecret)
				r.Reboot()
				testenv.Is(t, "same after a reboot", r.Dump(false) == before, true)
				has(t, r.set(`DSCP_TO_TC_MAP/EXTRA={"1":"1"}`), accepted)
			})
		}
	}
}

func TestEdits(t *testing.T) {
	harmless := slices.Index(sim.Edits, sim.EditDataToDefault)
	absent := []sim.Edit{sim.EditLLDPad, sim.EditLossyMode, sim.EditToSZero, sim.EditNPOff, sim.EditRPOff, sim.EditGIDv1}
	for _, variant := range []string{"202511", "dynamic"} {
		for i, edit := range sim.Edits {
			t.Run(variant+" "+string(edit), func(t *testing.T) {
				r := start(t, sim.Setup{Variant: variant, State: sim.Brownfield})
				err := r.Edit(edit, "Ethernet4", false)
				testenv.Is(t, "no such edit", errors.Is(err, sim.ErrNoSuchEdit), slices.Contains(absent, edit))
				testenv.Is(t, "changed", r.Dump(false) != r.Dump(true), err == nil)
				testenv.Is(t, "protected", r.protects("Ethernet4"), err != nil || i < harmless)
			})
		}
	}
}

func TestOrchagentRejectsSilently(t *testing.T) {
	r := start(t, sim.Setup{})
	strict := func() bool { _, out := r.meets("Ethernet0", 48); return out.Strict }
	has(t, r.set(`SCHEDULER/cnp={"type":"STRICT","priority":"7"}`, `QUEUE/Ethernet0|6/scheduler="cnp"`), accepted)
	testenv.Is(t, "strict with a priority field", strict(), false)
	has(t, r.set("SCHEDULER/cnp/priority"), accepted)
	testenv.Is(t, "strict without it", strict(), true)
}

func TestNewPriorityNeedsHeadroomAndANewWatchdog(t *testing.T) {
	for variant, want := range map[string]int{"202511": 5, "dynamic": -1} {
		r := start(t, sim.Setup{Variant: variant})
		has(t, r.set(`PORT_QOS_MAP/Ethernet0/pfc_enable="5"`, `PORT_QOS_MAP/Ethernet0/pfcwd_sw_enable="5"`, `TC_TO_PRIORITY_GROUP_MAP/AZURE/5="5"`), accepted)
		in, out := r.meets("Ethernet0", 46)
		testenv.Is(t, variant+" pauses", in.Pauses, want)
		testenv.Is(t, "watchdog", out.Watchdog, false)
		has(t, r.set(`PFC_WD/Ethernet0/detection_time="400"`), accepted)
		_, out = r.meets("Ethernet0", 46)
		testenv.Is(t, "rewritten watchdog", out.Watchdog, true)
	}
}

func TestCableNeedsALookupRow(t *testing.T) {
	for length, want := range map[string]bool{"40m": true, "7m": false, "0m": false} {
		r := start(t, sim.Setup{State: sim.Compliant, Config: []byte(`{"CABLE_LENGTH":{"AZURE":{"Ethernet0":"` + length + `"}}}`)})
		testenv.Is(t, length, r.protects("Ethernet0"), want)
	}
}

func TestRealConfigurationsLoad(t *testing.T) {
	files, _ := filepath.Glob(testenv.Captures(t, "sonic", "config", "*.json"))
	testenv.Is(t, "any files", len(files) > 0, true)
	// Why GCU refuses any change on some.
	blocked := map[string]string{
		"config_db-z9264-bracket-refs.json": "Leafref",
		"config_db-z9264-plain-refs.json":   "BUFFER_PROFILE: mode",
		"config_db-s6000-full.json":         `"members"`,
		"qos-inventec-d7054.json":           "Invalid key",
		"config_db-vs-voq.json":             "Invalid key",
	}
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			data := testenv.Capture(t, "sonic", "config", name)
			given, _ := parseConfig(data)
			start(t, sim.Setup{Config: data}).device(func(d *device) {
				for _, k := range changedKeys(nil, given) {
					if got := d.running.db[k.table][k.key]; !got.merge(given[k.table][k.key]).same(got) {
						t.Fatalf("%v: got %v, want %v", k, got, given[k.table][k.key])
					}
				}
				if err := validate(d.running.db, d.release); blocked[name] != "" {
					has(t, fmt.Sprint(err), blocked[name])
				} else if err != nil {
					t.Error(err)
				}
				for key, h := range given["PORT_QOS_MAP"] {
					if port, _, _ := strings.Cut(key, ","); h["pfc_enable"] == "3,4" && d.Egress(port, 3).StoppedBy != 1<<3 {
						t.Fatalf("%s does not honour priority 3", port)
					}
				}
			})
		})
	}
}

func TestHeadroomMatchesTheVendorsTables(t *testing.T) {
	for _, hwsku := range []string{nvidiaSKU, dellSKU} {
		rows := 0
		for line := range strings.Lines(string(testenv.Capture(t, "sonic", "headroom", hwsku+".pg_profile_lookup.ini"))) {
			if f := strings.Fields(line); len(f) >= 6 && number(f[0]) > 0 {
				h := lookupProfile(hwsku, number(f[0]), number(strings.TrimSuffix(f[1], "m")))
				testenv.Is(t, hwsku+" "+f[0]+" "+f[1], fmt.Sprint([]string{h["size"], h["xon"], h["xoff"], h["dynamic_th"]}), fmt.Sprint(f[2:6]))
				rows++
			}
		}
		testenv.Is(t, "any rows", rows > 0, true)
	}
}

func TestStepsMatchGCUsOwnCases(t *testing.T) {
	var cases map[string]struct {
		Config   database        `json:"current_config"`
		Patch    json.RawMessage `json:"patch"`
		Expected [][]operation   `json:"expected_changes"`
	}
	if err := json.Unmarshal(testenv.Capture(t, "sonic", "gcu", "port-critical-cases.json"), &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for name, c := range cases {
		d := &device{release: 202511, running: newStore(c.Config)}
		target, err := d.patched(string(c.Patch))
		steps, planErr := d.plan(target)
		if err != nil || planErr != nil || len(steps) != len(c.Expected) {
			t.Fatalf("%s: %v, %v, %v", name, steps, err, planErr)
		}
		for i, s := range steps {
			want := c.Expected[i][0]
			has(t, want.Path, "/"+s.table)
			has(t, string(want.Value), s.admin+s.value["admin_status"])
		}
	}
}
