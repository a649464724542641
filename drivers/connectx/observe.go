package connectx

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/quickjson"
)

func (h host) observation(all []section) qos.Observation {
	o := qos.Observation{Ports: map[string]*qos.PortStatus{}}
	registers, netCounts, rdmaCounts := registersIn(all), map[string]counts{}, map[string]counts{}
	var peers map[string][]qos.Neighbour
	for _, s := range all {
		switch s.kind {
		case "counters":
			netCounts[s.name] = readCounts(s.text())
		case "hw_counters":
			rdmaCounts[path.Base(s.name)] = readCounts(s.text())
		case "lldp":
			peers = neighbours([]byte(s.text()))
		}
	}
	for _, port := range h.ports() {
		d, status := h.scheduling(port), o.Port(port)
		state, link := h.fact(port, "operstate"), h.fact(port, "bonding_slave/mii_status")
		status.Up = qos.If(state == "up", state != "" && state != "unknown")
		status.Speed = max(0, number(h.fact(port, "speed")).V)
		status.Bundled = qos.If(link == "up" && h.fact(port, "bonding_slave/state") != "backup", link != "")
		status.PFC, status.Neighbours = d.pfc, peers[port]
		netCounts[port].addTo(status, d.prioTC)
		rdmaCounts[h.rdma(port)].addTo(status, d.prioTC)
		registers.addCounters(h.fact(port, "pci"), status)
	}
	return o
}

// counts holds counters by the driver's names.
type counts map[string]uint64

var countRow = regexp.MustCompile(`\b([a-z][a-z0-9_]+)[: ]+(\d+)\b`)

// readCounts takes ethtool -S, hw_counters and rdma statistic, whose rows may share a line.
func readCounts(text string) counts {
	c := make(counts, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		// Nearly every line is one row, which needs no regular expression.
		name, figure, _ := strings.Cut(strings.TrimSpace(line), ":")
		if value, err := strconv.ParseUint(strings.TrimSpace(figure), 10, 64); err == nil && !strings.ContainsAny(name, " /.") {
			c[name] = value
			continue
		}
		for _, m := range countRow.FindAllStringSubmatch(line, -1) {
			if value, err := strconv.ParseUint(m[2], 10, 64); err == nil {
				c[m[1]] = value
			}
		}
	}
	return c
}

// counterNames lists the driver's counters that add up to each of ours. N stands for a priority.
var counterNames = map[qos.Counter][]string{
	qos.RxBytes:            {"rx_bytes_phy"}, // the netdev's own byte counts omit RDMA
	qos.TxBytes:            {"tx_bytes_phy"},
	qos.LinkErrors:         {"rx_crc_errors_phy", "rx_symbol_err_phy"},
	qos.LinkFlaps:          {"link_down_events_phy"},
	qos.PrioRxPause:        {"rx_prioN_pause"},
	qos.PrioTxPause:        {"tx_prioN_pause"},
	qos.PrioRxPauseMicros:  {"rx_prioN_pause_duration"},
	qos.PrioTxPauseMicros:  {"tx_prioN_pause_duration"},
	qos.PrioRxDrops:        {"rx_prioN_discards", "rx_prioN_buf_discard"},
	qos.PrioRxBytes:        {"rx_prioN_bytes"},
	qos.QueueTxBytes:       {"tx_prioN_bytes"},
	qos.PauseStormWarnings: {"tx_pause_storm_warning_events"},
	qos.PauseStormErrors:   {"tx_pause_storm_error_events"},
	qos.NPMarked:           {"np_ecn_marked_roce_packets"},
	qos.NPSent:             {"np_cnp_sent"},
	qos.RPHandled:          {"rp_cnp_handled"},
	qos.RPIgnored:          {"rp_cnp_ignored"},
	qos.OutOfSequence:      {"out_of_sequence"},
	qos.SequenceErrors:     {"packet_seq_err"},
	qos.AckTimeouts:        {"local_ack_timeout_err"},
	qos.RetriesExceeded:    {"req_transport_retries_exceeded"},
	qos.RDMATxBytes:        {"tx_vport_rdma_unicast_bytes"},
}

var countersInOrder = slices.Sorted(maps.Keys(counterNames))

func (c counts) addTo(status *qos.PortStatus, prioTC qos.Opt[vector]) {
	for _, counter := range countersInOrder {
		sums := map[int]uint64{}
		for _, name := range counterNames[counter] {
			if value, ok := c[name]; ok {
				sums[qos.WholePort] += value
			}
			before, after, perPriority := strings.Cut(name, "N")
			for prio := 0; perPriority && prio < 8; prio++ {
				value, ok := c[before+strconv.Itoa(prio)+after]
				switch {
				case !ok:
				case counter != qos.QueueTxBytes:
					sums[prio] += value
				case prioTC.Set:
					sums[prioTC.V[prio]] += value
				}
			}
		}
		for index := qos.WholePort; len(sums) > 0 && index < 8; index++ {
			if sum, ok := sums[index]; ok {
				status.Add(counter, index, sum)
			}
		}
	}
}

// several reads a JSON value that lldpctl writes as a list, or bare when there is one.
type several[T any] []T

// UnmarshalJSON takes either form.
func (s *several[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return quickjson.Unmarshal(data, (*[]T)(s))
}

func (s several[T]) first() (item T) {
	if len(s) > 0 {
		return s[0]
	}
	return item
}

type lldpValue struct{ Type, Value string }

type lldpChassis struct{ ID, Name several[lldpValue] }

type lldpEntry struct {
	Name    string
	Chassis several[json.RawMessage]
	Port    several[struct{ ID several[lldpValue] }]
}

// neighbours reads lldpctl's json0, and its json, which turns each name into a key.
func neighbours(data []byte) map[string][]qos.Neighbour {
	var reply struct {
		LLDP several[struct{ Interface several[json.RawMessage] }]
	}
	if quickjson.Unmarshal(data, &reply) != nil {
		return nil
	}
	out := map[string][]qos.Neighbour{}
	for _, raw := range reply.LLDP.first().Interface {
		for key, entry := range keyed(raw, func(e lldpEntry) bool { return e.Port != nil }) {
			var peer qos.Neighbour
			for name, chassis := range keyed(entry.Chassis.first(), func(c lldpChassis) bool { return c.ID != nil }) {
				peer.System, peer.Chassis = cmp.Or(chassis.Name.first().Value, name), chassis.ID.first().Value
			}
			if id := entry.Port.first().ID.first(); id.Type != "mac" && !number(id.Value).Set {
				peer.Port = id.Value
			}
			port := cmp.Or(entry.Name, key)
			out[port] = append(out[port], peer)
		}
	}
	return out
}

// keyed reads an object that is either a whole T, returned under "", or a name that holds one.
func keyed[T any](raw json.RawMessage, whole func(T) bool) map[string]T {
	var bare T
	if quickjson.Unmarshal(raw, &bare) == nil && whole(bare) {
		return map[string]T{"": bare}
	}
	var named map[string]T
	if quickjson.Unmarshal(raw, &named) != nil {
		return nil
	}
	return named
}
