package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/audit/life"
	"github.com/lossless-fabric/lossless/internal/store/db"
)

// recent holds what most pages of a fabric need, and what takes long to decode in a large one.
// Each key changes with its content, so nothing has to be dropped when another server writes.
type recent struct {
	audits   *lru.Cache[string, *audit.Result]
	findings *lru.Cache[findingsVersion, knownFindings]
	// trees holds snapshots' contents, still compressed: a plan needs each twice, and its push again.
	trees *byteCache
}

// keptTreeBytes bounds the trees. Most take 1 or 2 KB.
const keptTreeBytes = 128 << 20

// byteCache keeps the values that were used last, up to a size in all.
type byteCache struct {
	*lru.Cache[string, []byte]
	room atomic.Int64
}

func newByteCache(size int64) *byteCache {
	c := &byteCache{}
	c.room.Store(size)
	c.Cache, _ = lru.NewWithEvict(math.MaxInt, func(_ string, value []byte) { c.room.Add(weight(value)) })
	return c
}

// weight includes the key and the cache's own entry.
func weight(value []byte) int64 { return int64(cap(value)) + 256 }

func (c *byteCache) keep(key string, value []byte) {
	if had, _ := c.ContainsOrAdd(key, value); had {
		return
	}
	c.room.Add(-weight(value))
	for more := true; more && c.room.Load() < 0; {
		_, _, more = c.RemoveOldest()
	}
}

// findingsVersion tells the states of a fabric's findings apart: only the end of an audit and pruning change them.
type findingsVersion struct {
	fabric string
	db.FindingsVersionRow
}

type knownFindings struct {
	records []life.Record
	lives   map[string]life.Life
}

func newRecent() (r recent) {
	const kept = 4
	r.audits, _ = lru.New[string, *audit.Result](kept) // fails only for a size below 1
	r.findings, _ = lru.New[findingsVersion, knownFindings](kept)
	r.trees = newByteCache(keptTreeBytes)
	return r
}

func cached[K comparable, V any](cache *lru.Cache[K, V], key K, read func() (V, error)) (V, error) {
	if v, ok := cache.Get(key); ok {
		return v, nil
	}
	v, err := read()
	if err == nil {
		cache.Add(key, v)
	}
	return v, err
}

// Audit returns the findings of an audit that is ready. They are shared: do not edit them.
func (s *Store) Audit(ctx context.Context, a AuditInfo) (*audit.Result, error) {
	return cached(s.recent.audits, a.result, func() (*audit.Result, error) { return GetJSON[*audit.Result](ctx, s, a.result) })
}

// Findings lists a fabric's open and resolved findings, the last changed first.
func (s *Store) Findings(ctx context.Context, fabricName string) ([]life.Record, error) {
	known, err := s.findings(ctx, fabricName)
	return slices.Clone(known.records), err
}

// Lives gives the history of each of a fabric's findings by its key. The map is shared: do not edit it.
func (s *Store) Lives(ctx context.Context, fabricName string) (map[string]life.Life, error) {
	known, err := s.findings(ctx, fabricName)
	return known.lives, err
}

func (s *Store) findings(ctx context.Context, fabricName string) (knownFindings, error) {
	version, err := s.q.FindingsVersion(ctx, text(fabricName))
	if err != nil {
		return knownFindings{}, err
	}
	return cached(s.recent.findings, findingsVersion{fabricName, version}, func() (knownFindings, error) {
		all, err := decodeAll[life.Record](s.q.ListFindings(ctx, text(fabricName)))
		slices.SortFunc(all, func(a, b life.Record) int {
			return cmp.Or(b.ChangedAt().Compare(a.ChangedAt()), b.Severity.Rank()-a.Severity.Rank(), strings.Compare(a.Key, b.Key))
		})
		lives := make(map[string]life.Life, len(all))
		for _, r := range all {
			lives[r.Key] = r.Life
		}
		return knownFindings{all, lives}, err
	})
}
