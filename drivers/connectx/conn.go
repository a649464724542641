package connectx

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lossless-fabric/lossless/drivers/internal/sshexec"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
)

type conn struct {
	*sshexec.Client
	target device.Target
	// firmware is what the slow firmware tools said. Nothing here changes it, so they are asked once per login.
	firmware []section
}

// Dial logs in.
func (platform) Dial(ctx context.Context, t device.Target) (device.Conn, error) {
	client, err := sshexec.Dial(ctx, t, t.Address)
	if err != nil {
		return nil, err
	}
	return &conn{Client: client, target: t}, nil
}

// Exit statuses of the wrapper, from sysexits.h.
const (
	statusNoRoot      = 77
	statusBadPassword = 78
)

// asRoot wraps a script for sh's standard input, so that the account's login shell does not matter.
// A read goes on without root if it must. A write is sudo's argument, which puts it in the host's log.
// The password is on no command line, and only sudo ever reads it.
func asRoot(script string, password device.Secret, isWrite bool) string {
	sudo, otherwise := `printf '{\n%s\n} </dev/null\n' "$script" | sudo -n sh`, `sh -c "$script" </dev/null`
	if isWrite {
		sudo, otherwise = `sudo -n sh -c "$script" </dev/null`, fmt.Sprint("exit ", statusNoRoot)
	}
	if password != "" {
		feed := `printf '%s\n' ` + quote(string(password)) + ` | sudo -S -p '' `
		otherwise = fmt.Sprintf("%strue || exit %d\n%ssh -c \"exec </dev/null; $script\"", feed, statusBadPassword, feed)
	}
	return fmt.Sprintf("script=%s\nif [ \"$(id -u)\" = 0 ]; then\nsh -c \"$script\" </dev/null\nelif sudo -n true </dev/null 2>/dev/null; then\n%s\nelse\n%s\nfi\n", quote(script), sudo, otherwise)
}

func (c *conn) failure(kind device.Failure, step string, r sshexec.Result, hint string) *device.Error {
	const most = 2000
	words := c.target.Credential.Mask(r.Words())
	return &device.Error{Failure: kind, Step: step, Words: words[max(0, len(words)-most):], Hint: hint}
}

func (c *conn) run(ctx context.Context, step, script string, isWrite bool) (sshexec.Result, error) {
	command := sshexec.Command{Line: "sh", Stdin: asRoot(script, c.target.Credential.Escalate, isWrite), Step: step}
	if isWrite {
		command.Timeout = c.target.Timeouts.Apply
	}
	r, err := c.Run(ctx, command)
	switch {
	case err != nil:
		return r, err
	case r.Status == statusNoRoot:
		return r, c.failure(device.Forbidden, step, r, "log in as root, allow the account to run sudo, or give the credential its sudo password")
	case r.Status == statusBadPassword:
		return r, c.failure(device.BadLogin, step, r, "sudo refused the credential's escalation password")
	}
	return r, nil
}

// query runs a script that changes nothing.
func (c *conn) query(ctx context.Context, step, script string, known []section) (*reader, []section, error) {
	c.target.Log("# "+step, "")
	result, err := c.run(ctx, step, script, false)
	if err != nil {
		return nil, nil, err
	}
	r, all, err := readReply(result.Stdout, known...)
	if err != nil {
		failure := c.failure(device.BadReply, step, sshexec.Result{Stderr: result.Stderr}, "the account needs a POSIX sh")
		failure.Err = err
		return nil, nil, failure
	}
	return r, all, nil
}

func readReply(reply string, known ...section) (*reader, []section, error) {
	defer cpu.Turn()()
	all, err := sections(reply)
	if err != nil {
		return nil, nil, err
	}
	r, all := newReader(), append(all, known...)
	return r, all, r.reply(all)
}

// Read takes one round trip.
func (c *conn) Read(ctx context.Context) (conf.Config, error) {
	script := readScript
	if len(c.firmware) > 0 {
		script = quickScript
	}
	r, all, err := c.query(ctx, "read the NIC settings", script, c.firmware)
	if err != nil {
		return conf.Config{}, err
	}
	c.firmware = slices.DeleteFunc(all, func(s section) bool { return s.kind != "nv" && s.kind != "ppcc" })
	return r.Config, nil
}

// Observe takes one round trip.
func (c *conn) Observe(ctx context.Context) (qos.Observation, error) {
	script := observeScript
	if c.target.Brief || registersIn(c.firmware).runsNoAlgorithm() {
		script = briefScript
	}
	r, all, err := c.query(ctx, "read the NIC counters", script, nil)
	if err != nil {
		return qos.Observation{}, err
	}
	return view(r.Config).observation(all), nil
}

// quietFailure matches what dcb and the cma_roce scripts print before they exit 0. The read-back catches the rest.
var quietFailure = regexp.MustCompile(`Could not add new APP entries|write error|I/O error`)

// Apply runs one step a round trip. A host has no transactions, so each step stands at once.
func (c *conn) Apply(ctx context.Context, tx device.Tx, change device.Change) error {
	for _, step := range change.Steps {
		if err := tx.Guard(); err != nil {
			return err
		}
		name := step.Text
		if step.File != "" {
			name = "write " + step.File
		}
		r, err := c.run(ctx, name, "PATH=$PATH:/usr/sbin:/sbin\n"+step.Op, true)
		c.target.Log(step.Text, r.Words())
		if err != nil {
			return err
		}
		if r.Status != 0 || quietFailure.MatchString(r.Stderr) {
			return c.failure(device.Refused, name, r, "")
		}
	}
	return nil
}

// Commit has nothing to confirm or save: the boot files are steps of the change.
func (*conn) Commit(context.Context, device.Tx) error { return nil }

// Abort removes a boot file that a cut-off step left half written.
func (c *conn) Abort(ctx context.Context, tx device.Tx) error {
	if err := tx.Guard(); err != nil {
		return err
	}
	script := "for file in " + strings.Join(bootFiles, " ") + `; do [ ! -e "$file.new" ] || rm -f "$file.new"; done`
	_, err := c.run(ctx, "remove half-written files", script, false)
	return err
}

// readLocal reads this machine with the privileges that the program has, less the firmware settings.
func readLocal(ctx context.Context) (conf.Config, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", quickScript)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return conf.Config{}, fmt.Errorf("read this machine's NICs with sh: %w", err)
	}
	r, _, err := readReply(string(out))
	if err != nil {
		return conf.Config{}, fmt.Errorf("read this machine's NICs: %w", err)
	}
	return r.Config, nil
}
