package cpu

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// spareHeap is the size in bytes up to which garbage may pile up beyond Go's default.
const spareHeap = 640 << 20

// CollectLess lets a small heap grow to five times its live size between collections, and a large
// one to 1.75 times. Reading and planning a fabric make much garbage and keep little.
func CollectLess() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	times := spareHeap / float64(max(live[0].Value.Uint64(), 1))
	debug.SetGCPercent(int(100 * (min(max(times, 1.75), 5) - 1)))
	// This runs again after the next collection. Holding a pointer keeps the object out of a shared block.
	runtime.AddCleanup(new(*byte), func(struct{}) { CollectLess() }, struct{}{})
}
