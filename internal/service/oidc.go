package service

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/sso"
	"github.com/lossless-fabric/lossless/internal/store"
)

const (
	attemptLabel = "oidc attempt"
	// oidcPrefix cannot be part of a local name, so that a provider cannot speak for a local user.
	oidcPrefix = "oidc:"
)

var errNoOIDC = fail.NotFound.New("this server has no OIDC provider")

// OIDC reports whether a provider is configured.
func (s Sessions) OIDC() bool { return s.config.SSO != nil }

// BeginOIDC returns where to send a browser, and a sealed ticket for it to bring back to any server.
func (s Sessions) BeginOIDC(ctx context.Context) (location, ticket string, err error) {
	if !s.OIDC() {
		return "", "", errNoOIDC
	}
	location, attempt, err := s.config.SSO.Begin(ctx)
	if err != nil {
		return "", "", err
	}
	sealed, err := secret.SealJSON(s.config.Keys, attemptLabel, attempt)
	return location, base64.RawURLEncoding.EncodeToString(sealed), err
}

// WithOIDC opens a session for a browser that has come back from the provider.
func (s Sessions) WithOIDC(ctx context.Context, ticket string, query url.Values) (Session, error) {
	if !s.OIDC() {
		return Session{}, errNoOIDC
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(ticket)
	attempt, _ := secret.OpenJSON[sso.Attempt](s.config.Keys, attemptLabel, sealed) // Finish refuses the zero Attempt
	person, err := s.config.SSO.Finish(ctx, attempt, query)
	if err != nil {
		return Session{}, err
	}
	var name string
	admitted := len(s.config.SSO.Grants(person.Groups)) > 0
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		name, err = remember(ctx, tx, person, admitted)
		return err
	})
	if err != nil {
		return Session{}, err
	}
	if len(person.Groups) == 0 {
		return Session{}, fail.Forbidden.New("the provider's ID token names no group for %s, and only a group has a role here: if there should be one, have an admin check oidc.scopes and oidc.groups_claim", name)
	}
	if !admitted {
		return Session{}, fail.Forbidden.New("none of the groups of %s has a role here: the provider names %.300s", name, strings.Join(person.Groups, ", "))
	}
	return s.open(ctx, store.Login{Kind: userLogin, Subject: name})
}

// remember stores a person's groups, even if they now give nothing. The name stays that of the first
// sign-in, so that renaming oneself at the provider makes no second person.
func remember(ctx context.Context, tx *store.Tx, p sso.Person, admitted bool) (name string, err error) {
	groups := strings.Join(p.Groups, ", ")
	u, err := tx.UserOf(ctx, p.Identity)
	switch {
	case err == nil && strings.Join(u.Groups, ", ") == groups:
		return u.Name, nil
	case err == nil:
		if _, err := tx.EditUser(ctx, u.Name, func(u *store.User) error { u.Groups = p.Groups; return nil }); err != nil {
			return "", err
		}
		return u.Name, tx.Log(ctx, store.Event{Kind: "user.changed", Subject: u.Name, Message: "groups: " + groups})
	case fail.KindOf(err) != fail.NotFound:
		return "", err
	}
	name = oidcName(p.Name)
	if !admitted {
		return name, tx.Log(ctx, store.Event{Kind: "sign-in.failed", Subject: name, Message: "no role for the groups: " + groups})
	}
	if _, err := tx.User(ctx, name); err == nil { // someone else has it
		name += "-" + digest("", p.Identity)[:8]
	}
	if err := tx.AddUser(ctx, store.User{Name: name, Groups: p.Groups, Identity: p.Identity, CreatedAt: store.Now()}); err != nil {
		return "", err
	}
	return name, tx.Log(ctx, store.Event{Kind: "user.created", Subject: name, Message: "groups: " + groups})
}

// oidcName keeps a name fit for a URL and a command line.
func oidcName(claim string) string {
	return fmt.Sprintf("%s%.100s", oidcPrefix, strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("@._-", r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, claim))
}
