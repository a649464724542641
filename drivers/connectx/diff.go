package connectx

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// phase orders steps across all ports, make before break: a class is whole before any marking
// moves to it, and is taken apart only after.
type phase int

const (
	takeOver phase = iota
	prepare
	classify
	mark
	retire
	handBack
	persist
	phases
)

// differ collects the steps from one host to another.
type differ struct {
	from, to host
	steps    [phases][]device.Step
	warnings []string
}

// add returns the step, to be amended before the next is added.
func (d *differ) add(when phase, command string, hurts device.Disruption, ports ...string) *device.Step {
	step := device.Step{Text: command, Op: command, Disruption: hurts}
	if hurts != device.None {
		step.Ports = ports
	}
	d.steps[when] = append(d.steps[when], step)
	return &d.steps[when][len(d.steps[when])-1]
}

// changed returns the new value of a path that has one and differs.
func (d *differ) changed(at conf.Path) (string, bool) {
	value, ok := d.to.Settings[at]
	old, had := d.from.Settings[at]
	return value, ok && (!had || old != value)
}

// Diff orders the shell commands that turn one host's settings into another's.
func (platform) Diff(from conf.Config, to conf.Tree, _ qos.Knobs) (device.Change, error) {
	patch := conf.Diff(from.Settings, to)
	if len(patch) == 0 {
		return device.Change{}, nil
	}
	d := &differ{from: view(from)}
	d.to = d.from.with(to)
	if err := refuseManaged(from); err != nil {
		return device.Change{}, err
	}
	// Only ports with a change are compared, and only their part that has it.
	dcb, dcqcn, devs, mtus := map[string]bool{}, map[string]bool{}, map[string]bool{}, false
	for _, e := range patch {
		if err := d.writable(e); err != nil {
			return device.Change{}, err
		}
		switch at := append(e.Path.Segments(), "", ""); {
		case at[0] == "rdma":
			devs[at[1]] = true
		case at[0] != "net":
		case at[2] == "cc" || at[2] == "roce_np" || at[2] == "roce_rp":
			dcqcn[at[1]] = true
		default:
			dcb[at[1]], mtus = true, mtus || at[2] == "mtu"
		}
	}
	if state, ok := d.changed(lldpad); ok && state == "running" {
		d.add(handBack, "systemctl start lldpad.service", device.None)
	} else if ok {
		d.add(takeOver, stopLLDPad, device.None)
	}
	for _, port := range d.from.ports() {
		if dcb[port] {
			d.dcb(port)
		}
		if dcqcn[port] {
			d.dcqcn(port)
		}
	}
	if mtus {
		d.mtus()
	}
	d.marking(slices.Sorted(maps.Keys(devs)))
	d.nccl(patch)
	d.bootFiles()
	change := device.Change{Steps: slices.Concat(d.steps[:]...), Warnings: d.warnings}
	change.Names = d.from.rdmaNames(change.Steps)
	return change, nil
}

// rdmaNames lists the RDMA devices that the steps mention. They are numbered in the order in which they come up.
func (h host) rdmaNames(steps []device.Step) device.Names {
	names, seen := device.Names{}, map[string]bool{"": true}
	for _, port := range h.ports() {
		dev := h.rdma(port)
		if !seen[dev] && slices.ContainsFunc(steps, func(s device.Step) bool { return strings.Contains(s.Text, dev) }) {
			names["<rdma:"+port+">"], seen[dev] = dev, true
		}
	}
	return names
}

const stopLLDPad = "systemctl stop lldpad.service"

// writable refuses a change that cannot be made, or whose names are not safe to send.
func (d *differ) writable(e conf.Entry) error {
	at := append(e.Path.Segments(), "", "")
	kind, name := at[0], at[1]
	_, read := d.from.Settings[e.Path]
	switch {
	case kind == "net" && name != anyPort && !netdevName.MatchString(name), kind == "rdma" && !rdmaName.MatchString(name),
		kind == "nccl" && !ncclName.MatchString(name), kind == "file" && !slices.Contains(bootFiles, name):
		return fmt.Errorf("%q is not a name that is safe to send to a host", name)
	case kind == "nccl", kind == "file", at[2] == "dscp" && d.from.facts.At("net", name, "map").Exists():
	case !read:
		return fmt.Errorf("%s cannot be set, because the host does not show it now; check the port, its driver, and that the account has root", e.Path)
	case e.Absent:
		d.warnings = append(d.warnings, fmt.Sprintf("the earlier value of %s is not known, so it stays", e.Path))
	}
	return nil
}

func (d *differ) dcqcn(port string) {
	for _, half := range []string{"roce_np", "roce_rp"} {
		for prio := range 8 {
			if value, ok := d.changed(netPath(port, half, strconv.Itoa(prio))); ok {
				when := prepare
				if value == "0" {
					when = retire
				}
				d.add(when, enableCommand(port, half, strconv.Itoa(prio), value), device.None)
			}
		}
	}
	_, zeroed := d.changed(netPath(port, "cc", cnpPrio))
	for _, p := range ccWrites {
		at := netPath(port, "cc", p.name)
		value, ok := d.changed(at)
		if p.name == cnpPrioMode && zeroed {
			ok = value != "" && value != "0"
		}
		if !ok {
			continue
		}
		step := d.add(mark, d.to.ccCommand(port, quote(d.to.fact(port, "pci")), p, value), device.None)
		if p.name == cnpPrioMode && zeroed {
			step.Transient = []conf.Entry{{Path: at, Value: "0"}}
		}
	}
}

// mtus sets each bond, which sets its members, then any port that still differs, then VLANs.
func (d *differ) mtus() {
	now := d.from.Settings.Clone()
	var bonds, vlans []string
	under := map[string][]string{}
	for _, port := range d.from.ports() {
		bond := d.from.fact(port, "bond")
		for _, netdev := range d.from.stack(port) {
			under[netdev] = append(under[netdev], port)
			if netdev == bond {
				bonds = append(bonds, netdev)
			} else if netdev != port {
				vlans = append(vlans, netdev)
			}
		}
	}
	for _, netdev := range slices.Concat(bonds, d.from.ports(), vlans) {
		at := netPath(netdev, "mtu")
		mtu, ok := d.to.Settings[at]
		if !ok || now[at] == mtu {
			continue
		}
		hurts := device.Flap
		if slices.Contains(vlans, netdev) {
			hurts = device.None
		}
		step := d.add(prepare, mtuCommand(netdev, mtu), hurts, under[netdev]...)
		lowers := number(mtu).V < number(now[at]).V
		follow := func(other string) {
			now[netPath(other, "mtu")] = mtu
			if other != netdev && d.to.setting(other, "mtu") != mtu {
				step.Transient = append(step.Transient, conf.Entry{Path: netPath(other, "mtu"), Value: mtu})
			}
		}
		for _, other := range append(d.from.members(netdev), netdev) {
			follow(other)
		}
		for _, vlan := range d.from.facts.At("upper", netdev, "vlans").Keys() {
			if its := number(now[netPath(vlan, "mtu")]); !its.Set && lowers {
				step.Irreversible = "any larger MTU of the VLANs on " + netdev + ", which the kernel lowers with it"
			} else if its.V > number(mtu).V {
				follow(vlan)
			}
		}
	}
}

func (d *differ) marking(devs []string) {
	for _, dev := range devs {
		for _, key := range rdmaKeys {
			value, ok := d.changed(rdmaPath(dev, key))
			if !ok {
				continue
			}
			step := d.add(mark, d.to.rdmaCommand(quote(dev), key, value), device.None)
			if key == "tclass" && value != strconv.Itoa(qos.NotForced) {
				step.Irreversible = "the marking of the running queue pairs of " + dev + ", which it rewrites"
			}
		}
	}
}

func (d *differ) nccl(patch conf.Patch) {
	for _, e := range patch {
		if !e.Path.Within("nccl") {
			continue
		}
		key := e.Path.Segments()[1]
		text, call := "# in /etc/nccl.conf, remove "+key, "nccl "+key
		if !e.Absent {
			text, call = "# in /etc/nccl.conf, set "+key+"="+quote(e.Value), call+" "+quote(e.Value)
		}
		d.add(mark, text, device.None).Op = ncclFunction + call
	}
}

// bootFiles writes the script before what runs it, and removes it after.
func (d *differ) bootFiles() {
	enabled, toggled := d.changed(bootEnabled)
	if toggled && enabled == "no" {
		d.add(persist, "systemctl disable "+unitName, device.None)
	}
	order := slices.Clone(bootFiles)
	if d.to.Settings.Entry(conf.P("file", scriptPath)).Absent {
		slices.Reverse(order)
	}
	for _, file := range order {
		want := d.to.Settings.Entry(conf.P("file", file))
		if want == d.from.Settings.Entry(want.Path) {
			continue
		}
		command := "rm -f " + file
		if !want.Absent {
			mode := "644"
			if file == scriptPath {
				mode = "755"
			}
			command = fmt.Sprintf("mkdir -p %s && printf %%s %s > %[3]s.new && chmod %[4]s %[3]s.new && mv %[3]s.new %[3]s", path.Dir(file), quote(want.Value), file, mode)
		}
		// The reload is part of the step, because no read could tell that it is still owed.
		if reload := reloads[file]; reload != "" {
			command += " && " + reload
		}
		if step := d.add(persist, command, device.None); !want.Absent {
			step.File, step.Content = file, want.Value
		}
	}
	if toggled && enabled == "yes" {
		d.add(persist, "systemctl enable "+unitName, device.None)
	}
}
