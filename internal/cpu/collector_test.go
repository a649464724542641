package cpu

import "testing"

func TestAHeapStaysNearItsSpareUntilItOutgrowsIt(t *testing.T) {
	const mb = 1 << 20
	for live, want := range map[uint64]float64{0: 5, 64 * mb: 5, 320 * mb: 2, 600 * mb: 1.75, 1000 * mb: 3} {
		if got := growth(live); got != want {
			t.Errorf("a heap of %d MB may grow %v times, not %v", live/mb, got, want)
		}
	}
}
