package store

import (
	"context"
	"errors"
	"time"

	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/store/db"
)

// Prune removes what is older than a time: audits, resolved findings, idempotency keys, plans that
// never ran, and snapshots. It keeps each fabric's newest whole audit, each device's newest snapshot,
// and every rollout with all that its rollback needs.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	defer s.recent.trees.Purge()
	cut := before.UnixMilli()
	return s.Write(ctx, func(tx *Tx) error {
		audits, err1 := tx.q.PruneAudits(ctx, cut)
		plans, err2 := tx.q.PrunePlans(ctx, idAt(cut))
		if err := errors.Join(err1, err2, tx.q.PruneFindings(ctx, cut), tx.q.PruneKeys(ctx, cut)); err != nil {
			return err
		}
		trees, err := tx.pruneSnapshots(ctx, cut)
		if err != nil {
			return err
		}
		return tx.dropUnused(ctx, cut, append(append(audits, plans...), trees...))
	})
}

// pruneSnapshots returns the blobs of the snapshots that it removed.
func (tx *Tx) pruneSnapshots(ctx context.Context, cut int64) (blobs []string, err error) {
	old, err := tx.q.OldSnapshots(ctx, cut)
	if err != nil || len(old) == 0 {
		return nil, err
	}
	planned, err := tx.plannedSnapshots(ctx)
	for _, s := range old {
		if err == nil && !planned[s.ID] {
			blobs, err = append(blobs, s.Facts, s.Settings, s.Derived), tx.q.DeleteSnapshot(ctx, s.ID)
		}
	}
	return blobs, err
}

// plannedSnapshots holds those that a stored plan or a push starts from.
func (tx *Tx) plannedSnapshots(ctx context.Context) (map[string]bool, error) {
	used := map[string]bool{}
	jobs, err := decodeAll[PushJob](tx.q.PushJobs(ctx))
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		used[job.Snapshot] = true
	}
	results, err := tx.q.PlanResults(ctx)
	for _, hash := range results {
		data, err := tx.blob(ctx, hash)
		if err != nil {
			return nil, err
		}
		p, err := decode[plan.Plan](data)
		if err != nil {
			return nil, err
		}
		for _, d := range p.Devices {
			used[d.Snapshot] = true
		}
	}
	return used, err
}

func (tx *Tx) dropUnused(ctx context.Context, cut int64, blobs []string) error {
	if len(blobs) == 0 {
		return nil
	}
	hashes, err := tx.q.UsedBlobs(ctx)
	used := make(map[string]bool, len(hashes))
	for _, hash := range hashes {
		used[hash] = true
	}
	for _, hash := range blobs {
		if err == nil && !used[hash] {
			// Its time is about that of its last put, so one that is being reused right now stays.
			used[hash], err = true, tx.q.DeleteBlob(ctx, db.DeleteBlobParams{Hash: hash, CreatedAt: cut})
		}
	}
	return err
}
