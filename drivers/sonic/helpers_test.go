package sonic

import (
	"maps"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

var (
	two    = []string{"Ethernet0", "Ethernet8"}
	direct = qos.Knobs{knobDirect: whenRefused}
)

func decode(texts ...string) (conf.Config, error) {
	var files []device.File
	for _, text := range texts {
		files = append(files, device.File{Name: "config_db.json", Data: []byte(text)})
	}
	return platform{}.Decode(files)
}

func parse(c conf.Config) *qos.State { return new(testenv.Must(platform{}.Parse(c))) }

// stock is a two-port SN5600 with the stock tables, after the edits.
func stock(version string, edits ...func(database)) conf.Config {
	c := blank(two)
	d := load(c.Facts, c.Settings)
	d.set(system, "localhost", "version", "SONiC."+version+".1-0abc")
	d.set(metadata, "localhost", "hwsku", "ACS-SN5600")
	d.put(pools, losslessPool, entry{"type": "ingress", "mode": "dynamic", "size": "1000000"})
	d.put(profiles, "pg_lossless_400000_5m_profile", entry{"pool": losslessPool, "size": "19456", "xoff": "231424", alphaField: "-3"})
	for _, name := range two {
		d.set(ports, name, "speed", "400000")
		d.set(groups, name+"|3-4", profileField, "pg_lossless_400000_5m_profile")
	}
	for _, edit := range edits {
		edit(d)
	}
	return d.config()
}

func with(t table, key, field, value string) func(database) {
	return func(d database) { d.set(t, key, field, value) }
}

func without(t table, key, field string) func(database) {
	return func(d database) { delete(d[t][key], field) }
}

func lacking(t table) func(database) { return func(d database) { delete(d, t) } }

func dynamicModel(d database) {
	d.set(metadata, "localhost", "buffer_model", "dynamic")
	d.set(bufferParams, "AZURE", "default_dynamic_th", "0")
	delete(d, profiles)
	for _, e := range d[groups] {
		e[profileField] = null
	}
}

// compliant puts the QoS tables of a switch that meets the reference intent in place.
func compliant(d database) {
	in, _ := reference()
	maps.Copy(d, func() database {
		met := load(testenv.Must(platform{}.Realize(d.config(), in)).Settings)
		maps.DeleteFunc(met, func(t table, _ map[string]entry) bool { return t == ports || t == profiles })
		return met
	}())
}

func reference() (qos.Intent, *qos.PortIntent) { return conformance.Reference(device.Switch, two) }

func plan(c conf.Config, in qos.Intent) (p conformance.Plan, err error) {
	if p.Realized, err = (platform{}).Realize(c, in); err != nil {
		return p, err
	}
	if p.Change, err = (platform{}).Diff(c, p.Settings, in.Knobs); err != nil {
		return p, err
	}
	p.Undo, err = platform{}.Diff(c.With(p.Settings), c.Settings, in.Knobs)
	return p, err
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, w := range words {
		if err == nil || !strings.Contains(err.Error(), w) {
			t.Errorf("got %v, want an error with %q", err, w)
		}
	}
}
