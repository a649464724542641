package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/service"
)

func (a *app) doctorCommand() *cobra.Command {
	var request service.SurveyRequest
	runs := surveys{path: "/checkups"}
	cmd := command("doctor FABRIC", "Try each device, and say what keeps it from being used", func(ctx context.Context, args []string) error {
		checkup, err := survey[service.Checkup](ctx, a, runs, args[0], request)
		if err != nil {
			return err
		}
		return errors.Join(show(a, checkup, func() { a.out.checkup(checkup) }), outcome(checkup.Failed > 0, false))
	})
	selectFlag(cmd, &request.Select)
	runs.addFlags(a, cmd)
	return cmd
}

func (s *screen) checkup(c *service.Checkup) {
	for _, d := range c.Devices {
		if !d.OK {
			s.line("%s (%s): %s: %s\n    %s", s.paint(bold, d.Device), d.Platform, s.paint(red, string(d.Fails)+" fails"), d.Error, d.Advice)
		}
		for _, warning := range d.Warnings {
			s.warn(d.Device + ": " + warning)
		}
	}
	s.line("%d of %s can be read.", len(c.Devices)-c.Failed, count(len(c.Devices), "device"))
}
