//go:build (amd64 || arm64) && !race

package cpu

import (
	"bytes"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
)

// UseHugePages asks Linux for huge pages under the heap, where it gives them only on request, as Ubuntu does.
// Go never asks, and with small pages the same work takes about a tenth longer in a virtual machine.
var UseHugePages = sync.OnceFunc(func() {
	pages, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	overcommit, _ := os.ReadFile("/proc/sys/vm/overcommit_memory")
	var machine syscall.Sysinfo_t
	switch {
	case !bytes.Contains(pages, []byte("[madvise]")), strings.Contains(os.Getenv("GODEBUG"), "disablethp=1"):
	case bytes.HasPrefix(overcommit, []byte("2")), os.Getenv("GOMEMLIMIT") != "": // these count unused addresses as memory
	case syscall.Sysinfo(&machine) == nil:
		_ = markHeap(int(min(machine.Totalram*uint64(machine.Unit)/4, mostMarked))) // small pages work too
	}
})

const (
	mostMarked = 4 << 30
	// markedPiece bounds what Go may clear, and so touch: it clears all of a piece that begins in used memory.
	markedPiece = 16 << 20
)

// markHeap grows the heap by so many bytes of addresses, marks them and frees them. That takes no
// memory, and the mark stays when Go uses them again.
func markHeap(size int) error {
	// Go would end the process if a limit refused the addresses.
	trial, err := syscall.Mmap(-1, 0, 2*size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return err
	}
	if err := syscall.Munmap(trial); err != nil {
		return err
	}
	defer debug.FreeOSMemory()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	pieces := make([][]byte, size/markedPiece)
	for i := 0; err == nil && i < len(pieces); i++ {
		pieces[i] = make([]byte, markedPiece)
		err = syscall.Madvise(pieces[i], syscall.MADV_HUGEPAGE)
	}
	runtime.KeepAlive(pieces)
	return err
}
