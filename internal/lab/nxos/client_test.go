package nxos

import (
	"bufio"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

const eth1, eth2 = "Ethernet1/1", "Ethernet1/2"

var data = sim.Marking{DSCP: 26}

type rig struct {
	*sim.Box
	t      *testing.T
	bench  *sim.Bench
	in     io.Writer
	out    *bufio.Reader
	prompt string
}

func boot(t *testing.T, setup sim.Setup) *rig {
	t.Helper()
	setup.Name = "leaf1"
	r := &rig{t: t, bench: &sim.Bench{}}
	var err error
	r.Box, err = sim.Start(Platform(), setup, sim.Options{Wire: r.bench})
	testenv.OK(t, err)
	t.Cleanup(r.Close)
	return r
}

// start boots a switch and logs in, with paging and wrapping off.
func start(t *testing.T, setup sim.Setup) *rig {
	t.Helper()
	r := boot(t, setup)
	r.login(sim.Username)
	r.quiet("terminal length 0 ; terminal width 511")
	return r
}

func (r *rig) dial(user string) *ssh.Session {
	conn, err := net.Dial("tcp", r.Endpoints.Address)
	testenv.OK(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	testenv.OK(r.t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	keys := r.Options.Keys
	c, channels, requests, err := ssh.NewClientConn(conn, "", &ssh.ClientConfig{
		User: user, Auth: []ssh.AuthMethod{ssh.Password(keys.Password)}, HostKeyCallback: ssh.FixedHostKey(keys.Host.PublicKey()),
	})
	testenv.OK(r.t, err)
	s, err := ssh.NewClient(c, channels, requests).NewSession()
	testenv.OK(r.t, err)
	return s
}

func (r *rig) login(user string) {
	s := r.dial(user)
	testenv.OK(r.t, s.RequestPty("xterm", 24, 80, nil))
	var err error
	r.in, err = s.StdinPipe()
	testenv.OK(r.t, err)
	out, err := s.StdoutPipe()
	testenv.OK(r.t, err)
	r.out = bufio.NewReader(out)
	testenv.OK(r.t, s.Shell())
	r.read()
}

var waiting = regexp.MustCompile(`(leaf1(\([a-z-]+\))?# |--More--|\[n\] )$`)

// read returns the output up to the next prompt, which is "" once the connection is gone.
func (r *rig) read() string {
	var got []byte
	for r.prompt = ""; r.prompt == ""; {
		b, err := r.out.ReadByte()
		if err != nil {
			break
		}
		if got = append(got, b); b == ' ' || b == '-' {
			r.prompt = string(waiting.Find(got[max(0, len(got)-32):]))
		}
	}
	return strings.ReplaceAll(strings.TrimSuffix(string(got), r.prompt), "\r", "")
}

func (r *rig) send(line string) string {
	r.t.Helper()
	_, err := io.WriteString(r.in, line+"\n")
	testenv.OK(r.t, err)
	return strings.TrimPrefix(r.read(), line+"\n")
}

func (r *rig) quiet(line string) {
	r.t.Helper()
	if out := r.send(line); out != "" {
		r.t.Fatalf("%s: %s", line, out)
	}
}

func (r *rig) configure(line string) {
	r.t.Helper()
	r.expect("conf t", "End with CNTL/Z.")
	r.quiet(line)
}

func (r *rig) expect(line string, wants ...string) {
	r.t.Helper()
	out := r.send(line)
	for _, want := range wants {
		if !strings.Contains(out, want) {
			r.t.Errorf("%s: no %q in:\n%s", line, want, out)
		}
	}
}

func (r *rig) meets(port string, m sim.Marking) (in sim.Ingress, out sim.Egress) {
	r.With(func(d sim.Model) {
		in = d.Ingress(port, m)
		out = d.Egress(port, in.Class)
	})
	return in, out
}

func (r *rig) protects(port string) bool {
	in, out := r.meets(port, data)
	_, cnp := r.meets(port, sim.Marking{DSCP: 48})
	return in.Pauses == 3 && in.MaxIP >= 9000 && out.Up && out.StoppedBy == 8 && out.Marks && !out.Drops && !out.Starved && cnp.Strict
}
