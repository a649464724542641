package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// Client drives a lab in another process. Its methods are those of Lab.
type Client struct {
	dir  string
	at   endpoint
	http *http.Client
}

// Dial finds the lab that serves a folder. It sends nothing yet.
func Dial(dir string) (*Client, error) {
	path := filepath.Join(dir, controlFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no lab is running in %s: start one with lossless lab up --dir %[1]s", dir)
	} else if err != nil {
		return nil, err
	}
	c := &Client{dir: dir, http: &http.Client{
		Transport:     &http.Transport{IdleConnTimeout: time.Second}, // and no proxy
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       10 * time.Minute,
	}}
	if json.Unmarshal(data, &c.at) != nil {
		return nil, fmt.Errorf("%s is not a lab's control file", path)
	}
	if at, err := netip.ParseAddrPort(c.at.Address); err != nil || !at.Addr().IsLoopback() {
		return nil, fmt.Errorf("%s names %q, which is not a loopback address and port", path, c.at.Address)
	}
	return c, nil
}

func (c *Client) answers() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	_, err := c.Mistakes(ctx)
	return err == nil
}

func call[Out, In any](ctx context.Context, c *Client, name string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.at.Address+"/"+name, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	request.Header.Set("Authorization", "Bearer "+c.at.Token)
	reply, err := c.http.Do(request)
	if err != nil {
		return out, fmt.Errorf("the lab in %s does not answer, and may have stopped: %w", c.dir, err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<12)) // a part of the message is better than none
		return out, errors.New(strings.TrimSpace(string(text)))
	}
	if err := json.NewDecoder(reply.Body).Decode(&out); err != nil {
		return out, fmt.Errorf("read the reply of the lab in %s: %w", c.dir, err)
	}
	return out, nil
}

// Mistakes is Lab.Mistakes.
func (c *Client) Mistakes(ctx context.Context) ([]Mistake, error) {
	return call[[]Mistake](ctx, c, "mistakes", nothing{})
}

// Verdict is Lab.Verdict.
func (c *Client) Verdict(ctx context.Context, q Query) (Verdict, error) {
	return call[Verdict](ctx, c, "verdict", q)
}

// Inject is Lab.Inject.
func (c *Client) Inject(ctx context.Context, f Fault) error {
	_, err := call[nothing](ctx, c, "fault", f)
	return err
}

// Expire is Lab.Expire.
func (c *Client) Expire(ctx context.Context, device string) error {
	_, err := call[nothing](ctx, c, "expire", selection{Device: device})
	return err
}

// Dumps is Lab.Dumps.
func (c *Client) Dumps(ctx context.Context, device string, saved bool) (map[string]string, error) {
	return call[map[string]string](ctx, c, "dumps", selection{Device: device, Saved: saved})
}

// Stats is Lab.Stats.
func (c *Client) Stats(ctx context.Context, device string) (map[string]sim.Stats, error) {
	return call[map[string]sim.Stats](ctx, c, "stats", selection{Device: device})
}

// TakeFired is Lab.TakeFired.
func (c *Client) TakeFired(ctx context.Context, device string) (map[string][]sim.Fault, error) {
	return call[map[string][]sim.Fault](ctx, c, "fired", selection{Device: device})
}
