// Command bench measures the service against its targets and beside other tools, and prints
// Markdown tables. It runs on Linux. docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// settings are the command's flags.
type settings struct {
	binary, postgres, ansible, python, profiles   string
	devices, ansibleDevices, pods, thin, switches int
	state                                         string
	limit                                         time.Duration
	sizes                                         []int
}

// bench is one run.
type bench struct {
	settings
	dir      string
	database *postgres
	// reference is started by the first row that needs it.
	reference *reference
}

type row struct {
	name string
	run  func(*bench, context.Context) error
}

// rows are in the order in which they run: the rollout changes the reference fabric, so it follows the rows that read it.
var rows = []row{
	{"state", (*bench).stateSize},
	{"push", (*bench).pushes},
	{"storm", (*bench).storm},
	{"live", (*bench).liveAudit},
	{"repeat", (*bench).repeatAudit},
	{"audit", (*bench).storedAudit},
	{"plan", (*bench).storedPlan},
	{"rollout", (*bench).rollout},
	{"scale", (*bench).scale},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	switch args := os.Args[1:]; {
	case len(args) > 1 && args[0] == peerCommand:
		err = runPeer(ctx, args[1])
	case len(args) > 1 && args[0] == profiledCommand:
		err = runProfiled(ctx, args[1], args[2:])
	default:
		err = run(ctx)
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (o settings, chosen []string, err error) {
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	flag.StringVar(&o.binary, "lossless", "./lossless", "the binary to measure")
	flag.StringVar(&o.postgres, "postgres", "", "a postgres:// URL whose user may create databases (default: start a server with stock settings)")
	flag.StringVar(&o.ansible, "ansible", "ansible-playbook", "the program that runs Ansible")
	flag.StringVar(&o.python, "python", "/usr/bin/python3", "a Python that has netmiko")
	flag.StringVar(&o.profiles, "profiles", "", "a folder for CPU and heap profiles of the service and the lab")
	flag.IntVar(&o.devices, "devices", 200, "switches of the push row, at most 256")
	flag.IntVar(&o.ansibleDevices, "ansible-devices", 200, "switches for Ansible; 0 leaves it out")
	flag.IntVar(&o.pods, "pods", 16, "pods of the reference fabric, 318 devices each")
	flag.IntVar(&o.thin, "thin", 1, "divide each pod of the reference fabric by 2, 3, 4, 6 or 12")
	flag.IntVar(&o.switches, "switches", 2000, "switches of the state row")
	flag.StringVar(&o.state, "state", "compliant", "how the reference fabric starts: compliant, factory or brownfield")
	flag.DurationVar(&o.limit, "limit", 30*time.Minute, "when to give the rollout up and say how far it got")
	sizes := flag.String("sizes", "500,5000,50000", "devices of the scale row, in multiples of 500")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: bench [flags] [ROW...]\nRows: %s (default: all)\n", strings.Join(names, ", "))
		flag.PrintDefaults()
	}
	flag.Parse()
	for text := range strings.SplitSeq(*sizes, ",") {
		n, err := strconv.Atoi(text)
		if err != nil || n < podSize || n%podSize != 0 || n > maxPorts*podSize {
			return o, nil, fmt.Errorf("%q is not a size: use a multiple of %d up to %d", text, podSize, maxPorts*podSize)
		}
		o.sizes = append(o.sizes, n)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			return o, nil, fmt.Errorf("there is no row %q: use %s", name, strings.Join(names, ", "))
		}
	}
	if flag.NArg() > 0 {
		names = flag.Args()
	}
	return o, names, nil
}

func run(ctx context.Context) (err error) {
	o, chosen, err := parseFlags()
	if err != nil {
		return err
	}
	if o.profiles != "" {
		if err := os.MkdirAll(o.profiles, 0o750); err != nil {
			return err
		}
	}
	b := &bench{settings: o}
	if b.dir, err = os.MkdirTemp("", "lossless-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.database, err = openPostgres(ctx, o.postgres); err != nil {
		return err
	}
	defer b.database.close()
	defer b.dropReference()
	printHead(ctx, b.database)
	for _, r := range rows {
		if !slices.Contains(chosen, r.name) || ctx.Err() != nil {
			continue
		}
		log.Println("row", r.name)
		if failure := r.run(b, ctx); failure != nil {
			result{work: r.name, verdict: "**failed**", measured: failure.Error()}.print()
			err = errors.Join(err, fmt.Errorf("%s: %w", r.name, failure))
		}
	}
	return errors.Join(err, ctx.Err())
}
