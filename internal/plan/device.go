// Package plan works out what a rollout will do: each device's native change and its undo, what
// that disrupts, and the waves. It does no I/O and reads no clock.
package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Change is a native change with its undo. Devices that get the same one share it.
type Change struct {
	Phase    int      `json:"phase,omitempty"`
	Platform string   `json:"platform"`
	Devices  []string `json:"devices"`
	// Replaces is the device's own lines that the steps overwrite or remove.
	Replaces string        `json:"replaces,omitempty"`
	Steps    []device.Step `json:"steps"`
	Undo     []device.Step `json:"undo"`
	// Disruption is the worst of both directions.
	Disruption   device.Disruption `json:"disruption"`
	Irreversible []string          `json:"irreversible,omitempty"`
	Defaults     []string          `json:"defaults,omitempty"`
	Warnings     []string          `json:"warnings,omitempty"`
	Names        []Name            `json:"names,omitempty" doc:"What the placeholders in the texts stand for, where the devices differ only in such names"`
}

// Edit is the change of one device, with what a push needs to make it.
type Edit struct {
	Change
	Patch conf.Patch
	// After is the state that the device will have.
	After qos.State
	own   device.Names
}

// Options are the operator's declarations.
type Options struct {
	// Outage declares a window in which links may stay down until both ends match.
	Outage    bool `json:"outage,omitempty" doc:"Allow MTU changes on OSPF, IS-IS, MLAG and vPC links"`
	Direct    bool `json:"direct,omitempty" doc:"Skip the phases of a migration, for a maintenance window"`
	SpareDSCP int  `json:"spare_dscp,omitempty" minimum:"0" maximum:"63" doc:"The DSCP to go through where one in use changes priority"`
}

// ToIntent plans the smallest change that meets an intent. An error is a refusal.
func ToIntent(spec device.Spec, c conf.Config, state *qos.State, in qos.Intent, o Options) (Edit, error) {
	if state.Host != nil && state.Host.ManagedBy != "" {
		return Edit{}, fmt.Errorf("%w: %s manages its NICs and would undo a push", ErrAuditOnly, state.Host.ManagedBy)
	}
	if len(in.Ports) == 0 && in.Host == nil && len(in.Knobs) == 0 { // as a phase that is for other devices
		return unchanged(spec, state), nil
	}
	var missing []string
	for name := range in.Ports {
		if state.Port(name) == nil {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return Edit{}, fmt.Errorf("the device has no port %s: correct the fabric document", portname.Fold(missing))
	}
	realized, err := spec.Realize(c, in)
	if err != nil {
		return Edit{}, err
	}
	edit, err := toRealized(spec, c, state, realized, in.Knobs, o)
	if err != nil {
		return edit, err
	}
	if gaps := qos.Unmet(&edit.After, in); len(gaps) > 0 {
		return Edit{}, fmt.Errorf("no change that this driver can make meets the contract: %s", gaps[0])
	}
	edit.Defaults, edit.Warnings = realized.Defaults, slices.Concat(realized.Warnings, edit.Warnings, foreignPFC(&edit.After, in))
	return edit, nil
}

// ErrAuditOnly marks a device that is left alone by design, which is not a refusal.
var ErrAuditOnly = errors.New("audit only")

// ToSettings plans the way to given settings, such as an earlier snapshot's. An error is a refusal.
func ToSettings(spec device.Spec, c conf.Config, state *qos.State, target conf.Tree, knobs qos.Knobs, o Options) (Edit, error) {
	return toRealized(spec, c, state, device.Realized{Settings: target}, knobs, o)
}

func unchanged(spec device.Spec, state *qos.State) Edit {
	return Edit{Change: Change{Platform: spec.Name, Disruption: device.None}, After: *state}
}

func toRealized(spec device.Spec, c conf.Config, state *qos.State, realized device.Realized, knobs qos.Knobs, o Options) (Edit, error) {
	target := realized.Settings
	edit := unchanged(spec, state)
	if edit.Patch = conf.Diff(c.Settings, target); len(edit.Patch) == 0 {
		return edit, nil
	}
	forward, err := spec.Diff(c, target, knobs)
	if err != nil || len(forward.Steps) == 0 {
		return edit, err
	}
	back, err := spec.Diff(c.With(target), c.Settings, knobs)
	if err != nil {
		return edit, fmt.Errorf("the change could not be undone: %w", err)
	}
	if realized.State != nil {
		edit.After = *realized.State
	} else if edit.After, err = spec.Parse(c.With(target)); err != nil {
		return edit, err
	}
	if ports := mtuMustMatch(state, &edit.After); ports != nil {
		text := fmt.Sprintf("the MTU changes on %s, where OSPF, IS-IS, MLAG or vPC stays down until both ends match", portname.Fold(ports))
		if !o.Outage {
			return edit, errors.New(text + ": declare an outage window with --outage-window")
		}
		edit.Warnings = append(edit.Warnings, text)
	}
	replaced := conf.Tree{}
	for _, e := range edit.Patch {
		replaced.Put(c.Settings.Entry(e.Path))
	}
	if len(replaced) > 0 {
		edit.Replaces = strings.TrimRight(spec.Format(replaced), "\n")
	}
	edit.Steps, edit.Undo, edit.own = forward.Steps, back.Steps, forward.Names
	edit.Disruption = device.Worst(forward.Disruption(), back.Disruption())
	edit.Warnings = append(edit.Warnings, forward.Warnings...)
	for _, step := range forward.Steps {
		if step.Irreversible != "" {
			edit.Irreversible = append(edit.Irreversible, step.Irreversible)
		}
	}
	return edit, nil
}

func mtuMustMatch(before, after *qos.State) (ports []string) {
	for _, was := range before.Ports {
		if will := after.Port(was.Name); will != nil && was.Flags.Has(qos.IGP|qos.MLAG|qos.PeerLink) && will.MTU != was.MTU {
			ports = append(ports, was.Name)
		}
	}
	return ports
}

func foreignPFC(after *qos.State, in qos.Intent) []string {
	var foreign qos.PrioSet
	for name, want := range in.Ports {
		if len(want.Classes) > 0 {
			foreign |= after.Port(name).PFC() &^ want.Lossless()
		}
	}
	if foreign == 0 {
		return nil
	}
	return []string{fmt.Sprintf("PFC stays on for priority %s, which the contract does not name: declare it under classes, or set other_pfc: off", foreign)}
}

// Hit is the ports that a change or its undo disrupts.
type Hit struct {
	All   bool     `json:"all,omitempty"`
	Ports []string `json:"ports,omitempty"`
}

// Hit returns the ports that either direction disrupts.
func (c *Change) Hit() Hit {
	ports, all := device.Change{Steps: slices.Concat(c.Steps, c.Undo)}.Hits(device.Loss)
	return Hit{All: all, Ports: ports}
}

// Any reports whether anything is disrupted.
func (h Hit) Any() bool { return h.All || len(h.Ports) > 0 }

// Has reports whether a port is disrupted.
func (h Hit) Has(port string) bool {
	_, found := slices.BinarySearchFunc(h.Ports, port, portname.Compare)
	return h.All || found
}
