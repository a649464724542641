package cpu

import (
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// pausePerWaiting is the time between two starts, for each goroutine that waits for a core.
	pausePerWaiting = 250 * time.Microsecond
	// longestPause keeps 50 starts a second going, whatever else holds the cores.
	longestPause = 20 * time.Millisecond
)

var starts struct {
	sync.Mutex
	// pause shrinks slowly, since a start's load comes only with the device's replies.
	pause time.Duration
}

// AwaitSlack spaces out the starts of work on devices while the cores are behind. Go serves goroutines in
// turn, so with hundreds of logins ready to run, a person's request would wait behind them at every step.
func AwaitSlack() {
	starts.Lock()
	defer starts.Unlock()
	ready := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(ready)
	waiting := time.Duration(min(ready[0].Value.Uint64(), 1<<20)) / time.Duration(cap(turns))
	starts.pause = min(max(waiting*pausePerWaiting, starts.pause*9/10), longestPause)
	time.Sleep(starts.pause)
}
