package nxos

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/device"
)

const maxCheckpoints = 10

var (
	checkpointName = regexp.MustCompile(`^lossless-[a-z0-9-]+$`)
	checkpointLine = regexp.MustCompile(`(?m)^\s*\d+\) (\S+):\s*$`)
)

// checkpoint saves the whole configuration under the transaction's name, for a person to go back
// to. The driver never does: a rollback also undoes other people's edits, and can fail half-way.
func (c *conn) checkpoint(ctx context.Context, tx device.Tx) error {
	if !checkpointName.MatchString(tx.ID) {
		return &device.Error{Failure: device.Refused, Step: "checkpoint", Err: fmt.Errorf("%q is not a transaction id", tx.ID)}
	}
	take := func() error { return c.write(ctx, tx, "checkpoint "+tx.ID, c.target.Timeouts.Apply, done) }
	refused := take()
	if device.FailureOf(refused) != device.Refused {
		return refused
	}
	names, err := c.checkpoints(ctx)
	switch leftover := slices.IndexFunc(names, checkpointName.MatchString); {
	case err != nil:
		return err
	case slices.Contains(names, tx.ID):
		return nil
	case len(names) < maxCheckpoints:
		return refused
	case slices.ContainsFunc(names, func(name string) bool { return sameChange(name, tx) }):
		return nil // an earlier attempt took the one that matters
	case leftover < 0:
		return &device.Error{Failure: device.Refused, Err: refused, Hint: "the switch holds ten checkpoints at most: remove one with `no checkpoint NAME`"}
	default:
		if err := c.write(ctx, tx, "no checkpoint "+names[leftover], c.target.Timeouts.Apply, done); err != nil {
			return err
		}
		return take()
	}
}

// checkpoints lists the user checkpoints.
func (c *conn) checkpoints(ctx context.Context) ([]string, error) {
	const command = "show checkpoint summary"
	text, err := c.show(ctx, command)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, m := range checkpointLine.FindAllStringSubmatch(text, -1) {
		if !strings.HasPrefix(m[1], "system") {
			names = append(names, m[1])
		}
	}
	if names == nil && refuses(text) {
		return nil, c.refusal(command, text)
	}
	return names, nil
}

// sameChange reports whether a checkpoint is from this or another attempt at the transaction's change.
func sameChange(name string, tx device.Tx) bool {
	stem := func(id string) string { return id[:strings.LastIndex(id, "-")+1] }
	return checkpointName.MatchString(name) && (name == tx.ID || stem(name) == stem(tx.ID) && stem(name) != ours)
}

func (c *conn) dropCheckpoints(ctx context.Context, tx device.Tx) error {
	names, err := c.checkpoints(ctx)
	for _, name := range names {
		if err == nil && sameChange(name, tx) {
			err = c.write(ctx, tx, "no checkpoint "+name, c.target.Timeouts.Apply, done)
		}
	}
	return err
}
