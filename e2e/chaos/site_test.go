//go:build unix

package chaos

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// until polls. Its limit only turns a hang into a message.
func until(what string, done func() bool) error {
	for limit := time.Now().Add(3 * time.Minute); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(limit) {
			return fmt.Errorf("gave up waiting for %s", what)
		}
	}
	return nil
}

// site is one store and its servers: one on SQLite, two on Postgres.
type site struct {
	binary, dir string
	postgres    *postgres
	db          *sql.DB
	servers     []*process
}

// process is a lossless serve.
type process struct {
	mu      sync.Mutex
	cmd     *exec.Cmd
	address string
}

func newSite(t *testing.T, binary string, db *postgres) *site {
	t.Helper()
	s := &site{binary: binary, dir: t.TempDir(), postgres: db, servers: []*process{{}}}
	if db != nil {
		s.db, s.servers = db.pool, append(s.servers, &process{})
	}
	for _, p := range s.servers {
		testenv.OK(t, s.start(p))
		t.Cleanup(func() { _, _ = p.cmd.Process.Kill(), p.cmd.Wait() })
	}
	if db == nil {
		var err error
		s.db, err = store.OpenSQLite(filepath.Join(s.dir, "lossless.db"))
		testenv.OK(t, err)
		t.Cleanup(func() { _ = s.db.Close() })
	}
	return s
}

func (s *site) logFile() string { return filepath.Join(s.dir, "serve.log") }

// warnings is the end of what the servers have complained about.
func (s *site) warnings() string {
	text, _ := os.ReadFile(s.logFile())
	var lines []string
	for line := range strings.Lines(string(text)) {
		if !strings.Contains(line, "level=INFO") {
			lines = append(lines, fmt.Sprintf("%.300s", strings.TrimSpace(line)))
		}
	}
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}

// start runs a server. On Postgres it keeps its address, by which its peers know it, unless that is taken.
func (s *site) start(p *process) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.postgres != nil && p.address != "" && s.launch(p, p.address) == nil {
		return nil
	}
	return s.launch(p, "127.0.0.1:0")
}

func (s *site) launch(p *process, listen string) error {
	log, err := os.OpenFile(s.logFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	p.cmd = exec.Command(s.binary, "serve", "--data", s.dir, "--listen", listen)
	p.cmd.Env, p.cmd.Stderr = []string{asCommand + "=1"}, log
	if s.postgres != nil {
		p.cmd.Env = append(p.cmd.Env, "LOSSLESS_DB="+s.postgres.url())
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := p.cmd.Start(); err != nil {
		return err
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on http://")
	if !ok {
		return fmt.Errorf("serve said %q: %w", line, errors.Join(p.cmd.Process.Kill(), p.cmd.Wait()))
	}
	p.address = address
	return nil
}

// owns reports whether a lease's owner is this server.
func (p *process) owns(owner string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return owner == "embedded" || strings.HasSuffix(owner, "/"+p.address)
}

func (s *site) client(t *testing.T) client.Client {
	t.Helper()
	token, err := os.ReadFile(filepath.Join(s.dir, "admin.token"))
	testenv.OK(t, err)
	return client.Client{URL: "http://" + s.servers[0].address, Token: strings.TrimSpace(string(token))}
}

// lease is a push that has not ended, as the database has it.
type lease struct {
	id, owner    string
	state        push.State
	epoch, round int
}

// leases reads the database itself, which works while the servers are dead. They are by device.
func (s *site) leases(fabric string) (map[string]lease, error) {
	rows, err := s.db.QueryContext(context.Background(), "SELECT device, id, owner, state, epoch, round FROM pushes WHERE fabric = $1 AND active", fabric)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := map[string]lease{}
	for rows.Next() {
		var name string
		var l lease
		if err := rows.Scan(&name, &l.id, &l.owner, &l.state, &l.epoch, &l.round); err != nil {
			return nil, err
		}
		all[name] = l
	}
	return all, rows.Err()
}

// lease finds a device's. It is the zero lease if there is none, or the database is away.
func (s *site) lease(fabric, device string) (l lease) {
	row := s.db.QueryRowContext(context.Background(), "SELECT owner, state FROM pushes WHERE fabric = $1 AND device = $2 AND active", fabric, device)
	_ = row.Scan(&l.owner, &l.state)
	return l
}

// holds reports whether a query finds a row.
func (s *site) holds(query, arg string) bool {
	var one int
	return s.db.QueryRowContext(context.Background(), query, arg).Scan(&one) == nil
}
