//go:build unix

package chaos

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// memory is an emulator's own view of its whole configuration.
type memory struct{ running, saved string }

func recall(b *sim.Box) memory { return memory{b.Dump(false), b.Dump(true)} }

func leftovers(b *sim.Box) (names []string) {
	b.With(func(m sim.Model) {
		if k, ok := m.(sim.Keeper); ok {
			names = k.Leftovers()
		}
	})
	return names
}

// expected is a device's memory at one end of the change: as it is, and with someone's unrelated edit.
type expected struct{ plain, edited memory }

// reference is every device's memory before the change and after it.
type reference struct{ before, after map[string]expected }

var references struct {
	sync.Mutex
	byShape map[shape]reference
}

// reference takes before from a twin lab that nobody has touched, and after from one that was pushed
// without faults and that the lab's own verdict finds protected.
func (s *site) reference(t *testing.T, sh shape) reference {
	t.Helper()
	references.Lock()
	defer references.Unlock()
	if known, ok := references.byShape[sh]; ok {
		return known
	}
	twin, name := sh.start(t), "twin-"+store.NewID()
	s.load(t, twin, name)
	r, err := client.Post[service.RolloutView](t.Context(), s.client(t), "/rollouts", s.plan(t, name))
	testenv.OK(t, err)
	r, err = client.Follow(t.Context(), s.client(t), "/rollouts/"+r.ID, func(r service.RolloutView) bool { return r.State.Moving() })
	testenv.OK(t, err)
	verdict, err := twin.Verdict(lab.Query{})
	if testenv.OK(t, err); r.State != store.Succeeded || verdict.Unprotected > 0 {
		t.Fatalf("without faults the rollout is %s (%s), and the verdict %+v", r.State, r.Status, verdict)
	}
	ref := reference{before: expect(t, sh.start(t)), after: expect(t, twin)}
	if references.byShape == nil {
		references.byShape = map[shape]reference{}
	}
	references.byShape[sh] = ref
	return ref
}

func expect(t *testing.T, l *lab.Lab) map[string]expected {
	t.Helper()
	defer l.Close()
	all := map[string]expected{}
	for _, d := range l.Devices() {
		box := l.Box(d.Name)
		plain := recall(box)
		if left := leftovers(box); left != nil {
			t.Errorf("without faults, %s (%s) still has %v", d.Name, d.Platform, left)
		}
		// A host's edit is to a file, which needs no saving.
		testenv.OK(t, box.Edit(sim.EditUnrelated, d.Ports[0], d.Role != "host"))
		all[d.Name] = expected{plain, recall(box)}
	}
	return all
}

// judge compares each device with what the service reports of it, once its timers have run out and
// again after a reboot. It returns the devices that have not got where the rollout is heading.
func (r *round) judge(t *testing.T, when string, back bool) (behind []string) {
	t.Helper()
	pushes, err := client.List[store.Push](t.Context(), r.site.client(t), "/rollouts/"+r.rollout+"/pushes", nil, 0)
	testenv.OK(t, err)
	last := map[string]store.Push{}
	for _, p := range pushes {
		last[p.Device] = p
	}
	for _, v := range r.victims {
		p, want := last[v.Name], r.reference.before[v.Name]
		v.box.Expire()
		arrived := p.State == push.Done || p.State == push.Unchanged
		if p.State != "" && arrived != p.Job.Undo {
			want = r.reference.after[v.Name]
		}
		if p.State != "" && (!arrived || p.Job.Undo != back) {
			behind = append(behind, v.Name)
		}
		story := fmt.Sprintf("%s: %s (%s:%s) is %s (%s) after %v", when, v.Name, v.Platform, v.Variant, p.State, p.Error, v.history)
		r.count.add(func() {
			if r.count.judged++; v.tried != p.ID && len(v.history) > v.counted {
				r.count.ends[[2]string{v.Platform, string(p.State)}]++
			}
		})
		v.tried, v.counted = p.ID, len(v.history)
		var wrong []string
		switch {
		case p.State == push.Stale || p.State != "" && !p.State.Final():
			wrong = append(wrong, "nothing gave cause for that")
		case p.State == push.NeedsAttention && (!v.blocked || p.Attention == ""):
			wrong = append(wrong, "no lasting fault of its own excuses that, or it lacks advice:\n"+p.Attention)
		case p.State != push.NeedsAttention:
			wrong = v.differs(want, "")
			// A Cumulus revision gets our name only when it is applied, so one cut off before that is nobody's.
			// A device that refuses every write also refuses to be cleaned up.
			if left := leftovers(v.box); left != nil && v.Platform != "cumulus" && !v.blocked {
				wrong = append(wrong, fmt.Sprint("it still has ", left))
			}
			v.box.Reboot()
			v.box.Expire()
			wrong = append(wrong, v.differs(want, "after a reboot, ")...)
		}
		if wrong != nil {
			t.Errorf("%s, but %s\n%s", story, wrong[0], r.transcript(t, p.ID))
		}
	}
	return behind
}

// differs says how the device's memory is not what is expected. Someone's edit must survive, unless
// the device took it away itself, by a reboot or by reverting a transaction.
func (v *victim) differs(want expected, when string) (wrong []string) {
	got, allowed := recall(v.box), []memory{want.plain}
	if v.edited {
		if allowed = []memory{want.edited}; v.mayLoseEdit {
			allowed = append(allowed, want.plain)
		}
	}
	if !slices.ContainsFunc(allowed, func(m memory) bool { return m.running == got.running }) {
		wrong = append(wrong, when+"its running configuration differs (-want +got):\n"+lineDiff(allowed[0].running, got.running))
	}
	if !slices.ContainsFunc(allowed, func(m memory) bool { return m.saved == got.saved }) {
		wrong = append(wrong, when+"its saved configuration differs (-want +got):\n"+lineDiff(allowed[0].saved, got.saved))
	}
	return wrong
}

func lineDiff(want, got string) string {
	return fmt.Sprintf("%.1500s", cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")))
}

// transcript is the end of what a push sent.
func (r *round) transcript(t *testing.T, id string) string {
	p, _ := client.Get[service.PushView](t.Context(), r.site.client(t), "/pushes/"+id)
	var b strings.Builder
	for _, e := range p.Transcript[max(0, len(p.Transcript)-12):] {
		fmt.Fprintf(&b, "> %.110q %.90q\n", e.Sent, e.Reply)
	}
	return b.String()
}
