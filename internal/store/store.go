// Package store keeps everything in Postgres or in embedded SQLite, through one set of queries.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	_ "modernc.org/sqlite" // the embedded store

	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/store/db"
	"github.com/lossless-fabric/lossless/migrations"
)

// Store is an open database.
type Store struct {
	reader
	// Reads have connections of their own, so that none waits for a commit's flush to disk.
	writes   *sql.DB
	reads    readPools
	recent   recent
	postgres bool

	mu      sync.Mutex
	changed chan struct{}
	// beats remembers when each executor's heartbeat last moved, by this process's clock.
	beats map[string]beat
	dead  []string
}

// reader has the methods that read, for a Store and within a Tx alike.
type reader struct{ q *db.Queries }

// Tx is a transaction. Only it can write.
type Tx struct{ reader }

// IsPostgres reports whether a database URL names a Postgres server.
func IsPostgres(databaseURL string) bool {
	return strings.HasPrefix(databaseURL, "postgres://") || strings.HasPrefix(databaseURL, "postgresql://")
}

// Open connects to a postgres:// URL or opens a SQLite file, and brings the schema up to date.
func Open(ctx context.Context, location string) (*Store, error) {
	s, err := connect(location)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx, newest); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(location string) (*Store, error) {
	s := &Store{recent: newRecent(), changed: make(chan struct{}), postgres: IsPostgres(location)}
	open, writers := OpenSQLite, 1
	if s.postgres {
		open, writers = openPostgres, 8
	}
	for pool, size := range map[**sql.DB]int{&s.writes: writers, &s.reads.work: 4, &s.reads.urgent: 4} {
		var err error
		if *pool, err = open(location); err != nil {
			return nil, err
		}
		(*pool).SetMaxOpenConns(size)
		(*pool).SetMaxIdleConns(size)
	}
	s.q = db.New(s.reads)
	return s, nil
}

func openPostgres(location string) (*sql.DB, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		return nil, errors.New("the database URL is not valid: write it like postgres://user:password@host:5432/name")
	}
	// A frozen server must not keep row locks from the one that adopts its work.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	return stdlib.OpenDB(*config), nil
}

// OpenSQLite opens a file with one connection, every commit synced to disk.
func OpenSQLite(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	const options = "_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_txlock=immediate"
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options}).String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	pool.SetMaxOpenConns(1)
	return pool, nil
}

// newest stands for the last version of the schema.
const newest = -1

func (s *Store) migrate(ctx context.Context, version int64) error {
	dialect, options := goose.DialectSQLite3, []goose.ProviderOption{goose.WithGoMigrations(migrations.AppendOnly(s.postgres))}
	if s.postgres {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
		if err != nil {
			return err
		}
		dialect, options = goose.DialectPostgres, append(options, goose.WithSessionLocker(locker))
	}
	if err := s.Ping(ctx); err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	provider, err := goose.NewProvider(dialect, s.writes, migrations.Files, options...)
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if stored = max(stored, version); err == nil && stored > known {
		return fmt.Errorf("the database has schema version %d, and this binary knows only %d: run the newer lossless that wrote it", stored, known)
	}
	if version == newest {
		version = math.MaxInt64
	}
	if _, err := provider.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.writes.PingContext(ctx) }

// Close closes the database.
func (s *Store) Close() error {
	return errors.Join(s.reads.urgent.Close(), s.reads.work.Close(), s.writes.Close())
}

// Write runs fn in one transaction. fn must use tx alone: SQLite has one writer.
func (s *Store) Write(ctx context.Context, fn func(tx *Tx) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return fn(&Tx{reader{db.New(tx)}}) })
}

func (s *Store) transact(ctx context.Context, fn func(*sql.Tx) error) error {
	tx, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // fails harmlessly after a commit
	if err := fn(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = make(chan struct{})
	return nil
}

// Moment is a point between this process's writes. Take one before reading, so that waiting misses no write.
type Moment struct{ changed <-chan struct{} }

// Moment is the present one.
func (s *Store) Moment() Moment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Moment{s.changed}
}

// Wait returns once this process has written since the moment, or soon enough to notice another server's write.
func (m Moment) Wait(ctx context.Context) error {
	const least, most = 10 * time.Millisecond, 200 * time.Millisecond
	time.Sleep(least) // many writes come in bursts
	select {
	case <-m.changed:
	case <-time.After(most):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Wait waits from the present moment.
func (s *Store) Wait(ctx context.Context) error { return s.Moment().Wait(ctx) }

// missing turns "no rows" into an error for the user.
func missing(err error, kind, name string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fail.NotFound.New("there is no %s %q", kind, name)
	}
	return err
}

// one checks that a statement changed a row, and returns otherwise if it did not.
func one(otherwise error) func(int64, error) error {
	return func(rows int64, err error) error {
		if err == nil && rows == 0 {
			return otherwise
		}
		return err
	}
}

// text makes a string fit for a TEXT column: Postgres refuses NUL and invalid UTF-8.
func text(s string) string { return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\uFFFD") }

func now() int64 { return time.Now().UnixMilli() }

func at(ms int64) time.Time { return time.UnixMilli(ms).UTC() }

// Now is the time as the store keeps it.
func Now() time.Time { return at(now()) }
