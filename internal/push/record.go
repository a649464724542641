// Package push changes one device and proves the result, or puts it back. Every transition is
// stored before it is acted on and may run twice, so any process can pick a push up.
package push

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
)

// State is where a push stands.
type State string

// The states. Those from Done on are final.
const (
	Pending    State = "pending"
	Applying   State = "applying"
	Committing State = "committing" // read back once; being confirmed and saved
	Settling   State = "settling"   // after an error, a crash or a doubt

	Done           State = "done"
	Unchanged      State = "unchanged"
	Reverted       State = "reverted"
	Stale          State = "stale"   // edited since the plan; not written
	Skipped        State = "skipped" // not written
	NeedsAttention State = "needs-attention"
)

// Final reports whether nothing more happens without a decision.
func (s State) Final() bool { return s != Pending && !s.Writing() }

// Failed reports whether a push ended without the device having the change.
func (s State) Failed() bool { return s.Final() && s != "" && s != Done && s != Unchanged }

// Writing reports whether the device may be part way through the change.
func (s State) Writing() bool { return s == Applying || s == Committing || s == Settling }

// Record is the stored progress of a push.
type Record struct {
	State State `json:"state"`
	// Undoing means that the push is heading back to the before-snapshot.
	Undoing bool `json:"undoing,omitempty"`
	// Attempt numbers the device transactions, and Sent says whether the last was an undo.
	Attempt  int  `json:"attempt,omitempty"`
	SentUndo bool `json:"sent_undo,omitempty"`
	// Again marks a push that had ended and is being verified anew. It never turns round.
	Again bool `json:"again,omitempty"`
	// RevertBy is when the device undoes the attempt by itself, where it has a timer.
	RevertBy time.Time `json:"revert_by,omitzero"`
	// Transient gathers the values that any attempt passes through.
	Transient []conf.Entry `json:"transient,omitempty"`
	// Error is why the push did not end Done, in the device's own words, and Failure its kind.
	Error   string         `json:"error,omitempty"`
	Failure device.Failure `json:"failure,omitempty"`
	// Attention says what is on the device and what to type, when the state is NeedsAttention.
	Attention string `json:"attention,omitempty"`
}

// Outcome is the state, or for a push that is being verified anew the one in which it had ended.
func (r Record) Outcome() State {
	switch {
	case !r.Again || r.State.Final():
		return r.State
	case r.Undoing:
		return Reverted
	}
	return Done
}

// ErrDeposed means that another process has taken the push over.
var ErrDeposed = errors.New("another process has taken over this device")

// Journal stores one push. Every method fails with ErrDeposed once the lease has moved on.
type Journal interface {
	// Begin stores the before-snapshot and the target, which are never overwritten, with the record.
	Begin(ctx context.Context, r Record, before conf.Config, target conf.Tree) error
	// Begun returns what Begin stored.
	Begun(ctx context.Context) (before conf.Config, target conf.Tree, err error)
	// Save stores a transition. A final one comes with the last config read, if there is one.
	Save(ctx context.Context, r Record, after *conf.Config) error
	// Guard checks the lease.
	Guard(ctx context.Context) error
}

// Job is a push to make.
type Job struct {
	// ID is at most 20 lower-case letters and digits.
	ID       string
	Platform device.Spec
	Target   device.Target
	// Edit returns the settings to reach. It is asked only before the first write, and an error makes the push Stale.
	Edit func(now conf.Config) (conf.Tree, error)
	// Verify, if set, judges the meaning of what is read back.
	Verify func(conf.Config) error
	// Allow is the worst disruption consented to.
	Allow device.Disruption
	// Mends is set where an earlier push stopped part way, to the settings from before that one. The
	// device is then saved even if it needs no change, and still needs attention unless this push is Done.
	Mends conf.Tree
}

// Planned is the Edit of a plan: the patch, on exactly the settings that the plan saw.
func Planned(seen conf.Tree, patch conf.Patch) func(conf.Config) (conf.Tree, error) {
	return func(now conf.Config) (conf.Tree, error) {
		target := patch.Apply(seen)
		if drift := conf.Diff(seen, now.Settings); len(drift) > 0 && !target.Equal(now.Settings) {
			return nil, fmt.Errorf("edited since the plan was made (settings that differ: %d, first %s); plan again", len(drift), drift[0].Path)
		}
		return target, nil
	}
}

// Redo is the Edit that finishes what an earlier push left part way.
func Redo(before, target conf.Tree, transient []conf.Entry) func(conf.Config) (conf.Tree, error) {
	return Undo(target, before, transient)
}

// Undo is the Edit that takes an earlier push back, and keeps whatever else has changed since.
func Undo(before, target conf.Tree, transient []conf.Entry) func(conf.Config) (conf.Tree, error) {
	return func(now conf.Config) (conf.Tree, error) { return conf.Merge(target, before, now.Settings, transient) }
}
