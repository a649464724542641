package access

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/report"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
	"github.com/lossless-fabric/lossless/web"
)

// tape gathers what several goroutines write.
type tape struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *tape) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *tape) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func TestPlantedSecretsAppearNowhere(t *testing.T) {
	t.Parallel()
	var logs, received tape
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_ = r.Header.Write(&received)
		_, _ = io.Copy(&received, r.Body)
	}))
	t.Cleanup(receiver.Close)
	h := harness.Serve(t, server.Config{Data: t.TempDir()})
	h.Log = slog.New(slog.NewJSONHandler(&logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	h.Restart()
	h.Import(lab.Config{Spines: 1, Leaves: 5, Hosts: 1, Idle: true, Unwatched: true, Platforms: strings.Fields("nxos cumulus sonic junos eos dellsonic")})
	for name, dump := range h.Dumps() {
		if !strings.HasPrefix(name, "host") && !strings.Contains(dump, sim.PlantedSecret) {
			t.Errorf("%s holds no secret to find", name)
		}
	}
	h.Stdin = "kind: credential\nname: spare\nusername: u\npassword: planted-password\ntoken: planted-token\nescalate: planted-enable\n"
	said := h.Must(0, "import", "-")
	h.Stdin = "planted-user-password\n"
	said += h.Must(0, "user", "add", "alice", "--role", "admin")
	token := harness.JSON[service.IssuedToken](h, 0, "login", "alice").Secret
	said += h.Must(1, "login", "planted-as-a-name")
	signing := harness.JSON[service.WebhookInfo](h, 0, "webhook", "add", "slack", receiver.URL+"/planted-slack", "--format", "slack").Secret
	all := populate(t, h, receiver.URL+"/planted-path?key=planted-query")
	c := withToken(t, h, token)
	secrets := []string{
		"planted-", sim.PlantedSecret, h.Lab.Box("leaf1").Options.Keys.Password, h.Token, token, signing, c.session(),
		strings.TrimSpace(string(testenv.Must(os.ReadFile(filepath.Join(h.Config.Data, "secret.key"))))),
	}
	search := func(where, text string) {
		t.Helper()
		for _, secret := range secrets {
			if i := strings.Index(text, secret); i >= 0 {
				t.Errorf("%s holds %q: %q", where, secret, text[max(i-80, 0):min(i+80, len(text))])
			}
		}
	}

	search("the command line's output", said)
	for _, r := range routesOf(t, h.Routes, web.Routes()) {
		if r.method == http.MethodGet {
			search(r.String(), all.call(c, r).body)
		}
	}
	for _, format := range strings.Split(strings.Replace(report.Formats, " or", ",", 1), ", ") {
		search("a report", c.get("/api/v1/audits/"+all["audits"]+"/report?format="+format).is(http.StatusOK).body)
	}
	for _, p := range testenv.Must(h.Service.Rollouts.Pushes(h.Admin(), all["rollouts"], 0, store.Cursor{})).Items {
		search("the push of "+p.Device, c.get("/api/v1/pushes/"+p.ID).is(http.StatusOK).body+c.get("/api/v1/snapshots/"+p.After).is(http.StatusOK).body)
	}
	search("the metrics", c.get("/metrics").is(http.StatusOK, "lossless_findings").body)
	h.Must(0, "backup", h.Path("backup"))
	for _, name := range []string{"chat", "slack"} {
		testenv.Must(0, service.Watch(h.Admin(), h.Service, waiting(h, name), func(n int64) bool { return n > 0 }))
	}
	testenv.Must(0, h.Stop())
	testenv.Contains(t, received.String(), "rollout.succeeded", "findings.opened", `"mrkdwn":false`)
	search("a webhook's message", received.String())
	testenv.Contains(t, logs.String(), `"route":"POST /api/v1/login"`)
	search("the log", logs.String())
	for _, path := range append(testenv.Must(filepath.Glob(filepath.Join(h.Config.Data, "lossless*"))), h.Path("backup")) {
		search(filepath.Base(path), string(testenv.Must(os.ReadFile(path))))
	}
	unpacked := inflated(t, h.Path("backup"))
	testenv.Contains(t, unpacked, "Ethernet1/1")
	search("the database's compressed values", unpacked)
}

// inflated returns every binary value of a database that can be decompressed.
func inflated(t *testing.T, path string) string {
	db := testenv.Must(store.OpenSQLite(path))
	defer db.Close()
	var query string
	testenv.Must(0, db.QueryRowContext(t.Context(), `SELECT group_concat('SELECT "' || c.name || '" FROM ' || t.name, ' UNION ALL ')
		FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'BYTEA'`).Scan(&query))
	rows, err := db.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	unpacker := testenv.Must(zstd.NewReader(nil))
	defer unpacker.Close()
	var text strings.Builder
	for rows.Next() {
		var data []byte
		testenv.Must(0, rows.Scan(&data))
		plain, _ := unpacker.DecodeAll(data, nil) // what is sealed does not inflate
		text.Write(plain)
	}
	testenv.Must(0, rows.Err())
	return text.String()
}
