package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// citedPorts bounds a finding's evidence: its ports have one fault, so a few stand for all.
const citedPorts = 3

// Explain fills in Evidence and Remedy on those of the findings that are about d, whose native
// config is native. It needs only d's Node, and its Intent where that is not the contract's.
//
// A remedy is given only if the config that it leads to no longer has the finding. It is the part
// of the device's plan that concerns the finding where that is enough, and else the whole plan.
func Explain(c *contract.Contract, d Device, native conf.Config, findings []Finding) {
	if d.Node.Spec == nil {
		return
	}
	e := explainer{spec: d.Node.Spec, contract: c, device: Device{Node: d.Node, Intent: d.Intent}, config: native, citeNow: d.Node.Spec.Cite(native)}
	for i := range findings {
		f := &findings[i]
		if f.Device != d.Node.Name || f.Topic == "" {
			continue
		}
		ports := f.Ports
		if len(ports) == 0 {
			ports = []string{""}
		}
		if cited := cite(e.citeNow, ports[:min(len(ports), citedPorts)], f.Topic); len(cited) > 0 {
			f.Evidence = strings.TrimRight(e.spec.Format(cited), "\n")
		}
		if !f.Unknown && f.Severity != Info {
			e.remedy(f, ports)
		}
	}
}

type explainer struct {
	spec     *device.Spec
	contract *contract.Contract
	device   Device
	config   conf.Config
	// citeNow cites the config, and citePlanned the one that the whole plan leads to.
	citeNow, citePlanned device.Citer

	// These are set by plan.
	planned bool
	// before is what the device has now, and configured what its settings alone would give it.
	before, configured []Finding
	whole              fix
	refusal            error
	// running is set by withoutBootJob.
	running *fix
}

// fix is other settings, the commands that lead there, and what is still wrong then.
type fix struct {
	settings conf.Tree
	change   device.Change
	left     []Finding
}

func (x fix) cures(f *Finding) bool {
	return len(x.change.Steps) > 0 && !slices.ContainsFunc(x.left, func(left Finding) bool {
		return left.Severity != Info && left.Rule == f.Rule && (left.Key == f.Key || left.Message == f.Message)
	})
}

func cite(from device.Citer, ports []string, topic qos.Topic) conf.Tree {
	all := conf.Tree{}
	for _, port := range ports {
		maps.Copy(all, from(port, topic))
	}
	return all
}

func (e *explainer) judge(state *qos.State) []Finding {
	d := e.device
	d.State = state
	return Run(Input{Contract: e.contract, Devices: []Device{d}}).Findings
}

func (e *explainer) try(to device.Realized) (fix, error) {
	change, err := e.spec.Diff(e.config, to.Settings, e.device.Intent.Knobs)
	if err != nil {
		return fix{}, err
	}
	if to.State == nil {
		to.State = &qos.State{}
		if *to.State, err = e.spec.Parse(e.config.With(to.Settings)); err != nil {
			return fix{}, err
		}
	}
	return fix{to.Settings, change, e.judge(to.State)}, nil
}

func (e *explainer) plan() error {
	state, err := e.spec.Parse(e.config)
	if err != nil {
		return err
	}
	if e.device.Intent.Ports == nil {
		if e.device.Intent, err = e.contract.Intent(e.device.Node, &state); err != nil {
			return err
		}
	}
	// A fragment's made-up port cannot be named in a command.
	if state.Port("*") != nil || state.Host != nil && state.Host.ManagedBy != "" || len(e.device.Intent.Ports) == 0 {
		return nil
	}
	e.before = e.judge(&state)
	if e.configured = e.before; len(e.config.Derived) > 0 {
		if state, err = e.spec.Parse(e.config.With(e.config.Settings)); err != nil {
			return err
		}
		e.configured = e.judge(&state)
	}
	realized, err := e.spec.Realize(e.config, e.device.Intent)
	if err == nil {
		e.whole, err = e.try(realized)
	}
	return err
}

func (e *explainer) remedy(f *Finding, ports []string) {
	if !e.planned {
		e.planned, e.refusal = true, e.plan()
	}
	// What the config alone does not show, no other config can be shown to cure.
	same := func(other Finding) bool { return other.Rule == f.Rule && other.Message == f.Message }
	if !slices.ContainsFunc(e.before, same) {
		return
	}
	if e.refusal != nil && f.Advice == "" {
		f.Advice = "no plan can fix this device: " + e.refusal.Error()
	}
	if !e.whole.cures(f) {
		return
	}
	chosen, related := e.narrow(f, ports)
	// Any planned config lacks what the device derived, so an unrelated change would seem to cure that.
	if !related && !slices.ContainsFunc(e.configured, same) {
		return
	}
	if chosen.writesFiles() {
		if chosen = e.withoutBootJob(); !chosen.cures(f) || chosen.writesFiles() {
			f.Advice = cmp.Or(f.Advice, "roll out the contract to install the boot job: the plan lists its files, and render writes them")
			return
		}
	}
	var lines []string
	for _, step := range chosen.change.Steps {
		lines = append(lines, strings.TrimRight(step.Text, "\n"))
	}
	f.Remedy = strings.Join(lines, "\n")
	if f.Advice == "" {
		f.Advice = cautions[chosen.change.Disruption()]
		if e.device.Node.Host && slices.ContainsFunc(chosen.left, func(left Finding) bool { return isLostAtBoot(left) && !left.Unknown }) {
			f.Advice = strings.TrimPrefix(f.Advice+"; the fix lasts until a reboot, and a rollout makes it stay", "; ")
		}
	}
}

func isLostAtBoot(f Finding) bool { return f.Rule == qos.RuleConfigPersistent }

func (x fix) writesFiles() bool {
	return slices.ContainsFunc(x.change.Steps, func(s device.Step) bool { return s.File != "" })
}

// withoutBootJob is the plan for a host's running settings alone: whole files are not for pasting.
func (e *explainer) withoutBootJob() fix {
	if e.running != nil {
		return *e.running
	}
	e.running = &fix{}
	in := e.device.Intent
	if in.Host != nil {
		in.Host = new(*in.Host)
		in.Host.Persist = false
	}
	if realized, err := e.spec.Realize(e.config, in); err == nil {
		*e.running, _ = e.try(realized) // a failure cures nothing
	}
	return *e.running
}

// narrow returns the part of the plan that touches the finding's topic if that cures it, and else
// the whole. related says whether the plan touches the topic at all.
func (e *explainer) narrow(f *Finding, ports []string) (x fix, related bool) {
	patch, concerned := conf.Diff(e.config.Settings, e.whole.settings), conf.Tree{}
	if e.citePlanned == nil {
		e.citePlanned = e.spec.Cite(e.config.With(e.whole.settings))
	}
	// Where ports share a policy the first already names all that must change.
	for _, some := range [][]string{ports[:1], ports[1:]} {
		maps.Copy(concerned, cite(e.citeNow, some, f.Topic))
		maps.Copy(concerned, cite(e.citePlanned, some, f.Topic))
		part := slices.DeleteFunc(slices.Clone(patch), func(entry conf.Entry) bool { return concerned.Entry(entry.Path).Absent })
		if related = len(part) > 0; len(part) == len(patch) {
			break
		}
		if !related || len(some) == 0 {
			continue
		}
		if x, err := e.try(device.Realized{Settings: part.Apply(e.config.Settings)}); err == nil && x.cures(f) && !e.worsens(x) {
			return x, true
		}
	}
	return e.whole, related
}

var cautions = map[device.Disruption]string{
	device.Loss:   "these commands can drop packets for a moment",
	device.Flap:   "these commands flap links",
	device.Reboot: "these commands reboot the device",
}

// worsens reports whether a fix brings a finding that the device does not have now, other than that it will not last.
func (e *explainer) worsens(x fix) bool {
	return slices.ContainsFunc(x.left, func(left Finding) bool {
		return left.Severity != Info && !isLostAtBoot(left) && !slices.ContainsFunc(e.before, func(b Finding) bool { return b.Key == left.Key })
	})
}
