package sonic

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

var forms = map[string]string{
	"config_db.json":  `{"PORT": {"Ethernet0": {"mtu": "9216"}}, "SNMP_COMMUNITY": {"s3cret": {}}, "TACPLUS": {"global": {"passkey": "s3cret"}}}`,
	"a number":        `{"PORT": {"Ethernet0": {"mtu": 9216, "NULL": "NULL", "description": "s3cret"}}}`,
	"a terminal":      "admin@leaf:~$ show runningconfiguration all\n[sudo] password:\n{\n \"PORT\": {\"Ethernet0\": {\"mtu\": \"9216\"}}\n}\nadmin@leaf:~$ ",
	"flat keys":       `{"PORT|Ethernet0": {"mtu": "9216"}}`,
	"sonic-db-dump":   `{"PORT|Ethernet0": {"expireat": 1, "ttl": -1, "type": "hash", "value": {"mtu": "9216"}}, "CONFIG_DB_INITIALIZED": {"type": "string", "value": "1"}}`,
	"several dumps":   `[{"PORT_TABLE:Ethernet0": {"mtu": "1500"}}, {"PORT|Ethernet0": {"mtu": "9216"}}]`,
	"gnmic":           `[{"source": "leaf", "updates": [{"Path": "sonic-db:CONFIG_DB/localhost/PORT", "values": {"CONFIG_DB/localhost/PORT": {"Ethernet0": {"mtu": "9216"}}}}]}]`,
	"protobuf's JSON": `{"notification": [{"update": [{"path": {"elem": [{"name": "CONFIG_DB"}, {"name": "PORT"}, {"name": "Ethernet0"}]}, "val": {"jsonIetfVal": "` + base64.StdEncoding.EncodeToString([]byte(`{"mtu":"9216"}`)) + `"}}]}]}`,
	"gnmi_get": `== getResponse:
notification: <
  prefix: < target: "CONFIG_DB" >
  update: <
    path: < elem: < name: "PORT" > elem: < name: "Ethernet0" > elem: < name: "mtu" > >
    val: < string_val: "9216" >
  >
>
`,
}

func TestDecodeForms(t *testing.T) {
	for name, text := range forms {
		c, err := decode(text)
		if err != nil || !c.Settings.Equal(conf.Tree{conf.P("PORT", "Ethernet0", "mtu"): "9216"}) || strings.Contains(fmt.Sprint(c), "s3cret") {
			t.Errorf("%s: %v, %v", name, c, err)
		}
		if detect(device.File{Data: []byte(text)}) < 50 {
			t.Errorf("%s is not detected", name)
		}
	}
}

func TestDecodeErrors(t *testing.T) {
	for text, words := range map[string]string{
		"":                                   "no port, QoS or buffer table",
		`{"interface": {"swp1": {}}}`:        "no port, QoS or buffer table",
		"{\n\"PORT\": {\n\"Ethernet0\": {,":  "line 3",
		`{"PORT": {"Ethernet0": {"mtu": "9`:  "cut-off",
		`{"QUEUE": ["Ethernet0|3"]}`:         `"QUEUE": expected a JSON object`,
		`{"QUEUE": {"a": {"b": {}}}}`:        `"QUEUE|a|b": expected a string`,
		`{"localhost": {}, "asic0": {}}`:     "several ASICs",
		"notification: <\n update: < path: ": "gNMI reply",
	} {
		_, err := decode(text)
		wantError(t, err, "config_db.json", words)
	}
}

func TestFormatReadsBack(t *testing.T) {
	c := stock("202511", with(schedulers, "a\"b", "type", "x\ny"))
	if again := testenv.Must(decode(platform{}.Format(c.Settings))); !again.Settings.Equal(c.Settings) {
		t.Errorf("differs by %v", conf.Diff(c.Settings, again.Settings))
	}
}

func TestMeaning(t *testing.T) {
	live := with(system, "localhost", "live", "true")
	watchdog := with(watchdogs, "Ethernet0", "detection_time", "400")
	type edits = []func(database)
	for name, test := range map[string]struct {
		edits edits
		holds func(*qos.Port) bool
	}{
		"stock leaves 26 lossy and 48 weighted": {nil, func(p *qos.Port) bool {
			return p.ByDSCP(26).Queue == 1 && !p.ByDSCP(26).Lossless && p.ByDSCP(3).Lossless && p.ByDSCP(48).Weight.Is(14)
		}},
		"traditional buffers": {nil, func(p *qos.Port) bool {
			b := p.ByDSCP(3).Buffer
			return b.Headroom.Is(231424) && b.Pool.Is(1000000) && b.Alpha.Is(0.125) && p.Cable.Is(5)
		}},
		"dynamic buffers": {edits{dynamicModel, with(appliedGroups, "Ethernet0:3-4", "profile", "p"), with(appliedProfiles, "p", "xoff", "777")}, func(p *qos.Port) bool {
			return p.ByDSCP(3).Lossless && p.ByDSCP(3).Buffer.Headroom.Is(777) && p.ByDSCP(3).Buffer.Alpha.Is(1)
		}},
		"PFC makes no group in the dynamic model": {edits{dynamicModel, lacking(groups)}, func(p *qos.Port) bool { return !p.ByDSCP(3).Lossless }},
		"a saved file predicts the group":         {edits{lacking(groups)}, func(p *qos.Port) bool { return p.ByDSCP(3).Lossless }},
		"a live read does not":                    {edits{lacking(groups), live}, func(p *qos.Port) bool { return !p.ByDSCP(3).Lossless }},
		"no lookup row for 7 m":                   {edits{lacking(groups), with(cables, "AZURE", "Ethernet0", "7m")}, func(p *qos.Port) bool { return !p.ByDSCP(3).Lossless }},
		"a class in the lossy group":              {edits{with(groupMaps, "AZURE", "3", "0")}, func(p *qos.Port) bool { return !p.ByDSCP(3).Lossless }},
		"the watchdog needs its entry":            {nil, func(p *qos.Port) bool { return !p.Watchdog.On }},
		"and its priorities":                      {edits{watchdog, with(portMaps, "Ethernet0", watchdogEnable, "4")}, func(p *qos.Port) bool { return !p.Watchdog.On }},
		"and has both":                            {edits{watchdog}, func(p *qos.Port) bool { return p.Watchdog.On && p.Watchdog.Detect.Milliseconds() == 400 }},
		"WRED without ECN drops":                  {edits{with(wredProfiles, "AZURE_LOSSLESS", "ecn", "ecn_red")}, func(p *qos.Port) bool { return p.ByDSCP(3).ECN.Drops && !p.ByDSCP(3).ECN.Marks }},
		"a scheduler with a priority is void":     {edits{with(schedulers, "scheduler.1", "priority", "3")}, func(p *qos.Port) bool { return !p.ByDSCP(3).Weight.Set }},
		"asymmetric PFC obeys all":                {edits{with(ports, "Ethernet0", "pfc_asym", "on")}, func(p *qos.Port) bool { return p.ByDSCP(48).StoppedBy == qos.Prios(6) }},
		"the switch-wide map": {edits{lacking(portMaps), with(portMaps, mapsGlobal, dscpField, "AZURE")}, func(p *qos.Port) bool {
			return p.Trust == qos.TrustDSCP && p.ByDSCP(48).Priority.Is(6)
		}},
		"a member has its bond's MTU and its VLAN's address": {edits{
			with(bonds, "PortChannel1", "mtu", "4000"), with(bondMembers, "PortChannel1|Ethernet0", "x", ""), with(vlans, "Vlan5", "mtu", "1500"),
			with(vlanMembers, "Vlan5|PortChannel1", "tagging_mode", "untagged"), with(vlanAddresses, "Vlan5|192.0.2.1/24", "x", ""),
		}, func(p *qos.Port) bool {
			return p.Bond == "PortChannel1" && p.MTU.Is(4000) && p.IPMTU.Is(1500) && fmt.Sprint(p.Addrs) == "[192.0.2.1/24]" && !p.Flags.Has(qos.Routed)
		}},
	} {
		if p := parse(stock("202511", test.edits...)).Port("Ethernet0"); !test.holds(p) {
			t.Errorf("%s: %+v", name, *p.Profile)
		}
	}
}

func TestFaults(t *testing.T) {
	s := parse(stock("202511", with(system, "localhost", "live", "true"), func(d database) {
		d.set(portMaps, "Ethernet0", dscpField, "GONE")
		delete(d[groups], "Ethernet8|3-4")
		d.set(aclTables, "IN", "ports", "Ethernet8")
		d.put(aclRules, "IN|1", entry{"PACKET_ACTION": "DROP", "L4_DST_PORT_RANGE": "4000-5000"})
		d.put(aclRules, "IN|2", entry{"PACKET_ACTION": "FORWARD", "L4_DST_PORT": "22", "PRIORITY": "9"})
	}))
	var got []string
	for _, f := range s.Faults {
		got = append(got, fmt.Sprint(f.Rule, f.Ports))
	}
	if want := "classifier-bound[Ethernet0] headroom[Ethernet8] reachability[Ethernet8]"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	f.Add(platform{}.Format(stock("202511").Settings))
	f.Add(`{"PORT":{"Ethernet0":{},"Ethernet8":{}},"QUEUE":{"Ethernet0,|7-99999999":{"scheduler":"["},"a|b|c|-1":{}},"TC_TO_QUEUE_MAP":{"A":{"0":"-4"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := decode(text)
		if err != nil {
			return
		}
		for _, port := range parse(c).Ports {
			var seen qos.DSCPSet
			for _, class := range port.Classes {
				seen ^= class.DSCP
			}
			if port.Classes != nil && seen != qos.AllDSCP {
				t.Fatalf("%s: DSCP %s is not in exactly one class", port.Name, ^seen)
			}
		}
		in, _ := reference()
		_, _ = plan(c, in) // a refusal is fine, a panic is not
	})
}

func BenchmarkParse128Ports(b *testing.B) {
	var names []string
	for i := range 128 {
		names = append(names, fmt.Sprint("Ethernet", 4*i))
	}
	c := blank(names)
	for b.Loop() {
		parse(c)
	}
}
