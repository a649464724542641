package sonic

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestOneWrongValueIsOneWrite(t *testing.T) {
	in, _ := reference()
	for _, test := range []struct {
		wrong   func(database)
		text    string
		bounces string
	}{
		{with(dscpMaps, "AZURE", "26", "1"), `update /DSCP_TO_TC_MAP/AZURE/26 "3"`, "[]"},
		{with(wredProfiles, "AZURE_LOSSLESS", "green_min_threshold", "9"), `update /WRED_PROFILE/AZURE_LOSSLESS/green_min_threshold "150000"`, "[]"},
		{with(ports, "Ethernet8", "mtu", "1500"), `update /PORT/Ethernet8/mtu "9000"`, "[Ethernet8]"},
		{without(portMaps, "Ethernet8", pfcEnable), `update /PORT_QOS_MAP/Ethernet8/pfc_enable "3"`, "[Ethernet8]"},
		{without(portMaps, "Ethernet8", dscpField), `update /PORT_QOS_MAP/Ethernet8/dscp_to_tc_map "AZURE"`, "[Ethernet8]"},
		{without(queues, "Ethernet0|3", wredField), `update /QUEUE/Ethernet0|3/wred_profile "AZURE_LOSSLESS"`, "[Ethernet0]"},
	} {
		p := testenv.Must(plan(stock("202511", compliant, test.wrong), in))
		forth, _ := p.Change.Hits(device.Flap)
		back, _ := p.Undo.Hits(device.Flap)
		if p.Text() != test.text+"\n" || fmt.Sprint(forth) != test.bounces || fmt.Sprint(back) != test.bounces {
			t.Errorf("got %q bouncing %v and %v, want %q bouncing %s", p.Text(), forth, back, test.text, test.bounces)
		}
	}
}

func TestAPortThatIsDownDoesNotBounce(t *testing.T) {
	in, _ := reference()
	p := testenv.Must(plan(stock("202511", with(ports, "Ethernet0", adminStatus, "down")), in))
	want := []conf.Entry{{Path: conf.P("PORT", "Ethernet8", "admin_status"), Value: "down"}}
	if diff := cmp.Diff(want, p.Change.Transient()); diff != "" {
		t.Error(diff)
	}
}

func TestForeignPortsKeepTheirPolicy(t *testing.T) {
	c := stock("202511")
	in, _ := reference()
	delete(in.Ports, "Ethernet8")
	after := parse(c.With(testenv.Must(plan(c, in)).Settings))
	if diff := cmp.Diff(parse(c.With(c.Settings)).Port("Ethernet8").Classes, after.Port("Ethernet8").Classes); diff != "" {
		t.Error(diff)
	}
}

func TestRefusalsOfTheUpdater(t *testing.T) {
	unlisted := with(metadata, "localhost", "hwsku", "DellEMC-Z9332f-O32")
	renamed := func(d database) {
		d[wredProfiles] = map[string]entry{"MINE": stockWRED()}
		for _, e := range d[queues] {
			if e[wredField] != "" {
				e[wredField] = "MINE"
			}
		}
	}
	for _, test := range []struct {
		version string
		edit    func(database)
		words   string
	}{
		{"202411", func(database) {}, ""},
		{"202411", renamed, "no WRED profile but AZURE_LOSSLESS"},
		{"202505", renamed, ""},
		{"202505", with(wredProfiles, "AZURE_LOSSLESS", "ecn", "ecn_none"), "replaces only a profile's green"},
		{"202511", with(wredProfiles, "AZURE_LOSSLESS", "ecn", "ecn_none"), ""},
		{"202505", func(d database) { delete(d, queues); delete(d, wredProfiles) }, "cannot add or remove a WRED profile"},
		{"202511", unlisted, `"DellEMC-Z9332f-O32" is not on the list`},
		{"202511", lacking(watchdogs), "cannot create the PFC_WD table"},
		{"202211", func(database) {}, "no gNMI write"},
		{"202511", with(queues, "CPU|0", schedulerField, "gone"), `names SCHEDULER "gone"`},
		{"202511", with(queues, "Ethernet0|0", wredField, "[WRED_PROFILE|AZURE_LOSSLESS]"), "brackets"},
	} {
		in, _ := reference()
		c := stock(test.version, test.edit)
		_, err := plan(c, in)
		if test.words != "" {
			wantError(t, err, test.words, "direct-write: when-refused")
		} else if err != nil {
			t.Errorf("%s: %v", test.version, err)
		}
		in.Knobs = direct
		if p := testenv.Must(plan(c, in)); strings.Contains(p.Text(), "sonic-db-cli CONFIG_DB hset") != (test.words != "") {
			t.Errorf("%s %q with the knob:\n%s", test.version, test.words, p.Text())
		}
	}
}

func TestTheUndoIsJudgedToo(t *testing.T) {
	c := stock("202511")
	without := c.Settings.Clone()
	without.Remove(conf.P("PFC_WD"))
	_, err := platform{}.Diff(c, without, nil)
	wantError(t, err, "remove PFC_WD|GLOBAL")
}

func TestWhatSONiCCannotDo(t *testing.T) {
	for words, edit := range map[string]func(*qos.PortIntent){
		"limit of 9216": func(p *qos.PortIntent) { p.MTU = qos.Some(9300) },
		"no DCBX":       func(p *qos.PortIntent) { p.DCBX = qos.DCBXNegotiate },
		"ask for less":  func(p *qos.PortIntent) { p.Classes[0].Bandwidth = qos.Some(99) },
		"end at 300 m":  func(p *qos.PortIntent) { p.Cable = qos.Some(500) },
		"power of two":  func(p *qos.PortIntent) { p.Buffers.Alpha = qos.Some(0.3) },
		"100 to 5000":   func(p *qos.PortIntent) { p.Watchdog.V.Detect = 10 * time.Millisecond },
	} {
		in, port := reference()
		edit(port)
		_, err := plan(stock("202511"), in)
		wantError(t, err, "Ethernet0", words)
	}
	in, _ := reference()
	_, err := plan(stock("202511", lacking(pools), lacking(groups), with(system, "localhost", "live", "true")), in)
	wantError(t, err, "config qos reload")
}

func TestIntentFields(t *testing.T) {
	type want = map[conf.Path]string
	for name, test := range map[string]struct {
		config conf.Config
		edit   func(*qos.PortIntent)
		want   want
	}{
		"a cable rounds up to a lookup row": {stock("202511"), func(p *qos.PortIntent) { p.Cable = qos.Some(30) }, want{conf.P("CABLE_LENGTH", "AZURE", "Ethernet0"): "40m"}},
		"a dynamic cable is exact":          {stock("202511", dynamicModel), func(p *qos.PortIntent) { p.Cable = qos.Some(30) }, want{conf.P("CABLE_LENGTH", "AZURE", "Ethernet0"): "30m"}},
		"traditional alpha":                 {stock("202411"), func(p *qos.PortIntent) { p.Buffers.Alpha = qos.Some(0.5) }, want{conf.P("BUFFER_PROFILE", "pg_lossless_400000_5m_profile", alphaField): "-1"}},
		"dynamic alpha":                     {stock("202511", dynamicModel), func(p *qos.PortIntent) { p.Buffers.Alpha = qos.Some(4.0) }, want{conf.P(string(bufferParams), "AZURE", "default_dynamic_th"): "2"}},
		"a new lossless priority": {stock("202511", dynamicModel), func(p *qos.PortIntent) { p.Classes[0].Priority, p.NoPFC = 5, 0 }, want{
			conf.P("BUFFER_PG", "Ethernet0|5", "profile"): "NULL", conf.P(string(groupMaps), "AZURE", "5"): "5", conf.P("PORT_QOS_MAP", "Ethernet0", pfcEnable): "3,4,5",
		}},
		"a retired DSCP": {stock("202511", with(dscpMaps, "AZURE", "24", "3")), func(p *qos.PortIntent) { p.Retire = qos.DSCPs(24, 3) }, want{
			conf.P("DSCP_TO_TC_MAP", "AZURE", "24"): "1", conf.P("DSCP_TO_TC_MAP", "AZURE", "3"): "3",
		}},
		"PCP trust": {stock("202511"), func(p *qos.PortIntent) {
			p.Trust, p.Classes[0].PCP, p.Classes[1].PCP = qos.TrustPCP, qos.Prios(3), qos.Prios(6)
		}, want{conf.P("PORT_QOS_MAP", "Ethernet0", pcpField): "ROCE"}},
		"a weighted CNP class": {stock("202511", compliant), func(p *qos.PortIntent) { p.Classes[1].Strict, p.Classes[1].Bandwidth = false, qos.Some(10) }, want{conf.P("SCHEDULER", "ROCE_STRICT", "type"): "DWRR"}},
		"a fast watchdog":      {stock("202511"), func(p *qos.PortIntent) { p.Watchdog.V.Detect = 100 * time.Millisecond }, want{conf.P("PFC_WD", "GLOBAL", pollInterval): "100"}},
		"asymmetric PFC":       {stock("202511", with(ports, "Ethernet0", "pfc_asym", "on")), func(*qos.PortIntent) {}, want{conf.P("PORT", "Ethernet0", "pfc_asym"): "off"}},
		"no classes":           {stock("202511"), func(p *qos.PortIntent) { p.Classes, p.MTU = nil, qos.Some(9216) }, want{conf.P("PORT", "Ethernet0", "mtu"): "9216", conf.P("PORT_QOS_MAP", "Ethernet0", pfcEnable): "3,4"}},
	} {
		in, port := reference()
		test.edit(port)
		p, err := plan(test.config, in)
		for path, value := range test.want {
			if err != nil || p.Settings[path] != value {
				t.Errorf("%s: %s is %q, want %q (%v)", name, path, p.Settings[path], value, err)
			}
		}
	}
}

func rangedQueues(d database) {
	d.put(queues, "Ethernet0|5-6", d[queues]["Ethernet0|5"])
	delete(d[queues], "Ethernet0|5")
	delete(d[queues], "Ethernet0|6")
}

func TestARangeGoesBeforeItsParts(t *testing.T) {
	in, _ := reference()
	steps := testenv.Must(plan(stock("202511", rangedQueues), in)).Change.Steps
	if want := "delete /QUEUE/Ethernet0|5-6\nupdate /PORT/Ethernet0/admin_status \"down\""; steps[0].Text != want {
		t.Errorf("the first step is:\n%s", steps[0].Text)
	}
	for _, line := range []string{`/QUEUE/Ethernet0|5 {"scheduler":"scheduler.0"}`, `/PORT/Ethernet0/admin_status "up"`} {
		if !strings.Contains(steps[1].Text, line) {
			t.Errorf("the second step lacks %s:\n%s", line, steps[1].Text)
		}
	}
}

func TestDeviceTextStaysText(t *testing.T) {
	c := stock("202211")
	to := c.Settings.Clone()
	to[conf.P("SCHEDULER", "it's $(x)", "type")] = "a b"
	if got, want := testenv.Must(platform{}.Diff(c, to, direct)).Steps[0].Text, `sonic-db-cli CONFIG_DB hset 'SCHEDULER|it'\''s $(x)' type 'a b'`; got != want {
		t.Errorf("got %s", got)
	}
	to[conf.P("SCHEDULER", "a\nb", "type")] = "DWRR"
	_, err := platform{}.Diff(c, to, direct)
	wantError(t, err, "control character")
	_, err = platform{}.Diff(c, conf.Tree{conf.P("AAA", "authentication", "login"): "local"}, direct)
	wantError(t, err, "not a setting that is managed")
}
