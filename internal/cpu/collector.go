package cpu

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// spareHeap is the size in bytes up to which garbage may pile up beyond Go's default.
const spareHeap = 640 << 20

// CollectLess sets how far the heap grows between collections. Reading and planning a fabric make
// much garbage and keep little.
func CollectLess() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(100 * (growth(live[0].Value.Uint64()) - 1)))
	// This runs again after the next collection. Holding a pointer keeps the object out of a shared block.
	runtime.AddCleanup(new(*byte), func(struct{}) { CollectLess() }, struct{}{})
}

// growth is how many times its live size a heap may reach. It keeps the server within 1 GB while that can
// be done. A fabric too large for that has a large server, where so tight a heap would cost a fifth of the CPU.
func growth(live uint64) float64 {
	if live > spareHeap {
		return 3
	}
	return min(max(spareHeap/float64(max(live, 1)), 1.75), 5)
}
