package store

import (
	"context"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/store/db"
)

// Snapshot is one distinct reading of a device's configuration.
type Snapshot struct {
	ID       string    `json:"id"`
	Fabric   string    `json:"fabric"`
	Device   string    `json:"device"`
	Platform string    `json:"platform"`
	Reason   string    `json:"reason" doc:"What first read it"`
	TakenAt  time.Time `json:"taken_at"`
	SeenAt   time.Time `json:"seen_at" doc:"When the device last had exactly this"`
	Facts    string    `json:"facts" doc:"SHA-256"`
	Settings string    `json:"settings" doc:"SHA-256"`
	Derived  string    `json:"derived" doc:"SHA-256"`
}

func snapshot(row db.Snapshot) Snapshot {
	return Snapshot{
		ID: row.ID, Fabric: row.Fabric, Device: row.Device, Platform: row.Platform, Reason: row.Reason,
		TakenAt: at(row.TakenAt), SeenAt: at(row.SeenAt), Facts: row.Facts, Settings: row.Settings, Derived: row.Derived,
	}
}

// Reading is a config that is ready to store.
type Reading struct {
	Snapshot
	trees [3]Blob
}

// NewReading encodes a config.
func NewReading(fabric, device, platform, reason string, c conf.Config) Reading {
	defer cpu.Turn()()
	trees := [3]Blob{newBlob(c.Facts.Encode()), newBlob(c.Settings.Encode()), newBlob(c.Derived.Encode())}
	return Reading{trees: trees, Snapshot: Snapshot{
		Fabric: fabric, Device: device, Platform: platform, Reason: reason, Facts: trees[0].Hash, Settings: trees[1].Hash, Derived: trees[2].Hash,
	}}
}

// PutSnapshot stores a reading. If it equals the device's newest snapshot, that one is returned.
func (tx *Tx) PutSnapshot(ctx context.Context, r Reading) (Snapshot, error) {
	newest, err := tx.Snapshots(ctx, r.Fabric, r.Device, Cursor{Limit: 1})
	if err != nil {
		return Snapshot{}, err
	}
	var last Snapshot
	if len(newest.Items) > 0 {
		last = newest.Items[0]
	}
	if last.Facts == r.Facts && last.Settings == r.Settings && last.Derived == r.Derived {
		last.SeenAt = Now()
		return last, tx.q.TouchSnapshot(ctx, db.TouchSnapshotParams{ID: last.ID, SeenAt: last.SeenAt.UnixMilli()})
	}
	for i, had := range []string{last.Facts, last.Settings, last.Derived} {
		if had != r.trees[i].Hash {
			if err := tx.PutBlobs(ctx, r.trees[i]); err != nil {
				return Snapshot{}, err
			}
		}
	}
	s := r.Snapshot
	s.ID, s.TakenAt = NewID(), Now()
	s.SeenAt = s.TakenAt
	return s, tx.q.InsertSnapshot(ctx, db.InsertSnapshotParams{
		ID: s.ID, Fabric: s.Fabric, Device: s.Device, Platform: s.Platform, Reason: s.Reason,
		Facts: s.Facts, Settings: s.Settings, Derived: s.Derived, TakenAt: s.TakenAt.UnixMilli(),
	})
}

// Snapshot returns one snapshot.
func (r reader) Snapshot(ctx context.Context, id string) (Snapshot, error) {
	row, err := r.q.GetSnapshot(ctx, text(id))
	return snapshot(row), missing(err, "snapshot", id)
}

// Snapshots lists a device's snapshots.
func (r reader) Snapshots(ctx context.Context, fabric, device string, c Cursor) (Page[Snapshot], error) {
	rows, err := r.q.ListSnapshots(ctx, db.ListSnapshotsParams{Fabric: text(fabric), Device: text(device), Below: c.below(), Most: c.most()})
	if err != nil {
		return Page[Snapshot]{}, err
	}
	return page(c, rows, func(row db.Snapshot) (Snapshot, string, error) { return snapshot(row), row.ID, nil })
}

// LatestSnapshots returns each device's newest snapshot, by device.
func (r reader) LatestSnapshots(ctx context.Context, fabric string) (map[string]Snapshot, error) {
	rows, err := r.q.LatestSnapshots(ctx, fabric)
	latest := make(map[string]Snapshot, len(rows))
	for _, row := range rows {
		latest[row.Device] = snapshot(row)
	}
	return latest, err
}
