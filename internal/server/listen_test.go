package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// selfSigned writes a certificate for loopback and its key into one file.
func selfSigned(path string, modified time.Time) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: testenv.Must(x509.CreateCertificate(rand.Reader, template, template, public, private))})
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: testenv.Must(x509.MarshalPKCS8PrivateKey(private))})...)
	testenv.Must(0, os.WriteFile(path, text, 0o600))
	testenv.Must(0, os.Chtimes(path, modified, modified))
}

func TestTLS(t *testing.T) {
	t.Parallel()
	pair := filepath.Join(t.TempDir(), "pair.pem")
	testenv.Contains(t, refused(t, server.Config{Data: t.TempDir(), Listen: "192.0.2.1:8470"}), "beyond loopback", "--allow-plaintext")
	testenv.Contains(t, refused(t, server.Config{Data: t.TempDir(), TLSCert: pair}), "needs both")
	testenv.Contains(t, refused(t, server.Config{Data: t.TempDir(), TLSCert: pair, TLSKey: pair}), "read the certificate")
	selfSigned(pair, time.Now().Add(-time.Hour))
	h := harness.Serve(t, server.Config{TLSCert: pair, TLSKey: pair})
	testenv.Contains(t, h.Must(1, "whoami"), "certificate")
	testenv.Contains(t, h.Must(0, "whoami", "--ca-file", pair), "admin")
	selfSigned(pair, time.Now())
	testenv.Contains(t, h.Must(0, "health", "--ca-file", pair), "ready")
}

func TestLimits(t *testing.T) {
	t.Parallel()
	testenv.Contains(t, refused(t, server.Config{Data: t.TempDir(), Retention: new(document.Duration(time.Minute))}), "1m0s is too short", "10m0s")
	h := harness.Serve(t, server.Config{RateLimit: new(1)})
	_, err := client.Post[client.Nothing](t.Context(), h.Client(), "/login", strings.Repeat("x", 1<<20))
	testenv.Contains(t, fmt.Sprint(err), "too large")
	for i := 0; i < 100 && !strings.Contains(fmt.Sprint(err), "too many"); i++ {
		_, err = client.Call[client.Nothing](t.Context(), h.Client(), http.MethodGet, "/me", client.Nothing(nil))
	}
	testenv.Contains(t, fmt.Sprint(err), "too many requests from this address: the limit is 1 a second")
	h.Must(0, "health")
}
