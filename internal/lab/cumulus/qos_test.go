package cumulus

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestStates(t *testing.T) {
	for _, variant := range Platform().Variants {
		for _, state := range []sim.State{sim.Factory, sim.Brownfield, sim.Compliant} {
			c := start(t, sim.Setup{Variant: variant, State: state, Ports: 6, Spare: 1, IGP: []string{"swp5"}, Bonds: []sim.Bond{
				{ID: 1, Members: []string{"swp1", "swp2"}, MLAG: true}, {ID: 2, Members: []string{"swp3"}, PeerLink: true},
			}})
			for i := range 5 {
				_, out := c.meets(portName(i), 26)
				testenv.Is(t, fmt.Sprint(variant, state, i), c.protected(portName(i)) && out.Watchdog, state != sim.Factory)
			}
			c.box.With(func(m sim.Model) {
				d := m.(*device)
				testenv.Is(t, variant+" faults", fmt.Sprint(d.shape.check(d.running, "#", false), d.checkSchema(d.running), d.verify(d.running)), "[] [] []")
			})
			testenv.Is(t, "edits", errors.Join(c.box.Edit(sim.EditUnrelated, "swp1", false), c.box.Edit(sim.EditForeignClass, "swp1", false)), nil)
			in, _ := c.meets("swp1", 18)
			testenv.Is(t, "foreign class", in.Class, 2)
			dump := c.box.Dump(false)
			testenv.Is(t, "reloaded dump", start(t, sim.Setup{Config: []byte(dump)}).box.Dump(true), dump)
		}
	}
}

func TestEdits(t *testing.T) {
	harmless := []sim.Edit{sim.EditUnrelated, sim.EditForeignClass, sim.EditECNRetune, sim.EditMTUHigh, sim.EditWatchdogOff, sim.EditAlpha}
	absent := []sim.Edit{sim.EditLLDPad, sim.EditToSZero, sim.EditNPOff, sim.EditRPOff, sim.EditGIDv1}
	for _, state := range []sim.State{sim.Brownfield, sim.Compliant} {
		for _, e := range sim.Edits {
			c := start(t, sim.Setup{State: state, Bonds: []sim.Bond{{ID: 1, Members: []string{"swp1"}}}})
			if err := c.box.Edit(e, "swp1", false); slices.Contains(absent, e) {
				testenv.Is(t, string(e), errors.Is(err, sim.ErrNoSuchEdit), true)
			} else {
				testenv.Is(t, string(e), err, nil)
				testenv.Is(t, string(e)+" is unsaved", c.box.Dump(false) != c.box.Dump(true), true)
				testenv.Is(t, string(e)+" protected", c.protected("swp1"), slices.Contains(harmless, e))
			}
		}
	}
}

func TestModes(t *testing.T) {
	c := start(t, sim.Setup{Variant: "5.18"})
	for mode, want := range map[string]string{
		modeLossless:    "26:3 48:6 pfc:3 ecn:0,3 DWRR-50% pool:50%",
		modeLossy:       "26:3 48:6 pfc:- ecn:0,3 DWRR-50% pool:50%",
		modeSingleIPool: "26:3 48:6 pfc:3 ecn:0,3 DWRR-50% pool:100%",
		modeMultiTC:     "26:4 48:5 pfc:- ecn:0,3 DWRR-22% pool:100%",
		modeDCI:         "26:3 48:6 pfc:3 ecn:0,3,4 DWRR-33% pool:99%",
	} {
		roce := `{"state":"enabled","mode":"` + mode + `"}`
		c.apply(`{"qos":{"roce":` + roce + `}}`)
		c.wantJSON("/qos?rev=applied&filled=false", `{"roce":`+roce+`}`)
		data, _ := c.meets("swp1", 26)
		cnp, _ := c.meets("swp1", 48)
		r := c.get("/qos/roce")
		testenv.Is(t, mode, fmt.Sprintf("26:%d 48:%d pfc:%s ecn:%s %s pool:%s", data.Class, cnp.Class, r.word("pfc", "pfc-priority"),
			r.word("congestion-control", "enabled-tc"), r.word("tc-map", "3", "scheduler-weight"), r.word("pool-map", "0", "size")), want)
	}
}

func TestMoveToPriorityTwo(t *testing.T) {
	c := start(t, sim.Setup{State: sim.Compliant})
	c.apply(`{"qos":{"pfc":{"default-global":{"switch-priority":{"2":{}}}},
		"egress-queue-mapping":{"default-global":{"switch-priority":{"2":{"traffic-class":3},"3":{"traffic-class":0}}}},
		"mapping":{"default-global":{"trust":"both","dscp":{"26":{"switch-priority":2}}}}}}`)
	in, out := c.meets("swp1", 26)
	testenv.Is(t, "pauses, queue, stopped by", fmt.Sprint(in.Pauses, out.Queue, out.StoppedBy, out.Watchdog), "2 3 4 true")
	in, _ = c.meets("swp1", 24)
	testenv.Is(t, "old priority", in.Pauses, -1)
}

func TestECNIsRoundedAndREDDefaultsOn(t *testing.T) {
	for variant, want := range map[string]string{"5.14": "159744", "5.8": "156672"} {
		c := start(t, sim.Setup{Variant: variant, State: sim.Compliant})
		c.wantJSON("/qos/roce/congestion-control/min-threshold", "150000")
		c.wantJSON("/interface/swp1/qos/roce/status/congestion-control/min-threshold", want)
	}
	c := start(t, sim.Setup{State: sim.Compliant})
	c.apply(`{"qos":{"congestion-control":{"default-global":{"traffic-class":{"3":{"red":null}}}}}}`)
	_, out := c.meets("swp1", 26)
	testenv.Is(t, "drops", out.Drops, true)
	c.wantJSON("/qos/congestion-control/default-global/traffic-class/3/red?rev=applied", `"enable"`)
}

func TestDisruptions(t *testing.T) {
	c := start(t, sim.Setup{State: sim.Brownfield})
	for patch, want := range map[string]string{
		lowMTU: "[{flap [swp1]}]",
		`{"interface":{"swp2":{"link":{"mtu":9216}}}}`:                                                           "[]",
		`{"qos":{"congestion-control":{"ai-ecn":{"traffic-class":{"3":{"probability":9}}}}}}`:                    "[]",
		`{"qos":{"pfc":{"long-haul":{"cable-length":5}}}}`:                                                       "[{loss [swp1]}]",
		`{"qos":{"traffic-pool":{"default-lossy":{"memory-percent":40},"roce-lossless":{"memory-percent":60}}}}`: "[{loss []}]",
	} {
		c.apply(patch)
		testenv.Is(t, patch, fmt.Sprint(c.bench.TakeHits()), want)
	}
}

func TestOperationalReads(t *testing.T) {
	c := start(t, sim.Setup{State: sim.Compliant, Ports: 128, IGP: []string{"swp1"}, Bonds: []sim.Bond{
		{ID: 7, Members: []string{"swp3", "swp4"}, MLAG: true}, {Members: []string{"swp5"}, PeerLink: true},
	}})
	var counts sim.Counters
	counts.Prio[3].TxPause, counts.Queue[3].Marks, counts.Queue[3].Watchdog = 5, 1<<63, 2
	c.bench.Set("swp1", sim.Link{Up: true, Speed: 100_000, Peer: "spine1", PeerPort: "swp9"}, counts)
	c.bench.Set("swp2", sim.Link{}, sim.Counters{})
	for path, want := range map[string]string{
		"/interface?include=/*/lldp/neighbor/*/port/name":          `{"swp1":{"lldp":{"neighbor":{"spine1":{"port":{"name":"swp9"}}}}}}`,
		"/interface/swp1/link?include=/speed,/oper-status":         `{"speed":"100G","oper-status":"up"}`,
		"/interface/swp2/link/state":                               `{"down":{}}`,
		"/interface/swp1/counters/qos/pfc-stats/3/tx-pause-frames": `5`,
		"/interface/swp1/qos/roce/counters/tx-stats/tx-ecn-stats":  `{"ecn-marked-packets":9223372036854775808}`,
		"/interface/swp1/qos/pfc-watchdog/status/3/deadlock-count": `2`,
		"/interface/swp3/qos/pfc/switch-priority":                  `"3"`,
		"/interface/bond7/bond/mlag/status":                        `"dual"`,
		"/mlag/peer-alive":                                         `"True"`,
		"/vrf/default/router/bgp/neighbor?include=/*/state":        `{"swp1":{"state":"established"}}`,
		"/vrf/default/router/ospf/neighbor":                        `{"spine1":{"interface":{"swp1":{"state":"full"}}}}`,
		"/interface?rev=applied&filled=false&include=/*/qos&include=/*/bond/member&omit=/peerlink&expand=true": `{
			"swp1-128":{"qos":{"pfc-watchdog":{"state":"enable"}}},"bond7":{"bond":{"member":{"swp3-4":{}}}}}`,
	} {
		c.wantJSON(path, want)
	}
	c.wantStatus(502, "GET", "/interface", "", "")
	c.wantStatus(404, "GET", "/interface/swp2/lldp/neighbor", "", "")
	c.wantStatus(404, "GET", "/interface/swp200?rev=applied", "", "")
	start(t, sim.Setup{Variant: "5.18", Ports: 2}).wantJSON("/interface?rev=applied&expand=true&include=/*/link/mtu",
		`{"swp1":{"link":{"mtu":9216}},"swp2":{"link":{"mtu":9216}}}`)
}

func TestRepliesFitTheVendorSchema(t *testing.T) {
	file := testenv.Captures(t, "cumulus", "schema", schemaFile)
	c := start(t, sim.Setup{State: sim.Brownfield, Bonds: []sim.Bond{{Members: []string{"swp4"}, PeerLink: true}}})
	compiler := jsonschema.NewCompiler()
	for path, name := range map[string]string{"/qos/roce": "qos-roce", "/interface/swp1/qos": "interface-qos", "/mlag": "mlag", "/platform": "platform"} {
		instance, err := jsonschema.UnmarshalJSON(strings.NewReader(c.get(path).String()))
		testenv.Is(t, path, errors.Join(err, compiler.MustCompile(file+"#/$defs/show-"+name).Validate(instance)), nil)
	}
}
