package cumulus

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

type client struct {
	*testing.T
	box         *sim.Box
	bench       *sim.Bench
	http        *http.Client
	user, token string
}

func start(t *testing.T, setup sim.Setup) *client {
	t.Helper()
	return startWith(t, setup, testenv.CapturesDir())
}

func startWith(t *testing.T, setup sim.Setup, schemaDir string) *client {
	t.Helper()
	bench := &sim.Bench{}
	box, err := sim.Start(Platform(), setup, sim.Options{Wire: bench, SchemaDir: schemaDir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(box.Options.Keys.CertificatePEM))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return &client{T: t, box: box, bench: bench, user: sim.Username, http: &http.Client{Transport: transport, Timeout: time.Minute}}
}

// send returns status 0 when the connection died.
func (c *client) send(method, path, body string) (int, string) {
	c.Helper()
	r, err := http.NewRequestWithContext(c.Context(), method, "https://"+c.box.Endpoints.Address+"/nvue_v1"+path, strings.NewReader(body))
	if err != nil {
		c.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/json")
	r.SetBasicAuth(c.user, c.box.Options.Keys.Password)
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func (c *client) must(method, path, body string) *node {
	c.Helper()
	status, text := c.send(method, path, body)
	n, err := parseJSON([]byte(text))
	if status != http.StatusOK || err != nil {
		c.Fatalf("%s %s %s: %d %s", method, path, body, status, text)
	}
	return n
}

func (c *client) get(path string) *node { c.Helper(); return c.must("GET", path, "") }

func (c *client) wantJSON(path, want string) {
	c.Helper()
	n, err := parseJSON([]byte(want))
	if got := c.get(path); err != nil || got.String() != n.String() {
		c.Errorf("GET %s\n got %s\nwant %s (%v)", path, got, want, err)
	}
}

func (c *client) wantStatus(want int, method, path, body, words string) {
	c.Helper()
	if status, text := c.send(method, path, body); status != want || !strings.Contains(text, words) {
		c.Errorf("%s %s %s: got %d %s, want %d with %q", method, path, body, status, text, want, words)
	}
}

func (c *client) stage(patch string) string {
	c.Helper()
	id := c.must("POST", "/revision", "").kids[0].key
	c.must("PATCH", "/?rev="+id, patch)
	return id
}

// await polls until the revision rests, and requires that state.
func (c *client) await(id, want string) *node {
	c.Helper()
	moving := strings.Fields("apply verifying verified checking checked readying ready reloading reloaded auto_saving save ays_yes confirm_yes ignore_fail_yes")
	for deadline := time.Now().Add(time.Minute); ; {
		r := c.get("/revision/" + id)
		if wrapped := r.at(id); wrapped != nil {
			r = wrapped
		}
		if r.word("state") == want {
			return r
		}
		if !slices.Contains(moving, r.word("state")) || time.Now().After(deadline) {
			c.Fatalf("revision %s is %s, want %s", id, r, want)
		}
	}
}

func (c *client) set(id, body, want string) *node {
	c.Helper()
	c.must("PATCH", "/revision/"+id, body)
	return c.await(id, want)
}

const (
	applyNow       = `{"state":"apply"}`
	applyConfirmed = `{"state":"apply","state-controls":{"confirm":600}}`
	savedState     = "applied_and_saved"
	lowMTU         = `{"interface":{"swp1":{"link":{"mtu":9000}}}}`
)

func (c *client) apply(patch string) { c.Helper(); c.set(c.stage(patch), applyNow, savedState) }

func (c *client) meets(port string, dscp int) (in sim.Ingress, out sim.Egress) {
	c.box.With(func(m sim.Model) {
		in = m.Ingress(port, sim.Marking{DSCP: dscp})
		out = m.Egress(port, in.Class)
	})
	return in, out
}

func (c *client) mtu() int { in, _ := c.meets("swp1", 0); return in.MaxIP }

func (c *client) protected(port string) bool {
	in, out := c.meets(port, 26)
	_, cnp := c.meets(port, 48)
	return in.Pauses == 3 && in.MaxIP >= 9000 && out.Up && out.StoppedBy == 8 && out.Marks && !out.Drops && !out.Starved && cnp.Strict
}
