package web

import (
	"time"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/service"
)

func (f *fields) grants(name string) []auth.Grant {
	grants, err := auth.ParseGrants(f.text(name))
	if err != nil {
		f.problems.Add(name, "%q is not a list of roles: write it like viewer, operator:pod1", f.text(name))
	}
	return grants
}

func showUsers(q *request) error {
	all, err := q.svc.Users.List(q.Context())
	if err != nil {
		return err
	}
	return q.show(page{Title: "Users", Section: "Users"}, usersPage(all))
}

func createUser(q *request) error {
	f := q.fields()
	request := service.UserRequest{Name: f.text("name"), Password: f.source("password"), Grants: f.grants("roles")}
	if err := f.Err(); err != nil {
		return err
	}
	u, err := q.svc.Users.Create(q.Context(), request)
	if err != nil {
		return err
	}
	return q.done("/users", userSaved("Added", u))
}

func userSaved(verb string, u service.UserInfo) string {
	text := verb + " " + u.Name + "."
	for _, warning := range u.Warnings {
		text += " Warning: " + warning + "."
	}
	return text
}

func editUser(q *request) error {
	f := q.fields()
	edit := service.UserEdit{Password: f.source("password"), Disabled: new(f.flag("disabled"))}
	if f.values.Has("roles") {
		edit.Grants = new(f.grants("roles"))
	}
	if err := f.Err(); err != nil {
		return err
	}
	u, err := q.svc.Users.Edit(q.Context(), q.PathValue("name"), edit)
	if err != nil {
		return err
	}
	return q.done("/users", userSaved("Changed", u))
}

func deleteUser(q *request) error {
	if err := q.svc.Users.Delete(q.Context(), q.PathValue("name")); err != nil {
		return err
	}
	return q.done("/users", "Removed "+q.PathValue("name")+".")
}

func showTokens(q *request) error { return showTokensWith(q, service.IssuedToken{}) }

// showTokensWith is the reply to the form itself: a redirect would need the secret kept somewhere.
func showTokensWith(q *request, fresh service.IssuedToken) error {
	all, err := q.svc.Tokens.List(q.Context())
	if err != nil {
		return err
	}
	return q.show(page{Title: "Tokens", Section: "Tokens"}, tokensPage(all, fresh))
}

func createToken(q *request) error {
	f := q.fields()
	request := service.TokenRequest{Name: f.text("name"), Owner: f.text("owner"), Scope: f.grants("scope")}
	if days := f.optionalNumber("days"); days != nil {
		request.ExpiresAt = time.Now().UTC().AddDate(0, 0, *days)
	}
	if err := f.Err(); err != nil {
		return err
	}
	fresh, err := q.svc.Tokens.Create(q.Context(), request)
	if err != nil {
		return err
	}
	return showTokensWith(q, fresh)
}

func revokeToken(q *request) error {
	if err := q.svc.Tokens.Revoke(q.Context(), q.id()); err != nil {
		return err
	}
	return q.done("/tokens", "Revoked the token.")
}

func showAccount(q *request) error {
	me, err := q.svc.Users.Self(q.Context())
	if err := optional(err); err != nil {
		return err
	}
	return q.show(page{Title: "Your account"}, accountPage(auth.From(q.Context()), me.SignIn == "password"))
}

func changePassword(q *request) error {
	f := q.fields()
	if f.source("new") != f.source("again") {
		f.problems.Add("again", "is not the same as the new password")
		return f.Err()
	}
	if err := q.svc.Users.ChangePassword(q.Context(), f.source("current"), f.source("new")); err != nil {
		return err
	}
	return q.done("/signin", "Your password is changed: sign in with it.")
}
