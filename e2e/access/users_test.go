package access

import (
	"encoding/csv"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/harness"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/sso"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

const password = "correct horse battery"

var shownToken = regexp.MustCompile(`lossless_[A-Z2-7]{52}`)

func TestUsersAndTokens(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		h := harness.Serve(t, server.Config{DB: location})
		h.Stdin = "short\n"
		testenv.Contains(t, h.Must(1, "user", "add", "alice", "--role", "viewer"), "12 to 256 characters")
		h.Stdin = password + "\r\n"
		testenv.Contains(t, h.Must(1, "user", "add", "Admin", "--role", "viewer"), "the server's own")
		testenv.Contains(t, h.Must(1, "user", "add", "alice", "--role", "operater"), `did you mean "operator"`)
		h.Must(0, "user", "add", "Alice", "--role", "viewer", "--role", "approver:pod1")
		testenv.Contains(t, h.Must(1, "user", "add", "alice", "--role", "admin", "--no-password"), "already a user")
		testenv.Contains(t, h.Must(1, "token", "create", "x", "--user", "alice", "--role", "operator"), "more than alice may do")
		testenv.Contains(t, h.Must(1, "token", "create", "x", "--expires", "400d"), "next 366 days")

		token := harness.JSON[service.IssuedToken](h, 0, "login", "ALICE", "--role", "operator:pod1")
		alice, browser := as(h, token.Secret), withToken(t, h, token.Secret)
		testenv.Contains(t, alice.Must(0, "whoami"), "alice: viewer:pod1, operator:pod1")
		testenv.Contains(t, alice.Must(1, "token", "create", "child"), "only an admin's token")
		h.Must(0, "user", "roles", "alice", "viewer")
		if got := alice.Must(0, "whoami"); got != "alice: viewer:pod1\n" {
			t.Errorf("after losing a role: %q", got)
		}
		h.Must(0, "user", "disable", "alice")
		testenv.Contains(t, alice.Must(1, "whoami"), "disabled")
		h.Must(0, "user", "enable", "alice")
		browser.get("/account").is(http.StatusOK, "viewer:pod1")
		alice.Must(0, "token", "revoke", token.ID)
		testenv.Contains(t, alice.Must(1, "whoami"), "not valid")
		browser.get("/account").is(http.StatusSeeOther)

		browser = anonymous(t, h)
		browser.form("/signin/password", url.Values{"username": {"alice"}, "password": {password}}).is(http.StatusSeeOther)
		alice = as(h, shownToken.FindString(browser.form("/tokens", url.Values{"name": {"laptop"}, "days": {"7"}}).is(http.StatusOK).body))
		alice.Stdin = password + "\nanother long password\n"
		alice.Must(0, "user", "password")
		browser.get("/account").is(http.StatusSeeOther)
		h.Must(0, "user", "remove", "alice")
		h.Must(0, "user", "add", "alice", "--role", "admin", "--no-password")
		testenv.Contains(t, alice.Must(1, "whoami"), "not valid")

		revoked := harness.JSON[[]store.Event](h, 0, "events", "--actor", "alice", "--kind", "token.rev", "--since", "1d")
		if len(revoked) != 1 || revoked[0].Token != token.ID {
			t.Errorf("events: %+v", revoked)
		}
		if old := harness.JSON[[]store.Event](h, 0, "events", "--until", "1h"); len(old) != 0 {
			t.Errorf("events from before the server started: %+v", old)
		}
	})
}

func TestSignInIsThrottled(t *testing.T) {
	t.Parallel()
	h := harness.Serve(t, server.Config{})
	h.Stdin = password
	h.Must(0, "user", "add", "alice", "--role", "viewer")
	c := anonymous(t, h)
	try := func(name, password string) reply {
		return c.do(http.MethodPost, "/api/v1/login", "application/json", `{"user": "`+name+`", "password": "`+password+`"}`)
	}
	try("nobody", password).is(http.StatusUnauthorized, "the name or the password is wrong")
	for range auth.FreeAttempts {
		try("alice", "wrong").is(http.StatusUnauthorized, "the name or the password is wrong")
	}
	h.Restart()
	c = anonymous(t, h)
	try("Alice", password).is(http.StatusTooManyRequests, "try again in")
	if failed := harness.JSON[[]store.Event](h, 0, "events", "--kind", "sign-in.failed"); len(failed) != auth.FreeAttempts {
		t.Errorf("events: %+v", failed)
	}
	h.Must(0, "user", "password", "alice")
	try("alice", password).is(http.StatusCreated)
}

func TestAPeerIsAnotherPerson(t *testing.T) {
	t.Parallel()
	h := harness.Start(t, lab.Config{Spines: lab.None, Leaves: 1, Hosts: 1, Idle: true})
	h.Edit("fabric.yaml", "rollout: {", "rollout: {approval: peer, ")
	alice, bob := as(h, account(h, "alice", "admin").Secret), as(h, account(h, "bob", "approver:lab").Secret)
	alice.Run("apply", "lab", "--yes", "--allow", "flap", "--direct", "--no-gates", "--detach", "--reason", "=1+1")
	r := harness.JSON[[]store.Rollout](h, 0, "rollout", "list")[0]
	approve := func(token string) reply {
		c := anonymous(t, h)
		c.token = token
		return c.do(http.MethodPost, "/api/v1/rollouts/"+r.ID+"/approve", "application/json", `{"plan_hash": "`+r.PlanHash+`"}`)
	}
	// She makes the last two herself, with a token that the admin gave her.
	own := harness.JSON[service.IssuedToken](alice, 0, "token", "create", "bob")
	herself := auth.With(t.Context(), auth.Root("alice"))
	borrowed := testenv.Must(h.Service.Tokens.Create(herself, service.TokenRequest{Name: "x", Owner: "bob"}))
	viaAdmin := testenv.Must(h.Service.Tokens.Create(herself, service.TokenRequest{Name: "x", Owner: "admin"}))
	second := harness.JSON[service.IssuedToken](as(h, viaAdmin.Secret), 0, "token", "create", "x", "--user", "bob")
	for _, token := range []string{alice.Token, own.Secret, borrowed.Secret, viaAdmin.Secret, second.Secret} {
		approve(token).is(http.StatusForbidden, "needs someone else")
	}
	approve(bob.Token).is(http.StatusOK)

	bob.Must(0, "freeze", "add", "lab", "--reason", "=HYPERLINK(1),\"x\"")
	rows := testenv.Must(csv.NewReader(strings.NewReader(bob.Must(0, "events", "lab", "--kind", "freeze", "--export", "csv"))).ReadAll())
	if len(rows) != 2 || rows[1][3] != "bob" || rows[1][7] != "'=HYPERLINK(1),\"x\"" {
		t.Errorf("exported: %q", rows)
	}
}

func TestOIDC(t *testing.T) {
	t.Parallel()
	provider := testenv.Must(mockoidc.Run())
	t.Cleanup(func() { _ = provider.Shutdown() })
	h := harness.Serve(t, server.Config{OIDC: sso.Config{
		Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: secret.Value{Text: provider.ClientSecret},
		Roles: []sso.Mapping{{Group: "staff", Role: auth.Viewer}, {Group: "network", Role: auth.Operator, Fabric: "pod1"}},
	}})
	// visit goes to the provider, and returns where that sends the browser back to.
	visit := func(subject, name string, groups ...string) (*caller, string) {
		c := anonymous(t, h)
		provider.QueueUser(&mockoidc.MockUser{Subject: subject, PreferredUsername: name, Groups: groups})
		ask := c.get("/signin/oidc?next=/account").is(http.StatusSeeOther).location
		testenv.Contains(t, ask, "code_challenge_method=S256", "nonce=")
		return c, c.get(ask).is(http.StatusFound).location
	}
	signIn := func(subject, name string, groups ...string) (*caller, string) {
		c, back := visit(subject, name, groups...)
		return c, c.get(c.get(back).is(http.StatusSeeOther).location).is(http.StatusOK).body
	}
	anonymous(t, h).get("/signin").is(http.StatusOK, "single sign-on")

	first, page := signIn("1", "Admin", "staff", "network", "chess")
	testenv.Contains(t, page, "<h1>oidc:admin</h1>", "viewer, operator:pod1")
	first.get("/users").is(http.StatusForbidden)
	token := as(h, shownToken.FindString(first.form("/tokens", url.Values{"name": {"laptop"}}).is(http.StatusOK).body))
	first.form("/tokens", url.Values{"name": {"long"}, "days": {"60"}}).is(http.StatusUnprocessableEntity, "next 30 days")

	_, page = signIn("1", "renamed", "staff")
	testenv.Contains(t, page, "<h1>oidc:admin</h1>", "roles: viewer.")
	_, page = signIn("2", "admin", "staff")
	testenv.Contains(t, page, "<h1>oidc:admin-")

	c, back := visit("3", "carol", "staff")
	anonymous(t, h).get(back).is(http.StatusForbidden, "not started in this browser")
	c.get(strings.Replace(back, "state=", "state=x", 1)).is(http.StatusForbidden, "not started in this browser")
	c, back = visit("3", "carol", "staff")
	c.get(strings.Replace(back, "code=", "code=x", 1)).is(http.StatusForbidden, "provider refused")

	c, back = visit("1", "admin", "chess")
	c.get(back).is(http.StatusForbidden, "has a role here: the provider names chess")
	c, back = visit("4", "dave")
	c.get(back).is(http.StatusForbidden, "names no group for oidc:dave")
	testenv.Contains(t, token.Must(0, "whoami"), "oidc:admin: no role")

	h.Must(0, "user", "disable", "oidc:admin")
	c, back = visit("1", "admin", "staff")
	c.get(back).is(http.StatusForbidden, "is disabled")
}
