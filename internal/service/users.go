package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/store"
)

// Users is the accounts of people and programs.
type Users struct{ *core }

// UserInfo is a user, and how they sign in.
type UserInfo struct {
	store.User
	SignIn   string   `json:"sign_in" enum:"password,oidc,token"`
	Warnings []string `json:"warnings,omitempty" doc:"About the roles that this request gave"`
}

// UserRequest makes a user.
type UserRequest struct {
	Name     string       `json:"name"`
	Password string       `json:"password,omitempty" writeOnly:"true" doc:"Leave it out for a program that uses tokens alone"`
	Grants   []auth.Grant `json:"grants"`
}

// UserEdit changes a user. What is left out stays.
type UserEdit struct {
	Password string        `json:"password,omitempty" writeOnly:"true"`
	Grants   *[]auth.Grant `json:"grants,omitempty"`
	Disabled *bool         `json:"disabled,omitempty"`
}

func (s Users) info(u store.User) UserInfo {
	info := UserInfo{User: store.User{Name: u.Name, Grants: s.grantsOf(u), Groups: u.Groups, Disabled: u.Disabled, CreatedAt: u.CreatedAt}, SignIn: "token"}
	if u.Identity != "" {
		info.SignIn = "oidc"
	} else if u.PasswordHash != "" {
		info.SignIn = "password"
	}
	return info
}

// List returns every user.
func (s Users) List(ctx context.Context) ([]UserInfo, error) {
	if err := requireAdmin(ctx); err != nil {
		return nil, err
	}
	users, err := s.store.Users(ctx)
	all := make([]UserInfo, len(users))
	for i, u := range users {
		all[i] = s.info(u)
	}
	return all, err
}

// Self returns the actor's own account. The admin token has none.
func (s Users) Self(ctx context.Context) (UserInfo, error) {
	u, err := s.store.User(ctx, auth.From(ctx).Name)
	return s.info(u), cmp.Or(auth.SignedIn(ctx), err)
}

func optionalHash(password string) (string, error) {
	if password == "" {
		return "", nil
	}
	return auth.HashPassword(password)
}

// absentFabrics only warns, since a role may be given ahead of its fabric's import.
func (s Users) absentFabrics(ctx context.Context, grants []auth.Grant) (warnings []string, err error) {
	fabrics, err := s.store.Fabrics(ctx)
	for _, g := range grants {
		if g.Fabric != auth.Everywhere && !slices.ContainsFunc(fabrics, func(f store.FabricInfo) bool { return f.Name == g.Fabric }) {
			warnings = append(warnings, fmt.Sprintf("there is no fabric %q: the %s role on it gives nothing until there is", g.Fabric, g.Role))
		}
	}
	return warnings, err
}

// Create adds a local user. Names are lower case, so that no two look alike.
func (s Users) Create(ctx context.Context, request UserRequest) (UserInfo, error) {
	if err := requireAdmin(ctx); err != nil {
		return UserInfo{}, err
	}
	u := store.User{Name: strings.ToLower(strings.TrimSpace(request.Name)), Grants: request.Grants, CreatedAt: store.Now()}
	problems := auth.CheckGrants("grants", u.Grants)
	problems.CheckName("name", u.Name)
	if u.Name == adminName || u.Name == auth.System.Name {
		problems.Add("name", "%q is the server's own: choose another", u.Name)
	}
	var err error
	u.PasswordHash, err = optionalHash(request.Password)
	if err := cmp.Or(invalid(problems.Err()), err); err != nil {
		return UserInfo{}, err
	}
	info := s.info(u)
	if info.Warnings, err = s.absentFabrics(ctx, u.Grants); err != nil {
		return UserInfo{}, err
	}
	e := store.Event{Kind: "user.created", Subject: u.Name, Message: auth.FormatGrants(u.Grants)}
	return info, s.write(ctx, e, func(tx *store.Tx) error { return tx.AddUser(ctx, u) })
}

// Edit changes a user's password, roles or state.
func (s Users) Edit(ctx context.Context, name string, edit UserEdit) (UserInfo, error) {
	if err := requireAdmin(ctx); err != nil {
		return UserInfo{}, err
	}
	warnings, err := s.absentFabrics(ctx, *cmp.Or(edit.Grants, new([]auth.Grant)))
	if err != nil {
		return UserInfo{}, err
	}
	info, err := s.change(ctx, name, edit)
	info.Warnings = warnings
	return info, err
}

func (edit UserEdit) describe() string {
	var parts []string
	if edit.Password != "" {
		parts = append(parts, "new password")
	}
	if edit.Grants != nil {
		parts = append(parts, "roles: "+cmp.Or(auth.FormatGrants(*edit.Grants), "none"))
	}
	if edit.Disabled != nil {
		parts = append(parts, map[bool]string{true: "disabled", false: "enabled"}[*edit.Disabled])
	}
	return strings.Join(parts, "; ")
}

func (s Users) change(ctx context.Context, name string, edit UserEdit) (UserInfo, error) {
	hash, err := optionalHash(edit.Password)
	if edit == (UserEdit{}) {
		err = fail.Invalid.New("nothing to change: give a password, roles, or whether the user is disabled")
	} else if edit.Grants != nil {
		err = cmp.Or(err, invalid(auth.CheckGrants("grants", *edit.Grants).Err()))
	}
	if err != nil {
		return UserInfo{}, err
	}
	var u store.User
	err = s.write(ctx, store.Event{Kind: "user.changed", Subject: name, Message: edit.describe()}, func(tx *store.Tx) (err error) {
		u, err = tx.EditUser(ctx, name, func(u *store.User) error {
			if u.Identity != "" && (hash != "" || edit.Grants != nil) {
				return fail.Conflict.New("%s signs in through OIDC: the provider has the password, and its groups give the roles", name)
			}
			u.PasswordHash, u.Grants, u.Disabled = cmp.Or(hash, u.PasswordHash), *cmp.Or(edit.Grants, &u.Grants), *cmp.Or(edit.Disabled, &u.Disabled)
			return nil
		})
		if err != nil || hash == "" && !u.Disabled {
			return err
		}
		return cmp.Or(tx.DeleteSessions(ctx, store.Login{Kind: userLogin, Subject: name}), tx.ClearAttempts(ctx, digest(forAttempt, name)))
	})
	return s.info(u), err
}

// ChangePassword changes the actor's own password, and signs their browsers out.
func (s Users) ChangePassword(ctx context.Context, current, next string) error {
	if err := auth.SignedIn(ctx); err != nil {
		return err
	}
	l, err := s.password(ctx, auth.From(ctx).Name, current)
	if fail.KindOf(err) == fail.Unauthenticated {
		return fail.Invalid.New("the current password is wrong")
	} else if err != nil {
		return err
	}
	_, err = s.change(ctx, l.Subject, UserEdit{Password: next})
	return err
}

// Delete removes a user, with their tokens and sessions.
func (s Users) Delete(ctx context.Context, name string) error {
	if err := requireAdmin(ctx); err != nil {
		return err
	}
	return s.write(ctx, store.Event{Kind: "user.deleted", Subject: name}, func(tx *store.Tx) error {
		return cmp.Or(tx.DeleteUser(ctx, name), tx.DeleteSessions(ctx, store.Login{Kind: userLogin, Subject: name}))
	})
}
