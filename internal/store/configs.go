package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
)

// Config returns a snapshot's contents.
func (s *Store) Config(ctx context.Context, of Snapshot) (c conf.Config, err error) {
	packed, err := s.packedTrees(ctx, of)
	if err != nil {
		return c, err
	}
	for tree, hash := range map[*conf.Tree]string{&c.Facts: of.Facts, &c.Settings: of.Settings, &c.Derived: of.Derived} {
		if packed[hash] == nil {
			return conf.Config{}, missing(sql.ErrNoRows, "stored content", hash)
		}
		if *tree, err = unpackTree(packed[hash]); err != nil {
			return conf.Config{}, err
		}
	}
	return c, nil
}

// ConfigOf returns the contents of the snapshot with that id.
func (s *Store) ConfigOf(ctx context.Context, id string) (conf.Config, error) {
	of, err := s.Snapshot(ctx, id)
	if err != nil {
		return conf.Config{}, err
	}
	return s.Config(ctx, of)
}

// FetchedAtOnce is the most snapshots that Fetch takes.
const FetchedAtOnce = 512

// Fetch gets the contents of many snapshots in one query, so that Config soon after needs none.
func (s *Store) Fetch(ctx context.Context, snapshots []Snapshot) error {
	_, err := s.packedTrees(ctx, snapshots...)
	return err
}

// packedTrees gives the snapshots' compressed trees by hash. One that is not stored is nil.
func (s *Store) packedTrees(ctx context.Context, snapshots ...Snapshot) (map[string][]byte, error) {
	packed := map[string][]byte{}
	var hashes []any // as database/sql takes them
	var marks []string
	for _, of := range snapshots {
		for _, hash := range []string{of.Facts, of.Settings, of.Derived} {
			if _, listed := packed[hash]; listed {
				continue
			}
			if packed[hash], _ = s.recent.trees.Get(hash); packed[hash] == nil {
				hashes, marks = append(hashes, hash), append(marks, "$"+strconv.Itoa(len(marks)+1))
			}
		}
	}
	if hashes == nil {
		return packed, nil
	}
	// sqlc has no list parameter that suits both databases.
	rows, err := s.reads.QueryContext(ctx, "SELECT hash, data FROM blobs WHERE hash IN ("+strings.Join(marks, ",")+")", hashes...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var hash string
		var data []byte
		if err := rows.Scan(&hash, &data); err != nil {
			return nil, err
		}
		packed[hash] = data
		s.recent.trees.keep(hash, data)
	}
	return packed, rows.Err()
}
