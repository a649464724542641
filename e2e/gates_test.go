package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lossless-fabric/lossless/internal/hook"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func (s *steering) applyGated(exit int, more ...string) string {
	s.t.Helper()
	return s.Must(exit, append([]string{"apply", "lab", "--yes", "--allow", "flap", "--recover", "1m", "--direct", "--accept-unprotected"}, more...)...)
}

func TestAContractThatDropsStopsAtTheCanary(t *testing.T) {
	t.Parallel()
	s := startSteering(t, server.Config{}, lab.Config{Spines: 1, Leaves: 2, Hosts: 2})
	s.Edit("contract.yaml", "mode: lossless", "mode: lossy")
	s.Edit("contract.yaml", "watchdog: true", "")
	testenv.Contains(t, s.applyGated(1), "the gate of wave 1 failed (RoCE drops", "every device is back as it was")
	s.changed("")
	canary := s.newest().Waves[0]
	for _, d := range s.Lab.Devices() {
		if wrote := s.Lab.Box(d.Name).Stats().Writes > 0; wrote != slices.Contains(canary.Devices, d.Name) || !canary.Canary || len(canary.Devices) != 3 {
			t.Errorf("%s was written to: %t, and the first wave is %+v", d.Name, wrote, canary.Wave)
		}
	}

	s.applyGated(1, "--select", "leaf1", "--on-failure", "pause")
	s.changed("leaf1")
	testenv.Contains(t, s.Must(1, "rollout", "resume"), "give a reason to override it")
	s.Must(0, "rollout", "resume", "--reason", "drops are expected")
	testenv.Contains(t, s.Must(0, "rollout", "record"), "override", "the gate of wave 1 (fail): drops are expected")
}

func TestAnIdleLabPausesTheRollout(t *testing.T) {
	t.Parallel()
	s := startSteering(t, server.Config{}, lab.Config{Spines: 1, Leaves: 2, Hosts: 2, Idle: true})
	testenv.Contains(t, s.applyGated(2), "the gate of wave 1 is inconclusive (traffic: no traffic")
	s.changed("leaf1,spine1")
	s.Must(0, "rollout", "abort")
	testenv.Contains(t, s.applyGated(0, "--select", "leaf2", "--on-inconclusive", "continue"), "gate: inconclusive")
}

// scheduler is a hook at a URL.
type scheduler struct {
	sync.Mutex
	answer hook.Answer
	asked  []string
}

func (h *scheduler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.Lock()
	defer h.Unlock()
	var request hook.Request
	_ = json.NewDecoder(r.Body).Decode(&request) // an empty one shows in asked
	h.asked = slices.Compact(append(h.asked, strings.TrimSpace(fmt.Sprint(request.Stage, " ", request.Hosts, " ", request.Outcome))))
	answer := h.answer
	if request.Stage == hook.After {
		answer = hook.Answer{Answer: hook.Go}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (h *scheduler) say(a hook.Answer) (asked string) {
	h.Lock()
	defer h.Unlock()
	asked, h.answer, h.asked = strings.Join(h.asked, "; "), a, nil
	return asked
}

func TestHooksPutBusyHostsOff(t *testing.T) {
	t.Parallel()
	slurm, log := &scheduler{}, t.TempDir()+"/log"
	web := httptest.NewServer(slurm)
	t.Cleanup(web.Close)
	commands := hook.Commands{"note": {testenv.Tool(t, "sh"), "-c", `echo "$LOSSLESS_STAGE $LOSSLESS_HOSTS" >>"$0"`, log}}
	s := startSteering(t, server.Config{Hooks: commands}, lab.Config{Spines: 1, Leaves: 2, Hosts: 2})
	s.Edit("fabric.yaml", "rollout: {", fmt.Sprintf("rollout: {hooks: [{url: %q}, {command: note}], ", web.URL))
	s.needFlaps()
	if _, got, _ := s.Run("plan", "lab", "--direct", "--select", "role=leaf", "--affected"); got != "host[1-2]\n" {
		t.Errorf("the plan hits %q", got)
	}
	asked := func(next hook.Answer, want string) {
		t.Helper()
		if got := slurm.say(next); got != want {
			t.Errorf("the hook was asked\n%s, want\n%s", got, want)
		}
	}

	slurm.say(hook.Answer{Answer: hook.Fail, Message: "the controller is down"})
	testenv.Contains(t, s.apply(2, "--select", "role=leaf", "--no-canary", "--waves", "100%"), "paused", "the controller is down")
	s.changed("")
	asked(hook.Answer{Answer: hook.Wait, Busy: []string{"host1"}, Message: "job 7"}, "before-wave [host1 host2]")
	s.Must(0, "rollout", "resume", "--detach")
	s.says("job 7")
	s.changed("leaf2")
	s.Must(0, "rollout", "pause")
	asked(hook.Answer{Answer: hook.Go}, "before-wave [host1 host2]; after-wave [host2] passed; before-wave [host1]")
	s.Must(0, "rollout", "resume")
	s.changed("leaf[1-2]")
	asked(hook.Answer{Answer: hook.Wait}, "before-wave [host1]; after-wave [host1] passed")

	s.Must(0, "rollout", "rollback", "--yes", "--detach")
	s.says("waits: hook")
	s.Must(0, "rollout", "abort")
	s.changed("leaf[1-2]")
	asked(hook.Answer{}, "before-wave [host1]; after-wave [host1] aborted")
	noted, _ := os.ReadFile(log)
	testenv.Contains(t, string(noted), "before-wave host1\nhost2\nafter-wave host2\n")
}
