package web_test

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
	"github.com/lossless-fabric/lossless/web"
)

// reader is a browser without a script.
type reader struct {
	t      *testing.T
	client *http.Client
	base   string
	csrf   string
}

type shown struct {
	status int
	// path and query are where the redirects ended.
	path, query, body string
	header            http.Header
}

func stranger(t *testing.T, base string) *reader {
	jar, err := cookiejar.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	return &reader{t: t, client: &http.Client{Jar: jar, Timeout: patience}, base: base}
}

func admin(t *testing.T, h *harness.Harness) *reader {
	r := stranger(t, h.URL)
	start := r.post("/signin", "token", h.Token).wants(t, http.StatusOK, "Sign out")
	r.csrf = regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(start.body)[1]
	return r
}

func (r *reader) request(method, path string, pairs ...string) *http.Request {
	r.t.Helper()
	values := url.Values{"csrf": {r.csrf}}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	var body io.Reader
	if method == http.MethodPost {
		body = strings.NewReader(values.Encode())
	}
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.base+path, body)
	if err != nil {
		r.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

func (r *reader) send(request *http.Request) shown {
	r.t.Helper()
	reply, err := r.client.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return shown{reply.StatusCode, reply.Request.URL.Path, reply.Request.URL.RawQuery, string(body), reply.Header}
}

func (r *reader) get(path string) shown { return r.send(r.request(http.MethodGet, path)) }

func (r *reader) post(path string, pairs ...string) shown {
	return r.send(r.request(http.MethodPost, path, pairs...))
}

// events opens a page's stream.
func (r *reader) events(path string) io.Reader {
	r.t.Helper()
	request := r.request(http.MethodGet, path)
	request.Header.Set("Accept", "text/event-stream")
	reply, err := r.client.Do(request)
	if err != nil || reply.StatusCode != http.StatusOK {
		r.t.Fatalf("follow %s: %v, %v", path, reply, err)
	}
	r.t.Cleanup(func() { reply.Body.Close() })
	return reply.Body
}

// settled follows a page until its work has ended.
func (r *reader) settled(s shown) shown {
	r.t.Helper()
	if _, err := io.Copy(io.Discard, r.events(s.path)); err != nil {
		r.t.Fatal(err)
	}
	return r.get(s.path + "?" + s.query)
}

// await follows a page until it holds one of the texts.
func (r *reader) await(path string, texts ...string) {
	r.t.Helper()
	for stream := bufio.NewReader(r.events(path)); ; {
		line, err := stream.ReadString('\n')
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(line, text) }) {
			return
		}
		if err != nil {
			r.t.Fatalf("%s never showed %q: %v", path, texts, err)
		}
	}
}

func (s shown) wants(t *testing.T, status int, texts ...string) shown {
	t.Helper()
	for _, text := range append(texts, "") {
		if s.status != status || !strings.Contains(html.UnescapeString(s.body), text) {
			_, content, _ := strings.Cut(s.body, "<main>")
			t.Fatalf("%s: status %d, want %d with %q\n%s", s.path, s.status, status, text, content)
		}
	}
	return s
}

var anchor = regexp.MustCompile(`<a [^>]*href="(/[^"#]*)`)

func (s shown) links() (all []string) {
	for _, m := range anchor.FindAllStringSubmatch(s.body, -1) {
		all = append(all, html.UnescapeString(m[1]))
	}
	return all
}

func TestEveryRouteNeedsASessionAndEveryFormItsKey(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	nobody, keyless := stranger(t, h.URL), admin(t, h)
	keyless.csrf = admin(t, h).csrf
	for _, route := range web.Routes() {
		method, path, _ := strings.Cut(regexp.MustCompile(`{.*?}`).ReplaceAllString(strings.TrimSuffix(route.Pattern, "{$}"), "x"), " ")
		if route.Role == web.Public {
			continue
		}
		if got := nobody.send(nobody.request(method, path)); got.path != "/signin" {
			t.Errorf("%s without a session ends at %s with status %d", route.Pattern, got.path, got.status)
		}
		if method == http.MethodPost {
			keyless.post(path).wants(t, http.StatusForbidden, "not from this session")
		}
	}
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	r := stranger(t, h.URL)
	r.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	if refused := r.post("/signin", "token", "mistyped-secret", "back", "/signin").wants(t, http.StatusUnauthorized, "not valid"); strings.Contains(refused.body, "mistyped-secret") {
		t.Error("the page repeats the token")
	}
	foreign := r.request(http.MethodPost, "/signin", "token", h.Token)
	foreign.Header.Set("Sec-Fetch-Site", "cross-site")
	r.send(foreign).wants(t, http.StatusForbidden, "another site")

	for next, want := range map[string]string{"/events?q=a": "/events?q=a", "//example.net": "/", `/\example.net`: "/", "https://example.net": "/", "/\t/example.net": "/"} {
		if got := r.post("/signin", "token", h.Token, "next", next).header.Get("Location"); got != want {
			t.Errorf("next=%q leads to %q", next, got)
		}
	}
	proxied := r.request(http.MethodPost, "/signin", "token", h.Token)
	proxied.Header.Set("X-Forwarded-Proto", "https")
	reply := r.send(proxied)
	if c, err := http.ParseSetCookie(reply.header.Get("Set-Cookie")); err != nil || !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %+v (%v)", c, err)
	}
	if policy := reply.header.Get("Content-Security-Policy"); !strings.Contains(policy, "script-src 'self';") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}

	code, err := h.Service.Sessions.AdminLink(h.Admin())
	if err != nil {
		t.Fatal(err)
	}
	stranger(t, h.URL).get("/signin/link?code=x"+code).wants(t, http.StatusForbidden, "not valid")
	stranger(t, h.URL).get("/signin/link?code="+code).wants(t, http.StatusOK, "Welcome")
	if _, err := h.Service.Sessions.Actor(t.Context(), code); err == nil {
		t.Error("a link's code passes for a cookie")
	}
}

func TestASessionHoldsOnEveryServerUntilItEnds(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	first := harness.Serve(t, server.Config{DB: db})
	second := harness.Serve(t, server.Config{DB: db, KeyFile: first.Path("secret.key")})
	r := admin(t, first)
	at, _ := url.Parse(first.URL)
	kept := r.client.Jar.Cookies(at)

	r.base = second.URL // cookies do not tell ports apart
	r.post("/signout").wants(t, http.StatusOK, "You are signed out")
	r.client.Jar.SetCookies(at, kept)
	r.base = first.URL
	if got := r.get("/events"); got.path != "/signin" {
		t.Errorf("the old cookie still opens %s", got.path)
	}
}

func TestSigningOutEndsAStream(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, smallLab("brownfield"))
	h.Edit("fabric.yaml", "soak: 1s", "approval: required")
	r := admin(t, h)
	plan := r.settled(r.post("/fabrics/lab/plans"))
	rollout := r.post(plan.path+"/start", "allow", "reboot").wants(t, http.StatusOK, "awaiting approval")
	stream := bufio.NewReader(r.events(rollout.path))
	if first, err := stream.ReadString('}'); err != nil || !strings.Contains(first, `"live":true`) {
		t.Fatalf("the stream starts with %q (%v)", first, err)
	}
	r.post("/signout")
	if rest, err := io.ReadAll(stream); err != nil || strings.Contains(string(rest), "data:") {
		t.Errorf("the stream went on with %q (%v)", rest, err)
	}
}

// largeFabric has 2,048 switches in 16 pods, none of which is ever dialled.
func largeFabric() string {
	var devices, links strings.Builder
	add := func(name, role, labels string) {
		fmt.Fprintf(&devices, "  - {name: %s, role: %s, managed: false, labels: {%s}}\n", name, role, labels)
	}
	for i := range 128 {
		add(fmt.Sprint("core", i+1), "core", "")
		add(fmt.Sprint("spine", i+1), "spine", fmt.Sprint("pod: ", i/8+1))
		fmt.Fprintf(&links, "  - {a: 'spine%d:up', b: 'core%d:down'}\n", i+1, i%8*16+i/8+1)
	}
	for i := range 1792 {
		add(fmt.Sprint("leaf", i+1), "leaf", fmt.Sprintf("pod: %d, rack: r%d", i/112+1, i/2+1))
		fmt.Fprintf(&links, "  - {a: 'leaf%d:up', b: 'spine%d:p%d'}\n", i+1, i/112*8+i%8+1, i)
	}
	return "kind: fabric\nname: large\ndevices:\n" + devices.String() + "links:\n" + links.String()
}

func TestALargeFabricFoldsAndPages(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	if _, err := h.Service.Documents.Import(h.Admin(), service.ImportRequest{Files: []service.File{{Name: "large.yaml", Text: largeFabric()}}}); err != nil {
		t.Fatal(err)
	}
	r := admin(t, h)
	for zoom, want := range map[string]string{"": "pod 15–16", "2.7": "pod 16", "2.7-1.1": "rack r841–847", "2.7-1.1-1.0-1.0": "leaf1682", "9.9": "core1–16"} {
		page := r.get("/fabrics/large?zoom="+zoom).wants(t, http.StatusOK, "<b>"+want+"</b>")
		if boxes := strings.Count(page.body, `class="box `); boxes > 24 {
			t.Errorf("zoom %q draws %d boxes", zoom, boxes)
		}
	}
	if page := r.get("/fabrics/large/devices?q=leaf&from=50").wants(t, http.StatusOK, "51–100 of 1,792", ">leaf51<"); strings.Contains(page.body, ">leaf101<") {
		t.Error("the page runs past its end")
	}
}
