package discover_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/discover"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

var specs = drivers.All()

func readFabric(text string) *fabric.Fabric {
	return testenv.Must(fabric.Read(testenv.Must(document.Split("fabric", []byte(text)))[0], specs, nil))
}

func cabling(f *fabric.Fabric) (links []string) {
	for _, l := range f.Links {
		if l.CarriesRoCE() {
			links = append(links, min(l.A.String(), l.B.String())+" "+max(l.A.String(), l.B.String()))
		}
	}
	slices.Sort(links)
	return links
}

// survey reads a lab, knowing only its devices' names, addresses and platforms.
func survey(t *testing.T, l *lab.Lab) (*discover.Result, map[string]conf.Config) {
	t.Helper()
	bare := readFabric(l.Documents().Fabric)
	bare.Links = nil
	for i, d := range bare.Devices {
		bare.Devices[i] = fabric.Device{Name: d.Name, Platform: d.Platform, Address: d.Address, SSHAddress: d.SSHAddress, Access: d.Access}
	}
	g, configs := fabric.NewGraph(bare, specs), map[string]conf.Config{}
	login := testenv.Must(testenv.Must(secret.Read(testenv.Must(document.Split("credentials", []byte(l.Documents().Credentials)))[0], "")).Resolve())
	var devices []audit.Device
	for _, n := range g.Nodes {
		a := g.Access(n)
		target := device.Target{Name: n.Name, Credential: login, Trust: device.Trust{Pins: a.Pins, Plaintext: a.Plaintext}, Timeouts: n.Spec.Timeouts}
		target.Address, target.SSHAddress = n.Endpoints(*n.Spec)
		conn := testenv.Must(n.Spec.Dial(t.Context(), target))
		configs[n.Name] = testenv.Must(conn.Read(t.Context()))
		devices = append(devices, audit.Device{Node: n, State: new(testenv.Must(n.Spec.Parse(configs[n.Name]))), Observation: new(testenv.Must(conn.Observe(t.Context())))})
		_ = conn.Close()
	}
	return discover.Live(bare, specs, devices), configs
}

func TestBrownfieldLab(t *testing.T) {
	t.Parallel()
	var switches []string
	for _, s := range specs {
		if s.Kind == device.Switch {
			switches = append(switches, s.Name)
		}
	}
	labs := map[string]lab.Config{
		"default":        {Spare: 1},
		"every platform": {Platforms: switches},
		"MLAG":           {MLAG: true, Platforms: []string{"nxos"}},
		"Windows":        {Hosts: 3, Platforms: []string{"cumulus", "winof"}},
	}
	for _, name := range switches {
		labs[name] = lab.Config{Leaves: 3, Hosts: 3, Platforms: []string{name}}
	}
	for name, c := range labs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.State, c.Unwatched = sim.Brownfield, true
			l := testenv.Must(lab.Start(c))
			defer l.Close()
			r, configs := survey(t, l)
			text := testenv.Must(r.Documents())
			defer func() {
				if t.Failed() {
					t.Log(text[strings.LastIndex(text, "kind:"):], strings.Join(r.Lines(), "\n"))
				}
			}()
			truth, found, agreed := readFabric(l.Documents().Fabric), readFabric(text), testenv.Must(contract.ReadFile("found", []byte(text), specs))
			if diff := cmp.Diff(cabling(truth), cabling(found)); diff != "" {
				t.Errorf("cabling (-lab +found)\n%s", diff)
			}
			for i, d := range found.Devices {
				if d.Pair != truth.Devices[i].Pair || d.Ports != nil {
					t.Errorf("%s has pair %q and ports %v", d.Name, d.Pair, d.Ports)
				}
			}
			for _, want := range []string{"mode: lossless", "roce: {dscp: [26], priority: 3", "cnp: {dscp: [48], priority: 6}", "probability: 7}", "mtu: {host: 4200, switch: 9", "watchdog: {enabled: true"} {
				if !strings.Contains(text, want) {
					t.Errorf("the contract lacks %q", want)
				}
			}

			planted, named, changed := map[string]bool{}, map[string]bool{}, map[string]bool{}
			for _, m := range l.Mistakes() {
				planted[m.Device] = true
			}
			for _, d := range r.Differ {
				named[d.Device] = true
			}
			for _, n := range fabric.NewGraph(found, specs).Nodes {
				state := testenv.Must(n.Spec.Parse(configs[n.Name]))
				edit, err := plan.ToIntent(*n.Spec, configs[n.Name], &state, testenv.Must(agreed.Intent(n, &state)), plan.Options{})
				if err != nil {
					t.Errorf("%s: %v", n.Name, err)
				} else if len(edit.Steps) > 0 {
					changed[n.Name] = true
				}
			}
			if len(planted) == 0 || !maps.Equal(named, planted) || !maps.Equal(changed, planted) {
				t.Errorf("planted %v, named %v, a plan changes %v", l.Mistakes(), named, changed)
			}
		})
	}
}
