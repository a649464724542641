// Package dial opens verified connections to devices: TCP through a jump host or proxy, SSH with
// checked host keys, and TLS with a CA or a pin. Every wait has a deadline, and every error is a
// *device.Error that says which stage failed.
package dial

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/lossless-fabric/lossless/internal/device"
)

// MaxReply bounds one reply from a device, in bytes. The largest real configurations are a few MB.
const MaxReply = 64 << 20

// Hop is something on the way to a device.
type Hop string

// The hops.
const (
	JumpHost Hop = "jump host"
	Proxy    Hop = "proxy"
)

// HopError is a failure of a hop itself, which says nothing about the device or its credential.
type HopError struct {
	Hop Hop
	Err error
}

func (e *HopError) Error() string { return string(e.Hop) + ": " + e.Err.Error() }

func (e *HopError) Unwrap() error { return e.Err }

// HopOf returns the hop that failed first on the way, or "".
func HopOf(err error) Hop {
	if e, ok := errors.AsType[*HopError](err); ok {
		return cmp.Or(HopOf(e.Err), e.Hop)
	}
	return ""
}

// TCP connects to address, through the target's jump host or proxy if it has one.
func TCP(ctx context.Context, t device.Target, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, t.Timeouts.Connect)
	defer cancel()
	var c net.Conn
	var err error
	switch {
	case t.Jump != nil:
		c, err = jumps.dial(ctx, *t.Jump, address)
	case t.Proxy != "":
		c, err = throughProxy(ctx, t, address)
	default:
		c, err = new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	if err == nil {
		return c, nil
	}
	if device.FailureOf(err) != "" {
		return nil, &HopError{JumpHost, err}
	}
	failure := device.Unreachable
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		failure = device.BadName
	}
	return nil, &device.Error{Failure: failure, Step: "connect to " + address, Err: err}
}

// bufferedConn keeps what a server that speaks first sent right behind the proxy's answer.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func throughProxy(ctx context.Context, t device.Target, address string) (net.Conn, error) {
	u, err := url.Parse(t.Proxy)
	if err != nil {
		return nil, errors.New("the proxy is not a URL")
	}
	port := u.Port()
	if port == "" {
		port = u.Scheme
	}
	open := new(net.Dialer).DialContext
	if u.Scheme == "https" {
		open = (&tls.Dialer{Config: &tls.Config{RootCAs: systemRootsAnd(t.Trust.CA)}}).DialContext
	}
	c, err := open(ctx, "tcp", net.JoinHostPort(u.Hostname(), port))
	if err != nil {
		return nil, &HopError{Proxy, err}
	}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	reader := bufio.NewReader(c)
	if err = request.Write(c); err == nil {
		var reply *http.Response
		if reply, err = http.ReadResponse(reader, request); err == nil && reply.StatusCode != http.StatusOK { //nolint:bodyclose // the body is the tunnel
			if err = errors.New(reply.Status); reply.StatusCode >= http.StatusInternalServerError { // it tried, and the far end is at fault
				return nil, errors.Join(fmt.Errorf("proxy: %w", err), c.Close())
			}
		}
	}
	if err != nil {
		return nil, errors.Join(&HopError{Proxy, err}, c.Close())
	}
	return bufferedConn{Conn: c, reader: reader}, nil
}

// systemRootsAnd lets a site's own authority vouch for its proxy.
func systemRootsAnd(ca string) *x509.CertPool {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(ca))
	return roots
}

// within closes c if ctx ends or the timeout passes before the returned function is called.
func within(ctx context.Context, timeout time.Duration, c net.Conn) (done func()) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	return func() {
		stop()
		cancel()
	}
}
