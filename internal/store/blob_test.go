package store_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestWritersOfOneBlobDoNotWaitForEachOther(t *testing.T) {
	s, blob := storetest.Open(t, storetest.Postgres(t)), testenv.Must(store.JSONBlob("shared"))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second) // ends the deadlock of a failure
	defer cancel()
	put := func(tx *store.Tx) error { return tx.PutBlobs(ctx, blob) }
	testenv.OK(t, s.Write(ctx, put))
	testenv.OK(t, s.Write(ctx, func(tx *store.Tx) error {
		testenv.OK(t, put(tx))
		return s.Write(ctx, put)
	}))
}

func TestFetchedSnapshotsNeedNoQuery(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s, ctx := storetest.Open(t, location), t.Context()
		config := func(i int) conf.Config {
			n := strconv.Itoa(i)
			return conf.Config{Facts: conf.Tree{"name": n}, Settings: conf.Tree{"mtu": n}, Derived: conf.Tree{"buffer": n}}
		}
		all := make([]store.Snapshot, store.FetchedAtOnce)
		testenv.OK(t, s.Write(ctx, func(tx *store.Tx) error {
			err := tx.PutFabric(ctx, &fabric.Fabric{Name: "pod"}, 0)
			for i := 0; err == nil && i < len(all); i++ {
				all[i], err = tx.PutSnapshot(ctx, store.NewReading("pod", "leaf"+strconv.Itoa(i), "nxos", "a test", config(i)))
			}
			return err
		}))
		_, err := s.Config(ctx, store.Snapshot{Facts: all[0].Facts, Settings: "absent", Derived: all[0].Derived})
		testenv.Equal(t, fail.KindOf(err), fail.NotFound)

		testenv.OK(t, s.Fetch(ctx, all))
		ended, cancel := context.WithCancel(ctx) // fails any query
		cancel()
		for i, snapshot := range all {
			testenv.Equal(t, testenv.Must(s.Config(ended, snapshot)), config(i))
		}
	})
}
