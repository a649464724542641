// Package cpu shares the cores among bulk work, requests and the garbage collector.
package cpu

import "runtime"

var turns = make(chan struct{}, runtime.GOMAXPROCS(0))

// Workers is how many goroutines keep the cores busy with work that waits for the store now and then.
func Workers() int { return runtime.GOMAXPROCS(0) + 1 }

// Turn waits until a core is free of other bulk work, and returns the function that frees it.
// Otherwise a request would queue behind each of hundreds of devices' replies being decoded.
// Hold a turn only while computing, and never take a second.
func Turn() (done func()) {
	turns <- struct{}{}
	return func() { <-turns }
}
