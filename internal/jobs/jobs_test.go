package jobs

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

const work Kind = "work"

// launch starts a runner that takes the given executors for dead, and returns how to stop it at once.
func launch(t *testing.T, location, executor string, h Handler, dead ...string) (r *Runner, stop func()) {
	t.Helper()
	config := Config{
		Executor: executor, Log: slog.New(slog.DiscardHandler),
		Beat: func(context.Context, string, time.Duration) ([]string, error) { return dead, nil },
	}
	var err error
	if store.IsPostgres(location) {
		config.PostgresURL = location
	} else {
		config.SQLite, err = store.OpenSQLite(location)
		testenv.OK(t, err)
		t.Cleanup(func() { _ = config.SQLite.Close() })
	}
	r, err = New(t.Context(), config)
	testenv.OK(t, err)
	r.Handle(work, h)
	testenv.OK(t, r.Launch())
	stop = sync.OnceFunc(func() {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		testenv.OK(t, r.Drain(ended))
	})
	t.Cleanup(stop)
	return r, stop
}

func TestAJobRunsOnceARoundAndUntilItSucceeds(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	ended := make(chan string, 10)
	r, stop := launch(t, storetest.SQLite(t), "a", func(_ context.Context, id string) error {
		if calls.Add(1) == 1 {
			return errors.New("not yet")
		}
		ended <- id
		return nil
	})
	testenv.OK(t, r.Start(work, "x", 0))
	testenv.OK(t, r.Start(work, "x", 0))
	got := []string{<-ended}
	testenv.OK(t, r.Start(work, "x", 0))
	testenv.OK(t, r.Start(work, "x", 1))
	got = append(got, <-ended)
	testenv.OK(t, r.Start(work, "y", 0))
	got = append(got, <-ended)
	if stop(); !slices.Equal(got, []string{"x", "x", "y"}) || calls.Load() != 4 {
		t.Errorf("%v ended in %d calls", got, calls.Load())
	}
}

func TestAnUnfinishedJobGoesToTheNextStartAndThenToAPeer(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		running := make(chan string, 1)
		endless := func(ctx context.Context, id string) error {
			running <- id
			<-ctx.Done()
			return ctx.Err()
		}
		for i, executor := range []string{"a", "a", "b"} {
			r, stop := launch(t, location, executor, endless, map[string][]string{"b": {"a"}}[executor]...)
			if i == 0 {
				testenv.OK(t, r.Start(work, "x", 0))
			}
			if id := <-running; id != "x" {
				t.Errorf("start %d runs %q", i, id)
			}
			stop()
		}
	})
}

func TestAJobNeverRunsTwiceAtOnceInAProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var entered atomic.Int32
		leave := make(chan struct{})
		r := &Runner{turns: map[job]chan struct{}{}, work: t.Context(), handlers: map[Kind]Handler{work: func(context.Context, string) error {
			entered.Add(1)
			<-leave
			return nil
		}}}
		for _, id := range []string{"x", "x", "y"} {
			go r.run(job{work, id})
		}
		if synctest.Wait(); entered.Load() != 2 {
			t.Errorf("%d run at once", entered.Load())
		}
		close(leave)
		if synctest.Wait(); entered.Load() != 3 {
			t.Errorf("%d ran in all", entered.Load())
		}
	})
}

func TestOnlyALastingJobIsTriedAgainWhileDraining(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, lasting := range []bool{false, true} {
			r := &Runner{
				config: Config{Log: slog.New(slog.DiscardHandler)}, work: t.Context(),
				turns: map[job]chan struct{}{}, handlers: map[Kind]Handler{}, draining: make(chan struct{}),
			}
			handle := r.Handle
			if lasting {
				handle = r.HandleToEnd
			}
			handle(work, func(context.Context, string) error {
				if r.Draining() {
					return nil
				}
				close(r.draining)
				return errors.New("the database is away")
			})
			if ended := r.run(job{work, "x"}); ended != lasting {
				t.Errorf("lasting %t, ended %t", lasting, ended)
			}
		}
	})
}
