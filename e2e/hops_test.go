package e2e

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// refusingJumpHost takes no login.
func refusingJumpHost(t *testing.T) (address, pin string) {
	_, key, _ := ed25519.GenerateKey(nil)
	host := testenv.Must(ssh.NewSignerFromKey(key))
	config := &ssh.ServerConfig{PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) { return nil, errors.New("denied") }}
	config.AddHostKey(host)
	l := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			go func() { _, _, _, _ = ssh.NewServerConn(c, config) }() // closes c when it fails
		}
	}()
	return l.Addr().String(), ssh.FingerprintSHA256(host.PublicKey())
}

// proxyTo is an HTTPS proxy that allows one address.
func proxyTo(t *testing.T, address string) (url, authority string) {
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != address {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		far, err := net.Dial("tcp", address)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
		_, _ = io.Copy(near, far)
		_ = near.Close()
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}))
}

func TestDoctorBlamesTheHopThatFails(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 1, Leaves: 1, Hosts: lab.None, Platforms: []string{"nxos"}, Idle: true})
	jump, pin := refusingJumpHost(t)
	proxy, authority := proxyTo(t, jump)

	h.Edit("fabric.yaml", "defaults:", fmt.Sprintf("trust: {ca: %q}\ndefaults:\n  proxy: %s", authority, proxy))
	testenv.Contains(t, h.Must(2, "doctor", "lab"), "proxy: 403", "check the proxy's URL")

	// The fabric's authority vouches for the proxy on the way to the jump host too.
	h.Edit("fabric.yaml", "defaults:", fmt.Sprintf("defaults:\n  jump: {address: %q, credential: lab}", jump))
	untrusted := h.Must(2, "doctor", "lab")
	testenv.Contains(t, untrusted, "identity fails: jump host", pin, "add it to jump.pins in the fabric document")
	if strings.Contains(untrusted, "device trust") {
		t.Errorf("device trust cannot pin a jump host:\n%s", untrusted)
	}

	h.Edit("fabric.yaml", "credential: lab}", fmt.Sprintf("credential: lab, pins: [%q]}", pin))
	testenv.Contains(t, h.Must(2, "doctor", "lab"), "login fails: jump host", "name it as jump.credential")
}

func TestAJumpHostsRefusalStopsNoDeviceCredential(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: 2, Leaves: 4, Hosts: lab.None, Platforms: []string{"nxos"}, State: sim.Compliant, Idle: true})
	h.Must(0, "plan", "lab") // proves the credential, so that the next logins go side by side
	jump, pin := refusingJumpHost(t)
	h.Stdin = "{kind: credential, name: bastion, username: ops, password: wrong}"
	h.Must(0, "import", "-")
	h.Edit("fabric.yaml", "defaults:", fmt.Sprintf("defaults:\n  jump: {address: %q, credential: bastion, pins: [%q]}", jump, pin))
	testenv.Contains(t, h.Must(3, "plan", "lab"), "jump host: log in")
	for _, c := range harness.JSON[[]service.CredentialInfo](h, 0, "credential", "list") {
		testenv.Is(t, "why "+c.Name+" is stopped", c.Stopped, "")
	}
}
