package dial

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/lossless-fabric/lossless/internal/device"
)

// refusalStands is how long a jump host's refusal answers for later logins with the same credential.
const refusalStands = time.Minute

// jumps shares one login to a jump host among the connections that run through it. A login each
// would overrun sshd's MaxStartups, and with a wrong password would lock the account.
var jumps = jumpPool{hops: map[hopKey]*hop{}}

type jumpPool struct {
	mu   sync.Mutex
	hops map[hopKey]*hop
}

type hopKey struct {
	address, proxy, pins, knownHosts, ca string
	credential                           device.Credential
}

type hop struct {
	// ready is closed once client or err is set.
	ready   chan struct{}
	client  *ssh.Client
	err     error
	users   int
	expires time.Time
}

func (p *jumpPool) dial(ctx context.Context, jump device.Target, address string) (net.Conn, error) {
	key := hopKey{jump.Address, jump.Proxy, strings.Join(jump.Trust.Pins, " "), jump.Trust.KnownHosts, jump.Trust.CA, jump.Credential}
	h, first := p.acquire(key)
	if first {
		// Others wait for this login, so it outlives its own caller, up to the connect timeout.
		go p.logIn(context.WithoutCancel(ctx), key, h, jump)
	}
	release := sync.OnceFunc(func() { p.release(key, h) })
	select {
	case <-h.ready:
	case <-ctx.Done():
		release()
		return nil, ctx.Err()
	}
	if h.err != nil {
		release()
		return nil, h.err
	}
	c, err := h.client.DialContext(ctx, "tcp", address)
	if err != nil {
		if _, answered := errors.AsType[*ssh.OpenChannelError](err); !answered {
			p.mu.Lock()
			p.forgetLocked(key, h)
			p.mu.Unlock()
		}
		release()
		return nil, err
	}
	return jumpConn{Conn: c, release: release}, nil
}

// acquire counts the caller as a user, and for a new hop its login too.
func (p *jumpPool) acquire(key hopKey) (h *hop, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h = p.hops[key]; h == nil || !h.expires.IsZero() && time.Now().After(h.expires) {
		h, first = &hop{ready: make(chan struct{}), users: 1}, true
		p.hops[key] = h
	}
	h.users++
	return h, first
}

func (p *jumpPool) logIn(ctx context.Context, key hopKey, h *hop, jump device.Target) {
	client, err := SSH(ctx, jump, jump.Address)
	if e, ok := errors.AsType[*device.Error](err); ok && e.Failure == device.Untrusted {
		e.Hint = "if it is the jump host's key, add it to jump.pins" // device trust pins only devices
	}
	p.mu.Lock()
	if h.client, h.err = client, err; device.FailureOf(err) == device.BadLogin {
		h.expires = time.Now().Add(refusalStands)
	} else if err != nil {
		p.forgetLocked(key, h)
	}
	p.mu.Unlock()
	p.release(key, h)
	close(h.ready)
}

func (p *jumpPool) release(key hopKey, h *hop) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.users--; h.users == 0 && h.client != nil {
		p.forgetLocked(key, h)
		_ = h.client.Close()
	}
}

func (p *jumpPool) forgetLocked(key hopKey, h *hop) {
	if p.hops[key] == h {
		delete(p.hops, key)
	}
}

// jumpConn gives up its share of the login when it closes.
type jumpConn struct {
	net.Conn
	release func()
}

func (c jumpConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}
