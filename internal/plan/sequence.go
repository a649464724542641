package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/migrate"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Sequence plans devices through the phases of a route. Workers may call Add and Leave at once.
type Sequence struct {
	in      migrate.Input
	route   migrate.Route
	options Options
	// builders and after are by phase, and after then by Node.Index.
	builders []Builder
	after    [][]*qos.State
}

// NewSequence starts with every device as it is.
func NewSequence(in migrate.Input, route migrate.Route, o Options) *Sequence {
	s := &Sequence{in: in, route: route, options: o, builders: make([]Builder, len(route.Phases))}
	for range route.Phases {
		s.after = append(s.after, slices.Clone(in.States))
	}
	return s
}

// Intent is what a phase asks of a device.
func Intent(c *contract.Contract, phase migrate.Phase, n *fabric.Node, state *qos.State) (qos.Intent, error) {
	want, err := c.Intent(n, state)
	if err != nil {
		return want, err
	}
	return phase.Stage.Intent(n, state, want), nil
}

// Leave records a device that no phase will change.
func (s *Sequence) Leave(n *fabric.Node, status Status, reason string) {
	for i := range s.builders {
		s.builders[i].Leave(n.Name, status, reason)
	}
}

// Add plans a device, each phase from the config that the last would leave. keep stores the first
// change, the only one that is made from what was read: later phases are planned again in their turn.
func (s *Sequence) Add(n *fabric.Node, c conf.Config, read Stored, keep func(Edit, qos.Intent, *Stored) error) error {
	edits, intents, err := s.walk(n, c, 0)
	if last := len(s.route.Phases) - 1; err != nil && !s.route.Guarded && last > 0 {
		// No traffic depends on the order, so a device that cannot stop part way goes in one step.
		edits, intents, err = s.walk(n, c, last)
	}
	if errors.Is(err, ErrAuditOnly) {
		s.Leave(n, Excluded, err.Error())
		return nil
	} else if err != nil {
		s.Leave(n, Refused, err.Error())
		return nil
	}
	state, first := s.in.States[n.Index], true
	for i, edit := range edits {
		stored := read
		if len(edit.Steps) > 0 && first {
			edit.Defaults = append(s.in.Contract.At(contract.Place{Node: n, ASIC: state.ASIC}).Defaults(), edit.Defaults...)
			if err := keep(edit, intents[i], &stored); err != nil {
				return err
			}
			first = false
		}
		s.builders[i].Add(n.Name, state, edit, stored)
		if len(edit.Steps) > 0 {
			state = new(edit.After)
		}
		s.after[i][n.Index] = state
	}
	return nil
}

func (s *Sequence) walk(n *fabric.Node, c conf.Config, from int) (edits []Edit, intents []qos.Intent, err error) {
	edits, intents = make([]Edit, len(s.route.Phases)), make([]qos.Intent, len(s.route.Phases))
	state, last := s.in.States[n.Index], -1
	for i, phase := range s.route.Phases {
		if phase.Kind.Waits() || i < from {
			continue
		}
		if intents[i], err = Intent(s.in.Contract, phase, n, state); err != nil {
			return nil, nil, err
		}
		// Most phases ask nothing new of a device, and realizing twice equals once.
		if last >= 0 && reflect.DeepEqual(intents[i], intents[last]) {
			if edits[i] = edits[last]; len(edits[last].Steps) > 0 {
				edits[i] = unchanged(*n.Spec, state)
			}
			continue
		}
		last = i
		if edits[i], err = ToIntent(*n.Spec, c, state, intents[i], s.options); err != nil {
			if len(edits) > 1 && s.route.Guarded && !errors.Is(err, ErrAuditOnly) {
				err = fmt.Errorf("in the %s phase: %w", phase.Kind, err)
			}
			return nil, nil, err
		}
		if len(edits[i].Steps) > 0 && i < len(edits)-1 {
			c, state = c.With(edits[i].Patch.Apply(c.Settings)), &edits[i].After
		}
	}
	return edits, intents, nil
}

// Plan checks each phase against the invariant, and drops those that have nothing to do. specs
// gives the example for hosts of an unknown platform.
func (s *Sequence) Plan(r *Redundancy, shape fabric.Shape, specs device.Specs) *Plan {
	route, manual := s.route, s.manualSteps(specs)
	verdicts := make([]*migrate.Verdict, len(route.Phases))
	var checks sync.WaitGroup
	var phases []Phase
	var parts []*Plan
	var idle *Plan
	for i, phase := range route.Phases {
		part := s.builders[i].Plan(r, shape)
		if idle = part; part.Changed == 0 && manual[i] == nil && !phase.Kind.Waits() {
			continue
		}
		at := len(phases)
		checks.Go(func() { verdicts[at] = s.check(i) })
		phases, parts = append(phases, Phase{Phase: phase, Manual: manual[i]}), append(parts, part)
	}
	checks.Wait()
	for i := range phases {
		phases[i].Invariant = verdicts[i]
	}
	for len(phases) > 0 && phases[len(phases)-1].Kind.Waits() {
		phases, parts = phases[:len(phases)-1], parts[:len(parts)-1]
	}
	for _, phase := range phases {
		if v := phase.Invariant; v != nil && v.Broken > 0 && !s.options.Direct && route.Risks == nil {
			route.Risks = []migrate.Risk{{Reason: migrate.Breached, Message: fmt.Sprintf("%d of %d links would lose a protection, such as %s", v.Broken, v.Links, v.Breaches[0])}}
		}
	}
	p := idle
	switch {
	case len(phases) == 0:
	case len(phases) == 1 && (!route.Guarded || len(route.Phases) == 1):
		p = parts[0]
		if p.Invariant = phases[0].Invariant; route.Risks != nil {
			p.Migration = &route
		}
	default:
		p = join(phases, parts)
		p.Migration = &route
	}
	p.Seal()
	return p
}

func (s *Sequence) check(i int) *migrate.Verdict {
	phase := s.route.Phases[i]
	if phase.Kind.Waits() || s.route.Promised == nil {
		return nil
	}
	step := migrate.Step{Graph: s.in.Graph, Before: slices.Clone(s.in.States), After: s.after[i], Promised: s.route.Promised, Live: phase.Live, Idle: phase.Idle}
	if i > 0 {
		step.Before = slices.Clone(s.after[i-1])
	}
	for _, n := range s.in.Graph.Nodes {
		if len(s.route.Phases) > 1 && !Ours(n, s.in.States[n.Index]) {
			step.Before[n.Index] = nil // what a person will make of it is checked when the phase starts
		}
	}
	return new(migrate.Check(step))
}

// Ours reports whether a device is written by us.
func Ours(n *fabric.Node, state *qos.State) bool {
	return n.Written() && (state == nil || state.Host == nil || state.Host.ManagedBy == "")
}
