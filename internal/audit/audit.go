// Package audit judges devices against a contract, and proves which NIC pairs are protected. It
// does no I/O and reads no clock.
package audit

import (
	"slices"
	"sync"

	"github.com/lossless-fabric/lossless/internal/audit/config"
	"github.com/lossless-fabric/lossless/internal/audit/counter"
	"github.com/lossless-fabric/lossless/internal/audit/path"
	"github.com/lossless-fabric/lossless/internal/audit/rule"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// The types that callers need from the packages below.
type (
	// Device is what is known of one device.
	Device = rule.Device
	// Finding is one fault of one device.
	Finding = rule.Finding
	// Severity is how much a finding matters.
	Severity = rule.Severity
	// Tally counts the devices by a rule's outcome on them.
	Tally = rule.Tally
	// Pairs counts NIC pairs by verdict.
	Pairs = path.Pairs
	// Verdict says whether traffic is protected.
	Verdict = path.Verdict
	// Trace is the paths between two hosts, hop by hop.
	Trace = path.Trace
	// Hop is one port of a Trace.
	Hop = path.Hop
)

// The severities.
const (
	Error   = rule.Error
	Warning = rule.Warning
	Info    = rule.Info
)

// Input is what an audit judges.
type Input struct {
	Contract *contract.Contract
	// Graph is nil where there is no fabric document; the Devices then come from Offline.
	Graph *fabric.Graph
	// Devices that are not active are ignored. One of the Graph that is left out gets no findings,
	// and paths through it are unknown.
	Devices []Device
	// Migrating says that the Devices' intents hold an old and a new contract at once.
	Migrating bool
}

// Result is an audit's outcome.
type Result struct {
	// Findings are ranked by the pairs that they expose, then by severity. It is never nil.
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
	// Pairs is nil without a fabric.
	Pairs  *Pairs   `json:"pairs,omitempty"`
	Unread []string `json:"unread,omitempty" doc:"The devices that could not be read"`
	Rules  []Tally  `json:"rules"`

	proof *path.Proof
}

// Summary counts devices and findings.
type Summary struct {
	Devices   int `json:"devices"`
	Compliant int `json:"compliant" doc:"Devices whose classes and PFC were read, and that have no finding above info"`
	Errors    int `json:"errors"`
	Warnings  int `json:"warnings"`
	Infos     int `json:"infos"`
	Unknown   int `json:"unknown" doc:"The infos that stand for missing evidence"`
}

// Count adds a finding n times, or takes it out for -1.
func (s *Summary) Count(f Finding, n int) {
	*[...]*int{&s.Infos, &s.Warnings, &s.Errors}[f.Severity.Rank()] += n
	if f.Unknown {
		s.Unknown += n
	}
}

// Failed reports whether there is a finding above info. If not, Unread may still be non-empty.
func (r *Result) Failed() bool { return r.Summary.Errors+r.Summary.Warnings > 0 }

// Run judges every rule.
func Run(in Input) *Result {
	r := &Result{}
	subjects := judgeEach(in)
	for _, s := range subjects {
		if s.State == nil {
			r.Unread = append(r.Unread, s.Node.Name)
		}
	}
	r.Summary.Devices = len(subjects)
	config.Compare(subjects)
	if in.Graph != nil {
		r.proof, subjects = path.Prove(in.Graph, in.Contract, subjects)
		r.Pairs = &r.proof.Pairs
	}
	counter.Check(in.Graph, subjects)
	for _, s := range subjects {
		if s.State != nil && !slices.ContainsFunc(s.Findings(), func(f *Finding) bool { return f.Severity != Info || f.Blind() }) {
			r.Summary.Compliant++
		}
	}
	r.Findings, r.Rules = rule.Close(subjects)
	for _, f := range r.Findings {
		r.Summary.Count(f, 1)
	}
	return r
}

// Pair gives the verdict on two NICs, each named by a cabled host port or its bond.
func (r *Result) Pair(a, b fabric.End) (Verdict, error) { return r.proof.Pair(a, b) }

// Trace follows traffic between two hosts, each written host or host:port.
func (r *Result) Trace(from, to string) (*Trace, error) { return r.proof.Trace(from, to) }

// prepare works out what a device is held to, and reports whether it can be judged.
func prepare(in Input, d Device) (*rule.Subject, bool) {
	s := &rule.Subject{Device: d, Migrating: in.Migrating}
	if d.State == nil {
		text := "the device was not read"
		if d.Err != nil {
			text += ": " + d.Err.Error()
		}
		for _, r := range rule.All() {
			s.Record(rule.Unknown, r.ID)
		}
		s.Raise(rule.Note{Rule: qos.RuleDeviceUnread, What: "the device", Text: text, Unknown: true})
		return s, false
	}
	s.Record(rule.Pass, qos.RuleDeviceUnread, qos.RuleContractValid)
	s.Settings = in.Contract.At(contract.Place{Node: d.Node, ASIC: d.State.ASIC})
	if d.Intent.Ports == nil {
		var err error
		if s.Intent, err = in.Contract.Intent(d.Node, d.State); err != nil {
			s.Raise(rule.Note{Rule: qos.RuleContractValid, What: "the overrides", Text: err.Error()})
			return s, false
		}
	}
	s.State = operational(d.State, d.Observation)
	unobserved := &qos.PortStatus{}
	s.Ports = make([]rule.Port, 0, len(s.Intent.Ports))
	for i := range s.State.Ports {
		have := &s.State.Ports[i]
		if want := s.Intent.Ports[have.Name]; want != nil {
			p := rule.Port{Port: have, Want: want, Status: unobserved}
			if d.Observation != nil && d.Observation.Ports[have.Name] != nil {
				p.Status = d.Observation.Ports[have.Name]
			}
			s.Ports = append(s.Ports, p)
		}
	}
	if in.Graph == nil && len(s.Ports) == 0 {
		withoutPorts(s)
	}
	return s, true
}

// operational returns the state with the PFC that ports were seen to run. A link that is down runs none.
func operational(configured *qos.State, o *qos.Observation) *qos.State {
	if o == nil {
		return configured
	}
	state := configured
	for i, p := range configured.Ports {
		seen := o.Ports[p.Name]
		if seen == nil || !seen.PFC.Set || !seen.Up.Or(true) || seen.PFC.V == p.PFC() {
			continue
		}
		on, profile := seen.PFC.V, *p.Profile
		if !p.DCBX.Willing {
			// Static PFC that is on in one direction only can be shown as on.
			if on&p.PFC() == p.PFC() {
				continue
			}
			on &= p.PFC()
		}
		profile.SendsPause, profile.ObeysPause, profile.Classes = on, on, slices.Clone(p.Classes)
		for j, c := range profile.Classes {
			if gained := on &^ p.PFC(); c.Priority.Set && gained.Has(c.Priority.V) && (p.NIC != nil || p.DCBX.Offered.Has(c.Priority.V)) {
				profile.Classes[j].Lossless, profile.Classes[j].StoppedBy = true, qos.Prios(c.Priority.V)
			}
		}
		if state == configured {
			state = new(*configured)
			state.Ports = slices.Clone(configured.Ports)
		}
		state.Ports[i].Profile = &profile
	}
	if state != configured {
		state.Compact()
	}
	return state
}

// judgeEach runs the rules that concern one device, on all cores.
func judgeEach(in Input) []*rule.Subject {
	devices := slices.DeleteFunc(slices.Clone(in.Devices), func(d Device) bool { return !d.Node.Active() || !d.Node.Read() })
	subjects := make([]*rule.Subject, len(devices))
	var workers sync.WaitGroup
	cores := min(cpu.Cores(), len(devices))
	for first := range cores {
		workers.Go(func() {
			for i := first; i < len(devices); i += cores {
				var judged bool
				if subjects[i], judged = prepare(in, devices[i]); judged {
					config.Check(subjects[i], in.Contract)
				}
			}
		})
	}
	workers.Wait()
	return subjects
}
