//go:build unix

package chaos

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/lossless-fabric/lossless/internal/testenv"
)

// postgres is a database server of the campaign's own. It listens only on a socket in its folder.
type postgres struct {
	bin, dir string
	owner    *syscall.Credential
	cmd      *exec.Cmd
	pool     *sql.DB
}

func startPostgres(t *testing.T) *postgres {
	t.Helper()
	p := &postgres{}
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin"); debian != nil {
		p.bin = debian[len(debian)-1]
	} else {
		p.bin = filepath.Dir(testenv.Tool(t, "initdb"))
	}
	var err error
	p.dir, err = os.MkdirTemp("", "chaos") //nolint:usetesting // another account must reach it, by a path short enough for a socket
	testenv.OK(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(p.dir) })
	if os.Getuid() == 0 { // Postgres refuses to run as root
		account, err := user.Lookup("nobody")
		testenv.OK(t, err)
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		testenv.OK(t, os.Chown(p.dir, uid, gid))
	}
	if out, err := p.command("initdb", "-A", "trust", "-U", "postgres", "--no-sync", "-D", "data").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p.pool, err = sql.Open("pgx", p.url())
	testenv.OK(t, err)
	p.pool.SetMaxOpenConns(4)
	t.Cleanup(func() { _, _ = p.pool.Close(), p.stop(syscall.SIGQUIT) })
	testenv.OK(t, p.start())
	return p
}

func (p *postgres) url() string { return "postgres:///postgres?user=postgres&host=" + p.dir }

func (p *postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

func (p *postgres) start() error {
	// Only the server crashes, never the machine, so nothing needs to reach the disk.
	p.cmd = p.command("postgres", "-D", "data", "-k", p.dir, "-c", "listen_addresses=", "-c", "fsync=off", "-c", "max_connections=200")
	if err := p.cmd.Start(); err != nil {
		return fmt.Errorf("start postgres: %w", err)
	}
	return until("Postgres to answer", func() bool { return p.pool.Ping() == nil })
}

// stop shuts down cleanly for SIGINT. After SIGQUIT the next start is a crash recovery.
func (p *postgres) stop(how syscall.Signal) error {
	if err := p.cmd.Process.Signal(how); err != nil {
		return fmt.Errorf("stop postgres: %w", err)
	}
	return p.cmd.Wait()
}
