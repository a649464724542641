// Package client calls the REST API, for the CLI and for tests.
package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/lossless-fabric/lossless/internal/jobs"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Client is a way to one server.
type Client struct {
	URL, Token string
	// HTTP is nil for the default.
	HTTP *http.Client
}

const (
	// callTimeout outlasts the slowest call that is not a job: asking thousands of devices for their keys.
	callTimeout = 10 * time.Minute
	// patience is how long a server may be away while its work is being followed.
	patience = 90 * time.Second
	// silence is how long a stream may be quiet; the server sends something every 15 s.
	silence = 45 * time.Second
)

// Error is a server's refusal.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Errors []struct {
		Location string `json:"location"`
		Message  string `json:"message"`
	} `json:"errors"`
}

func (e *Error) Error() string {
	text := cmp.Or(e.Detail, fmt.Sprintf("the server answered %d %s: is this the URL of a lossless server?", e.Status, http.StatusText(e.Status)))
	if e.Detail == "validation failed" {
		for _, detail := range e.Errors {
			text += fmt.Sprintf("\n%s: %s", strings.TrimPrefix(detail.Location, "body."), detail.Message)
		}
	}
	return text
}

// Path fills a path's %s with names, each escaped.
func Path(format string, names ...string) string {
	escaped := make([]any, len(names))
	for i, name := range names {
		escaped[i] = url.PathEscape(name)
	}
	return fmt.Sprintf(format, escaped...)
}

// Open sends a request and returns the body of a good reply.
func (c Client) Open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if method == http.MethodPost { // lets net/http repeat it on a connection that was closed meanwhile
		request.Header.Set("Idempotency-Key", rand.Text())
	}
	reply, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if cause, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach the server at %s: %w", request.URL.Host, cause.Err)
	}
	if reply.StatusCode < http.StatusMultipleChoices {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	refusal := &Error{Status: reply.StatusCode}
	_ = json.NewDecoder(io.LimitReader(reply.Body, 16<<20)).Decode(refusal) // what is not a problem document keeps its status alone
	return nil, refusal
}

// Nothing is the reply of a call that has none, and the body of a request that has none.
type Nothing *struct{}

// Call sends in as JSON, and decodes the reply.
func Call[Out, In any](ctx context.Context, c Client, method, path string, in In) (out Out, err error) {
	data, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	if string(data) == "null" {
		data = nil
	}
	return Send[Out](ctx, c, method, path, data)
}

// Send is Call with a body that is ready, such as a document.
func Send[Out any](ctx context.Context, c Client, method, path string, data []byte) (out Out, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := c.Open(ctx, method, path, data)
	if err != nil {
		return out, err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&out); err != nil && !errors.Is(err, io.EOF) {
		return out, fmt.Errorf("read the server's reply: %w", err)
	}
	return out, nil
}

// Get fetches a resource.
func Get[Out any](ctx context.Context, c Client, path string) (Out, error) {
	return Call[Out](ctx, c, http.MethodGet, path, Nothing(nil))
}

// Post sends a request.
func Post[Out, In any](ctx context.Context, c Client, path string, in In) (Out, error) {
	return Call[Out](ctx, c, http.MethodPost, path, in)
}

// Delete removes a resource.
func (c Client) Delete(ctx context.Context, path string) error {
	_, err := Call[Nothing](ctx, c, http.MethodDelete, path, Nothing(nil))
	return err
}

// List fetches the first most items of a list, or all for 0. query may be nil.
func List[T any](ctx context.Context, c Client, path string, query url.Values, most int) ([]T, error) {
	all, asked := []T{}, url.Values{"limit": {fmt.Sprint(min(cmp.Or(most, 1000), 1000))}}
	for key, values := range query {
		asked[key] = values
	}
	for {
		page, err := Get[store.Page[T]](ctx, c, path+"?"+asked.Encode())
		if all = append(all, page.Items...); most > 0 && len(all) >= most {
			return all[:most], err
		}
		if err != nil || page.Next == "" {
			return all, err
		}
		asked.Set("cursor", page.Next)
	}
}

// Follow gives each state of a resource to moving until that returns false, and returns the last.
// It outlasts a restart of the server.
func Follow[T any](ctx context.Context, c Client, path string, moving func(T) bool) (last T, err error) {
	for heard := time.Now(); ; {
		var resting bool
		err = c.events(ctx, path+"/progress", func(data []byte) error {
			var v T
			if heard = time.Now(); data == nil {
				return nil
			}
			if err := json.Unmarshal(data, &v); err != nil {
				return err
			}
			if last, resting = v, !moving(v); resting {
				return io.EOF // the stream may go on
			}
			return nil
		})
		refusal, refused := errors.AsType[*Error](err)
		switch {
		case resting:
			return last, nil
		case refused && refusal.Status < http.StatusInternalServerError, time.Since(heard) > patience:
			return last, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		if err := jobs.Sleep(ctx, 250*time.Millisecond); err != nil {
			return last, err
		}
	}
}

// events calls each for every line of a stream, with nil for one that holds no data.
func (c Client) events(ctx context.Context, path string, each func(data []byte) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	quiet := time.AfterFunc(silence, cancel)
	defer quiet.Stop()
	body, err := c.Open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		quiet.Reset(silence)
		data, found := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !found {
			data = nil
		}
		if err := each(data); err != nil {
			return err
		}
	}
	return lines.Err()
}
