package cumulus

import "github.com/lossless-fabric/lossless/internal/lab/sim"

// showCounters has the columns of nv show interface X counters qos. The lab counts no received frames.
func showCounters(c sim.Counters) *node {
	return nest(obj(fields{
		"ingress-buffer-stats": table(8, func(i int) *node {
			return counts(count{"rx-buffer-discards", c.Prio[i].RxDrops}, count{"rx-shared-buffer-discards", 0})
		}),
		"egress-queue-stats": table(8, func(i int) *node {
			q := c.Queue[i]
			return counts(count{"tx-frames", q.TxPackets}, count{"tx-bytes", q.TxBytes}, count{"tx-uc-buffer-discards", q.Drops}, count{"wred-discards", 0})
		}),
		"pfc-stats": table(8, func(i int) *node {
			p := c.Prio[i]
			return counts(
				count{"rx-pause-frames", p.RxPause}, count{"rx-pause-duration", p.RxPauseMicros},
				count{"tx-pause-frames", p.TxPause}, count{"tx-pause-duration", p.TxPauseMicros},
			)
		}),
	}), "qos")
}

func showRoCECounters(c sim.Counters, p *policy) *node {
	priority := p.rocePriority()
	in, out, cnp := c.Prio[priority], c.Queue[p.queue[priority]], c.Queue[p.queue[cnpPriority]]
	var marks, otherBytes, otherDrops uint64
	for i := range 8 {
		marks += c.Queue[i].Marks
		if i != priority {
			otherBytes, otherDrops = otherBytes+c.Prio[i].RxBytes, otherDrops+c.Prio[i].RxDrops
		}
	}
	return obj(fields{
		"rx-stats": obj(fields{
			"rx-pfc-stats":      counts(count{"pause-packets", in.RxPause}, count{"pause-duration", in.RxPauseMicros}),
			"rx-roce-stats":     counts(count{"roce-bytes", in.RxBytes}, count{"no-buffer-discard", in.RxDrops}),
			"rx-non-roce-stats": counts(count{"non-roce-bytes", otherBytes}, count{"no-buffer-discard", otherDrops}),
		}),
		"tx-stats": obj(fields{
			"tx-pfc-stats": counts(count{"pause-packets", in.TxPause}, count{"pause-duration", in.TxPauseMicros}),
			"tx-ecn-stats": nest(num(marks), "ecn-marked-packets"),
			"tx-roce-stats": counts(
				count{"roce-bytes", out.TxBytes}, count{"roce-packets", out.TxPackets}, count{"tc-max-usage", out.Watermark},
				count{"buffer-max-usage", out.Watermark}, count{"unicast-no-buffer-discard", out.Drops},
			),
			"tx-cnp-stats": counts(
				count{"cnp-bytes", cnp.TxBytes}, count{"cnp-packets", cnp.TxPackets}, count{"tc-max-usage", cnp.Watermark},
				count{"unicast-no-buffer-discard", cnp.Drops},
			),
		}),
	})
}

// showWatchdog never says DEADLOCK: the lab counts storms but does not say when one is under way.
func (d *device) showWatchdog(name string, p port) *node {
	f := fields{"state": str(d.release.watchdogWord(p.watchdog))}
	if p.watchdog {
		c := d.box.Counters(name)
		f["status"] = table(8, func(i int) *node {
			return obj(fields{"status": str("OK"), "deadlock-count": num(c.Queue[i].Watchdog)})
		})
	}
	return obj(f)
}
