package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/audit/counter"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Option is a way to run RoCE.
type Option string

// The options. Undecided means that the evidence supports none.
const (
	Undecided Option = "undecided"
	Lossless  Option = "lossless"
	Lossy     Option = "lossy"
	ZTR       Option = "ztr"
)

// Advice is a recommendation, with its evidence and its limits.
type Advice struct {
	Symptoms []string `json:"symptoms" doc:"What was measured"`
	Current  Option   `json:"current" enum:"lossless,lossy,ztr"`
	Option   Option   `json:"option" enum:"undecided,lossless,lossy,ztr"`
	Why      string   `json:"why"`
	// Act says that something should be changed or mended.
	Act        bool     `json:"act"`
	Change     string   `json:"change,omitempty" doc:"The contract's keys to change, as YAML"`
	ZTR        string   `json:"ztr" doc:"What the NICs themselves say of programmable congestion control"`
	Prove      []string `json:"prove,omitempty" doc:"The counters that will show that it works"`
	NotClaimed []string `json:"not_claimed"`
	Unread     []string `json:"unread,omitempty" doc:"The devices whose counters are missing or were reset"`
}

// evidence is an audit under load.
type evidence struct {
	findings []audit.Finding
	totals   Values
	// busy means that RoCE traffic ran, and pfc that the contract is lossless.
	busy, pfc bool
	// ztr means that every NIC says that it can run it, and foreign that some switch cannot be changed.
	ztr, foreign bool
}

// first is the highest ranked finding above info of any of the rules, or nil.
func (e evidence) first(rules ...qos.Rule) *audit.Finding {
	for i, f := range e.findings {
		if slices.Contains(rules, f.Rule) {
			return &e.findings[i]
		}
	}
	return nil
}

var (
	lossRules  = []qos.Rule{qos.RuleLosslessDrops, qos.RuleRetransmits}
	pauseRules = []qos.Rule{qos.RulePauseSource, qos.RulePauseSustained, qos.RulePauseWithoutECN}
)

// Advise recommends lossless, lossy or ZTR from an audit with two samples of the counters.
func Advise(in audit.Input, result *audit.Result) *Advice {
	t := counter.Measure(in.Devices...)
	e := evidence{findings: slices.DeleteFunc(slices.Clone(result.Findings), func(f audit.Finding) bool { return f.Severity == audit.Info })}
	var ports []counter.Rates
	for _, d := range in.Devices {
		ports = slices.AppendSeq(ports, maps.Values(t[d.Node]))
	}
	e.totals, e.busy = Sum(ports...), slices.ContainsFunc(ports, counter.Rates.Busy)
	e.pfc = in.Contract.Mode == contract.Lossless
	e.foreign = slices.ContainsFunc(in.Graph.Nodes, func(n *fabric.Node) bool { return !n.Host && n.Active() && !n.Written() })
	a := &Advice{Current: Option(in.Contract.Mode), Symptoms: e.symptoms(), NotClaimed: []string{
		"That any NIC supports ZTR because of its generation or firmware version. Only what a card reports counts.",
		"That this predicts a job's throughput, or holds at a larger scale or under another load than the one sampled.",
	}}
	if in.Contract.Control() == contract.ZTR {
		a.Current = ZTR
	}
	for _, d := range in.Devices {
		if !t.Complete(d.Node) {
			a.Unread = append(a.Unread, d.Node.Name)
		}
	}
	if n := len(a.Unread); n > 0 {
		a.NotClaimed = append(a.NotClaimed, fmt.Sprintf("Anything about the devices whose counters are missing or were reset: %d of %d, such as %s.",
			n, len(in.Devices), strings.Join(a.Unread[:min(n, 10)], ", ")))
	}
	a.ZTR, e.ztr = ztrSupport(in)
	a.Option, a.Act, a.Why = e.choose(a.Current)
	if a.Prove = proofs[a.Option]; a.Option != a.Current {
		a.Change = changes[a.Option]
	}
	return a
}

func (e evidence) symptoms() (lines []string) {
	var measured []string
	for _, m := range Measures {
		if _, ok := e.totals[m.Name]; ok {
			measured = append(measured, m.Title+" "+e.totals.Text(m.Name))
		}
	}
	if measured == nil {
		return []string{"No counter was read twice."}
	}
	lines = append(lines, "Per second, summed over all ports: "+strings.Join(measured, "; ")+".")
	for _, id := range slices.Concat(lossRules, pauseRules, []qos.Rule{qos.RulePauseStorm, qos.RuleNPSilent, qos.RuleCNPLost, qos.RuleCNPIgnored, qos.RuleZTRBlind, qos.RuleClassIdle, qos.RuleECNOvermarking}) {
		if f := e.first(id); f != nil {
			lines = append(lines, fmt.Sprintf("%s: %s (%s).", f.Device, f.Message, f.Rule))
		}
	}
	return lines
}

// fault is a finding that must be mended before the counters say anything about the design.
func (e evidence) fault() *audit.Finding {
	for i, f := range e.findings {
		if f.Rule == qos.RuleLinkErrors || f.Severity == audit.Error && !slices.Contains(lossRules, f.Rule) {
			return &e.findings[i]
		}
	}
	return nil
}

func (e evidence) choose(current Option) (_ Option, act bool, why string) {
	_, lossKnown := e.totals[Retransmits]
	_, pausesKnown := e.totals[PausesSent]
	loss, blocked := e.first(lossRules...) != nil, e.first(qos.RulePauseSource) != nil
	loop := e.totals[Marked] > 0 && e.totals[CNPsSent] > 0 && e.totals[CNPsHandled] > 0
	switch f := e.fault(); {
	case f != nil:
		return Undecided, true, fmt.Sprintf("Mend %s on %s first: %s. Until then the counters show that fault, and not the design.", f.Rule, f.Device, f.Message)
	case !e.busy:
		return Undecided, false, "No RoCE traffic was measured, so there is no evidence. Ask again while the real workload runs."
	case (loss || blocked) && e.foreign && e.ztr && current != ZTR:
		return ZTR, true, "Traffic suffers, and some switches cannot be changed. ZTR asks nothing of them, and every NIC reports that it can run it."
	case loss && !e.pfc && e.foreign:
		return Undecided, true, "Packets are lost, but PFC needs every hop and some switches cannot be changed. Ask their owner, or check the NICs for ZTR."
	case loss && !e.pfc:
		return Lossless, true, "The symptom is loss: NICs resend more than 1% of their packets. PFC on the data priority stops that, at the risk of head-of-line blocking."
	case loss:
		return current, true, "The symptom is loss although PFC is on, and dropping PFC would add to it. Check the headroom, the cable lengths and the watchdog's action."
	case !lossKnown:
		return Undecided, false, "No NIC reported its retransmits, so loss cannot be told from blocking. Add the hosts to the fabric."
	case blocked && loop:
		return Lossy, true, "The symptom is head-of-line blocking, not loss: pauses stop other traffic while retransmits are flat. Marks, CNPs and reactions all rise, so ECN can take over. Mend a slow receiver first if you can: without PFC it drops."
	case blocked && e.ztr:
		return ZTR, true, "The symptom is head-of-line blocking, not loss, and the ECN loop was not seen to close. Every NIC reports that it can run ZTR, which needs no marks."
	case blocked:
		return Undecided, true, "The symptom is head-of-line blocking, but the ECN loop was not seen to close, so nothing would slow the senders without PFC. Make it work first."
	case e.first(pauseRules...) != nil:
		return current, true, "PFC does work that ECN should do, and nothing is lost. Try a lower ECN minimum with lossless trial before changing the mode."
	case e.first(qos.RuleECNOvermarking) != nil:
		return current, true, "Marks slow the senders although the queues have room. Try a higher ECN minimum with lossless trial."
	case e.pfc && !pausesKnown:
		return Undecided, false, "No device reported its pauses, so blocking cannot be ruled out."
	}
	return current, false, "Under the load that was sampled, nothing shows harmful loss or blocking, so there is no reason to change."
}

// ztrSupport asks only the cards: NVIDIA names no generation for ZTR.
func ztrSupport(in audit.Input) (text string, ready bool) {
	var on, all int
	for _, n := range in.Graph.Nodes {
		if n.Host && n.Active() {
			all += len(n.RoCE)
		}
	}
	for _, d := range in.Devices {
		for _, port := range d.Node.RoCE {
			if d.State == nil || d.State.Port(port.Name) == nil {
				continue
			}
			if nic := d.State.Port(port.Name).NIC; nic != nil && slices.ContainsFunc(nic.NV, func(s qos.FirmwareSetting) bool {
				return s.Name == "USER_PROGRAMMABLE_CC" && s.Current.Is(1)
			}) {
				on++
			}
		}
	}
	if ready = all > 0 && on == all; ready {
		return fmt.Sprintf("All %d NIC ports report USER_PROGRAMMABLE_CC on now.", all), true
	}
	return fmt.Sprintf("%d of %d NIC ports report USER_PROGRAMMABLE_CC on now, so ZTR is not offered. The others have it off or did not say.", on, all), false
}

var changes = map[Option]string{
	Lossless: "mode: lossless\ncongestion: dcqcn\nwatchdog: true\n",
	Lossy:    "mode: lossy\ncongestion: dcqcn\n",
	ZTR:      "mode: lossy\ncongestion: ztr\n",
}

var proofs = map[Option][]string{
	Lossless: {
		"packet_seq_err and out_of_sequence stay flat on every host, and so do the switches' drops in the data class.",
		"rx_prioN_pause and tx_prioN_pause may rise on the hosts, for under 1% of the time.",
		"tx_pause_storm_error_events and the switches' watchdog counts stay flat.",
	},
	Lossy: {
		"np_ecn_marked_roce_packets and np_cnp_sent rise on receivers.",
		"rp_cnp_handled rises on senders, and rp_cnp_ignored stays flat.",
		"No port counts pauses. packet_seq_err stays bounded; if it keeps climbing, go back to lossless.",
	},
	ZTR: {
		"ZTR_CC_NUM_RTT rises on senders, and ZTR_CC_RTT_TIMEOUT_COUNTER stays flat.",
		"packet_seq_err stays bounded.",
	},
}
