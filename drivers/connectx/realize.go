package connectx

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

const (
	pauseOff = "rx off tx off"
	maxCable = 999  // metres; the driver ignores more
	maxMTU   = 9978 // the max_mtu of mlx5 netdevs
	minMTU   = 352  // the least that carries a RoCE MTU
)

// Realize edits only the values that fall short of the intent.
func (platform) Realize(c conf.Config, in qos.Intent) (device.Realized, error) {
	out, err := realize(c, in)
	if refusal := refuseManaged(c); err == nil && refusal != nil && !out.Settings.Equal(c.Settings) {
		err = refusal
	}
	if err != nil {
		return device.Realized{}, err
	}
	return out, nil
}

func refuseManaged(c conf.Config) error {
	if manager := c.Facts[factManager]; manager != "" {
		return fmt.Errorf("%s manages this host and would undo a push: set managed: audit on it, and apply the NicConfigurationTemplate that render writes", manager)
	}
	return nil
}

// editor is a host whose Settings may be written.
type editor struct {
	host
	defaults, warnings []string
}

func (e *editor) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.warnings, text) {
		e.warnings = append(e.warnings, text)
	}
}

// set changes a value that was read. One that was not could not be restored, so it stays.
func (e *editor) set(at conf.Path, value string) {
	if _, read := e.Settings[at]; read {
		e.Settings[at] = value
	} else {
		e.warn("%s could not be read, so it is not set", at)
	}
}

func realize(c conf.Config, in qos.Intent) (device.Realized, error) {
	e := &editor{host: view(c).with(c.Settings.Clone())}
	names := slices.SortedFunc(maps.Keys(in.Ports), portname.Compare)
	for _, name := range names {
		for _, port := range e.expand([]string{name}) {
			if err := e.editPort(port, in.Ports[name]); err != nil {
				return device.Realized{}, fmt.Errorf("%s: %w", port, err)
			}
			for _, member := range e.members(e.fact(port, "bond")) {
				if !slices.Contains(e.expand(names), member) {
					e.warn("%s is in %s too but is not a RoCE port: it shares the bond's MTU and marking, and keeps its own classes", member, e.fact(port, "bond"))
				}
			}
		}
	}
	if e.Settings[lldpad] == "running" {
		if in.Knobs[knobLLDPad] == "stop" {
			e.Settings[lldpad] = "stopped"
		} else {
			e.warn("lldpad is running and may overwrite these settings; the knob lldpad: stop stops it")
		}
	}
	site := e.siteBoot() // what follows changes no NIC
	if in.Host != nil {
		if err := e.editNCCL(in.Host.NCCL); err != nil {
			return device.Realized{}, err
		}
		if in.Host.Persist {
			e.persist(in, site)
		}
	}
	if e.Facts[factRoot] == "no" {
		e.warn("the host was read without root, so this plan is partial and cannot be pushed")
	}
	state, err := e.state(site)
	if err != nil {
		return device.Realized{}, err
	}
	if gaps := qos.Unmet(&state, in); len(gaps) > 0 && e.live() {
		return device.Realized{}, fmt.Errorf("a ConnectX cannot be set to meet this, so override it for hosts: %s", gaps[0])
	}
	return device.Realized{Settings: e.Settings, Defaults: e.defaults, Warnings: e.warnings, State: &state}, nil
}

func (e *editor) editPort(port string, want *qos.PortIntent) error {
	if _, err := portName(port); err != nil && port != anyPort {
		return err
	}
	if !e.facts.At("net", port).Exists() {
		return fmt.Errorf("the host has no such ConnectX port; it has %s", strings.Join(append(e.ports(), "no other"), ", "))
	}
	if want.MTU.Set {
		if err := e.editMTU(port, want.MTU.V); err != nil {
			return err
		}
	}
	if len(want.Classes) > 0 {
		if err := e.editClasses(port, want); err != nil {
			return err
		}
	}
	if want.NIC == nil {
		return nil
	}
	return errors.Join(e.editMarking(port, want.NIC), e.editDCQCN(port, want.NIC))
}

func (e *editor) editMTU(port string, mtu int) error {
	if mtu < minMTU || mtu > maxMTU {
		return fmt.Errorf("MTU %d is outside %d to %d", mtu, minMTU, maxMTU)
	}
	if e.ipMTU(port).Is(mtu) {
		return nil
	}
	for _, name := range slices.Concat(e.stack(port), e.members(e.fact(port, "bond"))) {
		e.set(netPath(name, "mtu"), strconv.Itoa(mtu))
	}
	return nil
}

func (e *editor) editClasses(port string, want *qos.PortIntent) error {
	was := e.dcb(port)
	switch {
	case e.fact(port, "vf") != "":
		e.warn("%s is a virtual function: set trust, PFC and ETS on its physical function", port)
		return nil
	case e.live() && (!was.dscp.Set || !was.pfc.Set || !was.ets.Set):
		return errors.New("its DCB settings could not be read: install mlnx_qos (mlnx-tools) or dcb (iproute2 5.12 or later)")
	}
	negotiated := want.DCBX == qos.DCBXNegotiate && e.setting(port, "dcbx") == "fw"
	d := was
	if !negotiated {
		d.pfc.V = d.pfc.V&^want.NoPFC | want.Lossless()
		e.set(netPath(port, "pfc"), flags(d.pfc.V).String())
	}
	if d.dscp.Set {
		d.classify(want)
		if d.dscp != was.dscp {
			d.dscp.V.store(e.Settings, port)
		}
	} else {
		e.warn("the DSCP map of %s could not be read, so it is not set", port)
	}
	if d.dscp.Set && d.ets.Set && d.prioTC.Set {
		note, err := d.schedule(want)
		if err != nil {
			return err
		}
		if note != "" && !slices.Contains(e.defaults, note) {
			e.defaults = append(e.defaults, note)
		}
		e.Settings[netPath(port, "prio_tc")], e.Settings[netPath(port, "ets")] = d.prioTC.V.String(), d.ets.V.String()
	} else {
		e.warn("the ETS table of %s could not be read, so it is not set", port)
	}
	if e.setting(port, "dcbx") == "fw" && !negotiated && (want.Lossless() != 0 || d.pfc != was.pfc || d.ets != was.ets) {
		e.set(netPath(port, "dcbx"), "os")
	}
	if want.Lossless() == 0 {
		return nil
	}
	e.set(netPath(port, "pause"), pauseOff)
	if want.Cable.V > maxCable {
		return fmt.Errorf("the cable is %d m, and the driver sizes headroom for at most %d m", want.Cable.V, maxCable)
	}
	if want.Cable.V > number(e.setting(port, "cable")).V {
		e.set(netPath(port, "cable"), strconv.Itoa(want.Cable.V))
	}
	return nil
}

func (e *editor) editMarking(port string, want *qos.NICIntent) error {
	dev := e.rdma(port)
	cm, forced := e.markings(port)
	if dev == "" {
		e.warn("no RDMA device was found for %s, so its marking is not set", port)
		return nil
	}
	if !rdmaName.MatchString(dev) {
		return fmt.Errorf("its RDMA device is named %q; rename it with letters, digits, '_', '.' and '-'", dev)
	}
	e.set(rdmaPath(dev, "mode"), "2")
	if !want.Mark.Set {
		return nil
	}
	tos := strconv.Itoa(qos.ToS(want.Mark.V))
	marks := func(tos qos.Opt[int]) bool { return tos.Set && tos.V>>2 == want.Mark.V }
	if !marks(cm) {
		e.set(rdmaPath(dev, "tos"), tos)
	}
	switch {
	case marks(forced):
	case want.Force && e.facts.At("rdma", dev, "tclass").Exists():
		return errors.New("force_tos needs the traffic_class file of the DOCA driver, which this host lacks: install DOCA-OFED, or turn force_tos off for it")
	case want.Force:
		e.set(rdmaPath(dev, "tclass"), tos)
	case forced.Or(qos.NotForced) != qos.NotForced:
		e.set(rdmaPath(dev, "tclass"), strconv.Itoa(qos.NotForced))
	}
	return nil
}

func (e *editor) editDCQCN(port string, want *qos.NICIntent) error {
	for _, half := range []string{"roce_np", "roce_rp"} {
		switch on := e.enabled(port, half); {
		case want.DCQCN&^on.V == 0:
		case e.fact(port, "cc") == viaSysfs:
			for _, prio := range want.DCQCN.Values() {
				e.set(netPath(port, half, strconv.Itoa(prio)), "1")
			}
		case on.Set && e.live():
			remedy := qos.FirmwareRemedy(e.fact(port, "pci"), e.nvName(port, prioMask), int64(on.V), int64(on.V|want.DCQCN))
			return fmt.Errorf("DCQCN is off for priority %s in the firmware, which is never written; run %s", want.DCQCN&^on.V, remedy)
		default:
			e.warn("whether DCQCN is on could not be read on %s, so it is not set", port)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want.Params)) {
		value := want.Params[name]
		lowest, highest, ok := qos.ParamRange(name)
		if !ok {
			return fmt.Errorf("%q is not a DCQCN parameter: use one of %s", name, qos.Params())
		}
		if value < lowest || value > highest {
			return fmt.Errorf("%s is %d, outside %d to %d", name, value, lowest, highest)
		}
		e.set(netPath(port, "cc", string(name)), strconv.FormatInt(value, 10))
	}
	if want.CNPDSCP.Set {
		e.set(netPath(port, "cc", cnpDSCP), want.CNPDSCP.String())
	}
	if want.CNPPriority.Set && want.CNPPriority != e.cc(port, cnpPrio) {
		e.set(netPath(port, "cc", cnpPrio), want.CNPPriority.String())
		if e.setting(port, "cc", cnpPrioMode) != "" {
			e.set(netPath(port, "cc", cnpPrioMode), "0")
		}
	}
	return nil
}

func (e *editor) editNCCL(want map[qos.EnvName]string) error {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		value, at := want[name], conf.P("nccl", string(name))
		if ncclSecret.MatchString(string(name)) {
			return fmt.Errorf("%q is named like a secret, and plans and snapshots hold none: set it by other means", name)
		}
		if !ncclName.MatchString(string(name)) || strings.ContainsAny(value, "\n\r\x00") {
			return fmt.Errorf("%q=%q cannot go in nccl.conf: use NCCL_ and capitals for the name, and one line for the value", name, value)
		}
		if _, read := e.Facts[factNCCL]; !read {
			e.warn("/etc/nccl.conf could not be read, so it is not set")
		} else if have, ok := e.Settings[at]; !ok || !qos.SameNCCL(name, value, have) {
			e.Settings[at] = value
		}
	}
	return nil
}
