package sonic

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// models gives each table's YANG module, its list's keys and, for a map, the names of its pairs.
var models = map[table]struct{ module, keys, pair string }{
	ports: {"port", "name", ""}, portMaps: {"port-qos-map", "ifname", ""}, queues: {"queue", "ifname qindex", ""},
	wredProfiles: {"wred-profile", "name", ""}, schedulers: {"scheduler", "name", ""}, watchdogs: {"pfcwd", "ifname", ""},
	pools: {"buffer-pool", "name", ""}, profiles: {"buffer-profile", "name", ""}, groups: {"buffer-pg", "port pg_num", ""},
	bufferParams: {"default-lossless-buffer-parameter", "name", ""}, cables: {"cable-length", "name", "port length"},
	dscpMaps: {"dscp-tc-map", "name", "dscp tc"}, pcpMaps: {"dot1p-tc-map", "name", "dot1p tc"},
	queueMaps: {"tc-queue-map", "name", "tc qindex"}, groupMaps: {"tc-priority-group-map", "name", "tc pg"},
	pauseMaps: {"pfc-priority-queue-map", "name", "pfc_priority qindex"},
}

// instance turns CONFIG_DB into YANG instance data, as XML so that every value is text.
func instance(t *testing.T, d database) string {
	var b strings.Builder
	leaf := func(name, value string) { b.WriteString("<" + name + ">" + value + "</" + name + ">") }
	for name, rows := range d {
		model, ok := models[name]
		if !ok {
			t.Fatalf("no model for %s", name)
		}
		b.WriteString("<sonic-" + model.module + ` xmlns="http://github.com/sonic-net/sonic-` + model.module + `"><` + string(name) + ">")
		for key, e := range rows {
			b.WriteString("<" + string(name) + "_LIST>")
			for i, part := range strings.Split(key, "|") {
				leaf(strings.Fields(model.keys)[i], part)
			}
			if name == ports {
				leaf("lanes", key)
				leaf("speed", "400000")
			}
			for field, value := range e {
				if from, to, isMap := strings.Cut(model.pair, " "); isMap {
					leaf(string(name), "<"+from+">"+field+"</"+from+"><"+to+">"+value+"</"+to+">")
				} else {
					leaf(field, value)
				}
			}
			b.WriteString("</" + string(name) + "_LIST>")
		}
		b.WriteString("</" + string(name) + "></sonic-" + model.module + ">\n")
	}
	return b.String()
}

func TestWritesPassYANG(t *testing.T) {
	yanglint := testenv.Tool(t, "yanglint")
	for _, branch := range []string{"202411", "master"} {
		dir := testenv.Captures(t, "sonic", "yang", branch)
		lint := func(trees ...conf.Tree) (string, error) {
			file := filepath.Join(t.TempDir(), "config.xml")
			if err := os.WriteFile(file, []byte(instance(t, load(trees...))), 0o600); err != nil {
				t.Fatal(err)
			}
			arguments := slices.Concat([]string{"-p", dir, "-t", "config"}, testenv.Must(filepath.Glob(filepath.Join(dir, "sonic-*.yang"))), []string{file})
			out, err := exec.CommandContext(t.Context(), yanglint, arguments...).CombinedOutput()
			return string(out), err
		}
		bare := func(d database) {
			for _, t := range slices.Concat(objectTables[1:], bindingTables, []table{watchdogs, cables}) {
				delete(d, t)
			}
		}
		for name, test := range map[string]struct {
			config conf.Config
			edit   func(*qos.PortIntent)
		}{
			"stock":       {stock("202511", rangedQueues), func(p *qos.PortIntent) { p.Watchdog.V.Detect = 100 * time.Millisecond }},
			"no tables":   {stock("202511", bare), func(p *qos.PortIntent) { p.Classes[0].Bandwidth = qos.Some(90) }},
			"lossy":       {stock("202511"), func(p *qos.PortIntent) { p.Classes[0].Lossless, p.NoPFC = false, qos.AllPrios }},
			"a high Kmin": {stock("202511"), func(p *qos.PortIntent) { p.Classes[0].ECN.V = qos.Curve{MinBytes: qos.Some[int64](5e6)} }},
			"dynamic, by PCP": {stock("202511", dynamicModel), func(p *qos.PortIntent) {
				p.Trust, p.Classes[0].PCP, p.Classes[0].Priority, p.NoPFC = qos.TrustPCP, qos.Prios(5), 5, 0
				p.Cable, p.Buffers.Alpha = qos.Some(77), qos.Some(0.25)
			}},
		} {
			in, port := reference()
			test.edit(port)
			settings := testenv.Must(platform{}.Realize(test.config, in)).Settings
			if out, err := lint(test.config.Derived, settings); err != nil {
				t.Errorf("%s, %s: %v\n%s", branch, name, err, out)
			}
		}
		wrong := stock("202511", with(schedulers, "scheduler.1", "weight", "101"))
		if out, err := lint(wrong.Derived, wrong.Settings); err == nil || !strings.Contains(out, "101") {
			t.Errorf("%s: yanglint did not refuse a weight of 101: %s", branch, out)
		}
	}
}

func TestSKUsFollowTheUpdatersLists(t *testing.T) {
	type scenario struct{ Platforms map[string]string }
	var everySKU []string
	listed := map[release][]string{}
	for _, r := range []release{202305, 202405, 202411, 202505, 202511, 202605} {
		var file struct {
			Helper map[string]map[string]map[string][]string `json:"helper_data"`
			Tables map[table]struct {
				Data map[string]map[string]scenario `json:"validator_data"`
			}
		}
		if err := json.Unmarshal(testenv.Capture(t, "sonic", "gcu", "validators-"+strconv.Itoa(int(r))+".json"), &file); err != nil {
			t.Fatal(err)
		}
		const validator = "rdma_config_update_validator"
		for _, asics := range file.Helper[validator] {
			for asic, skus := range asics {
				everySKU = append(everySKU, skus...)
				if file.Tables[watchdogs].Data[validator]["PFCWD enable/disable"].Platforms[asic] != "" {
					listed[r] = append(listed[r], skus...)
				}
			}
		}
	}
	slices.Sort(everySKU)
	for r, skus := range listed {
		for _, sku := range slices.Compact(slices.Clone(everySKU)) {
			d := database{}
			d.set(metadata, "localhost", "hwsku", sku)
			if _, got := d.skuGroup(r); got != slices.Contains(skus, sku) {
				t.Errorf("%s on %d: listed is %t", sku, r, got)
			}
		}
	}
}
