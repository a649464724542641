package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/dial"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/store"
)

const (
	// maxRefusals is below the usual lockout threshold of five.
	maxRefusals = 3
	// provenFor is how long one good login lets others go at full speed.
	provenFor = 10 * time.Second
)

func (f *Fleet) credential(ctx context.Context, name string) (device.Credential, *guard, error) {
	sealed, err := f.Store.Credential(ctx, name)
	if err != nil {
		return device.Credential{}, nil, err
	}
	doc, err := f.Keys.Open(name, sealed.Sealed)
	if err != nil {
		return device.Credential{}, nil, fail.Invalid.Mark(err)
	}
	resolved, err := doc.Resolve()

	f.mu.Lock()
	defer f.mu.Unlock()
	g := f.guards[name]
	if g == nil || !g.version.Equal(sealed.UpdatedAt) {
		g = &guard{store: f.Store, name: name, version: sealed.UpdatedAt, stopped: sealed.Stopped, turn: make(chan struct{})}
		if f.guards == nil {
			f.guards = map[string]*guard{}
		}
		f.guards[name] = g
	}
	return resolved, g, fail.Invalid.Mark(err)
}

// guard keeps a credential from locking its account. Until a login proves it, only so many are
// tried at once as could all be refused without harm; and when that many devices in a row refuse
// it, it is stopped for every server.
type guard struct {
	store   *store.Store
	name    string
	version time.Time

	mu       sync.Mutex
	stopped  string
	proven   time.Time
	trying   int
	refusers []string
	// turn is closed, and replaced, whenever a login ends.
	turn chan struct{}
}

func (g *guard) isProven() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stopped != "" || time.Since(g.proven) < provenFor
}

func (g *guard) enter(ctx context.Context) error {
	for {
		g.mu.Lock()
		stopped, turn := g.stopped, g.turn
		admitted := stopped == "" && (time.Since(g.proven) < provenFor || g.trying+len(g.refusers) < maxRefusals)
		if admitted {
			g.trying++
		}
		g.mu.Unlock()
		if admitted {
			return nil
		}
		if stopped != "" {
			return &device.Error{Failure: device.BadLogin, Step: "credential " + g.name + " is stopped", Words: stopped,
				Hint: "correct and import it, or run `lossless credential resume " + g.name + "`"}
		}
		select {
		case <-turn:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// errUntried ends a login that showed nothing about the credential.
var errUntried = errors.New("not tried")

func (g *guard) leave(ctx context.Context, name string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.trying--
	close(g.turn)
	g.turn = make(chan struct{})
	if err == nil {
		g.proven, g.refusers = time.Now(), nil
	}
	if device.FailureOf(err) != device.BadLogin || dial.HopOf(err) != "" || slices.Contains(g.refusers, name) || g.stopped != "" {
		return
	}
	if g.proven, g.refusers = (time.Time{}), append(g.refusers, name); len(g.refusers) < maxRefusals {
		return
	}
	g.stopped = fmt.Sprintf("%s refused it in a row, and more tries could lock the account", strings.Join(g.refusers, ", "))
	// If this fails, the credential is still stopped in this process.
	_ = g.store.Write(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.StopCredential(ctx, g.name, g.stopped), tx.Log(ctx, store.Event{Kind: "credential.stopped", Subject: g.name, Message: g.stopped}))
	})
}

// politePlatform paces and guards a platform's logins.
type politePlatform struct {
	device.Platform
	guard  *guard
	logins *rate.Limiter
}

func (p politePlatform) Dial(ctx context.Context, t device.Target) (device.Conn, error) {
	if err := p.logins.Wait(ctx); err != nil {
		return nil, err
	}
	cpu.AwaitSlack()
	if !p.guard.isProven() {
		// Dead devices must not hold the few places that an unproven credential has.
		probe, err := dial.TCP(ctx, t, t.Address)
		if err != nil {
			return nil, err
		}
		_ = probe.Close()
	}
	if err := p.guard.enter(ctx); err != nil {
		return nil, err
	}
	conn, err := p.Platform.Dial(ctx, t)
	if err != nil {
		p.guard.leave(ctx, t.Name, err)
		return nil, err
	}
	return &politeConn{Conn: conn, report: func(err error) { p.guard.leave(ctx, t.Name, err) }}, nil
}

// politeConn reports how its first request went: an API checks the credential only then.
type politeConn struct {
	device.Conn
	report func(error)
}

func (c *politeConn) note(err error) error {
	if c.report != nil {
		c.report(err)
		c.report = nil
	}
	return err
}

func (c *politeConn) Read(ctx context.Context) (conf.Config, error) {
	config, err := c.Conn.Read(ctx)
	return config, c.note(err)
}

func (c *politeConn) Observe(ctx context.Context) (qos.Observation, error) {
	seen, err := c.Conn.Observe(ctx)
	return seen, c.note(err)
}

func (c *politeConn) Abort(ctx context.Context, tx device.Tx) error {
	return c.note(c.Conn.Abort(ctx, tx))
}

func (c *politeConn) Close() error {
	_ = c.note(errUntried)
	return c.Conn.Close()
}

// Unwrap gives the driver's own connection, which may have further abilities.
func (c *politeConn) Unwrap() device.Conn { return c.Conn }
