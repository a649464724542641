package nxos

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lossless-fabric/lossless/drivers/internal/indented"
	"github.com/lossless-fabric/lossless/drivers/internal/sshcli"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
)

var dialect = sshcli.Dialect{
	Prompt:   regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(?:\([\w./-]+\))*#$`),
	Question: regexp.MustCompile(`\((?:y/n|yes/no[\w/]*)\)\?? *\[\w+\]$`),
	Setup:    []string{"terminal length 0 ; terminal width 511"},
}

// chain joins read-only commands into one line, to save round trips. Writes are never chained:
// the second would run whatever became of the first.
const chain = " ; "

var (
	// errorLine finds refusals, which have no common prefix.
	errorLine = regexp.MustCompile(`(?i)^\s*(% ?\w|error\b|syntax error|unable to |command failed|failed to |permission denied|configuration locked)`)
	denied    = regexp.MustCompile(`(?i)permission denied|authorization failed|not authorized`)
	busy      = regexp.MustCompile(`(?i)try again later|retry later|in ?progress|configuration locked`)
)

// refuses goes line by line, so that errorLine gives up at the first letters of each.
func refuses(reply string) bool {
	for line := range strings.Lines(reply) {
		if errorLine.MatchString(line) {
			return true
		}
	}
	return false
}

type conn struct {
	target  device.Target
	session *sshcli.Session
	// hardware is what show version, module and policy-map system said; it is asked once per login.
	hardware string
}

func (platform) Dial(ctx context.Context, t device.Target) (device.Conn, error) {
	session, err := sshcli.Open(ctx, t, t.Address, dialect)
	if err != nil {
		return nil, err
	}
	return &conn{target: t, session: session}, nil
}

func (c *conn) Close() error { return c.session.Close() }

// refusal turns the switch's words into an error of the right kind.
func (c *conn) refusal(step, words string) *device.Error {
	e := &device.Error{Failure: device.Refused, Step: step, Words: c.target.Credential.Mask(strings.TrimSpace(words))}
	switch {
	case denied.MatchString(words):
		e.Failure, e.Hint = device.Forbidden, "the account's role must permit this command; network-admin does"
	case busy.MatchString(words):
		e.Failure = device.Busy
	}
	return e
}

// show runs read-only commands. Their replies can hold secrets, so the transcript leaves them out.
func (c *conn) show(ctx context.Context, commands ...string) (string, error) {
	line := strings.Join(commands, chain)
	c.target.Log(line, "")
	reply, err := c.session.Send(ctx, line, c.target.Timeouts.Command)
	return reply.Text, err
}

// showAll is show for commands that may each be refused. A refusal can end a chain, so after one
// they are asked singly.
func (c *conn) showAll(ctx context.Context, commands ...string) (string, error) {
	text, err := c.show(ctx, commands...)
	if err != nil || !refuses(text) {
		return text, err
	}
	text = ""
	for _, command := range commands {
		part, err := c.show(ctx, command)
		if err != nil {
			return "", err
		}
		text += part + "\n"
	}
	return text, nil
}

const (
	showRunning = "show running-config"
	showStartup = "show startup-config"
	header      = "!Command: "
)

func (c *conn) Read(ctx context.Context) (_ conf.Config, err error) {
	if c.hardware == "" {
		if c.hardware, err = c.showAll(ctx, "show version", "show module", "show policy-map system"); err != nil {
			return conf.Config{}, err
		}
	}
	running, saved, err := c.configurations(ctx)
	if err != nil {
		return conf.Config{}, err
	}
	d := newDecoder()
	d.whole = true
	if err := d.configuration(indented.Section{Text: running}); err != nil {
		return conf.Config{}, &device.Error{Failure: device.BadReply, Step: showRunning, Err: err}
	}
	d.showOutput(c.hardware)
	if strings.Contains(c.hardware, " c-out-8q-") || strings.Contains(c.hardware, "default-8q-") {
		d.facts[factQueues] = "8"
	} else if strings.Contains(c.hardware, " c-out-q") || strings.Contains(c.hardware, "default-nq-policy") {
		d.facts[factQueues] = "4"
	}
	if strings.Contains(saved, header) || !refuses(saved) {
		d.facts[conf.Unsaved] = strconv.FormatBool(!slices.Equal(substance(running), substance(saved)))
	}
	return d.config(), nil
}

// configurations fetches the running and the saved configuration, in one exchange where the reply
// can be split without doubt.
func (c *conn) configurations(ctx context.Context) (running, saved string, err error) {
	both, err := c.show(ctx, showRunning, showStartup)
	if err != nil {
		return "", "", err
	}
	if parts := strings.Split(both, header+showStartup); len(parts) == 2 && strings.Contains(parts[0], header+showRunning) {
		return parts[0], header + showStartup + parts[1], nil
	}
	if running, err = c.show(ctx, showRunning); err != nil {
		return "", "", err
	}
	if !strings.Contains(running, header+showRunning) {
		// A refusal is short. Anything longer may be a configuration, which is not to be quoted.
		if refuses(running) && strings.Count(running, "\n") < 4 {
			return "", "", c.refusal(showRunning, running)
		}
		return "", "", &device.Error{Failure: device.BadReply, Step: showRunning, Err: errors.New("the reply is not an NX-OS configuration")}
	}
	saved, err = c.show(ctx, showStartup)
	return running, saved, err
}

// substance is a configuration without its timestamps and blank lines.
func substance(text string) []string {
	var out []string
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \n"); line != "" && line[0] != '!' {
			out = append(out, line)
		}
	}
	return out
}

// write sends one line that changes something, and fails unless its reply is a known good one.
func (c *conn) write(ctx context.Context, tx device.Tx, line string, timeout time.Duration, good *regexp.Regexp) error {
	if tx.Guard != nil {
		if err := tx.Guard(); err != nil {
			return err
		}
	}
	reply, err := c.session.Send(ctx, line, timeout)
	c.target.Log(line, reply.Text)
	switch {
	case err != nil:
		return err
	case reply.Asked:
		// No line that we plan should need consent, so it gets none.
		if _, err := c.session.Send(ctx, "n", timeout); err != nil {
			return err
		}
		return c.refusal(line, reply.Text+"\n"+reply.Prompt)
	case refuses(reply.Text) || !good.MatchString(reply.Text):
		return c.refusal(line, reply.Text)
	}
	return nil
}

var (
	// A configuration line that works prints nothing, or a warning.
	quiet      = regexp.MustCompile(`(?i)^\s*($|warning\b|note\b)`)
	configMode = regexp.MustCompile(`^\s*($|Enter configuration commands)`)
	done       = regexp.MustCompile(`^[\s.]*$|Done|[Ss]uccessfully`)
	// "Copy complete, now saving to disk" comes first and is not the end.
	copied = regexp.MustCompile(`(?m)^\s*Copy complete\.`)
)

func (c *conn) Apply(ctx context.Context, tx device.Tx, change device.Change) error {
	if len(change.Steps) == 0 {
		return nil
	}
	if err := c.checkpoint(ctx, tx); err != nil {
		return err
	}
	if err := c.write(ctx, tx, "configure terminal", c.target.Timeouts.Command, configMode); err != nil {
		return err
	}
	err := c.configure(ctx, tx, change)
	if device.FailureOf(err) == device.NoAnswer {
		return err
	}
	_, left := c.show(ctx, "end")
	if err != nil {
		return err
	}
	return left
}

func (c *conn) configure(ctx context.Context, tx device.Tx, change device.Change) error {
	for _, step := range change.Steps {
		for line := range strings.Lines(step.Text) {
			if err := c.write(ctx, tx, strings.TrimSpace(line), c.target.Timeouts.Command, quiet); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *conn) Commit(ctx context.Context, tx device.Tx) error {
	if err := c.write(ctx, tx, "copy running-config startup-config", c.target.Timeouts.Apply, copied); err != nil {
		return err
	}
	return c.dropCheckpoints(ctx, tx)
}

// Abort has nothing to do: every line acts at once, so nothing is ever pending.
func (*conn) Abort(context.Context, device.Tx) error { return nil }
