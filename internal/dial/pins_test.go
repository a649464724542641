package dial_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/dial"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// startWithThreeKeys has the keys of a stock sshd. The client negotiates ECDSA.
func startWithThreeKeys(t *testing.T) (s *sshServer, ecdsaKey, rsaKey ssh.PublicKey) {
	t.Helper()
	curve := testenv.Must(ssh.NewSignerFromKey(testenv.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	primes := testenv.Must(ssh.NewSignerFromKey(testenv.Must(rsa.GenerateKey(rand.Reader, 2048))))
	var config ssh.ServerConfig
	config.AddHostKey(curve)
	config.AddHostKey(primes)
	return startSSH(t, "127.0.0.1:0", config), curve.PublicKey(), primes.PublicKey()
}

func TestAPinOfAnyHostKey(t *testing.T) {
	t.Parallel()
	s, ecdsaKey, rsaKey := startWithThreeKeys(t)
	_, stranger := newKey()
	for _, c := range []struct {
		name                      string
		pinned, revoked, reported ssh.PublicKey
		trusted                   bool
		connections               int32
	}{
		{name: "the first key", pinned: ecdsaKey, reported: ecdsaKey, trusted: true, connections: 1},
		{name: "ed25519", pinned: s.hostKey, reported: s.hostKey, trusted: true, connections: 2},
		{name: "RSA", pinned: rsaKey, reported: rsaKey, trusted: true, connections: 3},
		{name: "another host's key", pinned: stranger.PublicKey(), reported: ecdsaKey, connections: 4},
		{name: "no pin", reported: ecdsaKey, connections: 1},
		{name: "the first key is revoked", pinned: s.hostKey, revoked: ecdsaKey, reported: ecdsaKey, connections: 1},
		{name: "the pinned key is revoked", pinned: s.hostKey, revoked: s.hostKey, reported: ecdsaKey, connections: 2},
	} {
		target, fingerprint := s.Target, ssh.FingerprintSHA256(c.reported)
		if target.Trust = (device.Trust{}); c.pinned != nil {
			target.Trust.Pins = []string{ssh.FingerprintSHA256(c.pinned)}
		}
		if c.revoked != nil {
			target.Trust.KnownHosts = "@revoked " + knownhosts.Line([]string{s.Address}, c.revoked)
		}
		id, err := dial.Probe(t.Context(), target, device.SSH, s.Address)
		if n := s.connections.Swap(0); err != nil || id.Fingerprint != fingerprint || id.Trusted != c.trusted || n != c.connections || s.tries.Load() != 0 {
			t.Errorf("%s: the probe saw %+v (%v) in %d connections, and sent %d passwords", c.name, id, err, n, s.tries.Load())
		}
		failure, passwords := device.Untrusted, int32(0)
		if c.trusted {
			failure, passwords = "", 1
		}
		expectFailure(t, logIn(t, target), failure, fingerprint)
		if n, sent := s.connections.Swap(0), s.tries.Swap(0); n != c.connections || sent != passwords {
			t.Errorf("%s: the login took %d connections and %d passwords", c.name, n, sent)
		}
	}

	s.Credential.Password = "wrong"
	if expectFailure(t, logIn(t, s.Target), device.BadLogin, "was refused"); s.tries.Load() != 1 {
		t.Errorf("the wrong password was tried %d times", s.tries.Load())
	}
}

func TestAPinOfAnyKeyOfAJumpHost(t *testing.T) {
	t.Parallel()
	jump, first, _ := startWithThreeKeys(t)
	behind, _, _ := startWithThreeKeys(t)
	behind.Jump = &jump.Target
	expectFailure(t, logIn(t, behind.Target), "", "")

	jump.Trust.Pins = behind.Trust.Pins
	jump.connections.Store(0)
	_, err := dial.Probe(t.Context(), behind.Target, device.SSH, behind.Address)
	if expectFailure(t, err, device.Untrusted, ssh.FingerprintSHA256(first)); dial.HopOf(err) != dial.JumpHost || jump.connections.Load() != 4 {
		t.Errorf("%v, after %d connections", err, jump.connections.Load())
	}
}
