package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/rollout"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Rollouts carries plans out.
type Rollouts struct{ *core }

// RolloutRequest asks for a plan to be carried out.
type RolloutRequest struct {
	Plan string `json:"plan"`
	store.RolloutOptions
}

// RolloutView is a rollout with its progress.
type RolloutView struct {
	store.Rollout
	Tallies map[int]store.Tally `json:"tallies" doc:"By wave number, the count of pushes in each state"`
}

// Create starts a rollout, or leaves it waiting for an approver.
func (s Rollouts) Create(ctx context.Context, request RolloutRequest, key string) (RolloutView, error) {
	p, err := Plans(s).Get(ctx, request.Plan)
	if err != nil {
		return RolloutView{}, err
	}
	role := auth.Operator
	if request.Emergency != "" {
		role = auth.Admin
	}
	f, err := s.fabric(ctx, role, p.Fabric)
	if err != nil {
		return RolloutView{}, err
	}
	if err := cmp.Or(p.Startable(request.RolloutOptions), s.undisturbed(ctx, p.PlanInfo), s.current(ctx, p.PlanInfo)); err != nil {
		return RolloutView{}, err
	}
	r, err := s.engine.Create(ctx, p.PlanInfo, p.Plan, f.Rollout, request.RolloutOptions, key)
	return s.view(ctx, r, err)
}

// Startable says what keeps the plan from being carried out with these options.
func (p PlanView) Startable(o store.RolloutOptions) error {
	var problems document.Problems
	// A flag in the reason's place means that the reason was left out, and that flag lost.
	if reason := strings.TrimSpace(o.Emergency); o.Emergency != "" && (reason == "" || strings.HasPrefix(reason, "--")) {
		problems.Add("emergency", "%q is not a reason: say why the change cannot wait", o.Emergency)
	}
	switch o.Check(&problems, ""); {
	case problems != nil:
		return fail.Invalid.Mark(problems)
	case p.Request.Draft != "":
		return fail.Conflict.New("plan %s is for a contract that is not stored: import it, and plan again", p.ID)
	case p.State != store.Ready:
		return fail.Conflict.New("plan %s is %s", p.ID, p.State)
	case p.Safe(o.AcceptUnprotected) != nil:
		return fail.Conflict.Mark(p.Safe(o.AcceptUnprotected))
	case p.Refused > 0 && !o.Partial:
		return fail.Conflict.New("the plan refuses %d of its devices: mend that, or go ahead without them with --partial", p.Refused)
	case !p.Pending():
		return fail.Conflict.New("plan %s changes nothing", p.ID)
	}
	return fail.Conflict.Mark(p.Consent(o.Allow))
}

// current fails if the contract has changed since the plan was made.
func (s Rollouts) current(ctx context.Context, p store.PlanInfo) error {
	if p.Contract == 0 || p.Within != nil {
		return nil
	}
	newest, err := s.store.Contract(ctx, p.Fabric, 0)
	if err == nil && newest.Version != p.Contract {
		return fail.Conflict.New("the plan is for version %d of the contract, which is now at %d: plan again", p.Contract, newest.Version)
	}
	return err
}

func (s Rollouts) view(ctx context.Context, r store.Rollout, err error) (RolloutView, error) {
	if err != nil {
		return RolloutView{}, err
	}
	tallies, err := s.store.Tallies(ctx, r.ID)
	return RolloutView{Rollout: r, Tallies: tallies}, err
}

func (s Rollouts) rollout(ctx context.Context, role auth.Role, id string) (store.Rollout, error) {
	r, err := s.store.Rollout(ctx, id)
	return r, cmp.Or(auth.SignedIn(ctx), err, auth.Require(ctx, role, r.Fabric))
}

// Get returns a rollout.
func (s Rollouts) Get(ctx context.Context, id string) (RolloutView, error) {
	r, err := s.rollout(ctx, auth.Viewer, id)
	return s.view(ctx, r, err)
}

// List returns a fabric's rollouts, or for "" all that the actor may see, newest first.
func (s Rollouts) List(ctx context.Context, fabricName string, c store.Cursor) (store.Page[store.Rollout], error) {
	err := auth.SignedIn(ctx)
	if fabricName != "" {
		err = s.allow(ctx, auth.Viewer, fabricName)
	}
	if err != nil {
		return store.Page[store.Rollout]{}, err
	}
	page, err := s.store.Rollouts(ctx, fabricName, c)
	page.Items = slices.DeleteFunc(page.Items, func(r store.Rollout) bool { return !auth.From(ctx).May(auth.Viewer, r.Fabric) })
	return page, err
}

// Order is an action's details.
type Order = rollout.Order

// Action is something that can be done to a rollout, and the role that it takes.
type Action struct {
	rollout.Action
	Role    auth.Role
	Summary string
}

// Actions lists them.
var Actions = []Action{
	{rollout.Approve, auth.Approver, "Approve the plan with a given hash, and start"},
	{rollout.Pause, auth.Operator, "Pause once the pushes under way have ended"},
	{rollout.Resume, auth.Operator, "Go on after a pause or a failure"},
	{rollout.Promote, auth.Operator, "Start the next wave"},
	{rollout.Confirm, auth.Operator, "Vouch for what a migration waits for: a drain, stopped jobs or a manual step"},
	{rollout.Abort, auth.Operator, "Stop for good, and leave the devices as they are"},
	{rollout.Retry, auth.Operator, "Push the devices that failed again"},
	{rollout.Skip, auth.Operator, "Take devices out of the rollout"},
	{rollout.Rollback, auth.Operator, "Take back one wave, or all"},
}

// Act takes an action.
func (s Rollouts) Act(ctx context.Context, id string, action rollout.Action, order Order) (RolloutView, error) {
	i := slices.IndexFunc(Actions, func(a Action) bool { return a.Action == action })
	if i < 0 {
		return RolloutView{}, fail.Invalid.New("a rollout has no action %q", action)
	}
	r, err := s.rollout(ctx, Actions[i].Role, id)
	if err == nil && action == rollout.Approve {
		err = s.mayApprove(ctx, r)
	}
	if err == nil {
		err = s.mayRevive(ctx, r, action)
	}
	if err == nil {
		r, err = s.engine.Act(ctx, id, action, order)
	}
	return s.view(ctx, r, err)
}

func (s Rollouts) mayApprove(ctx context.Context, r store.Rollout) error {
	f, err := s.fleet.Fabric(ctx, r.Fabric)
	if err != nil || f.Rollout.Approval != fabric.PeerApprover {
		return err
	}
	p, err := s.store.PlanInfo(ctx, r.Plan)
	if actor := auth.From(ctx); actor.Is(r.Author) || actor.Is(p.Author) {
		return fail.Forbidden.New("%s made this plan or rollout, or uses a token from who did, and fabric %s needs someone else to approve it", actor.Name, r.Fabric)
	}
	return err
}

// Pushes returns a rollout's pushes, oldest first: those of one wave, or all for 0.
func (s Rollouts) Pushes(ctx context.Context, id string, wave int, c store.Cursor) (store.Page[store.Push], error) {
	if _, err := s.rollout(ctx, auth.Viewer, id); err != nil {
		return store.Page[store.Push]{}, err
	}
	return s.store.PageOfPushes(ctx, id, wave, c)
}

// Turns gives the pushes that a wave has started, in brief and by device.
func (s Rollouts) Turns(ctx context.Context, id string, wave int) (map[string]store.Turn, error) {
	if _, err := s.rollout(ctx, auth.Viewer, id); err != nil {
		return nil, err
	}
	return s.store.Turns(ctx, id, wave)
}

// PushView is one device's push, with its transcript and what it changed.
type PushView struct {
	store.PushDetail
	Diff string `json:"diff,omitempty" doc:"From the before-snapshot to the after-snapshot"`
}

// Push returns one push.
func (s Rollouts) Push(ctx context.Context, id string) (PushView, error) {
	p, err := s.store.Push(ctx, id)
	if err := cmp.Or(auth.SignedIn(ctx), err, auth.Require(ctx, auth.Viewer, p.Fabric)); err != nil {
		return PushView{}, err
	}
	var diff Diff
	if p.Before != "" && p.After != "" {
		diff, err = Snapshots(s).Diff(ctx, p.Before, p.After)
	}
	return PushView{PushDetail: p, Diff: diff.Text}, err
}
