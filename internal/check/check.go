// Package check audits saved configurations and captures, with no server and no login.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/report"
)

// anyPort is the port of a capture or fragment that names none.
const anyPort = "*"

// Run judges loaded devices. With a graph it adds the link and path rules, and a device of the
// fabric that has no file is unread. The report's title and time are left to the caller.
func Run(c *contract.Contract, g *fabric.Graph, loaded []Device) report.Report {
	j := job{in: audit.Input{Contract: c, Graph: g}}
	if g == nil {
		j.alone(loaded)
	} else {
		j.inFabric(loaded)
	}
	result := audit.Run(j.in)
	about := map[string][]int{}
	for i, f := range result.Findings {
		about[f.Device] = append(about[f.Device], i)
		// A capture without the essentials must not pass a gate.
		if f.Blind() && !slices.Contains(result.Unread, f.Device) {
			result.Unread = append(result.Unread, f.Device)
		}
	}
	inParallel(j.read, func(d readDevice) (none struct{}) {
		var own []audit.Finding
		for _, i := range about[d.Node.Name] {
			own = append(own, result.Findings[i])
		}
		audit.Explain(c, d.Device, d.config, own)
		for n, i := range about[d.Node.Name] {
			result.Findings[i] = own[n]
		}
		return none
	})
	r := report.New("", time.Time{}, result)
	for _, n := range j.notes {
		r.Notes = append(r.Notes, portname.Fold(n.about)+": "+n.text)
	}
	return r
}

type job struct {
	in    audit.Input
	read  []readDevice
	notes []note
}

type readDevice struct {
	audit.Device
	config conf.Config
}

// note is a sentence with the devices or files that it is true of.
type note struct {
	text  string
	about []string
}

func (j *job) note(about, text string) {
	i := slices.IndexFunc(j.notes, func(n note) bool { return n.text == text })
	if i < 0 {
		i, j.notes = len(j.notes), append(j.notes, note{text: text})
	}
	j.notes[i].about = append(j.notes[i].about, about)
}

func (j *job) add(d audit.Device, config conf.Config) {
	if j.in.Devices = append(j.in.Devices, d); d.State == nil {
		return
	}
	j.read = append(j.read, readDevice{d, config})
	for _, text := range d.State.Assumed {
		j.note(d.Node.Name, text)
	}
}

func (j *job) alone(loaded []Device) {
	for _, from := range loaded {
		d := audit.Offline(from.Name, &from.Spec, from.State)
		d.Node, d.Err = cmp.Or(from.Node, d.Node), from.Err
		j.add(d, from.Config)
		if from.State == nil || from.Node != nil {
			continue
		}
		var left []string
		for _, p := range from.State.Ports {
			if p.NIC != nil && p.NIC.Ready.Is(true) && !p.Flags.Has(qos.IsBond) && d.Node.Port(p.Name) == nil {
				left = append(left, p.Name)
			}
		}
		if left != nil {
			j.note(from.Name, fmt.Sprintf("RDMA is active on %s, with no PFC and no classifier. Only a fabric file can make that a RoCE port to judge.", portname.Fold(left)))
		}
	}
}

func (j *job) inFabric(loaded []Device) {
	byNode := map[*fabric.Node][]Device{}
	for _, d := range loaded {
		switch {
		case d.Node != nil:
			byNode[d.Node] = append(byNode[d.Node], d)
		case d.Err != nil:
			j.note("left out", d.Err.Error())
		default:
			j.note(d.Files[0], "Left out, because neither the file's name nor its host name is that of a device in the fabric.")
		}
	}
	for _, n := range j.in.Graph.Nodes {
		if !n.Active() || !n.Read() {
			continue
		}
		from, err := choose(n, byNode[n])
		j.add(audit.Device{Node: n, State: from.State, Err: err}, from.Config)
	}
}

// choose returns the one reading of a fabric's device.
func choose(n *fabric.Node, found []Device) (Device, error) {
	var files []string
	for _, d := range found {
		if d.Err != nil {
			return Device{}, d.Err
		}
		files = append(files, d.Files...)
	}
	switch {
	case len(found) == 0:
		return Device{}, errors.New("no file or folder is named after it, and none has its host name")
	case len(found) > 1:
		return Device{}, fmt.Errorf("%s each describe it; keep one", strings.Join(files, ", "))
	}
	d := found[0]
	if d.State.Port(anyPort) == nil {
		return d, nil
	}
	if !n.Host || len(n.RoCE) != 1 || len(d.State.Ports) != 1 {
		return Device{}, fmt.Errorf("%s does not say which port it describes; keep the command lines and the interfaces", strings.Join(files, ", "))
	}
	d.State = new(*d.State)
	d.State.Ports = slices.Clone(d.State.Ports)
	d.State.Ports[0].Name = n.RoCE[0].Name
	return d, nil
}
