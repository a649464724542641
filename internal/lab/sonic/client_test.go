package sonic

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"testing"

	"github.com/openconfig/gnmi/proto/gnmi"
	"golang.org/x/crypto/ssh"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// rig is a switch with raw clients.
type rig struct {
	*sim.Box
	t          *testing.T
	bench      *sim.Bench
	client     gnmi.GNMIClient
	user, root string
}

func start(t *testing.T, setup sim.Setup) *rig {
	t.Helper()
	r := &rig{t: t, bench: &sim.Bench{}, user: sim.Username, root: "CONFIG_DB/localhost/"}
	if setup.Variant == "202311" {
		r.root = "CONFIG_DB/"
	}
	var err error
	if r.Box, err = sim.Start(Platform(), setup, sim.Options{Wire: r.bench}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(r.Options.Keys.CertificatePEM))
	conn, err := grpc.NewClient(r.Endpoints.Address, grpc.WithNoProxy(), grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: roots})))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	r.client = gnmi.NewGNMIClient(conn)
	return r
}

func (r *rig) login() metadata.MD {
	return metadata.Pairs("username", r.user, "password", r.Options.Keys.Password)
}

func (r *rig) ctx() context.Context { return metadata.NewOutgoingContext(r.t.Context(), r.login()) }

func pathOf(text string) *gnmi.Path {
	p := &gnmi.Path{Origin: "sonic-db"}
	for name := range strings.SplitSeq(strings.TrimSuffix(text, "/"), "/") {
		p.Elem = append(p.Elem, &gnmi.PathElem{Name: name})
	}
	return p
}

func outcome(err error) string {
	return status.Code(err).String() + ": " + status.Convert(err).Message()
}

// get returns the value at a path, or the error. "DB path" uses the target form.
func (r *rig) get(path string) string {
	req := &gnmi.GetRequest{Encoding: gnmi.Encoding_JSON_IETF}
	if target, rest, ok := strings.Cut(path, " "); ok {
		req.Prefix, path = &gnmi.Path{Target: target}, rest
	}
	req.Path = []*gnmi.Path{pathOf(path)}
	reply, err := r.client.Get(r.ctx(), req)
	if err != nil {
		return outcome(err)
	}
	if len(reply.GetNotification()) == 0 {
		return "no notification"
	}
	value := reply.GetNotification()[0].GetUpdate()[0].GetVal()
	return string(value.GetJsonIetfVal()) + value.GetStringVal()
}

// request takes "path=json" for an update, "!path=json" for a replace and "path" for a delete.
func (r *rig) request(edits ...string) *gnmi.SetRequest {
	req := &gnmi.SetRequest{}
	for _, edit := range edits {
		edit, replace := strings.CutPrefix(edit, "!")
		path, value, update := strings.Cut(edit, "=")
		u := &gnmi.Update{Path: pathOf(r.root + path), Val: jsonValue([]byte(value))}
		switch {
		case replace:
			req.Replace = append(req.Replace, u)
		case update:
			req.Update = append(req.Update, u)
		default:
			req.Delete = append(req.Delete, u.GetPath())
		}
	}
	return req
}

func (r *rig) set(edits ...string) string {
	_, err := r.client.Set(r.ctx(), r.request(edits...))
	return outcome(err)
}

// run returns a command's output, both streams, and its status.
func (r *rig) run(command, stdin string) (string, int) {
	r.t.Helper()
	client, err := ssh.Dial("tcp", r.Endpoints.SSHAddress, &ssh.ClientConfig{
		User: r.user, Auth: []ssh.AuthMethod{ssh.Password(r.Options.Keys.Password)}, HostKeyCallback: ssh.FixedHostKey(r.Options.Keys.Host.PublicKey()),
	})
	if err != nil {
		r.t.Fatal(err)
	}
	defer client.Close()
	session, err := client.NewSession()
	if err != nil {
		r.t.Fatal(err)
	}
	session.Stdin = strings.NewReader(stdin)
	out, err := session.CombinedOutput(command)
	var exit *ssh.ExitError
	if errors.As(err, &exit) {
		return string(out), exit.ExitStatus()
	} else if err != nil {
		return string(out), -1
	}
	return string(out), 0
}

func (r *rig) mustRun(command string) string {
	r.t.Helper()
	out, code := r.run(command, "")
	if code != 0 {
		r.t.Fatalf("%s: status %d: %s", command, code, out)
	}
	return out
}

func (r *rig) meets(port string, dscp int) (in sim.Ingress, out sim.Egress) {
	r.With(func(m sim.Model) {
		in = m.Ingress(port, sim.Marking{DSCP: dscp})
		out = m.Egress(port, in.Class)
	})
	return in, out
}

func (r *rig) protects(port string) bool {
	in, out := r.meets(port, 26)
	_, cnp := r.meets(port, 48)
	return in.Pauses == 3 && in.MaxIP >= 9000 && out.Up && out.StoppedBy == 1<<3 && out.Marks && !out.Drops && cnp.Strict
}

func (r *rig) device(fn func(*device)) { r.With(func(m sim.Model) { fn(m.(*device)) }) }

func has(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %.400q, want it to contain %q", got, want)
	}
}
