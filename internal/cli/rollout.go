package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/rollout"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

func (a *app) rolloutCommand() *cobra.Command {
	cmd := group("rollout", "List, show and steer rollouts", a.rolloutList(), a.rolloutShow(), a.rolloutRecord())
	cmd.Long = cmd.Short + ".\n\nWithout an ID, show takes the newest rollout, and the actions take the one that is under way."
	for _, action := range service.Actions {
		cmd.AddCommand(a.rolloutAction(action))
	}
	return cmd
}

func (a *app) rolloutList() *cobra.Command {
	var limit int
	return limitFlag(a.remote("list [FABRIC]", "List rollouts, newest first", func(ctx context.Context, c client.Client, args []string) error {
		all, err := client.List[store.Rollout](ctx, c, "/rollouts", url.Values{"fabric": args}, limit)
		return showList(a, all, err, "ID,FABRIC,STATE,STARTED,BY,STATUS", func(r store.Rollout) []string {
			return []string{r.ID, r.Fabric, string(r.State), when(r.CreatedAt), r.Author, fmt.Sprintf("%.100s", r.Status)}
		})
	}), &limit)
}

// findRollout fetches a rollout. For no id that is the one under way, or else the newest.
func findRollout(ctx context.Context, c client.Client, id string) (r service.RolloutView, err error) {
	if id == "" {
		all, err := client.List[store.Rollout](ctx, c, "/rollouts", nil, 100)
		active := slices.DeleteFunc(slices.Clone(all), func(r store.Rollout) bool { return !r.State.Active() })
		switch {
		case err != nil:
			return r, err
		case len(all) == 0:
			return r, errors.New("there is no rollout yet")
		case len(active) > 1:
			return r, errors.New("several rollouts are under way: give the id of one from lossless rollout list")
		}
		id = append(active, all...)[0].ID
	}
	return client.Get[service.RolloutView](ctx, c, client.Path("/rollouts/%s", id))
}

func (a *app) rolloutShow() *cobra.Command {
	var follow, diffs bool
	var deviceName string
	cmd := a.remote("show [ID]", "Show a rollout's waves, gates and failures", func(ctx context.Context, c client.Client, args []string) error {
		r, err := findRollout(ctx, c, arg(args, 0))
		switch {
		case err != nil:
			return err
		case deviceName != "" || diffs:
			return a.showPushes(ctx, c, r.ID, deviceName)
		}
		return a.follow(ctx, c, r, !follow, goal(r))
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "wait until it comes to rest, and exit as apply would")
	cmd.Flags().StringVar(&deviceName, "device", "", "show this device's transcript, and its diff from before to after")
	cmd.Flags().BoolVar(&diffs, "diff", false, "show every device's diff from before to after")
	return cmd
}

// goal is the state in which a rollout has done what it was last asked to.
func goal(r service.RolloutView) store.RolloutState {
	if r.Control.Undo != nil {
		return store.RolledBack
	}
	return store.Succeeded
}

// showPushes shows one device's pushes with their transcripts, or everyone's without.
func (a *app) showPushes(ctx context.Context, c client.Client, id, deviceName string) error {
	pushes, err := client.List[store.Push](ctx, c, client.Path("/rollouts/%s/pushes", id), nil, 0)
	views := []service.PushView{}
	for _, p := range pushes {
		if err == nil && (deviceName == "" || p.Device == deviceName) {
			var v service.PushView
			v, err = client.Get[service.PushView](ctx, c, client.Path("/pushes/%s", p.ID))
			views = append(views, v)
		}
	}
	if err == nil && len(views) == 0 && deviceName != "" {
		err = fmt.Errorf("rollout %s has not pushed a device named %q", id, deviceName)
	}
	if err != nil {
		return err
	}
	return show(a, views, func() {
		for _, v := range views {
			a.out.line("%s in wave %d: %s", a.out.paint(bold, v.Device), v.Wave, v.State)
			for i := 0; deviceName != "" && i < len(v.Transcript); i++ {
				a.out.block(cyan, "  > ", v.Transcript[i].Sent)
				a.out.block(dim, "    ", v.Transcript[i].Reply)
			}
			if a.out.diff("  ", v.Diff); v.Error != "" {
				a.out.pushProblem(v.Push)
			}
			a.out.line("")
		}
	})
}

func (a *app) rolloutAction(action service.Action) *cobra.Command {
	var order service.Order
	var yes, detach bool
	cmd := a.remote(string(action.Action)+" [ID]", action.Summary, func(ctx context.Context, c client.Client, args []string) error {
		r, err := findRollout(ctx, c, arg(args, 0))
		if err == nil && action.Applies(r.State) {
			err = a.review(ctx, c, r, action.Action, &order, yes)
		}
		if err == nil {
			r, err = client.Post[service.RolloutView](ctx, c, client.Path("/rollouts/%s/%s", r.ID, string(action.Action)), order)
		}
		if err != nil {
			return err
		}
		wanted := goal(r)
		switch action.Action {
		case rollout.Pause:
			wanted = store.Paused
		case rollout.Abort:
			wanted = store.Aborted
		case rollout.Skip, rollout.Confirm:
			// The rollout takes the decision up at its next look, so its status would still be the old one.
			if detach = true; a.format != "json" {
				a.out.line("Recorded. Rollout %s is %s: see lossless rollout show %[1]s --follow", r.ID, r.State)
				return nil
			}
		}
		err = a.follow(ctx, c, r, detach, wanted)
		if order.Wave != 0 && errors.Is(err, exitFailed) {
			return waveUndone(ctx, c, r.ID)
		}
		return err
	})
	f := cmd.Flags()
	f.StringVar(&order.Reason, "reason", "", "why; needed to skip a device, to confirm a wait and to override a failed gate")
	f.BoolVarP(&yes, "yes", "y", false, "do not ask")
	f.BoolVar(&detach, "detach", false, "return without waiting for the rollout to come to rest, as skip and confirm always do")
	switch action.Action {
	case rollout.Approve:
		f.StringVar(&order.PlanHash, "hash", "", "the hash of the plan that you reviewed; without it the plan is shown")
	case rollout.Retry, rollout.Skip:
		f.StringSliceVar(&order.Devices, "device", nil, "the devices; may be repeated")
	case rollout.Resume:
		allowFlag(cmd, &order.Allow)
	case rollout.Confirm:
		f.IntVar(&order.Wait, "wait", 0, "confirm only if this is still the number of the wait")
	case rollout.Rollback:
		f.IntVar(&order.Wave, "wave", 0, "take back only this wave")
		allowFlag(cmd, &order.Allow)
	}
	return cmd
}

// waveUndone judges the rollback of one wave, after which the rollout as a whole counts as failed.
func waveUndone(ctx context.Context, c client.Client, id string) error {
	r, err := findRollout(ctx, c, id)
	if err == nil && (r.Control.Undo == nil || !r.Control.Undo.Done) {
		return exitFailed
	}
	return err
}

// review shows what a dangerous action will do, and asks.
func (a *app) review(ctx context.Context, c client.Client, r service.RolloutView, action rollout.Action, order *service.Order, yes bool) error {
	if action == rollout.Confirm {
		return a.reviewWait(ctx, r, order, yes)
	}
	if action != rollout.Rollback && (action != rollout.Approve || order.PlanHash != "") {
		return nil
	}
	p, err := client.Get[service.PlanView](ctx, c, client.Path("/plans/%s", r.Plan))
	if err != nil {
		return err
	}
	if action == rollout.Approve {
		if order.PlanHash = p.Hash; !yes {
			a.log.plan(p, false)
		}
		return a.confirm(ctx, yes, fmt.Sprintf("Approve %s's rollout, and start it?", r.Author))
	}
	var waves []string
	for _, w := range r.Waves {
		if w.Undoes == 0 && !w.StartedAt.IsZero() && (order.Wave == 0 || order.Wave == w.Number) {
			waves = append(waves, fmt.Sprintf("wave %d (%s, disruption: %s)", w.Number, count(len(w.Devices), "device"), w.Disruption))
		}
	}
	return a.confirm(ctx, yes, fmt.Sprintf("Take back rollout %s on %s: %s?", r.ID, r.Fabric, strings.Join(waves, ", ")))
}
