package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/portname"
)

func (a *app) labCommand() *cobra.Command {
	var dir string
	// inLab makes a command that drives the lab of another process.
	inLab := func(use, short string, run func(context.Context, *lab.Client, []string) error) *cobra.Command {
		return command(use, short, func(ctx context.Context, args []string) error {
			c, err := lab.Dial(dir)
			if err != nil {
				return err
			}
			return run(ctx, c, args)
		})
	}
	cmd := group("lab", "Run and drive a fabric of emulated devices on loopback", a.labUp(&dir), a.labDump(inLab), a.labFault(inLab), a.labVerdict(inLab))
	cmd.PersistentFlags().StringVar(&dir, "dir", "", "the lab's folder")
	for _, sub := range cmd.Commands() {
		sub.PreRunE = func(*cobra.Command, []string) error {
			if dir == "" {
				return errors.New("name the lab's folder with --dir")
			}
			return nil
		}
	}
	return cmd
}

type labCommandMaker func(use, short string, run func(context.Context, *lab.Client, []string) error) *cobra.Command

func labFlags(cmd *cobra.Command, c *lab.Config) {
	f := cmd.Flags()
	f.IntVar(&c.Spines, "spines", c.Spines, "spines in all")
	f.IntVar(&c.Leaves, "leaves", c.Leaves, "leaves in all")
	f.IntVar(&c.Hosts, "hosts", c.Hosts, "hosts in all")
	f.StringSliceVar(&c.Platforms, "platforms", c.Platforms, "name or name:variant, dealt in turn over the switches or the hosts")
	f.StringVar((*string)(&c.State), "state", string(c.State), "factory, brownfield or compliant")
	f.IntVar(&c.NICs, "nics", 1, "rails on each host")
	f.IntVar(&c.Pods, "pods", 1, "pods, joined by super-spines")
	f.IntVar(&c.Supers, "supers", 0, "super-spines (default: one for each spine of a pod)")
	f.IntVar(&c.Spare, "spare", 0, "uncabled ports on each switch")
	f.BoolVar(&c.MLAG, "mlag", false, "pair the leaves, and bond each NIC to both of a pair")
	f.BoolVar(&c.OSPF, "ospf", false, "run OSPF between the tiers")
	f.DurationVar(&c.Latency, "latency", c.Latency, "the delay of each request")
	f.DurationVar(&c.RebootTime, "reboot-time", 0, "how long a reboot takes")
	f.BoolVar(&c.Idle, "idle", false, "send no traffic")
	f.BoolVar(&c.Unwatched, "unwatched", false, "take the verdict only when asked, not after every command")
}

// startLab takes a count of zero as none, as a person who types it means.
func startLab(c lab.Config) (*lab.Lab, error) {
	if c.Spines < 0 || c.Hosts < 0 || c.Leaves < 1 {
		return nil, errors.New("a lab needs at least one leaf, and no count can be negative")
	}
	for _, n := range []*int{&c.Spines, &c.Hosts} {
		if *n == 0 {
			*n = lab.None
		}
	}
	return lab.Start(c)
}

func (a *app) labUp(dir *string) *cobra.Command {
	config := lab.Config{Spines: lab.DefaultSpines, Leaves: lab.DefaultLeaves, Hosts: lab.DefaultHosts, State: "factory"}
	cmd := command("up", "Start a lab, write its documents, and run until interrupted", func(ctx context.Context, _ []string) error {
		cpu.UseHugePages()
		if a.env.Getenv("GOGC") == "" {
			debug.SetGCPercent(400) // emulators make much garbage, and often share their cores with the service
		}
		l, err := startLab(config)
		if err != nil {
			return err
		}
		defer l.Close()
		if err := l.Serve(*dir); err != nil {
			return err
		}
		ready := struct {
			Status   string        `json:"status"`
			Devices  []lab.Device  `json:"devices"`
			Mistakes []lab.Mistake `json:"mistakes,omitempty"`
		}{"lab ready", l.Devices(), l.Mistakes()}
		err = show(a, ready, func() {
			for _, m := range ready.Mistakes {
				a.out.line("planted: %s on %s %s", m.Edit, m.Device, m.Port)
			}
			a.out.line("%s; documents in %s\n%s", count(len(ready.Devices), "device"), *dir, ready.Status)
		})
		if err == nil {
			<-ctx.Done()
		}
		return err
	})
	cmd.Long = cmd.Short + ".\n\nPlatforms and their variants:"
	for _, p := range lab.Platforms() {
		cmd.Long += fmt.Sprintf("\n  %-10s %s", p.Name, strings.Join(p.Variants, ", "))
	}
	labFlags(cmd, &config)
	return cmd
}

func (a *app) labDump(inLab labCommandMaker) *cobra.Command {
	var saved, all bool
	cmd := inLab("dump [DEVICE]", "Print a device's whole configuration, less its residue", func(ctx context.Context, c *lab.Client, args []string) error {
		if all == (len(args) > 0) {
			return errors.New("name one device, or pass --all")
		}
		dumps, err := c.Dumps(ctx, arg(append(args, lab.All), 0), saved)
		if err != nil {
			return err
		}
		return show(a, dumps, func() {
			for _, name := range portname.Sorted(slices.Collect(maps.Keys(dumps))) {
				if all {
					a.out.line("==> %s <==", name)
				}
				a.out.block(plain, "", dumps[name])
			}
		})
	})
	cmd.Flags().BoolVar(&saved, "saved", false, "the saved configuration, not the running one")
	cmd.Flags().BoolVar(&all, "all", false, "every device")
	return cmd
}

func (a *app) labFault(inLab labCommandMaker) *cobra.Command {
	var fault lab.Fault
	cmd := inLab("fault DEVICE KIND", "Do something to a device, or to all", func(ctx context.Context, c *lab.Client, args []string) error {
		fault.Device, fault.Kind = args[0], lab.Kind(args[1])
		return showDone(a, c.Inject(ctx, fault), "%s: %s", fault.Device, fault.Kind)
	})
	cmd.Long = cmd.Short + ".\n\nKinds:"
	for kinds := range slices.Chunk(lab.Kinds(), 7) {
		cmd.Long += "\n  " + strings.Trim(fmt.Sprint(kinds), "[]")
	}
	f := cmd.Flags()
	f.StringVar(&fault.Port, "port", "", "the port of an edit or a link fault (default: the first)")
	f.StringVar((*string)(&fault.On), "on", "", "the request to wait for: write (the default), login, read, confirm or save")
	f.IntVar(&fault.Skip, "skip", 0, "let this many such requests pass first")
	f.BoolVar(&fault.Sticky, "sticky", false, "fire on every later request too")
	f.DurationVar(&fault.Delay, "delay", 0, "how long a slow, late or unreachable fault lasts")
	f.BoolVar(&fault.Save, "save", false, "save an edit")
	return cmd
}

func (a *app) labVerdict(inLab labCommandMaker) *cobra.Command {
	var query lab.Query
	var waive []string
	cmd := inLab("verdict", "Say, as JSON, which NIC pairs the emulators find unprotected", func(ctx context.Context, c *lab.Client, _ []string) error {
		for _, clause := range waive {
			query.Waive = append(query.Waive, lab.Clause(clause))
		}
		v, err := c.Verdict(ctx, query)
		if err != nil {
			return err
		}
		a.format = "json"
		return show(a, v, nil)
	})
	cmd.Flags().StringSliceVar(&waive, "waive", nil, "clauses that the fabric does not promise: pfc, ecn, cnp, mtu, dcqcn")
	cmd.Flags().IntVar(&query.Limit, "limit", 0, "list at most this many pairs (default 1000)")
	cmd.Flags().BoolVar(&query.Reset, "reset", false, "start worst_ever and disruptions anew")
	return cmd
}
