package audit_test

import (
	"fmt"
	"testing"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func (w *world) mtus(host int, switches ...int) {
	w.amend("host: 4200", fmt.Sprint("host: ", host))
	n := 0
	w.each(func(p *qos.Port) {
		n++
		p.IPMTU = qos.Some(either(p.NIC != nil, host, switches[n%len(switches)]))
	})
}

func (w *world) marks(host string, tos int) {
	w.nccl(host, qos.NCCLTrafficClass, fmt.Sprint(tos))
	w.port(host + ":e0").NIC.CMToS = qos.Some(tos)
}

// Each of these looks wrong to a tool that compares text, and harms nothing.
func TestHarmlessDifferencesAreNotRaised(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*world){
		"nothing": func(*world) {},
		"queue numbers differ": func(w *world) {
			w.class("s1:d1", data).Queue, w.class("s1:d1", cnp).Queue, w.class("s1:d1", cnp).Priority = 4, 7, qos.Some(7)
		},
		"hosts mark 24 and 26": func(w *world) { w.marks("h1", 96) },
		"the ECN bits of the ToS differ": func(w *world) {
			w.marks("h1", 98)
			w.marks("h2", 104)
		},
		"a DSCP whose priority is not its top three bits": func(w *world) {
			w.amend("[26, 24]", "[26, 24, 3]")
			w.each(func(p *qos.Port) { move(p, 3, data) })
			w.marks("h1", 12)
		},
		"thresholds are rounded up to 64 cells": func(w *world) {
			a, b := &w.class("s1:d1", data).ECN, &w.class("s1:d2", data).ECN
			a.Step, a.MinBytes, b.Step, b.MinBytes = 64*192, size(159744), 64*144, size(153*1024)
		},
		"host MTU 4200": func(w *world) { w.mtus(4200, 9000, 9100, 9216) },
		"host MTU 9000": func(w *world) { w.mtus(9000, 9000, 9100, 9216) },
		"two lossless priorities": func(w *world) {
			w.contract += "classes: [{name: storage, dscp: 4, priority: 4, lossless: true}]\n"
			w.each(func(p *qos.Port) { pause(p, 4) })
		},
		"class 0 marks too": func(w *world) { w.class("s1:d1", plain).ECN = w.class("s1:d1", data).ECN },
		"the minimum equals the maximum": func(w *world) {
			w.amend("3000KB", "150KB")
			w.each(func(p *qos.Port) { p.Classes[data].ECN.MaxBytes = size(150_000) })
		},
		"DCQCN is off": func(w *world) {
			w.contract = "kind: contract\nmode: lossless\ncongestion: none\nroce: {dscp: 26, priority: 3}\n"
			w.each(func(p *qos.Port) {
				if p.Classes[data].ECN = (qos.ECN{}); p.NIC != nil {
					p.NIC.NP, p.NIC.RP = qos.Some(qos.Prios()), qos.Some(qos.Prios())
				}
			})
		},
		"pure ZTR asks nothing of switches": func(w *world) {
			w.contract = "kind: contract\nmode: lossy\ncongestion: ztr\nroce: {dscp: 26, priority: 3}\n"
			w.each(func(p *qos.Port) {
				if lossy(p); p.NIC != nil {
					p.NIC.NV = []qos.FirmwareSetting{{Name: "USER_PROGRAMMABLE_CC", Current: size(1)}}
				} else {
					p.Trust, p.Classes = qos.TrustPCP, []qos.Class{{DSCP: qos.AllDSCP}}
				}
			})
		},
		"tiers have their own ECN and weights": func(w *world) {
			w.amend("ecn: {min: 150KB, max: 3000KB, probability: 7}", "ecn: true")
			for _, p := range append(w.state("s1").Ports[:3:3], w.state("s2").Ports...) {
				p.Classes[data].ECN.MinBytes, p.Classes[data].Weight, p.Classes[data].Buffer.Alpha = size(600_000), qos.Some(90), qos.Some(8.0)
			}
		},
		"marks, a pause and old counts": func(w *world) {
			sample := func(marks, pauses uint64) map[string]qos.Counters {
				var s qos.PortStatus
				s.Add(qos.LinkErrors, qos.WholePort, 70)
				s.Add(qos.QueueDrops, 3, 500)
				s.Add(qos.QueueMarks, 3, marks)
				s.Add(qos.PrioTxPause, 3, pauses)
				want := &qos.PortIntent{Classes: []qos.ClassIntent{{Role: qos.Data, DSCP: qos.DSCPs(26), Priority: 3}}}
				return map[string]qos.Counters{"d1": s.Focus(goodProfile(false), want)}
			}
			d := w.devices["s1"]
			d.Earlier, d.Later, d.Seconds = sample(1000, 40), sample(1200, 42), 60
		},
		"unused and management ports": func(w *world) {
			w.addPort("l1:unused")
			w.status("l1:unused").Up = qos.Some(false)
			w.cable("h1:mgmt l1:mgmt")
			w.fabric.Links[len(w.fabric.Links)-1].RoCE = new(false)
			for _, at := range []string{"l1:unused", "l1:mgmt", "h1:mgmt"} {
				lossy(w.port(at))
				w.port(at).IPMTU = qos.Some(1500)
			}
		},
		"a broken switch that is out of service": func(w *world) {
			w.entry("s2").State = fabric.State("out-of-service")
			lossy(w.port("s2:d1"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := small()
			edit(w)
			if r := w.run(); r.Failed() || r.Pairs.Protected != 6 || r.Summary.Compliant != r.Summary.Devices {
				t.Errorf("%+v %+v\n%s", r.Pairs, r.Summary, show(r))
			}
		})
	}
}

func TestAMigrationInProgressIsNotRaised(t *testing.T) {
	t.Parallel()
	w := small()
	w.each(func(p *qos.Port) {
		pause(p, 34)
		p.Classes[3].ECN, p.Classes[3].Weight = p.Classes[data].ECN, qos.Some(60)
	})
	w.marks("h1", qos.ToS(34))
	w.amend(", bandwidth: 60", "")
	in := w.input()
	if r := audit.Run(in); !r.Failed() {
		t.Error("the new class and marking pass the old contract alone")
	}
	in.Migrating = true
	for i, d := range in.Devices {
		intent := testenv.Must(in.Contract.Intent(d.Node, d.State))
		for name, old := range intent.Ports {
			both, next := *old, *old.Class(qos.Data)
			next.Name, next.DSCP, next.Priority = "next", qos.DSCPs(34), 4
			both.Classes, both.NoPFC = append([]qos.ClassIntent{next}, old.Classes...), old.NoPFC&^qos.Prios(4)
			intent.Ports[name] = &both
		}
		in.Devices[i].Intent = intent
	}
	if r := audit.Run(in); r.Failed() || r.Pairs.Protected != 6 {
		t.Errorf("%+v\n%s", r.Pairs, show(r))
	}
}
