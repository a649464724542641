package connectx

import (
	"slices"
	"strconv"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
)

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
