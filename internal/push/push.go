package push

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/device"
)

// Run takes a push from its stored record to a final state. What the device does is in the record
// that it returns; an error means that the journal or the context failed, and Run must be called again.
func Run(ctx context.Context, job Job, journal Journal, record Record) (Record, error) {
	p := &pusher{Job: job, journal: journal, record: record}
	defer p.hangUp()
	var err error
	switch {
	case record.State == Pending:
		err = p.start(ctx)
	case record.State.Writing():
		if p.before, p.target, err = journal.Begun(ctx); err == nil {
			err = p.settle(ctx, errInterrupted)
		}
	}
	return p.record, err
}

// errInterrupted stands for a request of an earlier owner, whose fate nobody saw.
var errInterrupted = &device.Error{Failure: device.NoAnswer, Step: "the push was interrupted"}

// haltError wraps a failure of the journal, which is not the device's fault and stops all writing.
type haltError struct{ error }

func (e haltError) Unwrap() error { return e.error }

func halted(ctx context.Context, err error) bool {
	_, ok := errors.AsType[haltError](err)
	return err != nil && (ok || ctx.Err() != nil)
}

type pusher struct {
	Job
	journal Journal
	record  Record
	before  conf.Config
	target  conf.Tree
	conn    device.Conn
	// last is the newest config read since the last write.
	last *conf.Config
	// verified is a config that Verify has passed.
	verified *conf.Config
}

func (p *pusher) start(ctx context.Context) error {
	now, err := p.firstRead(ctx)
	if err != nil {
		return p.finish(ctx, Skipped, err)
	}
	p.before = now
	if p.target, err = p.Edit(now); err != nil {
		return p.finish(ctx, Stale, err)
	}
	change, err := p.Platform.Diff(now, p.target, p.Target.Knobs)
	switch {
	case err != nil:
		return p.finish(ctx, Stale, err)
	case len(change.Steps) == 0 && p.Mends == nil:
		return p.finish(ctx, Unchanged, nil)
	case change.Disruption().Exceeds(p.Allow):
		return p.finish(ctx, Stale, fmt.Errorf("the change now causes a %s, which was not allowed", change.Disruption()))
	}
	p.nextAttempt(change)
	if err := p.journal.Begin(ctx, p.record, p.before, p.target); err != nil {
		return err
	}
	if err := p.send(ctx, change); err != nil {
		return p.settle(ctx, err)
	}
	return p.finish(ctx, Done, nil)
}

// firstRead tries twice, so that one lost connection does not stop a rollout.
func (p *pusher) firstRead(ctx context.Context) (conf.Config, error) {
	now, err := p.read(ctx)
	if f := device.FailureOf(err); f == device.Unreachable || f == device.NoAnswer || f == device.Busy {
		if err := p.pause(ctx); err != nil {
			return now, err
		}
		return p.read(ctx)
	}
	return now, err
}

func (p *pusher) nextAttempt(change device.Change) {
	r := &p.record
	r.State, r.SentUndo = Applying, r.Undoing
	r.Attempt++
	if p.Platform.RevertTimer {
		r.RevertBy = time.Now().Add(p.Target.Timeouts.Revert)
	}
	for _, e := range change.Transient() {
		if !slices.Contains(r.Transient, e) {
			r.Transient = append(r.Transient, e)
		}
	}
}

func (p *pusher) tx(ctx context.Context) device.Tx {
	return device.Tx{
		ID: fmt.Sprintf("lossless-%s-%d", p.ID, p.record.Attempt),
		Guard: func() error {
			if err := p.journal.Guard(ctx); err != nil {
				return haltError{err}
			}
			return nil
		},
	}
}

// send applies a change, reads it back on a new login, commits it, and reads it back again.
func (p *pusher) send(ctx context.Context, change device.Change) error {
	if len(change.Steps) > 0 {
		p.last = nil
		err := p.conn.Apply(ctx, p.tx(ctx), change)
		p.hangUp()
		if err != nil {
			return err
		}
	}
	if err := p.readBack(ctx); err != nil {
		return err
	}
	return p.commit(ctx)
}

func (p *pusher) commit(ctx context.Context) error {
	if err := p.save(ctx, Committing); err != nil {
		return err
	}
	commitErr := p.conn.Commit(ctx, p.tx(ctx))
	if p.record.Undoing && device.FailureOf(commitErr) == device.Refused {
		commitErr = p.conn.Commit(ctx, p.tx(ctx)) // nothing else would come back to clean up
	}
	// An undo whose save is refused is still complete if the device is as saved as it was before.
	if commitErr != nil && (!p.record.Undoing || halted(ctx, commitErr) || device.FailureOf(commitErr) == device.NoAnswer) {
		return commitErr
	}
	if err := p.readBack(ctx); err != nil {
		return err
	}
	switch unsaved := p.last.Facts[conf.Unsaved]; {
	case commitErr != nil && unsaved != "false":
		return commitErr
	case unsaved == "true":
		return errUnsaved
	}
	return nil
}

var errUnsaved = errors.New("after saving, the running configuration still differs from the saved one")

// readBack checks that the device holds what the push is heading for.
func (p *pusher) readBack(ctx context.Context) error {
	now, err := p.read(ctx)
	if err != nil {
		return fmt.Errorf("read back: %w", err)
	}
	left, err := p.remaining(now, p.record.Undoing)
	if err != nil {
		return err
	}
	if len(left.Steps) > 0 {
		return fmt.Errorf("the device accepted the change but does not show it; still missing: %s", describe(left, 3))
	}
	if p.Verify == nil || p.record.Undoing || p.verified != nil && p.verified.Equal(now) {
		return nil
	}
	if err = p.Verify(now); err == nil {
		p.verified = &now
	}
	return err
}

// remaining is the way from now to the target, or back to before.
func (p *pusher) remaining(now conf.Config, back bool) (device.Change, error) {
	defer cpu.Turn()()
	from, to := p.before.Settings, p.target
	if back {
		from, to = to, from
	}
	if now.Settings.Equal(to) {
		return device.Change{}, nil
	}
	goal, err := conf.Merge(from, to, now.Settings, p.record.Transient)
	if err != nil {
		return device.Change{}, err
	}
	return p.Platform.Diff(now, goal, p.Target.Knobs)
}

func (p *pusher) login(ctx context.Context) (err error) {
	if p.conn != nil {
		return nil
	}
	conn, err := p.Platform.Dial(ctx, p.Target)
	if err == nil {
		p.conn = conn
	}
	return err
}

func (p *pusher) read(ctx context.Context) (conf.Config, error) {
	if err := p.login(ctx); err != nil {
		return conf.Config{}, err
	}
	now, err := p.conn.Read(ctx)
	if err != nil {
		p.hangUp()
		return now, err
	}
	p.last = &now
	return now, nil
}

func (p *pusher) hangUp() {
	if p.conn != nil {
		_ = p.conn.Close() // the outcome is judged by reading, not by the goodbye
		p.conn = nil
	}
}

func (p *pusher) save(ctx context.Context, state State) error {
	p.record.State = state
	if err := p.journal.Save(ctx, p.record, nil); err != nil {
		return haltError{err}
	}
	return nil
}

func (p *pusher) blame(cause error) {
	if cause != nil && p.record.Error == "" {
		p.record.Error, p.record.Failure = p.Target.Credential.Mask(cause.Error()), device.FailureOf(cause)
	}
}

func (p *pusher) finish(ctx context.Context, state State, cause error) error {
	if halted(ctx, cause) {
		return cause
	}
	p.blame(cause)
	if p.Mends != nil && state != Done && state != NeedsAttention {
		return p.giveUp(ctx, nil, errors.New("it is still as an earlier push left it"))
	}
	p.record.State = state
	return p.journal.Save(ctx, p.record, p.last)
}
