// Package cpu shares the cores among bulk work, requests and the garbage collector.
package cpu

import "runtime"

var turns = make(chan struct{}, runtime.GOMAXPROCS(0))

// KeepSpare runs Go on more threads than there are cores, and than Turn lets compute. Go looks at the network
// only every 10 ms while all its threads are busy, and a request would wait for that at each trip to the store.
func KeepSpare() { runtime.GOMAXPROCS(cap(turns) + spareThreads) }

const spareThreads = 2

// Cores is how many goroutines can compute at once.
func Cores() int { return cap(turns) }

// Workers is how many goroutines keep the cores busy with work that waits for the store now and then.
func Workers() int { return cap(turns) + 1 }

// Turn waits until a core is free of other bulk work, and returns the function that frees it.
// Otherwise a request would queue behind each of hundreds of devices' replies being decoded.
// Hold a turn only while computing, and never take a second.
func Turn() (done func()) {
	turns <- struct{}{}
	return func() { <-turns }
}
