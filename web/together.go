package web

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync"
)

// together runs a page's reads side by side, and returns the error of the first listed that failed.
// While a rollout fills the cores, each trip to the store waits for one, and a row of them adds up.
func together(reads ...func() error) error {
	errs := make([]error, len(reads))
	var running sync.WaitGroup
	for i, read := range reads {
		running.Go(func() {
			// Outside the request's own goroutine, a panic would end the server.
			defer func() {
				if p := recover(); p != nil {
					errs[i] = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
				}
			}()
			errs[i] = read()
		})
	}
	running.Wait()
	return cmp.Or(errs...)
}
