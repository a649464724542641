package audit

import (
	"slices"

	"github.com/lossless-fabric/lossless/internal/audit/rule"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
)

const standardMTU = 1500

// Offline describes a device that is in no fabric document. Its RoCE ports are those with PFC or
// a classifier; a device-wide classifier counts where jumbo frames show that the port is in use.
// Failing that they are all that classify, and failing that on a host, all its NICs.
func Offline(name string, spec *device.Spec, state *qos.State) Device {
	n := &fabric.Node{Device: &fabric.Device{Name: name, Platform: spec.Name}, Spec: spec, Host: spec.Kind == device.Host}
	if state == nil {
		return Device{Node: n}
	}
	own := func(p qos.Port) bool {
		return p.SendsPause|p.ObeysPause != 0 || classifies(p) && (!p.Flags.Has(qos.SharedClassifier) || p.IPMTU.V > standardMTU)
	}
	for _, chosen := range []func(qos.Port) bool{
		func(p qos.Port) bool { return own(p) && !p.Flags.Has(qos.Shutdown) }, own, classifies, func(qos.Port) bool { return n.Host },
	} {
		for _, p := range state.Ports {
			if chosen(p) && (!p.Flags.Has(qos.IsBond) || state.Members(p.Name) == nil) {
				n.RoCE = append(n.RoCE, fabric.Port{Name: p.Name})
			}
		}
		if n.RoCE != nil {
			break
		}
	}
	return Device{Node: n, State: state}
}

// classifies reports whether someone set the port up to tell markings apart. Trusting PCP alone
// is how ports leave the factory.
func classifies(p qos.Port) bool {
	def := p.Default()
	return def != nil && slices.ContainsFunc(p.Classes, func(c qos.Class) bool { return c.DSCP != 0 && c.Queue != def.Queue }) ||
		p.NIC != nil && p.Trust&qos.TrustDSCP != 0
}

// withoutPorts handles a lone device with no RoCE port.
func withoutPorts(s *rule.Subject) {
	// Only a read of the whole host shows its services, and that would have shown a NIC too.
	if h := s.State.Host; h != nil && !h.LLDPad.Set && !h.Persistent.Set && (h.Job != nil || h.NCCL != nil || h.Markings != nil || h.Tests != nil) {
		s.Intent.Host = &qos.HostIntent{NCCL: s.Settings.NIC.NCCL}
		s.Raise(rule.Note{
			Rule: qos.RulePFCEnabled, Unknown: true, Text: "no port is shown, so trust, PFC and DCQCN are not judged",
			Advice: "add the output of the NIC's QoS commands",
		})
		return
	}
	if s.Node.Host {
		s.Raise(rule.Note{Rule: qos.RuleRDMAReady, Text: "no RDMA NIC was found"})
	} else if len(s.Settings.Port(device.Switch).Classes) > 0 {
		s.Raise(rule.Note{Rule: qos.RuleClassifierBound, Text: "no port has PFC or a QoS classifier, so nothing protects RoCE traffic"})
	}
}
