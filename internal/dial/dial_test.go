package dial_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/dial"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func newKey() (ed25519.PrivateKey, ssh.Signer) {
	_, key, _ := ed25519.GenerateKey(nil)
	return key, testenv.Must(ssh.NewSignerFromKey(key))
}

func splice(a, b io.ReadWriteCloser) {
	go func() { _, _ = io.Copy(a, b); _ = a.Close() }()
	_, _ = io.Copy(b, a)
	_ = b.Close()
}

func serve(t *testing.T, l net.Listener, handle func(net.Conn)) {
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for {
			c, err := l.Accept()
			if err != nil {
				return
			}
			go handle(c)
		}
	}()
}

// sshServer forwards connections, as a jump host does.
type sshServer struct {
	device.Target
	hostKey          ssh.PublicKey
	tries, forwarded atomic.Int32
	connections      atomic.Int32
}

var errDenied = errors.New("denied")

func startSSH(t *testing.T, at string, config ssh.ServerConfig) *sshServer {
	t.Helper()
	l := testenv.Must(net.Listen("tcp", at))
	_, host := newKey()
	s := &sshServer{hostKey: host.PublicKey(), Target: device.Target{
		Address: l.Addr().String(), Credential: device.Credential{Username: "ops", Password: "right"},
		Trust: device.Trust{Pins: []string{ssh.FingerprintSHA256(host.PublicKey())}}, Timeouts: device.Timeouts{Connect: time.Minute},
	}}
	if config.KeyboardInteractiveCallback == nil && config.PublicKeyCallback == nil {
		config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			if s.tries.Add(1); string(password) != "right" {
				return nil, errDenied
			}
			return &ssh.Permissions{}, nil
		}
	}
	config.BannerCallback = func(ssh.ConnMetadata) string { return "Authorised use only#\nPassword: is logged>\n" }
	config.AddHostKey(host)
	serve(t, l, func(c net.Conn) {
		defer c.Close()
		s.connections.Add(1)
		_, channels, requests, err := ssh.NewServerConn(c, &config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offer := range channels {
			go s.forward(offer)
		}
	})
	return s
}

func (s *sshServer) forward(offer ssh.NewChannel) {
	var to struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	_ = ssh.Unmarshal(offer.ExtraData(), &to)
	far, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	s.forwarded.Add(1)
	if near, requests, err := offer.Accept(); err == nil {
		go ssh.DiscardRequests(requests)
		splice(near, far)
	}
}

func logIn(t *testing.T, target device.Target) error {
	c, err := dial.SSH(t.Context(), target, target.Address)
	if err == nil {
		_ = c.Close()
	}
	return err
}

func expectFailure(t *testing.T, err error, failure device.Failure, words string) {
	t.Helper()
	if device.FailureOf(err) != failure || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("want failure %q with %q, got %q: %v", failure, words, device.FailureOf(err), err)
	}
}

func TestIPv6AndKnownHosts(t *testing.T) {
	t.Parallel()
	l, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("needs an IPv6 loopback address")
	}
	_ = l.Close()
	s := startSSH(t, "[::1]:0", ssh.ServerConfig{})
	s.Trust = device.Trust{}
	expectFailure(t, logIn(t, s.Target), device.Untrusted, "is not trusted")
	s.Trust.KnownHosts = knownhosts.Line([]string{s.Address}, s.hostKey)
	if err := logIn(t, s.Target); err != nil || s.tries.Load() != 1 {
		t.Errorf("%v, after %d passwords", err, s.tries.Load())
	}
}

func TestKeyboardInteractive(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		rounds  [][]string
		sent    string
		failure device.Failure
		words   string
	}{
		{rounds: [][]string{{"Password: "}}, sent: "right"},
		{rounds: [][]string{{}, {"Username: ", "TACACS+ password for user: "}, {}}, sent: "ops right"},
		{rounds: [][]string{{"Password: "}, {"Password: "}}, sent: "right", failure: device.BadLogin, words: "was refused"},
		{rounds: [][]string{{"Verification code: "}}, failure: device.BadLogin, words: `more than the password: "Verification code:"`},
		{rounds: [][]string{{"Password: "}, {"New password: "}}, sent: "right", failure: device.BadLogin, words: "has not expired"},
	} {
		got := make(chan string, 1)
		s := startSSH(t, "127.0.0.1:0", ssh.ServerConfig{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			var sent []string
			defer func() { got <- strings.Join(sent, " ") }()
			for _, questions := range c.rounds {
				answers, err := ask("", "", questions, make([]bool, len(questions)))
				if sent = append(sent, answers...); err != nil {
					return nil, err
				}
			}
			return &ssh.Permissions{}, nil
		}})
		expectFailure(t, logIn(t, s.Target), c.failure, c.words)
		if sent := <-got; sent != c.sent {
			t.Errorf("%q got %q, want %q", c.rounds, sent, c.sent)
		}
	}
}

func TestKeys(t *testing.T) {
	key, signer := newKey()
	s := startSSH(t, "127.0.0.1:0", ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), signer.PublicKey().Marshal()) {
			return nil, errDenied
		}
		return &ssh.Permissions{}, nil
	}})
	locked := device.Secret(pem.EncodeToMemory(testenv.Must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open")))))
	s.Credential = device.Credential{Username: "ops", Key: locked}
	expectFailure(t, logIn(t, s.Target), device.BadLogin, "passphrase")
	s.Credential.Passphrase = "open"
	expectFailure(t, logIn(t, s.Target), "", "")

	dir := testenv.Must(os.MkdirTemp("", "agent")) //nolint:usetesting // a socket's path must be short
	defer os.RemoveAll(dir)
	t.Setenv("SSH_AUTH_SOCK", filepath.Join(dir, "socket"))
	s.Credential = device.Credential{Username: "ops", Agent: true}
	expectFailure(t, logIn(t, s.Target), device.BadLogin, "SSH_AUTH_SOCK")
	keyring := agent.NewKeyring()
	serve(t, testenv.Must(net.Listen("unix", filepath.Join(dir, "socket"))), func(c net.Conn) { _ = agent.ServeAgent(keyring, c) })
	expectFailure(t, logIn(t, s.Target), device.BadLogin, "was refused")
	if err := keyring.Add(agent.AddedKey{PrivateKey: key}); err != nil {
		t.Fatal(err)
	}
	expectFailure(t, logIn(t, s.Target), "", "")
}

func TestJumpHostIsLoggedInToOnce(t *testing.T) {
	t.Parallel()
	jump, behind := startSSH(t, "127.0.0.1:0", ssh.ServerConfig{}), startSSH(t, "127.0.0.1:0", ssh.ServerConfig{})
	behind.Jump = &jump.Target
	held := testenv.Must(dial.TCP(t.Context(), behind.Target, behind.Address))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { expectFailure(t, logIn(t, behind.Target), "", "") })
	}
	if wg.Wait(); jump.tries.Load() != 1 || jump.forwarded.Load() != 9 {
		t.Errorf("%d logins carried %d connections", jump.tries.Load(), jump.forwarded.Load())
	}
	_ = held.Close()

	jump.Credential.Password = "wrong"
	for range 8 {
		expectFailure(t, logIn(t, behind.Target), device.BadLogin, "jump host: log in to "+jump.Address)
	}
	if jump.tries.Load() != 2 {
		t.Errorf("the wrong password was tried %d times", jump.tries.Load()-1)
	}
}

func startProxy(t *testing.T) (proxy *httptest.Server, tunnels *atomic.Int32) {
	tunnels = new(atomic.Int32)
	proxy = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		far, err := net.Dial("tcp", r.Host)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		tunnels.Add(1)
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		splice(near, far)
	}))
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	return proxy, tunnels
}

func authority(server *httptest.Server) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func TestProxyMustBeTrusted(t *testing.T) {
	t.Parallel()
	proxy, _ := startProxy(t)
	s := startSSH(t, "127.0.0.1:0", ssh.ServerConfig{})
	s.Proxy = proxy.URL
	expectFailure(t, logIn(t, s.Target), device.Unreachable, "proxy: tls: failed to verify")
	s.Trust.CA = authority(proxy)
	expectFailure(t, logIn(t, s.Target), "", "")
}

func TestEveryPlatformThroughAJumpHostBehindAProxy(t *testing.T) {
	t.Parallel()
	specs := drivers.All()
	l := testenv.Must(lab.Start(lab.Config{Spines: 2, Leaves: 4, Hosts: 2, Platforms: specs.Names(), Unwatched: true}))
	defer l.Close()
	g := fabric.NewGraph(testenv.Must(fabric.Read(testenv.Must(document.Split("fabric", []byte(l.Documents().Fabric)))[0], specs, nil)), specs)
	login := testenv.Must(testenv.Must(secret.Read(testenv.Must(document.Split("credentials", []byte(l.Documents().Credentials)))[0], "")).Resolve())
	jump := startSSH(t, "127.0.0.1:0", ssh.ServerConfig{})
	proxy, tunnels := startProxy(t)
	jump.Proxy, jump.Trust.CA = proxy.URL, authority(proxy)
	for _, n := range g.Nodes {
		a, before := g.Access(n), jump.forwarded.Load()
		target := device.Target{Name: n.Name, Credential: login, Trust: device.Trust{Pins: a.Pins, Plaintext: a.Plaintext}, Timeouts: n.Spec.Timeouts, Jump: &jump.Target}
		target.Address, target.SSHAddress = n.Endpoints(*n.Spec)
		conn := testenv.Must(n.Spec.Dial(t.Context(), target))
		state := testenv.Must(n.Spec.Parse(testenv.Must(conn.Read(t.Context()))))
		if _ = conn.Close(); len(state.Ports) == 0 || jump.forwarded.Load() == before || tunnels.Load() == 0 {
			t.Errorf("%s: %d ports, by %d forwarded connections", n.Platform, len(state.Ports), jump.forwarded.Load()-before)
		}
	}
}
