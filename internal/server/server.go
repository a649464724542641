// Package server puts the store, the jobs, the service and the HTTP handlers together, and starts and stops them in order.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/jobs"
	"github.com/lossless-fabric/lossless/internal/openfiles"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Server is a running service.
type Server struct {
	// URL is where it listens, and Token its admin's.
	URL, Token string
	Service    *service.Service
	// Routes is every route that it serves.
	Routes chi.Routes

	failed chan error
	// stops are run last first.
	stops []func() error
}

// Start opens everything, resumes unfinished work, and serves until Stop.
func Start(ctx context.Context, c Config, specs device.Specs, log *slog.Logger) (*Server, error) {
	s := &Server{failed: make(chan error, 1)}
	if err := s.start(ctx, c, specs, log); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, c Config, specs device.Specs, log *slog.Logger) (err error) {
	if c.Data == "" {
		return errNoData
	}
	perSecond := *cmp.Or(c.RateLimit, new(defaultRate))
	if perSecond < 0 {
		return errors.New("the rate limit cannot be negative: 0 sets none")
	}
	retention := c.Retention.Or(90 * 24 * time.Hour)
	if retention != 0 && retention < store.MinRetention {
		return fmt.Errorf("a retention of %s is too short: use at least %s, or 0s to keep all", retention, store.MinRetention)
	}
	if err := checkOpenFiles(openfiles.Limit(), log); err != nil {
		return err
	}
	if err := os.MkdirAll(c.Data, 0o700); err != nil {
		return fmt.Errorf("make the data folder: %w", err)
	}
	if s.Token, err = adminToken(c); err != nil {
		return fmt.Errorf("read the admin's token: %w", err)
	}
	listener, own, err := listen(ctx, c, log)
	if err != nil {
		return err
	}
	s.URL = own
	s.onStop(func() error { _ = listener.Close(); return nil }) // the HTTP server may have closed it
	public, err := c.publicURL(own)
	if err != nil {
		return err
	}
	provider, err := c.provider(public)
	if err != nil {
		return err
	}
	db, queue, err := s.openStore(ctx, c, listener.Addr())
	if err != nil {
		return err
	}
	keys, err := openKeys(ctx, c, db)
	if err != nil {
		return err
	}
	queue.Beat, queue.Log = db.Beat, log
	runner, err := jobs.New(ctx, queue)
	if err != nil {
		return err
	}
	s.Service = service.New(service.Config{
		Store: db, Jobs: runner, Specs: specs, Keys: keys, Hooks: c.Hooks, Log: log, AdminToken: device.Secret(s.Token), Retention: retention,
		AddKey: keyAdder(c, keys), SSO: provider, Scratch: c.Data,
	})
	router := handler(s.Service, log, perSecond, strings.HasPrefix(public, "https:"))
	s.Routes = router
	web := &http.Server{
		Handler: router, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 256 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	// Requests are answered until the jobs have drained, so that people can see them end.
	s.onStop(web.Close)
	s.onStop(func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.Drain.Or(2*time.Minute))
		defer cancel()
		return runner.Drain(ctx)
	})
	if err := runner.Launch(); err != nil {
		return err
	}
	s.Service.Start()
	go func() { s.failed <- web.Serve(listener) }()
	return nil
}

func (s *Server) onStop(stop func() error) { s.stops = append(s.stops, stop) }

// openStore opens the database, and says where the job queue lives and what this process is called in it.
func (s *Server) openStore(ctx context.Context, c Config, listen net.Addr) (db *store.Store, queue jobs.Config, err error) {
	location, err := c.database()
	if err != nil {
		return nil, queue, err
	}
	if store.IsPostgres(location) {
		// No two live servers have this name, and a restart has the same one.
		host, _ := os.Hostname()
		queue = jobs.Config{PostgresURL: location, Executor: host + "/" + listen.String()}
	} else if queue, err = s.openEmbedded(location); err != nil {
		return nil, queue, err
	}
	if db, err = store.Open(ctx, location); err == nil {
		s.onStop(db.Close)
	}
	return db, queue, err
}

func (s *Server) openEmbedded(path string) (queue jobs.Config, err error) {
	lock, err := lockEmbedded(path)
	if err != nil {
		return queue, err
	}
	s.onStop(lock.Close)
	if queue.SQLite, err = store.OpenSQLite(queueFile(path)); err == nil {
		s.onStop(queue.SQLite.Close)
	}
	queue.Executor = "embedded"
	return queue, err
}

// Wait returns when ctx ends, or with the error that stopped the listener.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-s.failed:
		return err
	}
}

// Stop lets the pushes under way end, and closes everything. Rollouts go on at the next start, or on another server.
func (s *Server) Stop() (err error) {
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	s.stops = nil
	return err
}
