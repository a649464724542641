package cumulus

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestApplyIsAsynchronousAndAutoSaves(t *testing.T) {
	c := start(t, sim.Setup{})
	id := c.stage(lowMTU)
	c.wantJSON("/?filled=false&diff=applied&rev="+id, lowMTU)
	c.wantJSON("/?filled=false&rev=applied&diff="+id, `{"interface":{"swp1":{"link":{"mtu":null}}}}`)
	testenv.Is(t, "staged MTU", c.mtu(), 9216)
	testenv.Is(t, "reply", c.must("PATCH", "/revision/"+id, applyNow).String(), `{"state":"apply","transition":{"issue":{},"progress":""}}`)
	c.await(id, savedState)
	testenv.Is(t, "MTU", c.mtu(), 9000)
	c.wantJSON("/?rev=applied&diff=startup", `{}`)
	c.wantStatus(400, "PATCH", "/?rev="+id, lowMTU, "not a pending revision")
	r := c.set(c.stage(lowMTU), applyNow, "invalid")
	testenv.Is(t, "empty apply", r.word("transition", "issue", "00000", "severity"), "info")
}

func TestOldReleaseNeedsASave(t *testing.T) {
	c := start(t, sim.Setup{Variant: "5.8"})
	testenv.Is(t, "build", c.get("/system").word("build"), "Cumulus Linux 5.8.0")
	c.wantStatus(404, "GET", "/api-token", "", "")
	c.set(c.stage(lowMTU), applyNow, "applied")
	c.box.Reboot()
	testenv.Is(t, "unsaved MTU", c.mtu(), 9216)
	c.http.Transport = c.http.Transport.(*http.Transport).Clone() // the reboot cut its connection
	id := c.stage(`{}`)
	c.wantStatus(200, "PATCH", "/?rev="+id, lowMTU, "hostname")
	c.wantStatus(200, "DELETE", "/interface/swp2/description?rev="+id, "", "{}")
	c.set(id, applyNow, "applied")
	c.set("applied", `{"state":"save"}`, "saved")
	c.box.Reboot()
	testenv.Is(t, "saved MTU", c.mtu(), 9000)
}

func TestConfirm(t *testing.T) {
	c := start(t, sim.Setup{})
	before := c.box.Dump(false)
	for _, reject := range []func(id string){
		func(string) { c.box.Expire() },
		func(id string) { c.must("PATCH", "/revision/"+id, `{"state":"confirm_no"}`) },
	} {
		id := c.stage(lowMTU)
		c.set(id, applyConfirmed, "confirm")
		testenv.Is(t, "MTU under the timer", c.mtu(), 9000)
		testenv.Is(t, "saved under the timer", c.box.Dump(true), before)
		reject(id)
		c.await(id, "confirm_fail")
		testenv.Is(t, "rolled back", c.box.Dump(false), before)
		c.wantStatus(409, "PATCH", "/revision/"+id, `{"state":"confirm_yes"}`, "confirm_fail")
	}
	id := c.stage(lowMTU)
	c.set(id, applyConfirmed, "confirm")
	c.set(id, `{"state":"confirm_yes"}`, savedState)
	c.box.Expire()
	testenv.Is(t, "confirmed MTU", c.mtu(), 9000)
	testenv.Is(t, "confirms", c.box.Stats().Confirms, 3)
}

func TestAppliesQueue(t *testing.T) {
	for variant, want := range map[string]int{"5.14": 9000, noRebase: 9216} {
		c := start(t, sim.Setup{Variant: variant})
		first, second := c.stage(lowMTU), c.stage(`{"interface":{"swp2":{"description":"x"}}}`)
		c.set(first, applyConfirmed, "confirm")
		c.must("PATCH", "/revision/"+second, applyNow)
		testenv.Is(t, "queued", c.get("/revision").word(second, "state"), "apply")
		c.wantStatus(409, "DELETE", "/revision/"+first, "", "in use")
		c.set(first, `{"state":"confirm_yes"}`, savedState)
		c.await(second, savedState)
		testenv.Is(t, variant+": MTU after a stale apply", c.mtu(), want)
	}
}

func TestPrompts(t *testing.T) {
	c := start(t, sim.Setup{Config: []byte("# lab: hand-edited /etc/frr/frr.conf\n# lab: failing-service frr\n")})
	id := c.stage(lowMTU)
	c.set(id, applyNow, "ays")
	c.box.Expire()
	testenv.Is(t, "code", c.await(id, "ays_fail").word("transition", "issue", "00000", "code"), "client_timeout")
	testenv.Is(t, "MTU after ays_fail", c.mtu(), 9216)
	id = c.stage(lowMTU)
	c.set(id, `{"state":"apply","auto-prompt":{"ays":"ays_yes"}}`, "ignore_fail")
	c.set(id, `{"state":"ignore_fail_no"}`, "apply_fail")
	testenv.Is(t, "MTU after apply_fail", c.mtu(), 9000)
}

func TestInternalErrors(t *testing.T) {
	for _, state := range []string{"verify_error", "ready_error", "apply_error"} {
		c := start(t, sim.Setup{Config: []byte("# lab: fails-with " + state)})
		c.set(c.stage(lowMTU), applyNow, state)
		testenv.Is(t, "MTU after "+state, c.mtu(), 9216)
		c.apply(lowMTU)
	}
}

func TestDryRun(t *testing.T) {
	const dry = `{"state":"apply","state-controls":{"dry-run":"brief"}}`
	c := start(t, sim.Setup{Variant: "5.18"})
	id := c.stage(lowMTU)
	c.set(id, dry, "dry_run_complete")
	testenv.Is(t, "MTU after a dry run", c.mtu(), 9216)
	c.set(id, applyNow, savedState)
	testenv.Is(t, "MTU", c.mtu(), 9000)
	old := start(t, sim.Setup{})
	old.wantStatus(400, "PATCH", "/revision/"+old.stage(lowMTU), dry, "dry-run")
}

func TestBadPatchesAreRefused(t *testing.T) {
	c := startWith(t, sim.Setup{}, "")
	id := c.stage(`{}`)
	for patch, words := range map[string]string{
		`{"qos":{"roce":{"state":"enabled"}}}`:                                "'state' was unexpected",
		`{"qos":{"roce":{"mode":"dci-1"}}}`:                                   "is not one of",
		`{"qos":{"pfc":{"p":{"cable-length":"5"}}}}`:                          "integer",
		`{"qos":{"pfc":{"p":{"switch-priority":{"7-8":{}}}}}}`:                "'8' is not a valid key",
		`{"qos":{"pfc":{"p":{"switch-priority":[3]}}}}`:                       "array",
		`{"interface":{"swp1":{"link":{"mtu":9217}}}}`:                        "#/interface/swp1/link/mtu",
		`{"interface":{"swp4-1":{}}}`:                                         "range",
		`{"interface":{"swp1":{"qos":null},"swp1-2":{"qos":{}}}}`:             "set and unset",
		`{"interface":{"swp1":{"qos":{"pfc-watchdog":{"state":"enabled"}}}}}`: "is not one of",
		`{"qos":`: "JSON",
	} {
		c.wantStatus(400, "PATCH", "/?rev="+id, patch, words)
	}
	c.wantJSON("/?diff=applied&rev="+id, `{}`)
	renamed := start(t, sim.Setup{Variant: "5.16"})
	renamed.wantStatus(400, "PATCH", "/qos/roce?rev="+renamed.stage(`{}`), `{"enable":"on"}`, "'enable' was unexpected")
	renamed.apply(`{"qos":{"roce":{"state":"enabled"}},"interface":{"swp1":{"qos":{"pfc-watchdog":{"state":"enabled"}}}}}`)
}

func TestVendorSchemaIsConsulted(t *testing.T) {
	dir := t.TempDir()
	folder := filepath.Join(dir, "cumulus", "schema")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, schemaFile), []byte(`{"properties":{"interface":false}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	c := startWith(t, sim.Setup{}, dir)
	c.wantStatus(400, "PATCH", "/?rev="+c.stage(`{}`), lowMTU, "#/interface")
}

func TestCrossFieldFaultsShowAtApply(t *testing.T) {
	c := start(t, sim.Setup{State: sim.Compliant, Bonds: []sim.Bond{{ID: 1, Members: []string{"swp3", "swp4"}}}})
	before := c.box.Dump(false)
	for patch, words := range map[string]string{
		`{"qos":{"pfc":{"p":{}}},"interface":{"swp3":{"qos":{"pfc":{"profile":"p"}}}}}`:                 "bond member",
		`{"interface":{"bond1":{"qos":{"pfc-watchdog":{"state":"enable"}}}}}`:                           "its members",
		`{"interface":{"swp1":{"qos":{"mapping":{"profile":"gone"}}}}}`:                                 "does not exist",
		`{"interface":{"swp9":{"description":"x"}}}`:                                                    "not a port",
		`{"qos":{"roce":{"mode":"lossy"}}}`:                                                             "requires PFC",
		`{"qos":{"traffic-pool":{"roce-lossless":{"memory-percent":60}}}}`:                              "110",
		`{"qos":{"egress-scheduler":{"default-global":{"traffic-class":{"0":null}}}}}`:                  "110",
		`{"qos":{"congestion-control":{"p":{"traffic-class":{"3":{"min-threshold":2000000}}}}}}`:        "greater than",
		`{"interface":{"swp1":{"link":{"breakout":{"2x":{}}},"qos":null},"swp1s0":{"qos":{"pfc":{}}}}}`: "breakout",
	} {
		if r := c.set(c.stage(patch), applyNow, "invalid"); !strings.Contains(r.String(), words) {
			t.Errorf("%s: no %q in %s", patch, words, r)
		}
	}
	testenv.Is(t, "config", c.box.Dump(false), before)
}

func TestAccounts(t *testing.T) {
	c := start(t, sim.Setup{})
	c.user = "nobody"
	c.wantStatus(401, "GET", "/system", "", "")
	c.user = sim.ReadOnlyUsername
	c.token = c.get("/api-token").word("token")
	c.wantStatus(200, "GET", "/?rev=applied", "", sim.PlantedSecret)
	c.wantStatus(403, "POST", "/revision", "", "")
	c.box.Expire()
	c.wantStatus(401, "GET", "/system", "", "")
}

func TestFaults(t *testing.T) {
	c := start(t, sim.Setup{})
	id := c.stage(`{}`)
	for _, tc := range []struct {
		kind   sim.FaultKind
		status int
		words  string
		staged string
	}{{sim.Refuse, 400, sim.RefusalWords, `{}`}, {sim.Ignore, 200, "9000", `{}`}, {sim.Drop, 0, "", `{}`}, {sim.LoseReply, 0, "", lowMTU}} {
		c.box.Arm(sim.Fault{Kind: tc.kind})
		c.wantStatus(tc.status, "PATCH", "/?rev="+id, lowMTU, tc.words)
		c.wantJSON("/?filled=false&diff=applied&rev="+id, tc.staged)
	}
	c.box.Arm(sim.Fault{Kind: sim.Ignore})
	c.set(id, applyNow, savedState)
	testenv.Is(t, "MTU after an ignored apply", c.mtu(), 9216)
}
