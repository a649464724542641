package service

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/jobs"
	"github.com/lossless-fabric/lossless/internal/store"
)

func newWork(ctx context.Context, fabricName string) store.Work {
	return store.Work{ID: store.NewID(), Fabric: fabricName, State: store.Working, Author: auth.From(ctx).Name, CreatedAt: store.Now()}
}

// begin stores new work and queues its job. A repeated idempotency key returns the id that it made the first time.
func begin[Request any](ctx context.Context, c *core, kind jobs.Kind, w store.Work, request Request, key string, add func(*store.Tx) error) (id string, err error) {
	text, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	err = c.store.Write(ctx, func(tx *store.Tx) (err error) {
		if id, err = tx.Claim(ctx, key, fmt.Sprintf("%s %s %s", kind, w.Fabric, text), w.ID); err != nil || id != w.ID {
			return err
		}
		if err := add(tx); err != nil {
			return err
		}
		return tx.Log(ctx, store.Event{Fabric: w.Fabric, Kind: string(kind) + ".started", Subject: id, Message: string(text)})
	})
	if err != nil {
		return "", err
	}
	return id, c.jobs.Start(kind, id, 0)
}

// meter counts the devices that long work has dealt with.
type meter struct{ done, total atomic.Int64 }

func (m *meter) read() store.Progress {
	return store.Progress{Done: int(m.done.Load()), Total: int(m.total.Load())}
}

// measured runs work, and saves its progress now and then.
func (c *core) measured(ctx context.Context, save func(*store.Tx, store.Progress) error, work func(*meter) error) (store.Progress, error) {
	var m meter
	ended := make(chan error)
	go func() { ended <- work(&m) }()
	tick := time.NewTicker(300 * time.Millisecond)
	defer tick.Stop()
	for saved := (store.Progress{}); ; {
		select {
		case err := <-ended:
			return m.read(), err
		case <-tick.C:
			if p := m.read(); p != saved && c.store.Write(ctx, func(tx *store.Tx) error { return save(tx, p) }) == nil {
				saved = p
			}
		}
	}
}

// Watch sends what get returns, now and after each change, until send returns false or ctx ends.
// Each message is the whole value, so a watcher that reconnects has missed nothing.
func Watch[T any](ctx context.Context, s *Service, get func(context.Context) (T, error), send func(T) bool) error {
	ctx, cancel := s.core.jobs.UntilDrain(ctx)
	defer cancel()
	var last *T
	for {
		started, before := time.Now(), s.core.store.Moment()
		v, err := get(ctx)
		if err != nil {
			return err
		}
		if (last == nil || !reflect.DeepEqual(v, *last)) && !send(v) {
			return nil
		}
		last = &v
		// A watcher takes a tenth of a core at most, however large the value.
		if err := jobs.Sleep(ctx, max(9*time.Since(started), 30*time.Millisecond)); err != nil {
			return err
		}
		if err := before.Wait(ctx); err != nil {
			return err
		}
	}
}
