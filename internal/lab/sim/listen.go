package sim

import (
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// Listen opens a loopback port whose connections the Box can cut. It is closed with the Box.
func (b *Box) Listen() (net.Listener, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	b.Own(l)
	return &listener{Listener: l, box: b}, nil
}

// Own has c closed with the Box.
func (b *Box) Own(c io.Closer) {
	b.net.Lock()
	defer b.net.Unlock()
	b.servers = append(b.servers, c)
}

// TLS is the configuration of the device's self-signed TLS services.
func (b *Box) TLS() *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{b.Options.Keys.certificate}, MinVersion: tls.VersionTLS12}
}

// ServeHTTPS serves h over HTTP/1.1 and returns the address.
func (b *Box) ServeHTTPS(h http.Handler) (string, error) {
	l, err := b.Listen()
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: h, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(tls.NewListener(l, b.TLS())) }() // ends when the Box closes l
	return l.Addr().String(), nil
}

// Authenticate checks a password, for protocols that send it with every request. The Box must not be locked.
func (b *Box) Authenticate(user, password string) bool {
	return b.login(user, subtle.ConstantTimeCompare([]byte(password), []byte(b.Options.Keys.Password)) == 1)
}

func (b *Box) login(user string, proved bool) bool {
	if proved && (user == Username || user == ReadOnlyUsername) && b.Step(Login, func() {}) == Done {
		return true
	}
	b.With(func(Model) { b.stats.FailedLogins++ })
	return false
}

// SetAway makes the device unreachable, or reachable again.
func (b *Box) SetAway(away bool) {
	b.markAway(away)
	if away {
		b.CutAll()
	}
}

func (b *Box) markAway(away bool) {
	b.net.Lock()
	defer b.net.Unlock()
	b.away = away
}

// Away reports whether the device is rebooting, unreachable or closed.
func (b *Box) Away() bool {
	b.net.Lock()
	defer b.net.Unlock()
	return b.away || b.closed
}

// CutAll closes every client connection.
func (b *Box) CutAll() {
	b.net.Lock()
	conns := b.conns
	b.conns = map[io.Closer]struct{}{}
	close(b.cut)
	b.cut = make(chan struct{})
	b.net.Unlock()
	for c := range conns {
		_ = c.Close() // the peer may have closed it first
	}
}

type listener struct {
	net.Listener
	box *Box
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		raw, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		b := l.box
		b.net.Lock()
		away := b.away || b.closed
		if !away {
			b.conns[raw] = struct{}{}
		}
		b.net.Unlock()
		if !away {
			return &conn{Conn: raw, box: b}, nil
		}
		_ = raw.Close() // the port stays reserved while the device is away
	}
}

type conn struct {
	net.Conn
	box *Box
}

func (c *conn) Close() error {
	c.box.net.Lock()
	delete(c.box.conns, c.Conn)
	c.box.net.Unlock()
	return c.Conn.Close()
}
