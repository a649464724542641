package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/audit/rule"
	"github.com/lossless-fabric/lossless/internal/qos"
)

const (
	envGID     qos.EnvName = "NCCL_IB_GID_INDEX"
	envHCA     qos.EnvName = "NCCL_IB_HCA"
	envDisable qos.EnvName = "NCCL_IB_DISABLE"
)

// job judges NCCL's settings and log.
func job(s *rule.Subject) {
	h := s.State.Host
	if h == nil || h.NCCL == nil && h.Job == nil {
		return
	}
	var policy map[qos.EnvName]string
	if s.Intent.Host != nil {
		policy = s.Intent.Host.NCCL
	}
	ran := h.Job != nil && h.Job.RDMA.Set
	s.Judge(ran, qos.RuleRDMAInUse)
	if off, set, _ := envNumber(h, envDisable); set && off != 0 {
		s.Raise(rule.Note{Rule: qos.RuleRDMAInUse, What: string(envDisable), Expected: "0", Found: fmt.Sprint(off)})
	} else if ran && !h.Job.RDMA.V {
		s.Raise(rule.Note{Rule: qos.RuleRDMAInUse, What: "the job's transport", Expected: "RDMA", Found: "sockets"})
	}
	if ran && h.Job.GPUDirect.Set && s.Judge(true, qos.RulePCIeNUMA) && !h.Job.GPUDirect.V {
		s.Raise(rule.Note{Rule: qos.RulePCIeNUMA, Topic: qos.TopicHost, What: "the job's channels", Expected: "GPUDirect RDMA", Found: "copies through host memory"})
	}
	for _, name := range slices.Sorted(maps.Keys(policy)) {
		id := qos.NCCLRule(name)
		value, set, known := env(h, name)
		if id == qos.RuleHostMarking || id == qos.RuleRDMAInUse || !s.Judge(known, id) || set && qos.SameNCCL(name, policy[name], value) {
			continue
		}
		if !set {
			value = "not set"
		}
		s.Raise(rule.Note{Rule: id, Severity: rule.Warning, What: string(name), Expected: policy[name], Found: value})
	}
	gid(s, policy[envGID] != "")
	hca(s)
}

func gid(s *rule.Subject, byContract bool) {
	index, pinned, known := envNumber(s.State.Host, envGID)
	if !s.Judge(known, qos.RuleGIDSelect) || !pinned {
		return
	}
	pin := rule.Note{Rule: qos.RuleGIDSelect, Severity: rule.Warning, What: "the pinning of the GID index", Found: fmt.Sprint(index), Text: fmt.Sprintf("%s is pinned to %d, and entries can move after a link flap", envGID, index)}
	if byContract {
		pin.Severity = rule.Info
	}
	s.Raise(pin)
	repin := "remove " + string(envGID) + ", so that NCCL 2.21 or later chooses, or set a RoCEv2 entry of the port's address under nic.nccl"
	what := fmt.Sprintf("GID %d, which %s pins", index, envGID)
	for _, p := range s.Ports {
		if p.NIC == nil || len(p.NIC.GIDs) == 0 {
			s.Raise(rule.Note{Rule: qos.RuleRoCEv2, Topic: qos.TopicHost, What: what, Expected: "RoCEv2", Found: "no GID table", Unknown: true}, p.Name)
			continue
		}
		at := slices.IndexFunc(p.NIC.GIDs, func(g qos.GID) bool { return g.Index == index })
		if at < 0 {
			s.Raise(rule.Note{Rule: qos.RuleGIDSelect, What: what, Advice: repin, Expected: "an entry", Found: "none"}, p.Name)
			continue
		}
		g := p.NIC.GIDs[at]
		routable := func(g qos.GID) bool { return !g.Addr.IsLinkLocalUnicast() }
		own := len(p.Addrs) == 0
		for _, prefix := range p.Addrs {
			own = own || prefix.Addr() == g.Addr
		}
		switch {
		case g.Version == 1:
			s.Raise(rule.Note{Rule: qos.RuleRoCEv2, Topic: qos.TopicHost, What: what, Advice: repin, Expected: "RoCEv2", Found: "RoCEv1", Detail: "its packets have no DSCP and cannot be routed"}, p.Name)
		case !routable(g) && slices.ContainsFunc(p.NIC.GIDs, routable):
			s.Raise(rule.Note{Rule: qos.RuleGIDSelect, What: what, Advice: repin, Expected: "the port's routable address", Found: "a link-local one"}, p.Name)
		case !own && routable(g):
			s.Raise(rule.Note{Rule: qos.RuleGIDSelect, What: what, Advice: repin, Expected: "an address of the port", Found: g.Addr.String()}, p.Name)
		}
	}
}

// selects follows NCCL: a leading ^ excludes, a leading = matches exactly, and else a prefix does.
func selects(list, device string) bool {
	list, exclude := strings.CutPrefix(list, "^")
	list, exact := strings.CutPrefix(list, "=")
	matches := list == ""
	for item := range strings.SplitSeq(list, ",") {
		name, _, _ := strings.Cut(item, ":")
		matches = matches || name == device || !exact && name != "" && strings.HasPrefix(device, name)
	}
	return matches != exclude
}

func hca(s *rule.Subject) {
	list, set, _ := env(s.State.Host, envHCA)
	if !set {
		return
	}
	var inFabric, strays []string
	for _, p := range s.Ports {
		if p.NIC != nil && p.NIC.Device != "" {
			inFabric = append(inFabric, p.NIC.Device)
		}
	}
	if !s.Judge(len(inFabric) > 0, qos.RuleNCCLHCA) {
		return
	}
	for _, p := range s.State.Ports {
		if p.NIC != nil && p.NIC.Device != "" && selects(list, p.NIC.Device) && !slices.Contains(inFabric, p.NIC.Device) && !slices.Contains(strays, p.NIC.Device) {
			strays = append(strays, p.NIC.Device)
		}
	}
	n := rule.Note{Rule: qos.RuleNCCLHCA, What: "what " + string(envHCA) + " selects", Expected: "the fabric's NICs", Found: strings.Join(strays, ", ") + " too"}
	if !slices.ContainsFunc(inFabric, func(device string) bool { return selects(list, device) }) {
		n.Found = "none of them"
	} else if strays == nil {
		return
	}
	s.Raise(n)
}
