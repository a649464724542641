//go:build unix

package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/rollout"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// round takes a fresh lab to the contract and back, each way under faults and then by a retry without.
type round struct {
	name   string
	number int
	rng    *rand.Rand
	count  *tally
	shape  shape
	// strikes are dealt in turn, one for each state of a leg.
	strikes            []blow
	long, forwardsOnly bool

	site      *site
	reference reference
	victims   []*victim
	// fabric is the lab's document, and rollout an id.
	fabric, rollout string

	// asking is held while the campaign calls the API, so that no blow costs it the reply.
	asking sync.RWMutex
	mu     sync.Mutex
	// ambushes are the blows to come, and mending is set from a blow until all is put right.
	ambushes []ambush
	mending  bool
	menders  sync.WaitGroup
	// inherited is the epoch at which each push was last left by a killed server, and stalled that
	// at which it last lost the database.
	inherited, stalled map[string]int
}

// ambush is a blow that waits for a request of a push in some state.
type ambush struct {
	blow
	state push.State
}

func (s *site) round(t *testing.T, r *round) {
	r.site, r.reference = s, s.reference(t, r.shape)
	r.inherited, r.stalled = map[string]int{}, map[string]int{}
	defer func() {
		if r.menders.Wait(); t.Failed() {
			t.Logf("the servers' last warnings:\n%s", s.warnings())
		}
	}()
	l := r.shape.start(t)
	s.load(t, l, r.name)
	r.fabric = l.Documents().Fabric
	request := s.plan(t, r.name)
	for _, d := range l.Devices() {
		i := slices.Index(drivers.All().Names(), d.Platform)
		v := &victim{Device: d, box: l.Box(d.Name), timer: drivers.All()[i].RevertTimer}
		r.victims = append(r.victims, v)
		v.box.Watch(func(request sim.Request, first bool) { r.watch(t, v, request, first) })
	}
	r.leg(t, false, func() (service.RolloutView, error) {
		return client.Post[service.RolloutView](t.Context(), s.client(t), "/rollouts", request)
	})
	if !r.forwardsOnly {
		r.leg(t, true, r.action(t, rollout.Rollback))
	}
}

func (r *round) victim(name string) *victim {
	return r.victims[slices.IndexFunc(r.victims, func(v *victim) bool { return v.Name == name })]
}

func (r *round) action(t *testing.T, a rollout.Action) func() (service.RolloutView, error) {
	return func() (service.RolloutView, error) {
		return client.Post[service.RolloutView](t.Context(), r.site.client(t), "/rollouts/"+r.rollout+"/"+string(a), service.Order{})
	}
}

// leg goes one way under faults, and then has one retry finish the job.
func (r *round) leg(t *testing.T, back bool, start func() (service.RolloutView, error)) {
	t.Helper()
	when, goal, leg := "forwards", store.Succeeded, 2*r.number
	if back {
		when, goal, leg = "back", store.RolledBack, leg+1
	}
	r.use(t, short)
	refusals := 0
	for _, v := range r.victims {
		v.deal(r.rng, r.long, &refusals)
	}
	r.mu.Lock()
	// In the order of the states, so that each is likely to come after the last blow is mended.
	for i, state := range states {
		if r.long || state == push.Applying {
			r.ambushes = append(r.ambushes, ambush{r.strikes[(leg+i)%len(r.strikes)], state})
		}
	}
	r.mu.Unlock()
	ended := r.run(t, start, !back && r.shape.state == sim.Factory)
	for _, v := range r.victims {
		v.disarm(r.count)
	}
	behind := r.judge(t, when, back)
	if (len(behind) == 0) != (ended.State == goal) {
		t.Errorf("%s: the rollout is %s (%s), with %v behind", when, ended.State, ended.Status, behind)
	}
	for _, v := range r.victims {
		v.blocked = false
	}
	if ended.State == goal {
		return
	}
	r.use(t, patient)
	ended = r.run(t, r.action(t, rollout.Retry), false)
	if behind = r.judge(t, when+", retried", back); behind != nil || ended.State != goal {
		t.Fatalf("%s: after a retry without faults the rollout is %s (%s), with %v behind", when, ended.State, ended.Status, behind)
	}
}

func (r *round) use(t *testing.T, timeouts string) {
	if t.Helper(); r.long {
		r.site.importAs(t, r.name, timeouts, r.fabric)
	}
}

// run sets the rollout moving, and returns it once it rests and every blow is mended.
func (r *round) run(t *testing.T, start func() (service.RolloutView, error), killInReboot bool) store.Rollout {
	t.Helper()
	r.asking.Lock()
	view, err := start()
	r.rollout = view.ID
	r.asking.Unlock()
	testenv.OK(t, err)
	stuck := map[string]time.Time{}
	var stored store.Rollout
	var leases map[string]lease
	err = until("the rollout to rest", func() bool {
		r.mu.Lock()
		calm := !r.mending
		r.mu.Unlock()
		stored = r.stored()
		if leases, err = r.site.leases(r.name); err != nil {
			return false
		}
		r.hurry(leases, stuck)
		killInReboot = killInReboot && !r.killInReboot(t, leases)
		return calm && stored.ID != "" && !stored.State.Moving() && len(leases) == 0
	})
	r.mu.Lock()
	r.ambushes = nil
	r.mu.Unlock()
	if err != nil {
		t.Fatalf("%v: it is %s (%s) %+v, with %+v", err, stored.State, stored.Status, stored.Control, leases)
	}
	return stored
}

func (r *round) stored() (stored store.Rollout) {
	var body []byte
	if r.site.db.QueryRowContext(context.Background(), "SELECT body FROM rollouts WHERE id = $1", r.rollout).Scan(&body) == nil {
		_ = json.Unmarshal(body, &stored) // the zero rollout stands for one that could not be read
	}
	return stored
}

func (r *round) coordinator() string { return r.stored().Control.Owner }

// hurry runs the revert timer of a device that refuses to abort, to save waiting a minute for it.
func (r *round) hurry(leases map[string]lease, since map[string]time.Time) {
	for _, v := range r.victims {
		switch {
		case !v.timer || leases[v.Name].state != push.Settling || since[v.Name].IsZero():
			since[v.Name] = time.Now()
		case time.Since(since[v.Name]) > 4*time.Second:
			v.box.Expire()
		}
	}
}

// killInReboot kills the server of a Dell switch that is down because it was told to enable RoCE.
func (r *round) killInReboot(t *testing.T, leases map[string]lease) bool {
	for _, v := range r.victims {
		v.mu.Lock()
		ownReboot := v.Platform == "dellsonic" && v.box.Away() && !v.rebooted()
		v.mu.Unlock()
		if l := leases[v.Name]; ownReboot && l.state.Writing() && r.claim() {
			r.deal(t, kill, v, l)
			if v.box.Away() {
				r.count.add(func() { r.count.rebootKills++ })
				return true
			}
		}
	}
	return false
}

// watch sees a request before its device does.
func (r *round) watch(t *testing.T, v *victim, request sim.Request, first bool) {
	r.asking.RLock()
	defer r.asking.RUnlock()
	held := sync.OnceValue(func() lease { return r.site.lease(r.name, v.Name) })
	v.spring(request, first, func() push.State { return held().state }, r.count)

	r.mu.Lock()
	wanted := !r.mending && len(r.ambushes) > 0
	r.mu.Unlock()
	if !wanted || held().state == "" {
		return
	}
	r.mu.Lock()
	i := slices.IndexFunc(r.ambushes, func(a ambush) bool { return a.state == held().state })
	// While applying, wait for a write: that is where a blow can leave a device part way.
	if r.mending || i < 0 || held().state == push.Applying && request != sim.Write {
		r.mu.Unlock()
		return
	}
	b := r.ambushes[i].blow
	r.ambushes, r.mending = slices.Delete(r.ambushes, i, i+1), true
	r.mu.Unlock()
	r.deal(t, b, v, held())
}

func (r *round) claim() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	was := r.mending
	r.mending = true
	return !was
}

// deal strikes the owner of a lease, and mends in the background. The caller has set mending.
func (r *round) deal(t *testing.T, b blow, v *victim, l lease) {
	mend, err := func() error { return nil }, error(nil)
	if i := slices.IndexFunc(r.site.servers, func(p *process) bool { return p.owns(l.owner) }); i >= 0 {
		mend, err = r.strike(b, r.site.servers[i])
		r.count.fired(string(b), v.Platform, l.state)
	}
	r.menders.Go(func() {
		if err := errors.Join(err, mend()); err != nil {
			t.Errorf("%s, with %s %s: %v", b, v.Name, l.state, err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.mending = false
	})
}
