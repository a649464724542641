//go:build unix

package chaos

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/cli"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// shape is a lab with some devices of every platform. With one spine there is no redundancy to
// keep, so all of them are pushed at once.
type shape struct {
	state sim.State
	// each is the number of devices of a platform, and variant the index of the first one's.
	each, variant int
}

const (
	rebootTime = 400 * time.Millisecond
	// lateBy is well inside the settling time, as the timeouts promise.
	lateBy = 200 * time.Millisecond
)

func (s shape) start(t *testing.T) *lab.Lab {
	t.Helper()
	c := lab.Config{Spines: 1, Leaves: -1, State: s.state, RebootTime: rebootTime, Unwatched: true}
	for i := range s.each {
		for _, p := range lab.Platforms() {
			variants := slices.DeleteFunc(slices.Clone(p.Variants), func(v string) bool { return slices.Contains(p.WithoutRoCE, v) })
			c.Platforms = append(c.Platforms, p.Name+":"+variants[(s.variant+i)%len(variants)])
			if p.Host {
				c.Hosts++
			} else {
				c.Leaves++
			}
		}
	}
	l, err := lab.Start(c)
	testenv.OK(t, err)
	t.Cleanup(l.Close)
	return l
}

// The timeouts. A hang runs into the short ones; where no fault is meant, a busy machine must not
// make one. Junos counts its revert timer in whole minutes.
const (
	patient = "timeouts: {connect: 1m, command: 1m, apply: 2m, settle: 1s, revert: 1m, reboot: 1m}"
	short   = "timeouts: {connect: 20s, command: 20s, apply: 20s, settle: 2s, revert: 1m, reboot: 30s}"
)

// load imports a lab as a fabric of the given name.
func (s *site) load(t *testing.T, l *lab.Lab, name string) {
	t.Helper()
	d := l.Documents()
	// A set-up lab nearly meets its own contract, so it gets another.
	if len(l.Mistakes()) > 0 {
		d.Contract = strings.NewReplacer("dscp: 26", "dscp: 34", "host: 4200", "host: 4500", "max: 3000KB", "max: 2000KB").Replace(d.Contract)
	}
	s.importAs(t, name, patient, d.Credentials, d.Fabric, d.Contract)
}

func (s *site) importAs(t *testing.T, name, timeouts string, documents ...string) {
	t.Helper()
	text := regexp.MustCompile(`timeouts: .*`).ReplaceAllString(strings.Join(documents, "---\n"), timeouts)
	text = strings.ReplaceAll(text, ": "+lab.FabricName+"\n", ": "+name+"\n")
	file := filepath.Join(t.TempDir(), "lab.yaml")
	testenv.OK(t, os.WriteFile(file, []byte(text), 0o600))

	c := s.client(t)
	variables := map[string]string{"LOSSLESS_URL": c.URL, "LOSSLESS_TOKEN": c.Token}
	var out strings.Builder
	env := cli.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out, Getenv: func(name string) string { return variables[name] }}
	if cli.Run(t.Context(), env, "import", file) != 0 {
		t.Fatal(out.String())
	}
}

// plan makes a plan of one wave, and returns the request that starts it.
func (s *site) plan(t *testing.T, name string) service.RolloutRequest {
	t.Helper()
	c := s.client(t)
	info, err := client.Post[store.PlanInfo](t.Context(), c, "/fabrics/"+name+"/plans", store.PlanRequest{
		Shape: fabric.Shape{Canary: new(false), Waves: []fabric.WaveSize{{N: 100, Percent: true}}}, Options: plan.Options{Direct: true},
	})
	testenv.OK(t, err)
	_, err = client.Follow(t.Context(), c, "/plans/"+info.ID, func(w store.Work) bool { return w.State == store.Working })
	testenv.OK(t, err)
	p, err := client.Get[service.PlanView](t.Context(), c, "/plans/"+info.ID)
	testenv.OK(t, err)
	for _, d := range p.Devices {
		if d.Status == plan.Refused || d.Status == plan.Unread {
			t.Fatalf("%s is %s: %s", d.Name, d.Status, d.Reason)
		}
	}
	return service.RolloutRequest{Plan: info.ID, RolloutOptions: store.RolloutOptions{Allow: device.Reboot, NoGates: true, AcceptUnprotected: true}}
}
