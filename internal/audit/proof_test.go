package audit_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestFindingsAreRankedByThePairsThatTheyExpose(t *testing.T) {
	t.Parallel()
	w := small()
	lossy(w.port("l3:p1"))
	move(w.port("s2:d1"), 26, plain)
	w.port("l2:p1").Watchdog.On = false
	r := w.run()
	const want = `  error data-dscp-map s2 [d1]: DSCP 26: expected priority 3, found priority 0 (queue 0) (4 exposed)
  error pfc-enabled l3 [p1]: PFC: expected on for priority 3, found off (3 exposed)
  warning watchdog-enabled l2 [p1]: PFC watchdog: expected on, found off (0 exposed)
`
	if diff := cmp.Diff(want, show(r)); diff != "" || *r.Pairs != (audit.Pairs{NICs: 4, Total: 6, Protected: 1, Unprotected: 5}) {
		t.Error(diff, r.Pairs)
	}
}

func TestWhatIsNotKnownIsOneFindingAndNeverAProof(t *testing.T) {
	t.Parallel()
	for id, edit := range map[qos.Rule]func(*world){
		qos.RuleDeviceUnread: func(w *world) { *w.devices["s1"] = audit.Device{Err: errors.New("no route")} },
		qos.RuleUnmanagedHop: func(w *world) { w.entry("s1").Managed = fabric.Unmanaged },
		qos.RuleDSCPRewrite:  func(w *world) { w.state("s1").Tunnel = &qos.Tunnel{Overhead: 50} },
	} {
		w := small()
		edit(w)
		r := w.run()
		if len(r.Findings) != 1 || r.Findings[0].Rule != id || r.Findings[0].Unproved != 5 || r.Failed() || *r.Pairs != (audit.Pairs{NICs: 4, Total: 6, Protected: 1, Unknown: 5}) {
			t.Errorf("%s: %+v\n%s", id, r.Pairs, show(r))
		}
		if unread := len(r.Unread) > 0; unread != (id == qos.RuleDeviceUnread) {
			t.Errorf("%s: unread %v", id, r.Unread)
		}
	}
}

func TestAPeerLinkIsOnThePaths(t *testing.T) {
	t.Parallel()
	w := newWorld("h1:e0 l1:p1", "h1:e1 l2:p1", "h2:e0 l1:p2", "h2:e1 l2:p2", "l1:peer l2:peer")
	w.entry("l1").Pair = "l2"
	w.each(func(p *qos.Port) { p.Bond = either(p.NIC != nil, "bond0", "") })
	lossy(w.port("l2:peer"))
	if r := w.run(); *r.Pairs != (audit.Pairs{NICs: 2, Total: 1, Unprotected: 1}) || r.Findings[0].Port != "peer" {
		t.Errorf("%+v\n%s", r.Pairs, show(r))
	}
}

func TestAKeyOutlastsAFaultsSpread(t *testing.T) {
	t.Parallel()
	key := func(ports ...string) string {
		w := small()
		for _, at := range ports {
			lossy(w.port(at))
		}
		return w.run().Findings[0].Key
	}
	if key("s1:d2") != key("s1:d1", "s1:d2") || key("s1:d2") == key("s2:d2") {
		t.Error("a key must follow the device and the fault, not the ports")
	}
}

func TestTrace(t *testing.T) {
	t.Parallel()
	w := small()
	move(w.port("s2:d2"), 26, plain)
	r := w.run()
	trace := testenv.Must(r.Trace("h1", "h3:e0"))
	var got []string
	for _, h := range trace.Forward {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%d %s:%s dscp %d prio %d queue %d pfc %t mtu %d %s %.9s", h.Step, h.Device, h.Port, *h.DSCP, *h.Priority, *h.Queue, *h.PFC, *h.MTU, h.Verdict, h.ECN)))
	}
	const good = " dscp 26 prio 3 queue 3 pfc true mtu "
	const in, out = good + "9216 protected", good + "9216 protected min 150KB"
	want := []string{
		"1 h1:e0" + good + "4200 protected", "1 l1:p1" + in,
		"2 l1:u1" + out, "2 s1:d1" + in, "2 l1:u2" + out, "2 s2:d1" + in,
		"3 s1:d2" + out, "3 l2:u1" + in, "3 s2:d2 dscp 26 prio 0 queue 0 pfc false mtu 9216 unprotected off", "3 l2:u2" + in,
		"4 l2:p1" + out, "4 h3:e0" + good + "4200 protected",
	}
	if diff := cmp.Diff(want, got); diff != "" || trace.Verdict != "unprotected" || len(trace.Back) != len(want) {
		t.Error(diff, trace.Verdict)
	}
	for to, cause := range map[string]string{"h9": `no device "h9"`, "l1": "is a switch", "h2:e7": "use one of e0", "h1": "one NIC"} {
		if _, err := r.Trace("h1", to); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", to, err)
		}
	}
}

// randomWorld is a three-tier Clos with some cables missing, and faults on a few ports.
func randomWorld(random *rand.Rand) (w *world, hosts, broken []string) {
	w = newWorld()
	join := func(a, b string) { w.cable(fmt.Sprintf("%s:to-%s %s:to-%s", a, b, b, a)) }
	spines := 1 + random.IntN(2)
	for pod := range 1 + random.IntN(3) {
		for leaf := range 1 + random.IntN(3) {
			l := fmt.Sprintf("l%d%d", pod, leaf)
			for range 1 + random.IntN(2) {
				hosts = append(hosts, fmt.Sprint("h", len(hosts)))
				w.cable(fmt.Sprintf("%s:e0 %s:p%d", hosts[len(hosts)-1], l, len(hosts)))
			}
			for spine := range spines {
				if random.IntN(8) > 0 {
					join(l, fmt.Sprintf("s%d%d", pod, spine))
				}
			}
		}
		for spine := range spines {
			if random.IntN(8) > 0 {
				join(fmt.Sprintf("s%d%d", pod, spine), fmt.Sprint("c", random.IntN(2)))
			}
		}
	}
	for range 1 + random.IntN(3) {
		l := w.fabric.Links[random.IntN(len(w.fabric.Links))]
		broken = append(broken, either(random.IntN(2) == 0, l.A, l.B).String())
		lossy(w.port(broken[len(broken)-1]))
	}
	return w, hosts, broken
}

// distances is a plain breadth-first search.
func distances(links []fabric.Link, from string) map[string]int {
	hops := map[string]int{from: 0}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, l := range links {
			for _, ends := range [][2]string{{l.A.Device, l.B.Device}, {l.B.Device, l.A.Device}} {
				if _, seen := hops[ends[1]]; ends[0] == queue[0] && !seen {
					hops[ends[1]], queue = hops[ends[0]]+1, append(queue, ends[1])
				}
			}
		}
	}
	return hops
}

func TestCountingAgreesWithListingEveryPair(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		w, hosts, broken := randomWorld(rand.New(rand.NewPCG(seed, 1)))
		r, links := w.run(), w.fabric.Links
		want, exposed := audit.Pairs{NICs: len(hosts)}, map[string]int64{}
		hops := map[string]map[string]int{}
		for i, a := range hosts {
			hops[a] = distances(links, a)
			for _, b := range hosts[:i] {
				length, joined := hops[a][b]
				guilty := map[string]bool{}
				for _, l := range links {
					_, near := hops[a][l.A.Device]
					used := joined && near && min(hops[a][l.A.Device]+hops[b][l.B.Device], hops[a][l.B.Device]+hops[b][l.A.Device])+1 == length
					for _, e := range []fabric.End{l.A, l.B} {
						if used && slices.Contains(broken, e.String()) {
							guilty[e.Device] = true
						}
					}
				}
				for name := range guilty {
					exposed[name]++
				}
				verdict := either(!joined, "unconnected", either(len(guilty) > 0, "unprotected", "protected"))
				*map[string]*int64{"unconnected": &want.Unconnected, "unprotected": &want.Unprotected, "protected": &want.Protected}[verdict]++
				if got := testenv.Must(r.Pair(endOf(a+":e0"), endOf(b+":e0"))); string(got) != verdict {
					t.Errorf("seed %d: %s to %s is %s, want %s", seed, a, b, got, verdict)
				}
			}
		}
		if want.Total = want.Protected + want.Unprotected; *r.Pairs != want {
			t.Errorf("seed %d: got %+v, want %+v", seed, *r.Pairs, want)
		}
		for _, f := range r.Findings {
			if f.Rule == qos.RulePFCEnabled && f.Exposed != exposed[f.Device] {
				t.Errorf("seed %d: %s exposes %d, want %d", seed, f.Device, f.Exposed, exposed[f.Device])
			}
		}
	}
}
