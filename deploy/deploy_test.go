package deploy

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/lossless-fabric/lossless/internal/cli"
	"github.com/lossless-fabric/lossless/internal/diagnose"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// TestMain lets this binary stand in for lossless on a script's PATH.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "lossless" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

func read(path string) string { return string(testenv.Must(os.ReadFile(path))) }

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	testenv.Must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run runs a program that has to succeed, and to print some things.
func run(t *testing.T, cmd *exec.Cmd, parts ...string) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	for _, part := range parts {
		if !strings.Contains(string(out), part) {
			t.Errorf("%s printed no %q:\n%s", cmd, part, out)
		}
	}
	return string(out)
}

func TestCompose(t *testing.T) {
	t.Parallel()
	config := func(password string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "docker-compose"), "-f", "../docker-compose.yml", "--env-file", os.DevNull, "--profile", "lab", "config")
		cmd.Env = append(os.Environ(), "POSTGRES_PASSWORD="+password)
		return cmd
	}
	run(t, config("chosen"), "PGPASSWORD: chosen", "host_ip: 127.0.0.1", "network_mode: service:lossless")
	if out, err := config("").CombinedOutput(); err == nil || !strings.Contains(string(out), "set POSTGRES_PASSWORD") {
		t.Errorf("without a password: %v\n%s", err, out)
	}
}

func TestUnit(t *testing.T) {
	t.Parallel()
	unit := write(t, "lossless.service", strings.ReplaceAll(read("lossless.service"), "/usr/local/bin/lossless", testenv.Must(os.Executable())))
	if out := run(t, exec.CommandContext(t.Context(), testenv.Tool(t, "systemd-analyze"), "verify", unit)); strings.Contains(out, "lossless.service") {
		t.Error(out)
	}
}

func TestOneFabricFromAPullRequestToPrometheus(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: lab.None, Leaves: 1, Hosts: 2, State: "compliant"})
	h.Must(0, "user", "add", "ci", "--role", "operator:lab", "--no-password")
	_, token, _ := h.Run("token", "create", "pipeline", "--user", "ci")
	t.Run("the CI example", func(t *testing.T) { pipeline(t, h, token) })
	t.Run("schemas", func(t *testing.T) { schemas(t, h) })
	t.Run("completion", func(t *testing.T) {
		if got := h.Must(0, "__complete", "audit", ""); !strings.HasPrefix(got, "lab\n") {
			t.Errorf("audit completes to %q", got)
		}
	})
	t.Run("metrics", func(t *testing.T) { metrics(t, h) })
}

func pipeline(t *testing.T, h *harness.Harness, token string) {
	bin := t.TempDir()
	testenv.Must(0, os.Symlink(testenv.Must(os.Executable()), filepath.Join(bin, "lossless")))
	proposed := write(t, "contract.yaml", read(h.Path("contract.yaml"))+"overrides: [{match: {role: leaf}, ecn: {min: 200KB, max: 2000KB, probability: 9}}]\n")
	configs := filepath.Dir(write(t, "leaf1.cfg", h.Dumps()["leaf1"]))
	step := func(name string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), "../examples/ci/lossless.sh", name)
		cmd.Env = []string{"PATH=" + bin, "GORACE=atexit_sleep_ms=0", "LOSSLESS_URL=" + h.URL, "LOSSLESS_TOKEN=" + token, "FABRIC=lab", "CONTRACT=" + proposed, "CONFIGS=" + configs}
		return cmd
	}
	out := run(t, step("review"), "a contract that is not stored", "drop-probability 9")
	if versions := harness.JSON[[]store.ContractVersion](h, 0, "contract", "list", "lab"); len(versions) != 1 {
		t.Errorf("the review stored a contract:\n%s", out)
	}
	draft := testenv.Must(h.Service.Plans.List(h.Admin(), "lab", store.Cursor{})).Items[0].ID
	if out := h.Must(1, "apply", "lab", "--plan", draft, "--yes", "--allow", "flap"); !strings.Contains(out, "import it, and plan again") {
		t.Error(out)
	}
	run(t, step("deploy"), "succeeded")
	if !strings.Contains(h.Dumps()["leaf1"], "drop-probability 9") {
		t.Error("the merge did not reach the switch")
	}
}

func schemas(t *testing.T, h *harness.Harness) {
	for kind, files := range map[string][]string{
		"contract":   append(testenv.Must(filepath.Glob("../examples/contracts/*.yaml")), h.Path("contract.yaml")),
		"fabric":     append(testenv.Must(filepath.Glob("../examples/fabrics/*.yaml")), h.Path("fabric.yaml")),
		"credential": {"../examples/credentials.yaml", h.Path("credentials.yaml")},
		"server":     {"../examples/server.yaml"},
	} {
		schema := testenv.Must(jsonschema.NewCompiler().Compile(write(t, "schema.json", h.Must(0, "schema", kind))))
		for _, file := range files {
			var doc map[string]any
			testenv.Must(0, yaml.Unmarshal([]byte(read(file)), &doc))
			if err := schema.Validate(doc); err != nil {
				t.Errorf("%s: %v", file, err)
			}
			if doc["misspelt"] = 1; schema.Validate(doc) == nil {
				t.Errorf("%s passes with an unknown key", file)
			}
		}
	}
}

func scrape(t *testing.T, h *harness.Harness, token string) string {
	request := testenv.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, h.URL+"/metrics", nil))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return string(testenv.Must(io.ReadAll(reply.Body)))
}

func metrics(t *testing.T, h *harness.Harness) {
	h.Must(0, "webhook", "add", "unused", "https://hooks.example.net/x", "--events", "never")
	h.Inject(lab.Fault{Device: "leaf1", Kind: "pfc-off"})
	h.Must(2, "audit", "lab", "--sample", "0s")
	_, outsider, _ := h.Run("token", "create", "elsewhere", "--role", "admin:elsewhere")
	for _, token := range []string{"", outsider} {
		if text := scrape(t, h, token); strings.Contains(text, `"lab"`) || !strings.Contains(text, "lossless_build_info") {
			t.Errorf("without a role on the fabric:\n%s", text)
		}
	}
	text := scrape(t, h, h.Token)
	for _, line := range []string{`lossless_audit_nic_pairs{fabric="lab",state="unprotected"} 1`, `lossless_rollout_state{fabric="lab",state="succeeded"} 1`} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("no %s in:\n%s", line, text)
		}
	}
	for _, name := range regexp.MustCompile(`lossless_\w+`).FindAllString(read("alerts.yml")+read("grafana.json"), -1) {
		if !strings.Contains(text, "# TYPE "+name+" ") && !isPortRate(name) {
			t.Errorf("a rule or a panel reads %s, which is not served", name)
		}
	}

	promtool := testenv.Tool(t, "promtool")
	lint := exec.CommandContext(t.Context(), promtool, "check", "metrics")
	lint.Stdin = strings.NewReader(text)
	run(t, lint)
	run(t, exec.CommandContext(t.Context(), promtool, "check", "config", "--syntax-only", "prometheus.yml"))
	run(t, exec.CommandContext(t.Context(), promtool, "check", "rules", "alerts.yml", write(t, "panels.yml", panelsAsRules())))
}

// isPortRate knows the series that exist only once a fabric's counters are sampled.
func isPortRate(name string) bool {
	return slices.ContainsFunc(diagnose.Measures, func(m diagnose.Measure) bool { return name == "lossless_port_"+string(m.Name)+"_rate" })
}

// panelsAsRules lets promtool parse the dashboard's queries.
func panelsAsRules() string {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	testenv.Must(0, json.Unmarshal([]byte(read("grafana.json")), &dashboard))
	text := "groups:\n- name: panels\n  rules:\n"
	for i, p := range dashboard.Panels {
		text += fmt.Sprintf("  - {record: panel%d, expr: %q}\n", i, p.Targets[0].Expr)
	}
	return text
}
