package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/check"
	"github.com/lossless-fabric/lossless/internal/discover"
	"github.com/lossless-fabric/lossless/internal/service"
)

func (a *app) discoverCommand() *cobra.Command {
	var request service.SurveyRequest
	var from []string
	var platform string
	runs := surveys{path: "/discoveries"}
	cmd := command("discover [FABRIC]", "Find the cabling and the contract that a fabric runs, and what differs", func(ctx context.Context, args []string) (err error) {
		var found *service.Discovery
		switch {
		case from != nil && request.Select != nil:
			return errors.New("--select needs a live fabric: give --from only the files that matter")
		case from != nil:
			found, err = a.discoverSaved(arg(args, 0), platform, from)
		case len(args) == 0 || platform != "":
			return errors.New("name a fabric, or give saved configurations with --from PATH and perhaps --platform")
		default:
			found, err = survey[service.Discovery](ctx, a, runs, args[0], request)
		}
		if err != nil {
			return err
		}
		err = show(a, found, func() {
			_, _ = io.WriteString(a.out.w, found.Documents)
			for _, line := range found.Lines() {
				a.log.line("%s", line)
			}
		})
		if found.Documents == "" {
			return errors.Join(err, exitFailed)
		}
		return errors.Join(err, outcome(false, len(found.Unread) > 0))
	})
	cmd.Long = `Find the cabling and the contract that a fabric runs. It only reads. The documents go to standard
output, ready to import; the devices that differ, and notes, go to standard error.`
	selectFlag(cmd, &request.Select)
	cmd.Flags().StringArrayVar(&from, "from", nil, "infer the contract from this saved configuration or folder, with no server; may be repeated")
	a.platformFlag(cmd, &platform)
	runs.addFlags(a, cmd)
	cmd.MarkFlagsMutuallyExclusive("from", "history", "show")
	return cmd
}

func (a *app) discoverSaved(fabricName, platform string, paths []string) (*service.Discovery, error) {
	loaded, err := check.Source{Specs: a.specs, Platform: platform, Stdin: a.stdin}.Load(paths...)
	if err != nil {
		return nil, err
	}
	devices := make([]audit.Device, len(loaded))
	for i := range loaded {
		devices[i] = audit.Offline(loaded[i].Name, &loaded[i].Spec, loaded[i].State)
		devices[i].Err = loaded[i].Err
	}
	found := &service.Discovery{Result: *discover.Saved(fabricName, a.specs, devices)}
	found.Documents, err = found.Result.Documents()
	return found, err
}
