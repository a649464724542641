//go:build (amd64 || arm64) && !race

package cpu

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestMarkedHeapTakesNoMemoryAndKeepsItsMark(t *testing.T) {
	const size = 512 << 20
	var before, after syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	err := markHeap(size)
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	if grown := (after.Maxrss - before.Maxrss) << 10; grown > size/8 {
		t.Errorf("marking took %d MB", grown>>20)
	}
	if _, absent := os.Stat("/sys/kernel/mm/transparent_hugepage"); absent != nil {
		return // this kernel has no mark to keep
	}
	if err != nil {
		t.Fatal(err)
	}
	later := make([]byte, 4*markedPiece)
	if flags := flagsAt(t, reflect.ValueOf(&later[len(later)-1]).Pointer()); !slices.Contains(flags, "hg") {
		t.Errorf("a later allocation has the flags %v", flags)
	}
	runtime.KeepAlive(later)
}

func TestMarkingMoreThanTheKernelGivesIsAnError(t *testing.T) {
	if markHeap(1<<60) == nil {
		t.Error("no error")
	}
}

// flagsAt gives the flags of the mapping that holds an address. See proc_pid_smaps(5).
func flagsAt(t *testing.T, address uintptr) []string {
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	within := false
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x ", &start, &end); err == nil {
			within = start <= address && address < end
		} else if flags, ok := strings.CutPrefix(line, "VmFlags:"); ok && within {
			return strings.Fields(flags)
		}
	}
	return nil
}
