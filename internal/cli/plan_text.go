package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/service"
)

func affectedHosts(p *plan.Plan) []string {
	hosts := []string{}
	for _, w := range p.Waves {
		hosts = append(hosts, w.Hosts...)
	}
	return append([]string{}, portname.Sorted(hosts)...)
}

// plan writes a plan for review. With undo, it adds the way back.
func (s *screen) plan(p service.PlanView, undo bool) {
	goal := fmt.Sprint("contract version ", p.Contract)
	if p.Request.Draft != "" {
		goal = "a contract that is not stored"
	}
	if p.Request.Restore != "" {
		goal = "back to snapshot " + p.Request.Restore
	}
	s.line("%s for %s, %s", s.paint(bold, "Plan "+p.ID), p.Fabric, goal)
	s.changesAndFiles(p.Plan, undo)
	s.untouched(p.Plan)
	s.waves(p.Waves)
	s.phases(p.Plan)
	s.line("")
	s.planWarnings(p.Plan)
	counts := fmt.Sprintf("%d unchanged", p.Unchanged)
	for _, part := range []struct {
		n    int
		word string
	}{{p.Refused, "refused"}, {p.Unread, "not read"}} {
		if part.n > 0 {
			counts += fmt.Sprintf(", %d %s", part.n, part.word)
		}
	}
	switch {
	case p.Pending():
		s.line("%s %d to change, %s. Disruption: %s.", s.paint(bold, "Plan:"), p.Changed, counts, s.disruption(p.Disruption))
	case p.Refused+p.Unread > 0 || p.Unchanged == 0: // green would vouch for devices that were only left alone
		s.line("%s %s.", s.paint(yellow, "No changes planned:"), counts)
	default:
		s.line("%s %s.", s.paint(green, "No changes."), counts)
	}
}

func (s *screen) howToApply(p service.PlanView) {
	if !p.Pending() || p.Safe(true) != nil || p.Request.Draft != "" {
		return
	}
	flags := ""
	if p.Disruption.Exceeds(device.None) {
		flags += " --allow " + string(p.Disruption)
	}
	if p.Refused > 0 {
		flags += " --partial"
	}
	if p.Safe(false) != nil {
		flags += " --accept-unprotected"
	}
	s.line("To carry it out: lossless apply %s --plan %s%s", p.Fabric, p.ID, flags)
}

func (s *screen) disruption(d device.Disruption) painted {
	d = device.Worst(d)
	return s.paint(map[device.Disruption]colour{device.None: green, device.Loss: yellow, device.Flap: red, device.Reboot: red}[d], string(d))
}

func (s *screen) change(c plan.Change, undo bool) {
	s.line("\n%s %s  %s, %s, disruption: %s", s.paint(yellow, "~"), s.paint(bold, plan.Hostlist(c.Devices)), c.Platform, count(len(c.Devices), "device"), s.disruption(c.Disruption))
	s.block(red, "    - ", c.Replaces)
	s.steps(green, "    + ", c.Steps)
	if undo {
		s.line("    %s", s.paint(dim, "undo:"))
		s.steps(cyan, "      ", c.Undo)
	}
	s.names(c.Names)
	s.notes(c.Defaults, c.Warnings, c.Irreversible)
}

// steps writes commands, and what a run of them disrupts after the last of the run.
func (s *screen) steps(c colour, prefix string, steps []device.Step) {
	var ports []string
	for i, step := range steps {
		if s.block(c, prefix, step.Text); !step.Disruption.Exceeds(device.None) {
			continue
		}
		ports = append(ports, step.Ports...)
		if i+1 < len(steps) && steps[i+1].Disruption == step.Disruption && (len(steps[i+1].Ports) == 0) == (len(step.Ports) == 0) {
			continue
		}
		where := "every port"
		if len(ports) > 0 {
			where = portname.Fold(ports)
		}
		s.line("      %s", s.paint(yellow, fmt.Sprintf("! %s on %s", step.Disruption, where)))
		ports = nil
	}
}

func (s *screen) notes(defaults, warnings, irreversible []string) {
	for _, text := range defaults {
		s.line("    %s", s.paint(dim, "default: "+text))
	}
	for _, text := range warnings {
		s.line("    %s %s", s.paint(yellow, "warning:"), text)
	}
	for _, text := range irreversible {
		s.line("    %s %s", s.paint(red, "cannot be undone:"), text)
	}
}

// byText groups names under the texts that they share, in the order first met.
type byText struct {
	texts []string
	names map[string][]string
}

func (g *byText) add(text, name string) {
	if g.names == nil {
		g.names = map[string][]string{}
	}
	if g.names[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.names[text] = append(g.names[text], name)
}

// untouched lists the devices that are refused, unread or left out, and why.
func (s *screen) untouched(p *plan.Plan) {
	for _, kind := range []struct {
		status plan.Status
		mark   string
		tone   colour
	}{{plan.Refused, "x", red}, {plan.Unread, "?", yellow}, {plan.Excluded, "=", dim}} {
		var g byText
		for _, d := range p.Devices {
			if d.Status == kind.status {
				g.add(d.Reason, d.Name)
			}
		}
		for i, reason := range g.texts {
			if i == 0 {
				s.line("")
			}
			s.line("%s %s  %s: %s", s.paint(kind.tone, kind.mark), s.paint(bold, plan.Hostlist(g.names[reason])), s.paint(kind.tone, string(kind.status)), reason)
		}
	}
}

func (s *screen) waves(waves []plan.Wave) {
	var rows [][]string
	var phases []int
	for i, w := range waves {
		phases = append(phases, w.Phase)
		rows = append(rows, []string{waveName(i+1, w), plan.Hostlist(w.Devices), string(device.Worst(w.Disruption)), cmp.Or(plan.Hostlist(w.Hosts), "-")})
	}
	if rows != nil {
		s.line("")
		heading, rows := phaseColumn([]string{"WAVE", "DEVICES", "DISRUPTION", "HOSTS HIT"}, rows, phases)
		s.table("", heading, rows)
	}
}

func waveName(number int, w plan.Wave) string {
	if w.Canary {
		return fmt.Sprint(number, " canary")
	}
	return fmt.Sprint(number)
}

func (s *screen) planWarnings(p *plan.Plan) {
	var g byText
	for _, d := range p.Devices {
		if d.Unsaved {
			g.add("the running configuration has unsaved edits, and saving our change will save those too", d.Name)
		}
		for _, text := range d.Warnings {
			g.add(text, d.Name)
		}
	}
	warnings := slices.Clone(p.Warnings)
	for _, text := range g.texts {
		warnings = append(warnings, plan.Hostlist(g.names[text])+": "+strings.TrimSpace(text))
	}
	s.warn(warnings...)
}
