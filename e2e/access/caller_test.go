package access

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// caller is a token and a browser. Either may be empty.
type caller struct {
	t       *testing.T
	base    string
	token   string
	browser *http.Client
}

func anonymous(t *testing.T, h *harness.Harness) *caller {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &caller{t: t, base: h.URL, browser: &http.Client{Jar: testenv.Must(cookiejar.New(nil)), CheckRedirect: stay}}
}

// withToken has a token, and a session opened with it.
func withToken(t *testing.T, h *harness.Harness, token string) *caller {
	c := anonymous(t, h)
	c.token = token
	c.form("/signin", url.Values{"token": {token}}).is(http.StatusSeeOther)
	return c
}

// account makes a user without a password, and returns a token of theirs.
func account(h *harness.Harness, name, roles string) service.IssuedToken {
	testenv.Must(h.Service.Users.Create(h.Admin(), service.UserRequest{Name: name, Grants: testenv.Must(auth.ParseGrants(roles))}))
	return testenv.Must(h.Service.Tokens.Create(h.Admin(), service.TokenRequest{Name: "test", Owner: name}))
}

// as is the harness with another token for its command lines.
func as(h *harness.Harness, token string) *harness.Harness {
	other, s := *h, *h.Server
	s.Token, other.Server = token, &s
	return &other
}

type reply struct {
	t              *testing.T
	route          string
	status         int
	location, body string
}

func (r reply) is(status int, parts ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: status %d, want %d\n%.2000s", r.route, r.status, status, r.body)
	}
	testenv.Contains(r.t, r.body, parts...)
	return r
}

func (c *caller) do(method, path, contentType, body string) reply {
	c.t.Helper()
	if strings.HasPrefix(path, "/") {
		path = c.base + path
	}
	request := testenv.Must(http.NewRequestWithContext(c.t.Context(), method, path, strings.NewReader(body)))
	request.Header.Set("Content-Type", contentType)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.browser.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	r := reply{t: c.t, route: method + " " + path, status: response.StatusCode, location: response.Header.Get("Location")}
	if response.Header.Get("Content-Type") != "text/event-stream" {
		r.body = string(testenv.Must(io.ReadAll(response.Body)))
	}
	return r
}

func (c *caller) get(path string) reply {
	c.t.Helper()
	return c.do(http.MethodGet, path, "", "")
}

func (c *caller) session() string {
	for _, cookie := range c.browser.Jar.Cookies(testenv.Must(url.Parse(c.base))) {
		if cookie.Name == "lossless_session" {
			return cookie.Value
		}
	}
	return ""
}

// csrf is what the pages put into this session's forms.
func (c *caller) csrf() string {
	sum := sha256.Sum256([]byte("csrf " + c.session()))
	return hex.EncodeToString(sum[:])
}

func (c *caller) form(path string, values url.Values) reply {
	c.t.Helper()
	return c.do(http.MethodPost, path, "application/x-www-form-urlencoded", values.Encode()+"&csrf="+c.csrf())
}

// waiting counts the messages that a webhook has yet to get.
func waiting(h *harness.Harness, name string) func(context.Context) (int64, error) {
	return func(ctx context.Context) (int64, error) {
		all, err := h.Service.Webhooks.List(ctx)
		for _, w := range all {
			if w.Name == name {
				return w.Pending, err
			}
		}
		return 0, err
	}
}
