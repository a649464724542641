package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lossless-fabric/lossless/api"
	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

// readSecret asks a terminal without echo, and otherwise reads one line of standard input.
func (a *app) readSecret(ctx context.Context, what string) (text string, err error) {
	if f, ok := a.env.Stdin.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		a.log.print("Type the %s: ", what)
		text, err = readHidden(ctx, int(f.Fd()))
		a.log.line("")
	} else if text, err = a.stdin.ReadString('\n'); errors.Is(err, io.EOF) {
		err = nil
	}
	if text = strings.TrimRight(text, "\r\n"); err == nil && text == "" {
		err = fmt.Errorf("no %s was given: type it, or pipe it in as one line", what)
	}
	return text, err
}

// readHidden turns the echo back on when it is interrupted.
func readHidden(ctx context.Context, fd int) (string, error) {
	was, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	var text []byte
	ended := make(chan error, 1)
	go func() {
		var err error
		text, err = term.ReadPassword(fd)
		ended <- err
	}()
	select {
	case err := <-ended:
		return string(text), err
	case <-ctx.Done():
		return "", errors.Join(ctx.Err(), term.Restore(fd, was))
	}
}

func roleFlag(cmd *cobra.Command, into *[]auth.Grant, usage string) {
	cmd.Flags().Var(parsed{"role[:fabric]", func(text string) error {
		grants, err := auth.ParseGrants(text)
		*into = append(append([]auth.Grant{}, *into...), grants...)
		return err
	}}, "role", usage+": viewer, operator, approver or admin, on one fabric or all; may be repeated")
}

func (a *app) showToken(t service.IssuedToken, err error) error {
	if err != nil {
		return err
	}
	return show(a, t, func() {
		a.log.line("Token %s acts as %s (%s) until %s. It is not shown again.", t.ID, t.Owner, auth.FormatGrants(t.Scope), when(t.ExpiresAt))
		a.out.line("%s", t.Secret)
	})
}

func (a *app) loginCommand() *cobra.Command {
	var request api.LoginRequest
	cmd := command("login USER", "Print a token for yourself, given your password", func(ctx context.Context, args []string) error {
		c, err := a.anonymous()
		if err != nil {
			return err
		}
		if request.Password, err = a.readSecret(ctx, "password"); err != nil {
			return err
		}
		request.User, request.ExpiresAt = args[0], cmp.Or(request.ExpiresAt, time.Now().Add(12*time.Hour))
		return a.showToken(client.Post[service.IssuedToken](ctx, c, "/login", request))
	})
	cmd.Example = "  export LOSSLESS_TOKEN=$(lossless login alice)"
	cmd.Flags().StringVar(&request.Name, "name", "login", "what the token is for")
	roleFlag(cmd, &request.Scope, "less than your own rights")
	timeFlag(cmd, &request.ExpiresAt, "expires", "a time, or a wait such as 30d (default 12h)")
	return cmd
}

func (a *app) whoamiCommand() *cobra.Command {
	return a.remote("whoami", "Say who the token acts as, and what it may do", func(ctx context.Context, c client.Client, _ []string) error {
		me, err := client.Get[auth.Actor](ctx, c, "/me")
		if err != nil {
			return err
		}
		return show(a, me, func() { a.out.line("%s: %s", me.Name, cmp.Or(auth.FormatGrants(me.Grants), "no role")) })
	})
}

func (a *app) tokenCommand() *cobra.Command {
	var request service.TokenRequest
	create := a.remote("create NAME", "Make a token, as an admin; others use login", func(ctx context.Context, c client.Client, args []string) error {
		request.Name = args[0]
		return a.showToken(client.Post[service.IssuedToken](ctx, c, "/tokens", request))
	})
	create.Flags().StringVar(&request.Owner, "user", "", "who it acts as (default: you)")
	roleFlag(create, &request.Scope, "less than the user's rights")
	timeFlag(create, &request.ExpiresAt, "expires", "a time, or a wait such as 90d (default 30d)")
	list := a.remote("list", "List your tokens, or as an admin everyone's", func(ctx context.Context, c client.Client, _ []string) error {
		all, err := client.List[store.Token](ctx, c, "/tokens", nil, 0)
		return showList(a, all, err, "ID,NAME,USER,SCOPE,MADE BY,EXPIRES", func(t store.Token) []string {
			return []string{t.ID, t.Name, t.Owner, auth.FormatGrants(t.Scope), t.Issuer, when(t.ExpiresAt)}
		})
	})
	revoke := a.remote("revoke ID", "End a token now", func(ctx context.Context, c client.Client, args []string) error {
		return showDone(a, c.Delete(ctx, client.Path("/tokens/%s", args[0])), "Token %s is revoked.", args[0])
	})
	return group("token", "Manage API tokens", create, list, revoke)
}

func (a *app) showUser(u service.UserInfo, err error) error {
	if err != nil {
		return err
	}
	return show(a, u, func() {
		a.out.line("%s (%s): %s", u.Name, userState(u), cmp.Or(auth.FormatGrants(u.Grants), "no role"))
		a.log.warn(u.Warnings...)
	})
}

func userState(u service.UserInfo) string {
	if u.Disabled {
		return "disabled"
	}
	return u.SignIn
}

func (a *app) userCommand() *cobra.Command {
	var grants []auth.Grant
	var noPassword bool
	add := a.remote("add NAME", "Add a user; the password is asked for, or piped in", func(ctx context.Context, c client.Client, args []string) (err error) {
		request := service.UserRequest{Name: args[0], Grants: grants}
		if len(grants) == 0 {
			return errors.New("give the user a role, such as --role viewer or --role operator:pod1")
		}
		if !noPassword {
			if request.Password, err = a.readSecret(ctx, "password"); err != nil {
				return fmt.Errorf("%w; a program's account takes --no-password", err)
			}
		}
		return a.showUser(client.Post[service.UserInfo](ctx, c, "/users", request))
	})
	roleFlag(add, &grants, "what the user may do")
	add.Flags().BoolVar(&noPassword, "no-password", false, "an account for a program, which uses tokens alone")
	list := a.remote("list", "List the users", func(ctx context.Context, c client.Client, _ []string) error {
		all, err := client.List[service.UserInfo](ctx, c, "/users", nil, 0)
		return showList(a, all, err, "NAME,ROLES,SIGN-IN,ADDED", func(u service.UserInfo) []string {
			return []string{u.Name, auth.FormatGrants(u.Grants), userState(u), when(u.CreatedAt)}
		})
	})
	remove := a.remote("remove NAME", "Remove a user, with their tokens and sessions", func(ctx context.Context, c client.Client, args []string) error {
		return showDone(a, c.Delete(ctx, client.Path("/users/%s", args[0])), "User %s is removed.", args[0])
	})
	return group("user", "Manage users and their roles", append(a.userEditCommands(), add, list, remove)...)
}

func (a *app) userEditCommands() []*cobra.Command {
	edit := func(ctx context.Context, c client.Client, name string, e service.UserEdit) error {
		return a.showUser(client.Call[service.UserInfo](ctx, c, http.MethodPatch, client.Path("/users/%s", name), e))
	}
	return []*cobra.Command{
		a.remote("roles NAME ROLE[:FABRIC]...", "Replace a user's roles", func(ctx context.Context, c client.Client, args []string) error {
			grants, err := auth.ParseGrants(strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			return edit(ctx, c, args[0], service.UserEdit{Grants: &grants})
		}),
		a.remote("disable NAME", "Stop a user's sign-ins, sessions and tokens", func(ctx context.Context, c client.Client, args []string) error {
			return edit(ctx, c, args[0], service.UserEdit{Disabled: new(true)})
		}),
		a.remote("enable NAME", "Let a disabled user in again", func(ctx context.Context, c client.Client, args []string) error {
			return edit(ctx, c, args[0], service.UserEdit{Disabled: new(false)})
		}),
		a.remote("password [NAME]", "Change your own password, or as an admin set someone's", func(ctx context.Context, c client.Client, args []string) (err error) {
			var request api.PasswordRequest
			if len(args) == 0 {
				if request.Current, err = a.readSecret(ctx, "current password"); err != nil {
					return err
				}
			}
			if request.New, err = a.readSecret(ctx, "new password"); err != nil {
				return err
			}
			if len(args) == 1 {
				return edit(ctx, c, args[0], service.UserEdit{Password: request.New})
			}
			_, err = client.Call[client.Nothing](ctx, c, http.MethodPut, "/me/password", request)
			return showDone(a, err, "Your password is changed.")
		}),
	}
}
