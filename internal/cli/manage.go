package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/api"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

func (a *app) fabricCommand() *cobra.Command {
	list := a.remote("list", "List the fabrics", func(ctx context.Context, c client.Client, _ []string) error {
		all, err := client.List[store.FabricInfo](ctx, c, "/fabrics", nil, 0)
		return showList(a, all, err, "NAME,DEVICES,LINKS,VERSION,UPDATED", func(f store.FabricInfo) []string {
			return []string{f.Name, fmt.Sprint(f.Devices), fmt.Sprint(f.Links), fmt.Sprint(f.Version), when(f.UpdatedAt)}
		})
	})
	var yes bool
	remove := a.remote("remove FABRIC", "Remove a fabric and all its history but the events", func(ctx context.Context, c client.Client, args []string) error {
		if err := a.confirm(ctx, yes, fmt.Sprintf("Remove %s with its snapshots and rollouts? None can be rolled back afterwards.", args[0])); err != nil {
			return err
		}
		return showDone(a, c.Delete(ctx, client.Path("/fabrics/%s", args[0])), "Fabric %s is removed.", args[0])
	})
	remove.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return group("fabric", "List and remove fabrics", list, remove)
}

func (a *app) showDiff(ctx context.Context, c client.Client, path string) error {
	d, err := client.Get[service.Diff](ctx, c, path)
	if err != nil {
		return err
	}
	return show(a, d, func() { a.out.diff("", cmp.Or(d.Text, "No difference.")) })
}

func (a *app) contractCommand() *cobra.Command {
	var limit int
	list := a.remote("list FABRIC", "List the contract's versions", func(ctx context.Context, c client.Client, args []string) error {
		all, err := client.List[store.ContractVersion](ctx, c, client.Path("/fabrics/%s/contracts", args[0]), nil, limit)
		return showList(a, all, err, "VERSION,STORED,BY", func(v store.ContractVersion) []string {
			return []string{fmt.Sprint(v.Version), when(v.CreatedAt), v.Author}
		})
	})
	one := a.remote("show FABRIC [VERSION]", "Print the newest contract, or one version", func(ctx context.Context, c client.Client, args []string) error {
		v, err := client.Get[store.ContractVersion](ctx, c, client.Path([]string{"/fabrics/%s/contract", "/fabrics/%s/contracts/%s"}[len(args)-1], args...))
		if err != nil {
			return err
		}
		return show(a, v, func() { a.out.print("%s", v.Source) })
	})
	diff := a.remote("diff FABRIC VERSION VERSION", "Compare two versions", func(ctx context.Context, c client.Client, args []string) error {
		return a.showDiff(ctx, c, client.Path("/fabrics/%s/contracts/%s/diff/%s", args...))
	})
	presets := a.remote("presets FABRIC [NAME]", "List the contracts to start from, or print one", a.showPresets)
	preview := a.remote("preview FABRIC FILE", "Check a contract and show what each of the fabric's platforms would get, storing nothing", a.previewContract)
	return group("contract", "Show a contract's versions and presets, and preview one", limitFlag(list, &limit), one, diff, presets, preview)
}

func (a *app) showPresets(ctx context.Context, c client.Client, args []string) error {
	all, err := client.Get[[]service.Preset](ctx, c, client.Path("/fabrics/%s/contract/presets", args[0]))
	if err != nil || len(args) == 1 {
		return showList(a, all, err, "NAME", func(p service.Preset) []string { return []string{p.Name} })
	}
	i := slices.IndexFunc(all, func(p service.Preset) bool { return p.Name == args[1] })
	if i < 0 {
		return fmt.Errorf("there is no preset %q: lossless contract presets %s lists them", args[1], args[0])
	}
	return show(a, all[i], func() { a.out.print("%s", all[i].Source) })
}

func (a *app) snapshotCommand() *cobra.Command {
	var limit int
	list := a.remote("list FABRIC DEVICE", "List a device's snapshots", func(ctx context.Context, c client.Client, args []string) error {
		all, err := client.List[store.Snapshot](ctx, c, client.Path("/fabrics/%s/devices/%s/snapshots", args...), nil, limit)
		return showList(a, all, err, "ID,TAKEN,LAST SEEN,SETTINGS,READ BY", func(s store.Snapshot) []string {
			return []string{s.ID, when(s.TakenAt), when(s.SeenAt), fmt.Sprintf("%.12s", s.Settings), s.Reason}
		})
	})
	take := a.remote("take FABRIC DEVICE", "Read a device now", func(ctx context.Context, c client.Client, args []string) error {
		s, err := client.Post[store.Snapshot](ctx, c, client.Path("/fabrics/%s/devices/%s/snapshots", args...), client.Nothing(nil))
		if err != nil {
			return err
		}
		return show(a, s, func() { a.out.line("%s", s.ID) })
	})
	one := a.remote("show ID", "Print a snapshot in the device's own syntax", func(ctx context.Context, c client.Client, args []string) error {
		s, err := client.Get[service.SnapshotText](ctx, c, client.Path("/snapshots/%s", args[0]))
		if err != nil {
			return err
		}
		return show(a, s, func() { a.out.block(plain, "", s.Text) })
	})
	diff := a.remote("diff ID ID", "Compare two snapshots", func(ctx context.Context, c client.Client, args []string) error {
		return a.showDiff(ctx, c, client.Path("/snapshots/%s/diff/%s", args...))
	})
	cmd := group("snapshot", "Show what devices held when they were read", limitFlag(list, &limit), take, one, diff)
	cmd.Long = cmd.Short + ".\n\nTo bring a device back to one: lossless apply FABRIC --restore ID"
	return cmd
}

func (a *app) credentialCommand() *cobra.Command {
	list := a.remote("list", "List the credentials, without their secrets", func(ctx context.Context, c client.Client, _ []string) error {
		all, err := client.List[service.CredentialInfo](ctx, c, "/credentials", nil, 0)
		return showList(a, all, err, "NAME,USERNAME,HOLDS,UPDATED,STOPPED", func(i service.CredentialInfo) []string {
			return []string{i.Name, i.Username, strings.Join(i.Holds, ", "), when(i.UpdatedAt), cmp.Or(i.Stopped, "no")}
		})
	})
	resume := a.remote("resume NAME", "Let logins with a stopped credential start again", func(ctx context.Context, c client.Client, args []string) error {
		_, err := client.Post[client.Nothing](ctx, c, client.Path("/credentials/%s/resume", args[0]), client.Nothing(nil))
		return showDone(a, err, "Logins with %s may start again.", args[0])
	})
	remove := a.remote("remove NAME", "Remove a credential that no fabric uses", func(ctx context.Context, c client.Client, args []string) error {
		return showDone(a, c.Delete(ctx, client.Path("/credentials/%s", args[0])), "Credential %s is removed.", args[0])
	})
	return group("credential", "Manage device logins; import stores them", list, resume, remove)
}

func (a *app) freezeCommand() *cobra.Command {
	var reason string
	add := a.remote("add FABRIC [DEVICE]", "Keep rollouts off a device or the whole fabric", func(ctx context.Context, c client.Client, args []string) error {
		_, err := client.Post[client.Nothing](ctx, c, client.Path("/fabrics/%s/freezes", args[0]), api.FreezeRequest{Device: arg(args, 1), Reason: reason})
		return showDone(a, err, "%s is frozen.", args[len(args)-1])
	})
	add.Flags().StringVar(&reason, "reason", "", "why")
	list := a.remote("list FABRIC", "List the freezes", func(ctx context.Context, c client.Client, args []string) error {
		all, err := client.List[store.Freeze](ctx, c, client.Path("/fabrics/%s/freezes", args[0]), nil, 0)
		return showList(a, all, err, "DEVICE,SINCE,BY,REASON", func(f store.Freeze) []string {
			return []string{cmp.Or(f.Device, "(all)"), when(f.CreatedAt), f.Actor, f.Reason}
		})
	})
	remove := a.remote("remove FABRIC [DEVICE]", "End a freeze", func(ctx context.Context, c client.Client, args []string) error {
		err := c.Delete(ctx, client.Path("/fabrics/%s/freezes", args[0])+"?device="+url.QueryEscape(arg(args, 1)))
		return showDone(a, err, "The freeze of %s has ended.", args[len(args)-1])
	})
	return group("freeze", "Keep rollouts off a device or a fabric", add, list, remove)
}
