package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/diagnose"
	"github.com/lossless-fabric/lossless/internal/service"
)

func sampleFlags(cmd *cobra.Command, request *service.SampleRequest) {
	selectFlag(cmd, &request.Select)
	durationFlag(cmd, &request.Sample, "sample", "the time between the two counter readings (default: the fabric's, else 10s)")
}

func verdictOutcome(v diagnose.Verdict) error { return outcome(v.Bad(), v == diagnose.Unknown) }

func (a *app) stormCommand() *cobra.Command {
	var request service.SampleRequest
	runs := surveys{path: "/storms"}
	cmd := command("storm FABRIC", "Find where pauses start, from counters alone", func(ctx context.Context, args []string) error {
		storm, err := survey[diagnose.Storm](ctx, a, runs, args[0], request)
		if err != nil {
			return err
		}
		return errors.Join(show(a, storm, func() { a.out.storm(storm) }), verdictOutcome(storm.Verdict))
	})
	cmd.Long = cmd.Short + ".\n\nIt prints the command that cuts the source off, and its undo. It runs neither."
	sampleFlags(cmd, &request)
	runs.addFlags(a, cmd)
	return cmd
}

func (s *screen) storm(storm *diagnose.Storm) {
	const shown = 10
	s.line("%s", s.paint(bold, storm.Summary))
	for _, source := range storm.Sources[:min(len(storm.Sources), shown)] {
		s.line("\n%s %s (%s) sends %s to %s; victims: %d", s.paint(red, "Source:"), source.Place(), source.Kind, source.Rate(), source.Facing, source.Victims)
		s.line("  %s", source.Advice)
		if source.Contain != "" {
			s.line("  To contain it, on %s (not run):", source.On)
			s.block(cyan, "    ", source.Contain)
			s.line("  To undo that:")
			s.block(cyan, "    ", source.Undo)
		}
	}
	var rows [][]string
	for _, v := range storm.Victims[:min(len(storm.Victims), shown)] {
		rows = append(rows, []string{v.Place(), v.Rate(), fmt.Sprint(v.Hops), v.Source, map[bool]string{true: "fires"}[v.Watchdog]})
	}
	if rows != nil {
		s.line("\nVictims, the loudest %d of %d:", len(rows), storm.Paused)
		s.table("  ", []string{"PORT", "PAUSED", "HOPS", "SOURCE", "WATCHDOG"}, rows)
	}
	if n := len(storm.Unread); n > 0 {
		s.warn(fmt.Sprintf("no rates from %s, such as %s", count(n, "device"), strings.Join(storm.Unread[:min(n, shown)], ", ")))
	}
}

func (a *app) adviseCommand() *cobra.Command {
	var request service.SampleRequest
	runs := surveys{path: "/recommendations"}
	cmd := command("advise FABRIC", "Recommend lossless, lossy or ZTR from what the counters show", func(ctx context.Context, args []string) error {
		advice, err := survey[diagnose.Advice](ctx, a, runs, args[0], request)
		if err != nil {
			return err
		}
		return errors.Join(show(a, advice, func() { a.out.advice(args[0], advice) }), outcome(advice.Act, advice.Option == diagnose.Undecided || advice.Unread != nil))
	})
	cmd.Long = cmd.Short + ".\n\nRun it while the real workload runs. It changes nothing."
	sampleFlags(cmd, &request)
	runs.addFlags(a, cmd)
	return cmd
}

func (s *screen) advice(fabricName string, advice *diagnose.Advice) {
	part := func(title string, lines ...string) {
		if len(lines) > 0 {
			s.line("%s", s.paint(bold, title))
			s.block(plain, "  ", strings.Join(lines, "\n"))
			s.line("")
		}
	}
	part("Measured", advice.Symptoms...)
	part(fmt.Sprintf("Recommendation: %s (now %s)", advice.Option, advice.Current), advice.Why, advice.ZTR)
	if advice.Change != "" {
		part("Change in the contract", strings.TrimSpace(advice.Change), "lossless plan "+fabricName+" then shows each device's commands, and the rollout keeps snapshots from before and after.")
	}
	part("Counters that will prove it", advice.Prove...)
	part("Not claimed", advice.NotClaimed...)
}
