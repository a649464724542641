package connectx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

const (
	unitName   = "lossless-roce.service"
	scriptPath = "/usr/local/sbin/lossless-roce"
	unitPath   = "/etc/systemd/system/" + unitName
	rulePath   = "/etc/udev/rules.d/90-lossless-roce.rules"
)

var (
	bootFiles = []string{scriptPath, unitPath, rulePath}
	reloads   = map[string]string{unitPath: "systemctl daemon-reload", rulePath: "udevadm control --reload"}
)

// A driver load adds devices one by one, and each restarts the unit, so it has no start limit.
const unitText = `# Written by lossless.
[Unit]
Description=Apply the RoCE settings of the ConnectX ports
Wants=network-online.target
After=network-online.target openibd.service lldpad.service
Before=slurmd.service kubelet.service
StartLimitIntervalSec=0

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh ` + scriptPath + `

[Install]
WantedBy=multi-user.target
`

const ruleText = `# Written by lossless. A driver reload resets the ports, so apply their settings again.
ACTION=="add|move", SUBSYSTEM=="infiniband", RUN+="/bin/systemctl --no-block restart ` + unitName + `"
ACTION=="add|move", SUBSYSTEM=="net", DRIVERS=="mlx5_core", RUN+="/bin/systemctl --no-block restart ` + unitName + `"
`

// scope is what a boot script restores. The script lists it in its head, so that a later read can
// write the script again from the running settings and compare.
type scope struct {
	// ports holds each port's DSCP entries. A driver reload adds entries for all the rest.
	ports map[string]qos.DSCPSet
	// params are the DCQCN values that the contract pins; the others follow the firmware.
	params []string
	// mtu lists the ports whose MTU the contract sets; the others' is the network manager's.
	mtu    []string
	lldpad bool
}

func readScope(script string) scope {
	s := scope{ports: map[string]qos.DSCPSet{}}
	for line := range strings.Lines(script) {
		if !strings.Contains(line, "#:") {
			continue
		}
		words := strings.Fields(line)
		if len(words) < 3 || words[0] != "#:" {
			continue
		}
		switch words[1] {
		case "port":
			entries, _ := portname.Expand(words[len(words)-1]) // a damaged list makes the script differ
			s.ports[words[2]] = 0
			for _, entry := range entries {
				s.ports[words[2]] |= qos.DSCPs(number(entry).Or(-1))
			}
		case "dcqcn":
			s.params = words[2:]
		case "mtu":
			s.mtu = words[2:]
		case "stop":
			s.lldpad = true
		}
	}
	return s
}

// persistent reports whether the boot script would bring back exactly what is running.
func (h host) persistent(site siteBoot) qos.Opt[bool] {
	script, installed := h.Settings[conf.P("file", scriptPath)]
	if h.Settings[bootEnabled] == "" {
		return qos.Opt[bool]{}
	}
	if !installed {
		return site.persistent(h)
	}
	if h.Settings[bootEnabled] != "yes" || h.Settings[conf.P("file", unitPath)] != unitText || h.Settings[conf.P("file", rulePath)] != ruleText {
		return qos.Some(false)
	}
	s := readScope(script)
	for port, entries := range s.ports {
		d := h.dcb(port)
		if !d.dscp.Set {
			continue
		}
		for _, dscp := range (d.dscp.V.entries() &^ entries).Values() {
			if prio := d.dscp.V[dscp]; entries == 0 || prio != 0 && prio != defaultMap()[dscp] {
				return qos.Some(false)
			}
		}
	}
	wanted := h.bootScript(s)
	if wanted == script || h.Facts[factRoot] != "no" {
		return qos.Some(wanted == script)
	}
	// Without root, part of what the script sets cannot be seen.
	for line := range strings.Lines(wanted) {
		if !strings.Contains(script, line) {
			return qos.Some(false)
		}
	}
	return qos.Opt[bool]{}
}

// unrestored lists the physical ports that an otherwise sound boot job leaves out.
func (h host) unrestored(site siteBoot) []string {
	covered := slices.Collect(maps.Keys(readScope(h.Settings[conf.P("file", scriptPath)]).ports))
	covered = slices.AppendSeq(covered, maps.Keys(site.named))
	return slices.DeleteFunc(h.ports(), func(port string) bool { return slices.Contains(covered, port) || h.fact(port, "vf") != "" })
}

// persist makes the boot files restore the intent's ports, and any others that they restored before.
func (e *editor) persist(in qos.Intent, site siteBoot) {
	if e.Settings[bootEnabled] == "" {
		e.warn("systemd was not seen on the host, so the settings will not survive a reboot")
		return
	}
	s := e.scopeFor(in)
	script, installed := e.Settings[conf.P("file", scriptPath)]
	if site.units != nil && !installed {
		uncovered := func(port string) bool { return !site.named[port] }
		if site.persistent(e.host).Is(true) && !slices.ContainsFunc(slices.Collect(maps.Keys(s.ports)), uncovered) && !s.lldpad {
			return
		}
		e.warn("%s also sets the NICs at boot and stays as it is; retire it, or set nic.persist to false and keep it current yourself", strings.Join(site.units, ", "))
	}
	if installed && e.persistent(site).Is(true) {
		old := readScope(script)
		sameKeys := maps.EqualFunc(old.ports, s.ports, func(_, _ qos.DSCPSet) bool { return true })
		if sameKeys && slices.Equal(old.params, s.params) && slices.Equal(old.mtu, s.mtu) && old.lldpad == s.lldpad {
			return
		}
	}
	e.Settings[conf.P("file", scriptPath)] = e.bootScript(s)
	e.Settings[conf.P("file", unitPath)], e.Settings[conf.P("file", rulePath)], e.Settings[bootEnabled] = unitText, ruleText, "yes"
}

func (h host) scopeFor(in qos.Intent) scope {
	s := readScope(h.Settings[conf.P("file", scriptPath)])
	for name, want := range in.Ports {
		for _, port := range h.expand([]string{name}) {
			s.ports[port] = 0
			if want.MTU.Set {
				s.mtu = append(s.mtu, port)
			}
		}
		if want.NIC != nil {
			for param := range want.NIC.Params {
				s.params = append(s.params, string(param))
			}
		}
	}
	gone := func(port string) bool { return !h.facts.At("net", port).Exists() || !netdevName.MatchString(port) }
	maps.DeleteFunc(s.ports, func(port string, _ qos.DSCPSet) bool { return gone(port) })
	for port := range s.ports {
		d := h.dcb(port)
		s.ports[port] = qos.If(d.dscp.V.entries(), d.dscp.Set).V
	}
	s.mtu, s.params = portname.Sorted(slices.DeleteFunc(s.mtu, gone)), portname.Sorted(s.params)
	s.lldpad = cmp.Or(in.Knobs[knobLLDPad], "keep") == "stop"
	return s
}

const scriptHead = `PATH=$PATH:/usr/sbin:/sbin
failed=0
# A failure must not stop the settings that follow it.
fail() {
	echo "lossless-roce: a setting of $1 failed" >&2
	failed=1
}
[ -d /sys/kernel/config/rdma_cm ] || modprobe rdma_cm
`

// bootScript writes the host's settings as a script that is safe to run again: an unchanged value flaps nothing.
func (h host) bootScript(s scope) string {
	var b strings.Builder
	ports := slices.SortedFunc(maps.Keys(s.ports), portname.Compare)
	b.WriteString("#!/bin/sh\n# Written by lossless: applies the RoCE settings. The next push overwrites any edit.\n")
	for _, port := range ports {
		fmt.Fprintf(&b, "#: port %s dscp %s\n", port, s.ports[port])
	}
	if s.mtu != nil {
		fmt.Fprintf(&b, "#: mtu %s\n", strings.Join(s.mtu, " "))
	}
	if s.params != nil {
		fmt.Fprintf(&b, "#: dcqcn %s\n", strings.Join(s.params, " "))
	}
	if s.lldpad {
		b.WriteString("#: stop lldpad\n")
	}
	b.WriteString(scriptHead)
	if s.lldpad {
		b.WriteString("pgrep -x lldpad >/dev/null && " + stopLLDPad + "\n")
	}
	for _, port := range ports {
		fmt.Fprintf(&b, "\n# %s\n", port)
		run := func(commands []string) {
			for _, command := range commands {
				fmt.Fprintf(&b, "%s || fail %s\n", command, quote(port))
			}
		}
		run(h.dcbScript(port, s.ports[port]))
		pci := quote(h.fact(port, "pci"))
		if h.fact(port, "cc") == viaDebugfs && h.fact(port, "pci") == "" {
			pci = `"${pci##*/}"`
			fmt.Fprintf(&b, "pci=$(readlink %s)\n", quote("/sys/class/net/"+port+"/device"))
		}
		run(h.dcqcnScript(port, pci, s.params))
		if slices.Contains(s.mtu, port) {
			run(h.mtuScript(port))
		}
		if commands := h.rdmaScript(port, `"$rdma"`); commands != nil {
			b.WriteString("rdma=" + quote(h.rdma(port)) + "\n")
			if h.fact(port, "bond") == "" { // RDMA devices are numbered in the order in which they come up
				fmt.Fprintf(&b, "for dir in %s/*; do [ -d \"$dir\" ] && rdma=${dir##*/}; done\n", quote("/sys/class/net/"+port+"/device/infiniband"))
			}
			run(commands)
		}
	}
	b.WriteString("\nexit $failed\n")
	return b.String()
}

// dcbScript sets a port's DCB state, with the given DSCP entries, whatever it was before.
func (h host) dcbScript(port string, entries qos.DSCPSet) (commands []string) {
	d := h.dcb(port)
	negotiated := h.setting(port, "dcbx") == "fw"
	if h.setting(port, "dcbx") == "os" {
		commands = append(commands, h.dcbxCommand(port, "os"))
	}
	if d.dscp.Set {
		commands = append(commands, h.mapScript(port, d.dscp.V, entries&d.dscp.V.entries())...)
	}
	if d.ets.Set && d.prioTC.Set {
		commands = append(commands, h.etsCommand(port, d.prioTC.V, d.ets.V))
	}
	if d.pfc.Set && !negotiated {
		commands = append(commands, h.pfcCommand(port, d.pfc.V, number(h.setting(port, "cable"))))
	}
	if pause := h.setting(port, "pause"); pause != "" && d.pfc.V == 0 && !negotiated {
		commands = append(commands, pauseCommand(port, pause))
	}
	return commands
}

func (h host) mapScript(port string, m dscpMap, entries qos.DSCPSet) []string {
	switch {
	case entries == 0:
		return []string{h.trustPCPCommand(port)}
	case h.has("dcb") && (entries != qos.AllDSCP || !h.mlnx()):
		return h.mapCommands(port, false, m, entries)
	}
	// The card keeps its map over a driver reload, so the markings in use are set even at their defaults.
	explicit := qos.DSCPs(h.mark(port).Or(-1), h.cc(port, cnpDSCP).Or(-1))
	if h.Facts[factRoot] == "no" {
		explicit = 0
	}
	for dscp, prio := range defaultMap() {
		if m[dscp] != prio {
			explicit |= qos.DSCPs(dscp)
		}
	}
	commands := []string{mlnxQoS(port, "--trust dscp")}
	for _, dscp := range (explicit & entries).Values() {
		commands = append(commands, h.mapCommands(port, false, m, qos.DSCPs(dscp))...)
	}
	return commands
}

// dcqcnScript turns on both halves for the priorities that have them on and carry RoCE, and sets the parameters.
func (h host) dcqcnScript(port, pci string, params []string) (commands []string) {
	d := h.dcb(port)
	carried := d.pfc.V
	if dscp := h.mark(port); dscp.Set && d.dscp.Set {
		carried |= qos.Prios(d.dscp.V[dscp.V])
	}
	for _, half := range []string{"roce_np", "roce_rp"} {
		for prio := range 8 {
			if value := h.setting(port, half, strconv.Itoa(prio)); value == "0" || value != "" && carried.Has(prio) {
				commands = append(commands, enableCommand(port, half, strconv.Itoa(prio), value))
			}
		}
	}
	for _, p := range ccWrites {
		value := h.setting(port, "cc", p.name)
		if value != "" && (p.name == cnpDSCP || p.name == cnpPrio || p.name == cnpPrioMode && value != "0" || slices.Contains(params, p.name)) {
			commands = append(commands, h.ccCommand(port, pci, p, value))
		}
	}
	return commands
}

func (h host) mtuScript(port string) (commands []string) {
	for _, netdev := range h.stack(port) {
		if mtu := h.setting(netdev, "mtu"); mtu != "" {
			commands = append(commands, mtuCommand(netdev, mtu))
		}
	}
	return commands
}

// rdmaScript takes the device as a shell word.
func (h host) rdmaScript(port, dev string) (commands []string) {
	for _, key := range rdmaKeys {
		if value := h.Settings[rdmaPath(h.rdma(port), key)]; value != "" && value != strconv.Itoa(qos.NotForced) {
			commands = append(commands, h.rdmaCommand(dev, key, value))
		}
	}
	return commands
}
