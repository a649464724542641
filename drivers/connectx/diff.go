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
	dcb, dcqcn := map[string]bool{}, map[string]bool{}
	for _, e := range patch {
		if err := d.writable(e); err != nil {
			return device.Change{}, err
		}
		switch at := append(e.Path.Segments(), "", ""); {
		case at[0] != "net":
		case at[2] == "cc" || at[2] == "roce_np" || at[2] == "roce_rp":
			dcqcn[at[1]] = true
		default:
			dcb[at[1]] = true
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
	d.mtus()
	d.marking()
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

func (d *differ) dcb(port string) {
	from, to := d.from.dcb(port), d.to.dcb(port)
	if mode, ok := d.changed(netPath(port, "dcbx")); ok {
		switch command := d.to.dcbxCommand(port, mode); {
		case command == "":
			d.warnings = append(d.warnings, "dcb cannot hand DCBX on "+port+" back to the firmware; run mlnx_qos --dcbx fw, or power-cycle the host")
		case mode == "fw":
			d.add(handBack, command, device.None)
		case d.to.mlnx():
			d.add(takeOver, command, device.None)
		default:
			d.add(takeOver, command, device.None).Irreversible = "firmware control of DCBX on " + port + ", which dcb cannot hand back"
		}
	}
	if to.ets.Set && to.prioTC.Set && (from.ets != to.ets || from.prioTC != to.prioTC) {
		when := prepare
		if old := d.from.mark(port); old.Set && from.dscp.Set && to.ets.V[to.prioTC.V[max(from.dscp.V[old.V], 0)]] == 0 {
			when = retire // it starves the priority that traffic is leaving
		}
		d.add(when, d.to.etsCommand(port, to.prioTC.V, to.ets.V), device.None)
	}
	d.pfcOn(port, from, to)
	if from.dscp.Set && from.dscp != to.dscp {
		d.dscp(port, from, to)
	}
	d.pfcOff(port, from, to)
}

// between is the PFC vector while markings move. Both the old and the new priorities pause then.
func between(from, to dcb) qos.PrioSet {
	return from.pfc.V | to.pfc.V
}

// pfcOn adds priorities. That turns 802.3x pause off by itself.
func (d *differ) pfcOn(port string, from, to dcb) {
	if !to.pfc.Set {
		return
	}
	cable, resized := d.changed(netPath(port, "cable"))
	pfc := between(from, to)
	pause, repaused := d.changed(netPath(port, "pause"))
	stuck := repaused && pause == pauseOff && pfc == from.pfc.V
	if stuck {
		d.add(prepare, pauseCommand(port, pause), device.None)
	}
	if pfc == from.pfc.V && !resized && (!stuck || pfc == 0) {
		return
	}
	hurts := device.None
	if pfc != from.pfc.V {
		hurts = device.Flap
	}
	step := d.add(prepare, d.to.pfcCommand(port, pfc, qos.If(number(cable).V, resized)), hurts, port)
	if pfc != from.pfc.V && pfc != to.pfc.V {
		step.Transient = []conf.Entry{{Path: netPath(port, "pfc"), Value: flags(pfc).String()}}
	}
}

// pfcOff removes priorities, and only then restores 802.3x pause, which would clear PFC unasked.
func (d *differ) pfcOff(port string, from, to dcb) {
	if to.pfc.Set && between(from, to) != to.pfc.V {
		d.add(retire, d.to.pfcCommand(port, to.pfc.V, qos.Opt[int]{}), device.Flap, port)
	}
	pause, repaused := d.changed(netPath(port, "pause"))
	switch {
	case !repaused || pause == pauseOff && to.pfc.Set:
	case to.pfc.V != 0:
		d.warnings = append(d.warnings, "802.3x pause stays off on "+port+", because turning it on would clear PFC")
	default:
		d.add(retire, pauseCommand(port, pause), device.None)
	}
}

// dscp changes the entries. The first one and the last one switch the port's trust, which resets its channels.
func (d *differ) dscp(port string, from, to dcb) {
	now, want := from.dscp.V, to.dscp.V
	if want.entries() == 0 {
		d.add(retire, d.to.trustPCPCommand(port), device.Loss, port)
		return
	}
	fromPCP, first := now.entries() == 0, len(d.steps[classify])
	if fromPCP && d.to.mlnx() && want.entries() == qos.AllDSCP {
		now = defaultMap()
		step := d.add(classify, mlnxQoS(port, "--trust dscp"), device.None)
		for dscp, prio := range now {
			if prio != want[dscp] {
				step.Transient = append(step.Transient, conf.Entry{Path: netPath(port, "dscp", strconv.Itoa(dscp)), Value: strconv.Itoa(prio)})
			}
		}
	}
	coming := qos.DSCPs(d.to.mark(port).Or(-1), d.to.cc(port, cnpDSCP).Or(-1))
	going := qos.DSCPs(d.from.mark(port).Or(-1), d.from.cc(port, cnpDSCP).Or(-1)) &^ coming
	var early, late qos.DSCPSet
	for _, dscp := range want.entries().Values() {
		switch {
		case now[dscp] == want[dscp]:
		case going.Has(dscp) && !fromPCP && !to.pfc.V.Has(want[dscp]):
			late |= qos.DSCPs(dscp)
		default:
			early |= qos.DSCPs(dscp)
		}
	}
	for _, command := range d.to.mapCommands(port, false, want, early) {
		d.add(classify, command, device.None)
	}
	if fromPCP {
		d.steps[classify][first].Disruption, d.steps[classify][first].Ports = device.Loss, []string{port}
	}
	for _, command := range slices.Concat(d.to.mapCommands(port, false, want, late), d.to.mapCommands(port, true, now, now.entries()&^want.entries())) {
		d.add(retire, command, device.None)
	}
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

func (d *differ) marking() {
	devs := map[string]bool{}
	for p := range d.to.Settings.Under("rdma") {
		devs[p.Segments()[1]] = true
	}
	for _, dev := range slices.Sorted(maps.Keys(devs)) {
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
