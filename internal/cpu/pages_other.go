//go:build !linux || !(amd64 || arm64) || race

package cpu

// UseHugePages does nothing here. The race detector would shadow each address with real memory.
func UseHugePages() {}
