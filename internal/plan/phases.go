package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/migrate"
	"github.com/lossless-fabric/lossless/internal/portname"
)

// Phase is one phase of a plan. Its changes and waves are those of the plan that bear its number.
type Phase struct {
	Number int `json:"number"`
	migrate.Phase
	Disruption device.Disruption `json:"disruption"`
	Invariant  *migrate.Verdict  `json:"invariant,omitempty" doc:"Absent where the phase only waits, or nothing is protected yet"`
	Manual     []Manual          `json:"manual,omitempty" doc:"What a person must do on devices that are not ours to write"`
	// Devices holds those that change in the phase.
	Devices []Device `json:"devices"`
}

// In returns a phase as a plan of its own, or p itself for 0. It shares p's changes.
func (p *Plan) In(number int) *Plan {
	if number == 0 {
		return p
	}
	phase := &p.Phases[number-1]
	return &Plan{
		Summary: Summary{Changed: len(phase.Devices), Disruption: phase.Disruption}, Hash: p.Hash, Changes: p.Changes, Devices: phase.Devices,
		Waves: slices.DeleteFunc(slices.Clone(p.Waves), func(w Wave) bool { return w.Phase != number }),
	}
}

// Pending reports whether the plan has anything to do, if only for people.
func (p *Plan) Pending() bool { return p.Changed > 0 || len(p.Phases) > 0 }

// Met reports whether each device was compared and needs nothing. One that is left alone was not compared.
func (p *Plan) Met() bool { return !p.Pending() && p.Unchanged == len(p.Devices) }

// Guarded reports whether the plan is a migration that live traffic depends on.
func (p *Plan) Guarded() bool { return len(p.Phases) > 0 && p.Migration.Guarded }

// Safe checks that a rollout of the plan keeps traffic protected, or that the loss is accepted.
func (p *Plan) Safe(accepted bool) error {
	if p.Guarded() && p.Refused+p.Unread > 0 {
		var names []string
		for _, d := range p.Devices {
			if d.Status == Refused || d.Status == Unread {
				names = append(names, d.Name)
			}
		}
		return fmt.Errorf("a migration needs every active device, and %s could not be planned: mend that, set state: out-of-service, or plan with --direct for a maintenance window", Hostlist(names))
	}
	if p.Migration == nil || len(p.Migration.Risks) == 0 || accepted {
		return nil
	}
	var reasons []string
	for _, r := range p.Migration.Risks {
		reasons = append(reasons, r.Message)
	}
	return errors.New("no order keeps RoCE traffic protected: " + strings.Join(reasons, "; ") + ". Consent with --accept-unprotected")
}

// join makes one plan of the phases' plans, which all hold the same devices.
func join(phases []Phase, parts []*Plan) *Plan {
	p := &Plan{Summary: parts[0].Summary, Changes: []Change{}, Waves: []Wave{}, Devices: slices.Clone(parts[0].Devices), Phases: phases}
	p.Changed, p.Unchanged = 0, p.Changed+p.Unchanged
	changed := map[string]bool{}
	for i, part := range parts {
		phase, offset := &p.Phases[i], len(p.Changes)
		phase.Number, phase.Disruption, phase.Devices = i+1, part.Disruption, []Device{}
		p.Disruption = device.Worst(p.Disruption, part.Disruption)
		for _, c := range part.Changes {
			c.Phase = phase.Number
			p.Changes = append(p.Changes, c)
		}
		for _, w := range part.Waves {
			w.Phase = phase.Number
			p.Waves = append(p.Waves, w)
		}
		for j, d := range part.Devices {
			if d.Status != Changed {
				continue
			}
			d.Change += offset
			if phase.Devices = append(phase.Devices, d); !changed[d.Name] {
				changed[d.Name], p.Devices[j] = true, d
				p.Changed, p.Unchanged = p.Changed+1, p.Unchanged-1
			}
		}
		p.Warnings = append(p.Warnings, part.Warnings...)
	}
	p.Warnings = portname.Sorted(p.Warnings)
	return p
}
