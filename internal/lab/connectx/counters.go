package connectx

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

type counter struct {
	name  string
	value uint64
}

// totals sums over a bond's members.
func (r *rdmaDevice) totals() (t sim.RDMACounters) {
	for _, n := range r.nics {
		c := n.host.box.Counters(n.name).RDMA
		t.TxBytes += c.TxBytes
		t.NPMarked += c.NPMarked
		t.NPSent += c.NPSent
		t.RPHandled += c.RPHandled
		t.RPIgnored += c.RPIgnored
		t.OutOfSequence += c.OutOfSequence
		t.SequenceErrors += c.SequenceErrors
		t.AckTimeouts += c.AckTimeouts
		t.RetriesExceeded += c.RetriesExceeded
	}
	return t
}

func (r *rdmaDevice) counters() []counter { return hwCounters(r.totals()) }

// hwCounters are in the driver's order. Those that the lab does not model stay zero.
func hwCounters(t sim.RDMACounters) []counter {
	return []counter{
		{"rx_write_requests", 0}, {"rx_read_requests", 0}, {"rx_atomic_requests", 0}, {"rx_dct_connect", 0},
		{"out_of_buffer", 0}, {"out_of_sequence", t.OutOfSequence}, {"duplicate_request", 0}, {"rnr_nak_retry_err", 0},
		{"packet_seq_err", t.SequenceErrors}, {"implied_nak_seq_err", 0}, {"local_ack_timeout_err", t.AckTimeouts},
		{"resp_local_length_error", 0}, {"resp_cqe_error", 0}, {"req_cqe_error", 0}, {"req_remote_invalid_request", 0},
		{"req_remote_access_errors", 0}, {"resp_remote_access_errors", 0}, {"resp_cqe_flush_error", 0},
		{"req_cqe_flush_error", 0}, {"req_transport_retries_exceeded", t.RetriesExceeded}, {"req_rnr_retries_exceeded", 0},
		{"roce_adp_retrans", 0}, {"roce_adp_retrans_to", 0}, {"roce_slow_restart", 0}, {"roce_slow_restart_cnps", 0},
		{"roce_slow_restart_trans", 0}, {"rp_cnp_ignored", t.RPIgnored}, {"rp_cnp_handled", t.RPHandled},
		{"np_ecn_marked_roce_packets", t.NPMarked}, {"np_cnp_sent", t.NPSent}, {"rx_icrc_encapsulated", 0},
	}
}

// statistics are the rows of ethtool -S. A priority has pause rows only while PFC is on for it.
func (n *nic) statistics() []counter {
	c := n.host.box.Counters(n.name)
	var pauses []counter
	var rxPauses, txPauses, drops uint64
	rows := []counter{{"rx_bytes", 0}, {"tx_bytes", 0}, {"rx_out_of_buffer", 0}} // the netdev's rows omit RDMA
	job := n.host.Ingress(n.name, n.host.Sender(n.name).Marking).Class
	for p, prio := range c.Prio {
		// The lab counts per traffic class; where priorities share one, credit the job's or the first.
		tc, sent := n.ets.prioTC[p], sim.QueueCounters{}
		if p == job || tc != n.ets.prioTC[job] && p == slices.Index(n.ets.prioTC[:], tc) {
			sent = c.Queue[tc]
		}
		name := func(format string) string { return strings.Replace(format, "%d", strconv.Itoa(p), 1) }
		rows = append(rows, counter{name("rx_prio%d_bytes"), prio.RxBytes}, counter{name("rx_prio%d_packets"), prio.RxBytes / 4096},
			counter{name("rx_prio%d_discards"), prio.RxDrops}, counter{name("tx_prio%d_bytes"), sent.TxBytes},
			counter{name("tx_prio%d_packets"), sent.TxPackets}, counter{name("rx_prio%d_buf_discard"), 0})
		rxPauses, txPauses, drops = rxPauses+prio.RxPause, txPauses+prio.TxPause, drops+prio.RxDrops
		if n.pauses(p) {
			pauses = append(pauses, counter{name("rx_prio%d_pause"), prio.RxPause}, counter{name("rx_prio%d_pause_duration"), prio.RxPauseMicros},
				counter{name("tx_prio%d_pause"), prio.TxPause}, counter{name("tx_prio%d_pause_duration"), prio.TxPauseMicros},
				counter{name("rx_prio%d_pause_transition"), prio.RxPause / 2})
		}
	}
	if n.rxPause || n.txPause {
		pauses = append(pauses, counter{"rx_global_pause", 0}, counter{"rx_global_pause_duration", 0},
			counter{"tx_global_pause", 0}, counter{"tx_global_pause_duration", 0})
	}
	return slices.Concat(rows, pauses, []counter{
		{"tx_vport_rdma_unicast_bytes", c.RDMA.TxBytes}, {"rx_crc_errors_phy", c.CRCErrors},
		{"tx_bytes_phy", c.TxBytes}, {"rx_bytes_phy", c.RxBytes}, {"rx_pause_ctrl_phy", rxPauses},
		{"tx_pause_ctrl_phy", txPauses}, {"rx_discards_phy", drops}, {"link_down_events_phy", c.Flaps},
		{"tx_pause_storm_warning_events", c.RDMA.StormWarnings}, {"tx_pause_storm_error_events", c.RDMA.StormErrors},
	})
}
