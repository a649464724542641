package rollout

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lossless-fabric/lossless/internal/push"
	"github.com/lossless-fabric/lossless/internal/store"
)

// halts lists the ends of a push that stop the rollout. A device that was never written does so
// only as a canary, which then has proved nothing. A rollback goes on with the other devices.
func halts(w store.Wave) []push.State {
	switch {
	case w.Undoes != 0:
		return []push.State{push.NeedsAttention}
	case w.Canary:
		return []push.State{push.NeedsAttention, push.Reverted, push.Stale, push.Skipped}
	}
	return []push.State{push.NeedsAttention, push.Reverted}
}

// dispatch keeps the wave's pushes going, up to the concurrency cap, until all have ended or something stops it.
func (c *coordinator) dispatch(ctx context.Context, w store.Wave) error {
	h, err := readHistory(ctx, c.store, &c.r)
	if err != nil {
		return err
	}
	if err := c.startPushes(ctx); err != nil {
		return err
	}
	waiting := filter(w.Devices, func(name string) bool { return h.last(name).Wave != w.Number })
	for {
		before := c.store.Moment()
		tally, err := c.store.Tally(ctx, c.r.ID, w.Number)
		if err != nil {
			return err
		}
		if err := c.refresh(ctx); err != nil {
			return err
		}
		next, _, err := c.unfrozen(ctx, w, without(waiting, c.r.Skipped))
		if err != nil {
			return err
		}
		if asked(&c.r) || slices.ContainsFunc(halts(w), func(s push.State) bool { return tally[s] > 0 }) {
			next = nil
		}
		if len(next) == 0 && tally.Busy() == 0 {
			return c.endPushing(ctx, w, waiting)
		}
		started, err := c.startSome(ctx, w, h, next[:min(len(next), max(c.r.Concurrency-tally.Busy(), 0))])
		if err != nil {
			return err
		}
		waiting = without(waiting, started)
		if err := before.Wait(ctx); err != nil {
			return err
		}
	}
}

func (c *coordinator) startSome(ctx context.Context, w store.Wave, h history, devices []string) (started []string, err error) {
	if len(devices) == 0 {
		return nil, nil
	}
	var ids []string
	// Written with the rollout, so that a deposed coordinator or a late pause starts nothing.
	err = c.transact(ctx, func(tx *store.Tx, r *store.Rollout) error {
		if started, ids = nil, nil; asked(r) {
			return nil
		}
		for _, name := range devices {
			p := store.Push{ID: store.NewID(), Rollout: r.ID, Wave: w.Number, Device: name, Job: h.job(r, c.plan.Device(name), w.Undoes != 0)}
			added, err := tx.AddPush(ctx, r.Fabric, p)
			if err != nil {
				return err
			}
			if added {
				started, ids = append(started, name), append(ids, p.ID)
			}
		}
		return nil
	})
	if err != nil {
		return started, err
	}
	// Several at once, so that the queue's commits share their flushes to disk.
	var queueing errgroup.Group
	queueing.SetLimit(8)
	for _, id := range ids {
		queueing.Go(func() error { return c.jobs.Start(pushJob, id, 0) })
	}
	return started, queueing.Wait()
}

// endPushing moves the devices that did not get their turn to a wave of their own, which is admitted anew.
func (c *coordinator) endPushing(ctx context.Context, w store.Wave, waiting []string) error {
	h, err := readHistory(ctx, c.store, &c.r)
	if err != nil {
		return err
	}
	pushed := without(w.Devices, waiting)
	failed := filter(pushed, func(name string) bool { return slices.Contains(halts(w), h.last(name).Outcome()) })
	return c.update(ctx, func(r *store.Rollout) {
		i := current(r)
		split(r, i, i+1, pushed)
		r.Waves[i].State = store.WaveSoaking
		if len(failed) > 0 {
			stop(r, store.Failed, fmt.Sprintf("wave %d stopped: %s", w.Number, h.explain(failed)))
		}
	})
}
