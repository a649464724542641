package server_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
	"github.com/lossless-fabric/lossless/internal/testenv"
	"github.com/lossless-fabric/lossless/migrations"
)

var update = flag.Bool("update", false, "store a database of the present schema in testdata")

// storedKey is 32 zero bytes. It seals only the password of a lab that is long gone.
const storedKey = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="

var smallLab = lab.Config{Spines: 1, Leaves: 1, Hosts: lab.None, Platforms: []string{"nxos"}, Idle: true}

// refused is why a server does not start.
func refused(t *testing.T, c server.Config) string {
	t.Helper()
	if c.Listen == "" {
		c.Listen = "127.0.0.1:0"
	}
	s, err := server.Start(t.Context(), c, drivers.All(), slog.New(slog.DiscardHandler))
	if err == nil {
		t.Fatal("the server started", s.Stop())
	}
	return err.Error()
}

// inFlight returns a backup taken just as a rollout's first write reaches a device.
func inFlight(t *testing.T, location string) []byte {
	h := harness.Serve(t, server.Config{DB: location, Key: storedKey}).Import(smallLab)
	taken := make(chan error, 1)
	var once sync.Once
	for _, name := range []string{"spine1", "leaf1"} {
		h.Lab.Box(name).Watch(func(r sim.Request, _ bool) {
			if r == sim.Write {
				once.Do(func() { taken <- server.Backup(t.Context(), h.Config, h.Path("backup")) })
			}
		})
	}
	h.Must(0, "apply", "lab", "--yes", "--allow", "flap", "--direct", "--no-gates")
	testenv.Must(0, <-taken)
	return testenv.Must(os.ReadFile(h.Path("backup")))
}

// finish points a database at a new lab, starts a server on it, and sees its rollout to the end.
func finish(t *testing.T, c server.Config) {
	l := testenv.Must(lab.Start(smallLab))
	t.Cleanup(l.Close)
	s := storetest.Open(t, c.DB)
	rollouts := testenv.Must(s.ActiveRollouts(t.Context()))
	if len(rollouts) != 1 || len(testenv.Must(s.ActivePushes(t.Context()))) == 0 {
		t.Fatalf("no push is in flight: %+v", rollouts)
	}
	f := testenv.Must(fabric.Read(testenv.Must(document.One("", []byte(l.Documents().Fabric), document.Fabric)), drivers.All(), nil))
	login := testenv.Must(secret.Read(testenv.Must(document.One("", []byte(l.Documents().Credentials), document.Credential)), ""))
	testenv.Must(0, s.Write(t.Context(), func(tx *store.Tx) error {
		testenv.Must(0, tx.PutCredential(t.Context(), "lab", testenv.Must(testenv.Must(secret.ParseKeyring(storedKey)).Seal(login))))
		return tx.PutFabric(t.Context(), f, testenv.Must(tx.FabricInfo(t.Context(), "lab")).Version)
	}))
	h := harness.Serve(t, c)
	r := testenv.Must(client.Follow(t.Context(), h.Client(), "/rollouts/"+rollouts[0].ID, func(r store.Rollout) bool { return r.State.Moving() }))
	if r.State != store.Succeeded {
		t.Fatalf("the rollout is %s: %s", r.State, r.Status)
	}
	testenv.Contains(t, h.Must(0, "plan", "lab"), "No changes")
}

func TestStoredDatabases(t *testing.T) {
	t.Parallel()
	files := testenv.Must(fs.Glob(migrations.Files, "*.sql"))
	present := fmt.Sprintf("testdata/schema-%d.db.gz", testenv.Must(strconv.Atoi(files[len(files)-1][:5])))
	if *update {
		var packed bytes.Buffer
		w := testenv.Must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
		testenv.Must(w.Write(inFlight(t, "")))
		testenv.Must(0, w.Close())
		testenv.Must(0, os.WriteFile(present, packed.Bytes(), 0o644))
	}
	stored := testenv.Must(filepath.Glob("testdata/schema-*.db.gz"))
	if !slices.Contains(stored, present) {
		t.Errorf("there is no %s: run make stored-database, and keep the files of released versions", present)
	}
	for _, name := range stored {
		t.Run(filepath.Base(name), func(t *testing.T) {
			path := storetest.SQLite(t)
			testenv.Must(0, os.WriteFile(path, testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(bytes.NewReader(testenv.Must(os.ReadFile(name))))))), 0o600))
			finish(t, server.Config{DB: path, Key: storedKey})
		})
	}
}

func TestARestoredRolloutFinishesOnTheOtherDatabase(t *testing.T) {
	t.Parallel()
	for name, ends := range map[string][2]func(testing.TB) string{
		"sqlite to postgres": {storetest.SQLite, storetest.Postgres}, "postgres to sqlite": {storetest.Postgres, storetest.SQLite},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from, c := ends[0](t), server.Config{Data: t.TempDir(), DB: ends[1](t), Key: storedKey}
			testenv.Must(server.Restore(t.Context(), c, bytes.NewReader(inFlight(t, from))))
			finish(t, c)
		})
	}
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	h.Stdin = "kind: credential\nname: switches\nusername: u\npassword: p\n"
	h.Must(0, "import", "-")
	token := harness.JSON[service.IssuedToken](h, 0, "token", "create", "kept")
	events := harness.JSON[[]store.Event](h, 0, "events")
	backup, fresh := h.Path("backup"), t.TempDir()
	h.Must(0, "backup", backup)
	h.Must(0, "backup", h.Path("direct"), "--data", h.Dir)
	testenv.Contains(t, h.Must(1, "backup", backup), "never replaces")
	testenv.Contains(t, h.Must(1, "backup", h.Path("none"), "--data", fresh), "there is no database")

	data := testenv.Must(os.ReadFile(backup))
	for name, bad := range map[string][]byte{"cut": data[:len(data)/2], "empty": {}, "text": []byte("kind: fabric\n")} {
		testenv.Must(0, os.WriteFile(h.Path(name), bad, 0o600))
		testenv.Contains(t, h.Must(1, "restore", h.Path(name), "--data", fresh), "read the backup")
	}
	testenv.Contains(t, h.Must(1, "restore", backup, "--data", fresh), "their key is missing")
	testenv.Must(0, os.WriteFile(filepath.Join(fresh, "secret.key"), []byte(secret.NewKey()), 0o600))
	testenv.Contains(t, h.Must(1, "restore", backup, "--data", fresh), "does not open")
	testenv.Contains(t, h.Must(1, "restore", backup, "--data", h.Dir), "another server is using")
	h.Must(0, "restore", backup, "--data", fresh, "--key-file", h.Path("secret.key"))
	testenv.Contains(t, h.Must(1, "restore", backup, "--data", fresh, "--key-file", h.Path("secret.key")), "already holds")

	restored := harness.Serve(t, server.Config{Data: fresh, KeyFile: h.Path("secret.key")})
	restored.Token = token.Secret
	testenv.Contains(t, restored.Must(0, "credential", "list"), "switches")
	if diff := cmp.Diff(events, harness.JSON[[]store.Event](restored, 0, "events")[1:]); diff != "" {
		t.Errorf("the events differ:\n%s", diff)
	}
}

func TestKeyRotation(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		h := harness.Serve(t, server.Config{DB: location})
		h.Stdin = "kind: credential\nname: switches\nusername: u\npassword: p\n"
		h.Must(0, "import", "-")
		h.Must(0, "webhook", "add", "unused", "https://hooks.example.net/x", "--events", "never")
		path := h.Path("secret.key")
		old, action := testenv.Must(os.ReadFile(path)), "rotate"
		if store.IsPostgres(location) {
			testenv.Contains(t, h.Must(1, "key", "rotate"), "other servers may need it")
			testenv.Must(0, os.WriteFile(path, append([]byte(h.Must(0, "key", "new")), old...), 0o600))
			h.Restart()
			action = "reseal"
		}
		if keys := harness.JSON[[]service.KeyInfo](h, 0, "key", action); len(keys) != 2 || keys[0].Seals != 3 || keys[1].Seals != 0 {
			t.Fatalf("keys: %+v", keys)
		}
		fresh := bytes.TrimSuffix(testenv.Must(os.ReadFile(path)), old)
		testenv.Must(0, h.Stop())
		for text, want := range map[string]string{string(old): "does not open", "nonsense": "32 bytes"} {
			testenv.Must(0, os.WriteFile(path, []byte(text), 0o600))
			testenv.Contains(t, refused(t, h.Config), path, want)
		}
		testenv.Must(0, os.Remove(path))
		testenv.Contains(t, refused(t, h.Config), "key is missing")
		testenv.Must(0, os.WriteFile(path, fresh, 0o600))
		h.Restart()
		testenv.Contains(t, h.Must(0, "credential", "list")+h.Must(0, "webhook", "list"), "switches", "hooks.example.net")
	})
}

func TestTheDatabaseGuardsItself(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location)
		testenv.Must(0, s.Write(t.Context(), func(tx *store.Tx) error { return tx.Log(t.Context(), store.Event{Kind: "test.made"}) }))
		for _, statement := range []string{"UPDATE events SET actor = 'x'", "DELETE FROM events"} {
			testenv.Contains(t, fmt.Sprint(exec(t.Context(), location, statement)), "append-only")
		}
		testenv.Must(0, exec(t.Context(), location, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, TRUE)"))
		testenv.Contains(t, refused(t, server.Config{Data: t.TempDir(), DB: location}), "schema version 99999", "newer lossless")
	})
}

func exec(ctx context.Context, location, statement string) error {
	db := testenv.Must(sql.Open(map[bool]string{true: "pgx", false: "sqlite"}[store.IsPostgres(location)], location))
	defer db.Close()
	_, err := db.ExecContext(ctx, statement)
	return err
}

func TestServersMigrateOnePostgresAtOnce(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	var opening sync.WaitGroup
	for range 3 {
		opening.Go(func() {
			if s, err := store.Open(t.Context(), location); err != nil || s.Close() != nil {
				t.Error("open:", err)
			}
		})
	}
	opening.Wait()
}
