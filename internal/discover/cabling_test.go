package discover_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/discover"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestCabling(t *testing.T) {
	t.Parallel()
	type heard map[string]string // port to its neighbours, written system:port and separated by spaces
	addressed := func(p *qos.Port) {
		if p.Name == "swp2" {
			p.Addrs = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/31")}
		}
	}
	plain := onSecond(func(p *qos.Port) { p.Profile = &qos.Profile{} })
	for name, c := range map[string]struct {
		heard  heard
		edit   func(*qos.Port)
		stored string
		want   string
	}{
		"one side is enough, by any form of the name": {heard: heard{"a:swp1": "B.example.net(FDO1):SWP2"}, want: "a:swp1 b:swp2"},
		"ports without names":                         {heard: heard{"a:swp1": "b:", "b:swp2": "a:etp1"}, want: "a:swp1 b:swp2"},
		"two such cables are not guessed":             {heard: heard{"a:swp1": "b:", "a:swp2": "b:", "b:swp1": "a:", "b:swp2": "a:"}, want: "a lists swp1-2; b lists swp1-2"},
		"unless a subnet tells one": {heard: heard{"a:swp1": "b:", "a:swp2": "b:", "b:swp1": "a:", "b:swp2": "a:"}, edit: addressed,
			want: "a:swp1 b:swp1; a:swp2 b:swp2"},
		"a NIC that gives only its MAC":        {heard: heard{"a:swp1": "02-00-00-00-00-01:"}, want: "a lists swp1"},
		"a guest beside its host":              {heard: heard{"a:swp1": "vm1:eth0 b:swp1"}, want: "a:swp1 b:swp1"},
		"two ends that disagree":               {heard: heard{"a:swp1": "b:swp1", "b:swp1": "gw:ge1"}, want: "a lists swp1; gw is unmanaged; b:swp1 gw:ge1"},
		"an uplink without RoCE":               {heard: heard{"a:swp2": "gw:ge1"}, edit: plain, want: "gw is unmanaged; a:swp2 gw:ge1 no RoCE"},
		"a silent link stays, a wrong one not": {heard: heard{"a:swp1": "b:swp1"}, stored: `{a: "a:swp1", b: "b:swp9"}, {a: "a:swp2", b: "b:swp2"}`, want: "a:swp2 b:swp2; a:swp1 b:swp1"},
	} {
		f := readFabric("kind: fabric\nname: f\ndevices: [{name: a, platform: cumulus}, {name: b, platform: cumulus}]\nlinks: [" + c.stored + "]")
		var devices []audit.Device
		for _, n := range fabric.NewGraph(f, specs).Nodes {
			d := tuned(n.Name, n.Platform)
			if c.edit != nil {
				d = tuned(n.Name, n.Platform, c.edit)
			}
			d.Node, d.Observation = n, &qos.Observation{}
			for _, p := range d.State.Ports {
				for peer := range strings.FieldsSeq(c.heard[n.Name+":"+p.Name]) {
					system, port, _ := strings.Cut(peer, ":")
					status := d.Observation.Port(p.Name)
					status.Up, status.Neighbours = qos.Some(true), append(status.Neighbours, qos.Neighbour{System: system, Port: port})
				}
			}
			devices = append(devices, d)
		}
		found := readFabric(testenv.Must(discover.Live(f, specs, devices).Documents()))
		var got []string
		for _, d := range found.Devices {
			if d.Ports != nil {
				got = append(got, d.Name+" lists "+strings.Join(d.Ports, ","))
			} else if !d.Read() {
				got = append(got, d.Name+" is unmanaged")
			}
		}
		for _, l := range found.Links {
			got = append(got, l.A.String()+" "+l.B.String()+map[bool]string{false: " no RoCE"}[l.CarriesRoCE()])
		}
		if diff := cmp.Diff(c.want, strings.Join(got, "; ")); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
	}
}
