package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

// surveys is one kind of reading of a fabric, whose results the server keeps under path.
type surveys struct {
	path string
	// earlier is the id of one to show instead of starting one.
	earlier string
}

// addFlags lets a command list and show its earlier runs.
func (s *surveys) addFlags(a *app, cmd *cobra.Command) {
	var history bool
	cmd.Flags().BoolVar(&history, "history", false, "list the earlier runs")
	cmd.Flags().StringVar(&s.earlier, "show", "", "show the earlier run with this `id`, or the latest, instead of starting one")
	cmd.MarkFlagsMutuallyExclusive("history", "show")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case (history || s.earlier != "") && len(args) != 1:
			return errors.New("--history and --show take a fabric, and nothing more")
		case !history:
			return run(cmd, args)
		}
		all, err := s.list(cmd.Context(), a, args[0], 100)
		return showList(a, all, err, "ID,STARTED,BY,STATE,DEVICES", func(s store.Survey) []string {
			devices := cmp.Or(strings.TrimSpace(s.From+" "+s.To), strings.Join(s.Select, " "), "all")
			return []string{s.ID, when(s.CreatedAt), s.Author, string(s.State), devices}
		})
	}
}

func (s *surveys) list(ctx context.Context, a *app, fabricName string, most int) ([]store.Survey, error) {
	c, err := a.client()
	if err != nil {
		return nil, err
	}
	return client.List[store.Survey](ctx, c, client.Path("/fabrics/%s", fabricName)+s.path, nil, most)
}

// survey starts one, unless an earlier one was asked for, and waits for its result.
func survey[Result, Request any](ctx context.Context, a *app, s surveys, fabricName string, request Request) (*Result, error) {
	c, err := a.client()
	if err != nil {
		return nil, err
	}
	id := s.earlier
	switch id {
	case "":
		started, err := client.Post[store.Survey](ctx, c, client.Path("/fabrics/%s", fabricName)+s.path, request)
		if id = started.ID; err != nil {
			return nil, err
		}
	case "latest":
		all, err := s.list(ctx, a, fabricName, 1)
		if err != nil || len(all) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("this has not been run on %s yet", fabricName))
		}
		id = all[0].ID
	}
	done, err := await[service.Surveyed[Result]](ctx, a, c, s.path+client.Path("/%s", id), "Reading devices")
	if err == nil && done.Fabric != fabricName {
		err = fmt.Errorf("run %s is of fabric %s, not %s", id, done.Fabric, fabricName)
	}
	return done.Result, err
}
