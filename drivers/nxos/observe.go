package nxos

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// observation gathers the replies. A command that the switch lacks or refuses adds nothing.
type observation struct{ qos.Observation }

func (c *conn) Observe(ctx context.Context) (qos.Observation, error) {
	var o observation
	for i, command := range []string{"show interface", "show interface priority-flow-control detail", "show queuing interface", "show bgp sessions"} {
		command += " | json"
		text, err := c.show(ctx, command)
		if err != nil {
			return qos.Observation{}, err
		}
		r, err := parseReply(text)
		switch {
		case err == nil:
			o.tables(r)
		case i > 0:
		case refuses(text):
			return qos.Observation{}, c.refusal(command, text)
		default:
			return qos.Observation{}, &device.Error{Failure: device.BadReply, Step: command, Err: err}
		}
	}
	text, err := c.showAll(ctx, "show interface priority-flow-control", "show port-channel summary", "show lldp neighbors detail")
	if err != nil {
		return qos.Observation{}, err
	}
	// Neighbours write their own descriptions, so the tables are read only from what precedes them.
	tables, _, _ := strings.Cut(text, "Chassis id:")
	o.pfc(tables)
	o.bundles(tables)
	o.neighbours(text)
	for _, command := range []string{"show ip ospf neighbors", "show isis adjacency"} {
		if text, err = c.show(ctx, command); err != nil {
			return qos.Observation{}, err
		}
		if up := len(adjacencyRow.FindAllString(text, -1)); up > 0 {
			o.Adjacencies = qos.Some(o.Adjacencies.V + up)
		}
	}
	return o.Observation, nil
}

// adjacencyRow matches an OSPF neighbour that is FULL, or an IS-IS one that is UP.
var adjacencyRow = regexp.MustCompile(`(?m)^ *\S+ +(\d+ +FULL/|\S+ +[12-]+ +UP )`)

// port finds a physical port's status, or returns nil.
func (o *observation) port(name string) *qos.PortStatus {
	if name, _ = nativeName(firstWord(name)); isPort(name) && strings.HasPrefix(name, ethernet) {
		return o.Port(name)
	}
	return nil
}

func (o *observation) tables(r reply) {
	if n := number(r.established, -1); n >= 0 {
		o.Adjacencies = qos.Some(n)
	}
	for _, row := range r.interfaces {
		port := o.port(string(row["interface"]))
		if port == nil {
			continue
		}
		if port.Up = qos.If(row["state"] == "up", row["state"] != ""); port.Up.V {
			port.Speed = number(string(row["eth_bw"]), 0) / 1000
		}
		row["eth_inbytes"].addTo(port, qos.RxBytes, qos.WholePort)
		row["eth_outbytes"].addTo(port, qos.TxBytes, qos.WholePort)
		row["eth_crc"].addTo(port, qos.LinkErrors, qos.WholePort)
		row["eth_reset_cntr"].addTo(port, qos.LinkFlaps, qos.WholePort)
	}
	for _, row := range r.pfc {
		port := o.port(string(row["if_name_str"]))
		for priority := 0; port != nil && priority < 8; priority++ {
			row["rx_ppp_cos_"+strconv.Itoa(priority)].addTo(port, qos.PrioRxPause, priority)
			row["tx_ppp_cos_"+strconv.Itoa(priority)].addTo(port, qos.PrioTxPause, priority)
		}
	}
	for _, row := range r.queuing {
		if port := o.port(row.name); port != nil {
			addQueues(port, row)
		}
	}
}

// queueCounter tells by a statistic's type and unit. "Q Depth" is the depth now, not a watermark.
func (s queueStat) queueCounter() (_ qos.Counter, known bool) {
	switch s.kind {
	case "Tx":
		return qos.QueueTxBytes, s.units == "Byts"
	case "ECN":
		return qos.QueueMarks, s.units == "Pkts"
	case "WRED/AFD & Tail Drop", "WD & Tail Drop":
		return qos.QueueDrops, s.units == "Pkts"
	}
	return 0, false
}

func addQueues(port *qos.PortStatus, row queuingRow) {
	for _, group := range row.groups {
		queue := number(group.group, 8)
		for _, counter := range []qos.Counter{qos.QueueTxBytes, qos.QueueDrops, qos.QueueMarks} {
			var sum qos.Opt[uint64]
			for _, stat := range group.stats {
				if its, known := stat.queueCounter(); !known || its != counter {
					continue
				}
				if n, ok := scalar(stat.unicast).count(); ok {
					sum = qos.Some(sum.V + n)
				}
			}
			if sum.Set && queue < 8 {
				port.Add(counter, queue, sum.V)
			}
		}
	}
}

func (o *observation) pfc(text string) {
	for _, m := range pfcRow.FindAllStringSubmatch(text, -1) {
		port := o.port(m[1])
		if port == nil {
			continue
		}
		if bitmap, err := strconv.ParseUint(m[4], 16, 8); m[3] == "Off" {
			port.PFC = qos.Some(qos.PrioSet(0))
		} else if err == nil {
			port.PFC = qos.Some(qos.PrioSet(bitmap))
		}
		if !port.Get(qos.PrioRxPause, 0).Set {
			scalar(m[5]).addTo(port, qos.PrioRxPause, qos.WholePort)
			scalar(m[6]).addTo(port, qos.PrioTxPause, qos.WholePort)
		}
	}
}

var memberCell = regexp.MustCompile(`(Eth[\d/]+)\(([A-Za-z])\)`)

func (o *observation) bundles(text string) {
	for _, m := range memberCell.FindAllStringSubmatch(text, -1) {
		if port := o.port(m[1]); port != nil {
			port.Bundled = qos.Some(m[2] == "P")
		}
	}
}

var macOrIndex = regexp.MustCompile(`^(\d+|([0-9a-fA-F]{2,4}[.:]){2,5}[0-9a-fA-F]{2,4})$`)

// neighbours reads "show lldp neighbors detail". A NIC's firmware sends MACs and a null name.
func (o *observation) neighbours(text string) {
	for _, entry := range strings.Split("\n"+text, "\nChassis id: ")[1:] {
		get := func(label string) string {
			_, rest, _ := strings.Cut("\nChassis id: "+entry, "\n"+label+": ")
			value, _, _ := strings.Cut(rest, "\n")
			if value = strings.TrimSpace(value); value == "null" || value == "not advertised" {
				return ""
			}
			return value
		}
		n := qos.Neighbour{System: get("System Name"), Port: get("Port id"), Chassis: get("Chassis id")}
		if macOrIndex.MatchString(n.Port) {
			n.Port = ""
		}
		if port := o.port(get("Local Port id")); port != nil {
			port.Neighbours = append(port.Neighbours, n)
		}
	}
}
