package store

import (
	"path/filepath"
	"testing"

	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestAMomentKnowsOfAWriteBeforeItIsWaitedOn(t *testing.T) {
	s := testenv.Must(Open(t.Context(), filepath.Join(t.TempDir(), "lossless.db")))
	defer s.Close()
	passed := func(m Moment) bool {
		select {
		case <-m.changed:
			return true
		default:
			return false
		}
	}
	before := s.Moment()
	testenv.OK(t, s.Write(t.Context(), func(*Tx) error { return nil }))
	testenv.Equal(t, []bool{passed(before), passed(s.Moment())}, []bool{true, false})
}
