package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/api"
	"github.com/lossless-fabric/lossless/internal/audit/life"
	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

func (a *app) findingCommand() *cobra.Command {
	var resolved bool
	var limit int
	list := a.remote("list FABRIC", "List the open findings, with their history", func(ctx context.Context, c client.Client, args []string) error {
		all, err := client.List[life.Record](ctx, c, client.Path("/fabrics/%s/findings", args[0]), url.Values{"resolved": {fmt.Sprint(resolved)}}, limit)
		return showList(a, all, err, "KEY,SEVERITY,DEVICE,RULE,FIRST SEEN,LAST CHANGE,CAUSE", func(r life.Record) []string {
			return []string{r.Key, string(r.Severity), r.Device, string(r.Rule), when(r.FirstSeen), r.Change() + " " + when(r.ChangedAt()), string(cmp.Or(r.Cause, "-"))}
		})
	})
	list.Flags().BoolVar(&resolved, "resolved", false, "list the resolved ones instead")

	var auditID string
	one := a.remote("show FABRIC KEY", "Show a finding with its evidence and remedy", func(ctx context.Context, c client.Client, args []string) error {
		v, err := fetchAudit(ctx, a, c, args[0], auditID)
		if err != nil {
			return err
		}
		f, err := client.Get[service.Finding](ctx, c, client.Path("/audits/%s/finding", v.ID)+"?key="+url.QueryEscape(args[1]))
		if err != nil {
			return err
		}
		return show(a, f, func() {
			a.out.line("%s %s on %s: %s", f.Severity, a.out.paint(bold, string(f.Rule)), f.Device, f.Message)
			a.out.block(plain, "", f.Cause.Explain())
			a.out.block(dim, "  | ", f.Evidence)
			a.out.block(green, "  + ", f.Remedy)
			a.out.block(plain, "", f.Advice)
		})
	})
	fix := a.remote("fix FABRIC [KEY...]", "Plan the change for the devices of some findings, or of all above info", func(ctx context.Context, c client.Client, args []string) error {
		v, err := fetchAudit(ctx, a, c, args[0], auditID)
		if err != nil {
			return err
		}
		info, err := client.Post[store.PlanInfo](ctx, c, client.Path("/audits/%s/fix", v.ID), api.FixRequest{Keys: args[1:]})
		if err != nil {
			return err
		}
		p, err := a.plan(ctx, c, args[0], info.ID, store.PlanRequest{})
		if err != nil {
			return err
		}
		if p.Met() {
			chosen, err := v.Choose(args[1:])
			if err != nil {
				return err
			}
			return show(a, p, func() {
				a.out.line("A push cannot fix this: the devices already have all that the contract asks. If a new audit still finds it:")
				a.out.block(plain, "  ", strings.Join(service.WhatToDo(chosen), "\n"))
			})
		}
		return errors.Join(show(a, p, func() { a.out.plan(p, false); a.out.howToApply(p) }), planOutcome(p))
	})
	for _, cmd := range []*cobra.Command{one, fix} {
		cmd.Flags().StringVar(&auditID, "audit", "latest", "the audit that has the findings")
	}
	return group("finding", "Follow findings over time, and turn them into a plan", limitFlag(list, &limit), one, fix)
}

func (a *app) waiverCommand() *cobra.Command {
	var terms life.Terms
	add := a.remote("add FABRIC", "Accept findings until a time", func(ctx context.Context, c client.Client, args []string) error {
		w, err := client.Post[life.Waiver](ctx, c, client.Path("/fabrics/%s/waivers", args[0]), terms)
		if err != nil {
			return err
		}
		return show(a, w, func() { a.out.line("Waiver %s covers %s until %s.", w.ID, w.Scope(), when(w.ExpiresAt)) })
	})
	f := add.Flags()
	f.StringVar((*string)(&terms.Rule), "rule", "", "the rule's id")
	f.StringVar(&terms.Device, "device", "", "the device; * is a wildcard")
	f.StringSliceVar(&terms.Ports, "port", nil, "the ports; * is a wildcard")
	f.StringVar(&terms.Reason, "reason", "", "why the finding is accepted")
	f.StringVar(&terms.Owner, "owner", "", "who answers for it (default: you)")
	timeFlag(add, &terms.ExpiresAt, "expires", "when it ends: a date, or a wait such as 30d")
	add.MarkFlagsOneRequired("expires")
	list := a.remote("list FABRIC", "List waivers, expired ones too", func(ctx context.Context, c client.Client, args []string) error {
		all, err := client.List[life.Waiver](ctx, c, client.Path("/fabrics/%s/waivers", args[0]), nil, 0)
		return showList(a, all, err, "ID,COVERS,OWNER,EXPIRES,REASON", func(w life.Waiver) []string {
			return []string{w.ID, w.Scope(), w.Owner, when(w.ExpiresAt), w.Reason}
		})
	})
	remove := a.remote("remove FABRIC ID", "Remove a waiver", func(ctx context.Context, c client.Client, args []string) error {
		return showDone(a, c.Delete(ctx, client.Path("/fabrics/%s/waivers/%s", args...)), "Waiver %s is removed.", args[1])
	})
	return group("waiver", "Keep accepted findings out of the counts", add, list, remove)
}

func (a *app) scheduleCommand() *cobra.Command {
	var request store.ScheduleRequest
	add := a.remote("add FABRIC CRON", `Audit by the clock, such as "0 2 * * *"`, func(ctx context.Context, c client.Client, args []string) error {
		request.Cron = args[1]
		s, err := client.Post[store.Schedule](ctx, c, client.Path("/fabrics/%s/schedules", args[0]), request)
		if err != nil {
			return err
		}
		return show(a, s, func() {
			a.out.line("Schedule %s first fires at %s.", s.ID, s.NextAt.Local().Format(time.DateTime+" MST"))
		})
	})
	add.Flags().StringVar(&request.Zone, "zone", "", "an IANA time zone (default UTC)")
	auditFlags(add, &request.AuditRequest)
	list := a.remote("list FABRIC", "List schedules, the next one first", func(ctx context.Context, c client.Client, args []string) error {
		all, err := client.List[store.Schedule](ctx, c, client.Path("/fabrics/%s/schedules", args[0]), nil, 0)
		return showList(a, all, err, "ID,CRON,ZONE,DEVICES,NEXT,LAST AUDIT", func(s store.Schedule) []string {
			return []string{s.ID, s.Cron, cmp.Or(s.Zone, "UTC"), cmp.Or(strings.Join(s.Select, ","), "all"), when(s.NextAt), cmp.Or(s.LastAudit, "-")}
		})
	})
	remove := a.remote("remove FABRIC ID", "Remove a schedule", func(ctx context.Context, c client.Client, args []string) error {
		return showDone(a, c.Delete(ctx, client.Path("/fabrics/%s/schedules/%s", args...)), "Schedule %s is removed.", args[1])
	})
	return group("schedule", "Audit by the clock", add, list, remove)
}
