package audit_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func endOf(text string) fabric.End {
	name, port, _ := strings.Cut(text, ":")
	return fabric.End{Device: name, Port: port}
}

func show(r *audit.Result) (text string) {
	for _, f := range r.Findings {
		text += fmt.Sprintf("  %s %s %s %v: %s (%d exposed)\n", f.Severity, f.Rule, f.Device, f.Ports, f.Message, f.Exposed)
	}
	return text
}

func says(r *audit.Result, id qos.Rule, text string) bool {
	return slices.ContainsFunc(r.Findings, func(f audit.Finding) bool { return f.Rule == id && strings.Contains(f.Message, text) })
}

func asTyped(name string) (string, error) { return name, nil }

var specs = device.Specs{{Name: "switch", Kind: device.Switch, Port: asTyped}, {Name: "host", Kind: device.Host, Port: asTyped}}

const baseContract = `kind: contract
mode: lossless
roce: {dscp: [26, 24], priority: 3, bandwidth: 60}
cnp: {dscp: 48, priority: 6}
ecn: {min: 150KB, max: 3000KB, probability: 7}
mtu: {host: 4200, switch: 9000}
watchdog: true
`

// The places of the classes in goodProfile.
const (
	plain = iota
	data
	cnp
)

func goodProfile(host bool) *qos.Profile {
	p := &qos.Profile{
		Treatment: qos.Treatment{MTU: qos.Some(4200), IPMTU: qos.Some(4200), Trust: qos.TrustDSCP, SendsPause: qos.Prios(3), ObeysPause: qos.Prios(3), Pause: qos.Some(false), Cable: qos.Some(100)},
		Classes: []qos.Class{
			{DSCP: qos.AllDSCP &^ qos.DSCPs(24, 26, 48), Priority: qos.Some(0), Weight: qos.Some(40)},
			{DSCP: qos.DSCPs(24, 26), Queue: 3, Priority: qos.Some(3), Lossless: true, StoppedBy: qos.Prios(3), Weight: qos.Some(60)},
			{DSCP: qos.DSCPs(48), Queue: 6, Priority: qos.Some(6), Strict: true},
		},
	}
	if !host {
		p.MTU, p.IPMTU, p.Watchdog = qos.Some(9216), qos.Some(9216), qos.Watchdog{On: true}
		p.Classes[data].ECN = qos.ECN{Marks: true, Curve: qos.Curve{MinBytes: qos.Some[int64](150_000), MaxBytes: qos.Some[int64](3_000_000), Probability: qos.Some(7)}}
		p.Classes[data].Buffer = qos.Buffer{Headroom: qos.Some[int64](200_000), Pool: qos.Some[int64](12e6), Alpha: qos.Some(1.0), QueueLimit: qos.Some[int64](6e6)}
	}
	return p
}

// world is a correct fabric of made-up states, for tests to spoil.
type world struct {
	fabric   fabric.Fabric
	contract string
	devices  map[string]*audit.Device
}

// newWorld cables "a:p b:q" pairs. Names that start with h are hosts.
func newWorld(links ...string) *world {
	w := &world{contract: baseContract, devices: map[string]*audit.Device{}}
	for _, link := range links {
		w.cable(link)
	}
	return w
}

// small has two spines, three leaves and four hosts, of which h1 and h2 share a leaf.
func small() *world {
	return newWorld("h1:e0 l1:p1", "h2:e0 l1:p2", "h3:e0 l2:p1", "h4:e0 l3:p1",
		"l1:u1 s1:d1", "l1:u2 s2:d1", "l2:u1 s1:d2", "l2:u2 s2:d2", "l3:u1 s1:d3", "l3:u2 s2:d3")
}

func (w *world) cable(link string) {
	a, b, _ := strings.Cut(link, " ")
	w.fabric.Links = append(w.fabric.Links, fabric.Link{A: endOf(a), B: endOf(b), Speed: 400_000, Length: 30})
	w.addPort(a)
	w.addPort(b)
}

func (w *world) addPort(at string) {
	e := endOf(at)
	d, host := w.devices[e.Device], e.Device[0] == 'h'
	if d == nil {
		d = &audit.Device{State: &qos.State{Hostname: e.Device, Unsaved: qos.Some(false)}, Observation: &qos.Observation{}}
		platform := "switch"
		if host {
			platform, d.State.Host = "host", &qos.Host{NCCL: map[qos.EnvName]string{qos.NCCLTrafficClass: "106"}, Persistent: qos.Some(true)}
		}
		w.devices[e.Device], w.fabric.Devices = d, append(w.fabric.Devices, fabric.Device{Name: e.Device, Platform: platform})
	}
	p := qos.Port{Name: e.Port, Speed: 400_000, Profile: goodProfile(host)}
	if host {
		p.NIC = &qos.NIC{
			Device: fmt.Sprint("mlx5_", len(d.State.Ports)+1), Ready: qos.Some(true), CMVersion: qos.Some(2), CMToS: qos.Some(106), ForcedToS: qos.Some(qos.NotForced),
			NP: qos.Some(qos.AllPrios), RP: qos.Some(qos.AllPrios), CNPDSCP: qos.Some(48), CNPPriority: qos.Some(6),
		}
	}
	d.State.Ports, d.Observation.Port(e.Port).Up = append(d.State.Ports, p), qos.Some(true)
}

func (w *world) state(name string) *qos.State { return w.devices[name].State }

func (w *world) entry(name string) *fabric.Device {
	return &w.fabric.Devices[slices.IndexFunc(w.fabric.Devices, func(d fabric.Device) bool { return d.Name == name })]
}

func (w *world) port(at string) *qos.Port {
	ports := w.state(endOf(at).Device).Ports
	return &ports[slices.IndexFunc(ports, func(p qos.Port) bool { return p.Name == endOf(at).Port })]
}

func (w *world) status(at string) *qos.PortStatus {
	return w.devices[endOf(at).Device].Observation.Port(endOf(at).Port)
}

func (w *world) each(edit func(p *qos.Port)) {
	for _, d := range w.devices {
		for i := range d.State.Ports {
			edit(&d.State.Ports[i])
		}
	}
}

func (w *world) amend(from, to string) { w.contract = strings.Replace(w.contract, from, to, 1) }

func move(p *qos.Port, dscp, to int) {
	p.ByDSCP(dscp).DSCP &^= qos.DSCPs(dscp)
	p.Classes[to].DSCP |= qos.DSCPs(dscp)
}

func (w *world) input() audit.Input {
	in := audit.Input{Graph: fabric.NewGraph(&w.fabric, specs), Contract: testenv.Must(contract.ReadFile("contract", []byte(w.contract), specs))}
	for _, n := range in.Graph.Nodes {
		if d := w.devices[n.Name]; d != nil {
			if d.Node = n; d.State != nil {
				d.State.Compact()
			}
			in.Devices = append(in.Devices, *d)
		}
	}
	return in
}

func (w *world) run() *audit.Result { return audit.Run(w.input()) }
