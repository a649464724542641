package store

import (
	"context"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/store/db"
)

// Push is one device's turn in a wave.
type Push struct {
	ID      string `json:"id"`
	Rollout string `json:"rollout"`
	Wave    int    `json:"wave"`
	Device  string `json:"device"`
	push.Record
	Job       PushJob   `json:"job"`
	Before    string    `json:"before,omitempty" doc:"The snapshot from just before the first write"`
	After     string    `json:"after,omitempty" doc:"The snapshot of the last read-back"`
	StartedAt time.Time `json:"started_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// PushJob is what a push is to do.
type PushJob struct {
	plan.Stored
	Allow device.Disruption `json:"allow"`
	// Undo takes the planned change back.
	Undo bool `json:"undo,omitempty"`
	// Mend means that an earlier push left the device part way, passing through Transient.
	Mend      bool         `json:"mend,omitempty"`
	Transient []conf.Entry `json:"transient,omitempty"`
	// Continues is then that push's id, and Attempts how far it got. This one numbers its device
	// transactions on from there, so that it settles and cleans up what the other left.
	Continues string `json:"continues,omitempty"`
	Attempts  int    `json:"attempts,omitempty"`
}

func pushOf(row db.ListPushesRow) (p Push, err error) {
	p = Push{
		ID: row.ID, Rollout: row.Rollout, Wave: int(row.Wave), Device: row.Device, Before: row.BeforeSnapshot, After: row.AfterSnapshot,
		StartedAt: at(row.StartedAt), UpdatedAt: at(row.UpdatedAt),
	}
	if p.Job, err = decode[PushJob](row.Job); err != nil {
		return p, err
	}
	p.Record, err = decode[push.Record](row.Record)
	return p, err
}

// PushDetail is a push with its transcript.
type PushDetail struct {
	Push
	Fabric     string            `json:"fabric"`
	Transcript []device.Exchange `json:"transcript"`
}

func pushDetail(row db.Push) (d PushDetail, err error) {
	d.Fabric = row.Fabric
	d.Push, err = pushOf(db.ListPushesRow{
		ID: row.ID, Rollout: row.Rollout, Wave: row.Wave, Device: row.Device, Job: row.Job, Record: row.Record,
		BeforeSnapshot: row.BeforeSnapshot, AfterSnapshot: row.AfterSnapshot, StartedAt: row.StartedAt, UpdatedAt: row.UpdatedAt,
	})
	if err == nil {
		d.Transcript, err = unpack[[]device.Exchange](row.Transcript)
	}
	return d, err
}

// AddPush stores a pending push, and reports false if its device has an active one or had its turn in the wave.
func (tx *Tx) AddPush(ctx context.Context, fabric string, p Push) (bool, error) {
	rows, err := tx.q.InsertPush(ctx, db.InsertPushParams{
		ID: p.ID, Rollout: p.Rollout, Wave: int64(p.Wave), Fabric: fabric, Device: p.Device, State: string(push.Pending),
		Job: encode(p.Job), Record: encode(push.Record{State: push.Pending, Attempt: p.Job.Attempts}), Transcript: pack([]device.Exchange{}), StartedAt: now(),
	})
	return rows == 1, err
}

// Push returns one push.
func (r reader) Push(ctx context.Context, id string) (PushDetail, error) {
	row, err := r.q.GetPush(ctx, text(id))
	if err != nil {
		return PushDetail{}, missing(err, "push", id)
	}
	return pushDetail(row)
}

// NewestPush returns the newest push to the device of a given one, in any rollout.
func (r reader) NewestPush(ctx context.Context, id string) (PushDetail, error) {
	row, err := r.q.GetNewestPush(ctx, id)
	if err != nil {
		return PushDetail{}, missing(err, "push", id)
	}
	return pushDetail(row)
}

// Pushes lists a rollout's pushes, oldest first.
func (r reader) Pushes(ctx context.Context, rollout string) ([]Push, error) {
	rows, err := r.q.ListPushes(ctx, rollout)
	all := make([]Push, len(rows))
	for i := 0; err == nil && i < len(rows); i++ {
		all[i], err = pushOf(rows[i])
	}
	return all, err
}

// PageOfPushes lists the pushes of one wave, or of all for 0, oldest first.
func (r reader) PageOfPushes(ctx context.Context, rollout string, wave int, c Cursor) (Page[Push], error) {
	rows, err := r.q.PageOfPushes(ctx, db.PageOfPushesParams{Rollout: rollout, Wave: int64(wave), Above: text(c.After), Most: c.most()})
	if err != nil {
		return Page[Push]{}, err
	}
	return page(c, rows, func(row db.PageOfPushesRow) (Push, string, error) {
		p, err := pushOf(db.ListPushesRow(row))
		return p, row.ID, err
	})
}

// Turn is a push in brief. One that has not started has no ID.
type Turn struct {
	ID, Device, Error string
	State             push.State
}

// Turns gives the pushes of one wave by device. It decodes only those with an error, since a wave may have thousands.
func (r reader) Turns(ctx context.Context, rollout string, wave int) (map[string]Turn, error) {
	rows, err := r.q.ListTurns(ctx, db.ListTurnsParams{Rollout: rollout, Wave: int64(wave)})
	turns := make(map[string]Turn, len(rows))
	for i := 0; err == nil && i < len(rows); i++ {
		var record push.Record
		if rows[i].Troubled != "" {
			record, err = decode[push.Record](rows[i].Troubled)
		}
		turns[rows[i].Device] = Turn{ID: rows[i].ID, Device: rows[i].Device, Error: record.Error, State: push.State(rows[i].State)}
	}
	return turns, err
}

// Tally counts pushes by state.
type Tally map[push.State]int

// Busy counts those that are not final.
func (t Tally) Busy() int {
	return t[push.Pending] + t[push.Applying] + t[push.Committing] + t[push.Settling]
}

// Tally counts the pushes of one wave.
func (r reader) Tally(ctx context.Context, rollout string, wave int) (Tally, error) {
	rows, err := r.q.CountWave(ctx, db.CountWaveParams{Rollout: rollout, Wave: int64(wave)})
	tally := Tally{}
	for _, row := range rows {
		tally[push.State(row.State)] = int(row.Pushes)
	}
	return tally, err
}

// Tallies counts a rollout's pushes, by wave number.
func (r reader) Tallies(ctx context.Context, rollout string) (map[int]Tally, error) {
	rows, err := r.q.CountPushes(ctx, rollout)
	waves := map[int]Tally{}
	for _, row := range rows {
		if waves[int(row.Wave)] == nil {
			waves[int(row.Wave)] = Tally{}
		}
		waves[int(row.Wave)][push.State(row.State)] = int(row.Pushes)
	}
	return waves, err
}

// ActivePushes gives each push that is not final, with the number of times that it was reopened.
func (r reader) ActivePushes(ctx context.Context) (map[string]int, error) {
	rows, err := r.q.ActivePushes(ctx)
	active := map[string]int{}
	for _, row := range rows {
		active[row.ID] = int(row.Round)
	}
	return active, err
}

// DevicesInDoubt lists the devices that are being pushed or need attention.
func (r reader) DevicesInDoubt(ctx context.Context, fabric string) ([]string, error) {
	return r.q.DevicesInDoubt(ctx, fabric)
}

// Reopen gives a final push a new record. It fails if the device has been pushed since.
func (tx *Tx) Reopen(ctx context.Context, id string, r push.Record) error {
	return one(fail.Conflict.New("the device has been pushed since"))(tx.q.ReopenPush(ctx, db.ReopenPushParams{
		ID: id, State: string(r.State), Active: !r.State.Final(), Record: encode(r), UpdatedAt: now(),
	}))
}
