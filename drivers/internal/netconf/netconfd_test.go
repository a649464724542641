//go:build unix

package netconf

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// daemon is a server process of the test, and what it logs.
type daemon struct {
	process *os.Process
	output  chan string
}

func launch(t *testing.T, dir, program string, args ...string) daemon {
	t.Helper()
	log, sink, err := os.Pipe()
	testenv.OK(t, err)
	defer sink.Close()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), "HOME="+dir), sink, sink
	testenv.OK(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has killed it
		_ = log.Close()
	})
	d := daemon{process: cmd.Process, output: make(chan string, 1<<12)}
	go func() {
		defer close(d.output)
		// netconfd ends a line only when it begins the next, so the log is not read by lines.
		for buffer := make([]byte, 4096); ; {
			n, err := log.Read(buffer)
			if err != nil {
				return
			}
			d.output <- string(buffer[:n])
		}
	}()
	return d
}

func (d daemon) await(t *testing.T, words string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	seen := ""
	for running := true; running; {
		select {
		case text, more := <-d.output:
			if seen, running = seen+text, more; strings.Contains(seen, words) {
				return
			}
		case <-ctx.Done():
			running = false
		}
	}
	t.Fatalf("the server never logged %q:\n%s", words, seen)
}

// realServer is yuma123's netconfd behind an OpenSSH server of its own, on loopback.
type realServer struct {
	daemon
	target device.Target
	// gate holds a client's input back until a line is written to it.
	gate *os.File
}

func newKey(t *testing.T) (private []byte, public ssh.PublicKey) {
	t.Helper()
	pub, key, err := ed25519.GenerateKey(nil)
	testenv.OK(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	testenv.OK(t, err)
	public, err = ssh.NewPublicKey(pub)
	testenv.OK(t, err)
	return pem.EncodeToMemory(block), public
}

func startNetconfd(t *testing.T) realServer {
	t.Helper()
	netconfd, subsystem, sshd := testenv.Tool(t, "netconfd"), testenv.Tool(t, "netconf-subsystem"), testenv.Tool(t, "sshd")
	me, err := user.Current()
	testenv.OK(t, err)
	if os.Geteuid() == 0 {
		testenv.OK(t, os.MkdirAll("/run/sshd", 0o755)) // as root, sshd needs this empty directory, which its service would make
	}
	probe, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testenv.OK(t, err)
	defer probe.Close()
	address, dir := probe.Addr().String(), t.TempDir()
	_, port, _ := strings.Cut(address, ":")
	socket := filepath.Join(dir, "s")

	hostKey, hostPublic := newKey(t)
	userKey, userPublic := newKey(t)
	config := fmt.Sprintf("ListenAddress %s\nHostKey %s/host\nAuthorizedKeysFile %[2]s/users\nPidFile none\nStrictModes no\nUsePAM no\n"+
		"PasswordAuthentication no\nKbdInteractiveAuthentication no\nDisableForwarding yes\nSubsystem netconf /bin/sh %[2]s/subsystem\n", address, dir)
	script := fmt.Sprintf("{ read -r go <%s/gate; exec cat; } | %s --ncxserver-sockname=%s@%s\n", dir, subsystem, port, socket)
	testenv.OK(t, syscall.Mkfifo(filepath.Join(dir, "gate"), 0o600))
	gate, err := os.OpenFile(filepath.Join(dir, "gate"), os.O_RDWR, 0)
	testenv.OK(t, err)
	t.Cleanup(func() { _ = gate.Close() })
	for name, data := range map[string][]byte{"host": hostKey, "users": ssh.MarshalAuthorizedKey(userPublic), "config": []byte(config), "subsystem": []byte(script)} {
		testenv.OK(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	server := launch(t, dir, netconfd, "--no-startup", "--superuser="+me.Username, "--port="+port, "--ncxserver-sockname="+socket,
		"--module=iana-if-type", "--module=ietf-interfaces", "--target=candidate", "--log-level=debug", "--home="+dir)
	server.await(t, "Running netconfd server")
	testenv.OK(t, probe.Close())
	launch(t, dir, sshd, "-D", "-e", "-f", filepath.Join(dir, "config")).await(t, "Server listening")
	return realServer{daemon: server, gate: gate, target: device.Target{
		Address:    address,
		Credential: device.Credential{Username: me.Username, Key: device.Secret(userKey)},
		Trust:      device.Trust{Pins: []string{ssh.FingerprintSHA256(hostPublic)}},
		Timeouts:   device.Timeouts{Connect: time.Minute},
	}}
}

func (r realServer) login(t *testing.T, framing Framing) *Session {
	t.Helper()
	s, err := Dial(t.Context(), r.target, framing)
	testenv.OK(t, err)
	t.Cleanup(func() { _ = s.Close() })
	// netconfd overlooks a message that reaches it in the same read as the one before. So our hello
	// is let through only now that it has sent its own, and requests wait until it has read ours.
	_, err = r.gate.WriteString("\n")
	testenv.OK(t, err)
	r.await(t, "now active")
	return s
}

func call(t *testing.T, s *Session, operation string) *Element {
	t.Helper()
	reply, err := s.Call(t.Context(), "call", operation, time.Minute)
	testenv.OK(t, err)
	return reply
}

func succeed(t *testing.T, s *Session, operation string) {
	t.Helper()
	if reply := call(t, s, operation); !reply.OK() {
		t.Fatalf("%.60s: %s", operation, reply.Problems())
	}
}

func describe(t *testing.T, s *Session, text string) {
	t.Helper()
	succeed(t, s, `<edit-config><target><candidate/></target><config><interfaces xmlns="urn:ietf:params:xml:ns:yang:ietf-interfaces"><interface><name>eth0</name>`+
		`<type xmlns:t="urn:ietf:params:xml:ns:yang:iana-if-type">t:ethernetCsmacd</type><description>`+Escape(text)+`</description></interface></interfaces></config></edit-config>`)
}

func description(t *testing.T, s *Session) string {
	t.Helper()
	return call(t, s, "<get-config><source><running/></source></get-config>").Value("data", "interfaces", "interface", "description")
}

func TestNetconfd(t *testing.T) {
	t.Parallel()
	const lock, unlock = "<lock><target><candidate/></target></lock>", "<unlock><target><candidate/></target></unlock>"
	for name, framing := range map[string]Framing{"1.0": Delimited, "1.1": Chunked} {
		t.Run(name, func(t *testing.T) {
			server := startNetconfd(t) // one at a time: each makes ~/.yuma, and fails if another is quicker
			t.Parallel()
			s, other := server.login(t, framing), server.login(t, framing)
			if s.wire.chunked != (framing == Chunked) || !s.Has("candidate:1.0") || s.Has("nothing:1.0") {
				t.Fatalf("chunked is %v, with the capabilities %v", s.wire.chunked, s.rpc.ServerCapabilities)
			}

			succeed(t, s, lock)
			if denied := call(t, other, lock); denied.OK() || denied.Problems()[0].Tag != "lock-denied" {
				t.Fatalf("a second lock gave %+v", denied.Problems())
			}
			long := strings.Repeat("a<b ]]>]]> "+strings.Repeat("x", 4000)+"\n##\n#12\n", 10) + "end"
			describe(t, s, long)
			succeed(t, s, "<commit/>")
			succeed(t, s, unlock)
			if got := description(t, other); got != long {
				t.Fatalf("%d bytes with ## lines came back as %d: %.80q", len(long), len(got), got)
			}

			describe(t, s, "kept")
			succeed(t, s, "<commit><confirmed/><confirm-timeout>600</confirm-timeout></commit>")
			succeed(t, s, "<commit/>")
			describe(t, s, "on trial")
			succeed(t, s, "<commit><confirmed/><confirm-timeout>600</confirm-timeout></commit>")
			if got := description(t, other); got != "on trial" {
				t.Fatalf("under the timer the description is %.80q", got)
			}
			succeed(t, s, "<commit><confirmed/><confirm-timeout>1</confirm-timeout></commit>")
			server.await(t, "Confirmed-commit timeout")
			if got := description(t, other); got != "kept" {
				t.Fatalf("after the timer the description is %.80q", got)
			}

			testenv.OK(t, server.process.Signal(syscall.SIGSTOP))
			if _, err := s.Call(t.Context(), "lock", lock, 50*time.Millisecond); device.FailureOf(err) != device.NoAnswer {
				t.Errorf("a call to a silent server gave %v", err)
			}
			server.target.Timeouts.Connect = time.Second
			if _, err := Dial(t.Context(), server.target, framing); err == nil {
				t.Error("a server that sends no hello was accepted")
			}
		})
	}
}
