package store_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
)

// pod is a store with one fabric of the test's own.
type pod struct {
	*store.Store
	t    *testing.T
	name string
}

// TestStore shares one database of each kind, since making one is the dearest part.
func TestStore(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location)
		for name, test := range map[string]func(pod){
			"versions": versions, "atomic": atomic, "snapshots": snapshots, "events": eventSearch, "claims": claims,
			"leases": leases, "schedules": schedules, "prune": prune,
		} {
			t.Run(name, func(t *testing.T) {
				p := pod{s, t, name}
				p.must(p.write(func(tx *store.Tx) error { return tx.PutFabric(t.Context(), &fabric.Fabric{Name: name}, 0) }))
				test(p)
			})
		}
	})
}

func (p pod) write(fn func(*store.Tx) error) error { return p.Write(p.t.Context(), fn) }

func (p pod) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p pod) fails(kind fail.Kind, err error) {
	p.t.Helper()
	if err == nil || fail.KindOf(err) != kind {
		p.t.Errorf("got %v, want an error of kind %d", err, kind)
	}
}

func (p pod) snapshot(value string) (s store.Snapshot) {
	p.must(p.write(func(tx *store.Tx) (err error) {
		s, err = tx.PutSnapshot(p.t.Context(), store.NewReading(p.name, "leaf1", "nxos", "a test", conf.Config{Settings: conf.Tree{"mtu": value}}))
		return err
	}))
	return s
}

func (p pod) plan(snapshot string) store.PlanInfo {
	info := store.PlanInfo{Work: store.Work{ID: store.NewID(), Fabric: p.name, State: store.Working}}
	p.must(p.write(func(tx *store.Tx) error { return tx.AddPlan(p.t.Context(), info) }))
	info.State = store.Ready
	result := &plan.Plan{Devices: []plan.Device{{Name: "leaf1", Stored: plan.Stored{Snapshot: snapshot}}}}
	p.must(p.write(func(tx *store.Tx) error { return tx.UpdatePlan(p.t.Context(), info, result) }))
	return info
}

func (p pod) rollout(planID string, state store.RolloutState) (string, error) {
	r := &store.Rollout{ID: store.NewID(), Fabric: p.name, Plan: planID, State: state}
	return r.ID, p.write(func(tx *store.Tx) error { return tx.AddRollout(p.t.Context(), r) })
}

func versions(p pod) {
	ctx := p.t.Context()
	put := func(tx *store.Tx) error { return tx.PutFabric(ctx, &fabric.Fabric{Name: p.name}, 1) }
	p.must(p.write(put))
	p.fails(fail.Outdated, p.write(put))
	add := func(source string, after int64) error {
		return p.write(func(tx *store.Tx) error {
			return tx.AddContract(ctx, &contract.Contract{Fabric: p.name}, source, after)
		})
	}
	p.must(errors.Join(add("one", 0), add("two", 1)))
	p.fails(fail.Outdated, add("other", 1))
	for version, want := range map[int64]string{0: "two", 1: "one", 3: ""} {
		if c, err := p.Contract(ctx, p.name, version); c.Source != want || (err != nil) != (want == "") {
			p.t.Errorf("version %d is %q, %v", version, c.Source, err)
		}
	}
}

func atomic(p pod) {
	failure := errors.New("the second document is wrong")
	err := p.write(func(tx *store.Tx) error {
		return errors.Join(tx.PutCredential(p.t.Context(), "half", []byte{0}), failure)
	})
	_, lookup := p.Credential(p.t.Context(), "half")
	if p.fails(fail.NotFound, lookup); !errors.Is(err, failure) {
		p.t.Error(err)
	}
}

func snapshots(p pod) {
	const awkward = "\x00\xff'; --"
	first, again, other, back := p.snapshot(awkward), p.snapshot(awkward), p.snapshot("9216"), p.snapshot(awkward)
	if again.ID != first.ID || back.ID == first.ID || back.Settings != first.Settings {
		p.t.Errorf("ids %s %s %s %s", first.ID, again.ID, other.ID, back.ID)
	}
	if c, err := p.Config(p.t.Context(), back); err != nil || c.Settings["mtu"] != awkward {
		p.t.Errorf("read back %q, %v", c.Settings, err)
	}
	var ids []string
	for c := (store.Cursor{Limit: 2}); len(ids) == 0 || c.After != ""; {
		page, err := p.Snapshots(p.t.Context(), p.name, "leaf1", c)
		p.must(err)
		for _, s := range page.Items {
			ids = append(ids, s.ID)
		}
		c.After = page.Next
	}
	if !slices.Equal(ids, []string{back.ID, other.ID, first.ID}) {
		p.t.Errorf("the pages hold %v", ids)
	}
}

func eventSearch(p pod) {
	for _, message := range []string{"100% Done", "100 done", "nul\x00 and \xff"} {
		p.must(p.write(func(tx *store.Tx) error {
			return tx.Log(p.t.Context(), store.Event{Fabric: p.name, Kind: "k", Message: message})
		}))
	}
	for search, want := range map[string]int{"": 3, "DONE": 2, "0% d": 1, "_": 0, "' OR '1'='1": 0, "\x00": 3} {
		if page, err := p.Events(p.t.Context(), store.EventFilter{Fabric: p.name, Search: search}, store.Cursor{}); err != nil || len(page.Items) != want {
			p.t.Errorf("%q finds %d, %v", search, len(page.Items), err)
		}
	}
}

func claims(p pod) {
	claim := func(request, id string) error {
		return p.write(func(tx *store.Tx) error {
			got, err := tx.Claim(p.t.Context(), "key", request, id)
			if err == nil && got != "first" {
				p.t.Errorf("the key gives %s", got)
			}
			return err
		})
	}
	p.must(errors.Join(claim("a", "first"), claim("a", "second")))
	p.fails(fail.Invalid, claim("b", "third"))
}

func leases(p pod) {
	ctx, planID := p.t.Context(), p.plan("").ID
	id, err := p.rollout(planID, store.Running)
	p.must(err)
	_, err = p.rollout(planID, store.Running)
	p.fails(fail.Conflict, err)
	p.fails(fail.Conflict, p.write(func(tx *store.Tx) error { return tx.DeleteFabric(ctx, p.name) }))

	pushID := store.NewID()
	p.must(p.write(func(tx *store.Tx) error {
		first, err1 := tx.AddPush(ctx, p.name, store.Push{ID: pushID, Rollout: id, Wave: 1, Device: "leaf1"})
		second, err2 := tx.AddPush(ctx, p.name, store.Push{ID: store.NewID(), Rollout: id, Wave: 2, Device: "leaf1"})
		if !first || second {
			p.t.Errorf("two pushes of one device were added: %v, %v", first, second)
		}
		return errors.Join(err1, err2)
	}))
	old, err1 := p.TakeLease(ctx, pushID, "a")
	fresh, err2 := p.TakeLease(ctx, pushID, "a") // as after a restart
	p.must(errors.Join(err1, err2, fresh.Guard(ctx)))
	for _, err := range []error{old.Guard(ctx), old.Save(ctx, push.Record{State: push.Done}, nil)} {
		if !errors.Is(err, push.ErrDeposed) {
			p.t.Errorf("the earlier owner got %v", err)
		}
	}
	begin := func(mtu string) error {
		return fresh.Begin(ctx, push.Record{State: push.Applying}, conf.Config{Settings: conf.Tree{"mtu": mtu}}, conf.Tree{"mtu": "9216"})
	}
	p.must(begin("1500"))
	if begin("half applied") == nil {
		p.t.Error("the before-snapshot was overwritten")
	}
	later, err := p.TakeLease(ctx, pushID, "a")
	p.must(err)
	if before, target, err := later.Begun(ctx); err != nil || before.Settings["mtu"] != "1500" || target["mtu"] != "9216" {
		p.t.Errorf("begun with %v and %v, %v", before, target, err)
	}
	for _, r := range []push.Record{{State: push.Applying}, {State: push.NeedsAttention, Error: `"mtu" was refused`}} {
		p.must(later.Save(ctx, r, nil))
		want := store.Turn{ID: pushID, Device: "leaf1", State: r.State, Error: r.Error}
		if turns, err := p.Turns(ctx, id, 1); err != nil || len(turns) != 1 || turns["leaf1"] != want {
			p.t.Errorf("the wave's turns are %v, %v; want %v", turns, err, want)
		}
	}
}

func schedules(p pod) {
	ctx, due := p.t.Context(), store.Now()
	s := store.Schedule{ID: store.NewID(), Fabric: p.name, NextAt: due}
	p.must(p.write(func(tx *store.Tx) error { return tx.AddSchedule(ctx, s) }))
	s.NextAt = due.Add(time.Hour)
	advance := func(tx *store.Tx) error { return tx.AdvanceSchedule(ctx, s, due) }
	for _, want := range []int{1, 0} {
		if all, err := p.DueSchedules(ctx, due); err != nil || len(all) != want {
			p.t.Errorf("due: %v, %v", all, err)
		}
		if err := p.write(advance); (err == nil) != (want == 1) {
			p.t.Errorf("firing gave %v", err)
		}
	}
}

func prune(p pod) {
	ctx := p.t.Context()
	idle, planned, newest := p.snapshot("idle"), p.snapshot("planned"), p.snapshot("newest")
	ran, neverRan := p.plan(planned.ID), p.plan(idle.ID)
	_, err := p.rollout(ran.ID, store.Succeeded)
	p.must(err)
	var audits []string
	for range 2 {
		info := store.AuditInfo{Work: store.Work{ID: store.NewID(), Fabric: p.name, State: store.Working, CreatedAt: store.Now()}}
		p.must(p.write(func(tx *store.Tx) error { return tx.AddAudit(ctx, info) }))
		info.State, audits = store.Ready, append(audits, info.ID)
		p.must(p.write(func(tx *store.Tx) error { return tx.UpdateAudit(ctx, info, &audit.Result{}) }))
	}
	p.must(p.Prune(ctx, time.Now().Add(-time.Hour)))
	_, err = p.ConfigOf(ctx, idle.ID)
	p.must(err)

	p.must(p.Prune(ctx, time.Now().Add(time.Hour)))
	_, snapshotErr := p.Snapshot(ctx, idle.ID)
	_, treeErr := p.Config(ctx, idle)
	_, planErr := p.PlanInfo(ctx, neverRan.ID)
	_, auditErr := p.AuditInfo(ctx, audits[0])
	for _, err := range []error{snapshotErr, treeErr, planErr, auditErr} {
		p.fails(fail.NotFound, err)
	}
	_, err1 := p.ConfigOf(ctx, planned.ID)
	_, err2 := p.ConfigOf(ctx, newest.ID)
	keptPlan, err3 := p.PlanInfo(ctx, ran.ID)
	_, err4 := p.Plan(ctx, keptPlan)
	keptAudit, err5 := p.AuditInfo(ctx, audits[1])
	_, err6 := p.Audit(ctx, keptAudit)
	p.must(errors.Join(err1, err2, err3, err4, err5, err6))
}
