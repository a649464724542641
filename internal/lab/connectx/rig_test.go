package connectx

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

const port0 = "ens1f0np0"

type rig struct {
	*sim.Box
	t     *testing.T
	bench *sim.Bench
}

func start(t *testing.T, setup sim.Setup) rig {
	t.Helper()
	bench := &sim.Bench{}
	box, err := sim.Start(Platform(), setup, sim.Options{Wire: bench})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	return rig{box, t, bench}
}

// as runs a command over a new connection. The status is -1 if the connection died.
func (r rig) as(user, command, stdin string) (stdout, stderr string, status int) {
	r.t.Helper()
	keys := r.Options.Keys
	client, err := ssh.Dial("tcp", r.Endpoints.Address, &ssh.ClientConfig{
		User: user, Auth: []ssh.AuthMethod{ssh.Password(keys.Password)}, HostKeyCallback: ssh.FixedHostKey(keys.Host.PublicKey()),
	})
	if err != nil {
		r.t.Fatal(err)
	}
	defer client.Close()
	session, err := client.NewSession()
	if err != nil {
		r.t.Fatal(err)
	}
	var out, errs bytes.Buffer
	session.Stdin, session.Stdout, session.Stderr = strings.NewReader(stdin), &out, &errs
	var exit *ssh.ExitError
	if err := session.Run(command); errors.As(err, &exit) {
		status = exit.ExitStatus()
	} else if err != nil {
		status = -1
	}
	return out.String(), errs.String(), status
}

// sudo runs a script as root, with IF standing for the first port, and requires success.
func (r rig) sudo(script string) string {
	r.t.Helper()
	out, errs, status := r.as(sim.Username, "sudo -n sh -e", strings.ReplaceAll(script, "IF", port0))
	if status != 0 {
		r.t.Fatalf("%s\nexit %d: %s%s", script, status, out, errs)
	}
	return out
}

func (r rig) model(fn func(sim.HostModel)) { r.With(func(m sim.Model) { fn(m.(sim.HostModel)) }) }

func (r rig) reload() { r.model(sim.HostModel.ReloadDriver) }

// job is how an NCCL job's traffic leaves the first port.
func (r rig) job() (s sim.Sender, in sim.Ingress) {
	r.model(func(m sim.HostModel) {
		s = m.Sender(port0)
		in = m.Ingress(port0, s.Marking)
	})
	return s, in
}
