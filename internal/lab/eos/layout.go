package eos

import (
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/lab/sim/cli"
)

const step = "   "

// The order of lines, by how they start once any "no" or "default" is taken off. Unknown lines go
// where "" is, and keep their order.
var (
	topOrder = []string{
		"interface defaults", "hostname", "ntp server", "", profileBlock, "interface Port-Channel", "interface ", aclBlock, "ip routing",
		"qos rewrite", "qos map", classBlock, policyBlock, "priority-flow-control all", watchdog + " default timeout",
		watchdog + " default recovery-time", watchdog + " default polling-interval", watchdog, "router ",
	}
	portOrder = []string{
		"description", "shutdown", "mtu", "dcbx", "flowcontrol", "l2 mtu", "switchport", "", "ip ", "channel-group", "mlag", inputPolicy,
		"service-profile", trust, "qos ", "shape rate", "priority-flow-control", watchdog, pfcPriority, watchdog + " port", mcQueue, txQueue, ucQueue,
	}
	profileOrder = []string{trust, "qos ", "shape rate", inputPolicy, "", txQueue, ucQueue, mcQueue, pfcOn, pfcPriority, watchdog}
	queueOrder   = []string{"priority", "bandwidth percent", "bandwidth guaranteed", "shape rate", ecn, wred, ecnCount, ""}
)

func positive(line string) string {
	return strings.TrimPrefix(strings.TrimPrefix(line, "no "), "default ")
}

// rank is the position of the longest start that fits.
func rank(order []string, line string) int {
	line, best := positive(line), -1
	for i, start := range order {
		if strings.HasPrefix(line, start) && (best < 0 || len(start) > len(order[best])) {
			best = i
		}
	}
	return best
}

func isQueue(n cli.Node) bool { return n.Starts(txQueue) || n.Starts(ucQueue) || n.Starts(mcQueue) }

func sorted(t cli.Tree, order []string) cli.Tree {
	type ranked struct {
		cli.Node
		rank int
	}
	nodes := make([]ranked, 0, len(t))
	for _, n := range t {
		switch {
		case isQueue(n):
			n.Kids = sorted(n.Kids, queueOrder)
		case n.Starts("interface"):
			n.Kids = sorted(n.Kids, portOrder)
		case strings.HasPrefix(n.Line, profileBlock):
			n.Kids = sorted(n.Kids, profileOrder)
		}
		if len(n.Kids) > 0 || !isQueue(n) && n.Line != "interface defaults" {
			nodes = append(nodes, ranked{n, rank(order, n.Line)})
		}
	}
	slices.SortStableFunc(nodes, func(a, b ranked) int {
		if a.rank != b.rank || order[a.rank] == "" {
			return a.rank - b.rank
		}
		return sim.Natural(positive(a.Line), positive(b.Line))
	})
	out := make(cli.Tree, len(nodes))
	for i, n := range nodes {
		out[i] = n.Node
	}
	return out
}

// arrange puts a configuration in the device's order, and drops the queues that have no lines.
func arrange(config cli.Tree) cli.Tree { return sorted(config, topOrder) }

// text prints a configuration, with "!" around blocks at every depth.
func text(config cli.Tree) string {
	var out strings.Builder
	write(&out, config, "")
	return out.String() + "!\n"
}

func write(out *strings.Builder, t cli.Tree, margin string) {
	block := func(n cli.Node) bool { return len(n.Kids) > 0 || n.Starts("interface") }
	for i, n := range t {
		if i > 0 && (block(n) || block(t[i-1])) || i == 0 && isQueue(n) {
			out.WriteString(margin + "!\n")
		}
		out.WriteString(margin + n.Line + "\n")
		write(out, n.Kids, margin+step)
	}
}
