package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/quickjson"
	"github.com/lossless-fabric/lossless/internal/store/db"
)

// Neither fails without options that could be wrong.
var (
	packer, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	unpacker, _ = zstd.NewReader(nil)
)

// Blob is content and its SHA-256. Make it before the transaction that stores it: encoding takes time.
type Blob struct {
	Hash  string
	plain []byte
}

func newBlob(plain []byte) Blob {
	sum := sha256.Sum256(plain)
	return Blob{Hash: hex.EncodeToString(sum[:]), plain: plain}
}

// JSONBlob encodes a value for PutBlobs.
func JSONBlob[T any](v T) (Blob, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return Blob{}, fmt.Errorf("encode %T: %w", v, err)
	}
	return newBlob(data), nil
}

// MinRetention is far longer than a blob counts as just put, so that Prune leaves one that is being reused.
const (
	MinRetention = 10 * time.Minute
	justPut      = time.Minute
)

// PutBlobs stores content, once however often it is put. A blob's time is renewed unless it was just
// put: renewing locks its row, and the pushes that share it would each wait for the other's commit.
func (tx *Tx) PutBlobs(ctx context.Context, blobs ...Blob) error {
	for _, b := range blobs {
		put := db.PutBlobParams{Hash: b.Hash, Data: packer.EncodeAll(b.plain, nil), CreatedAt: now(), FreshAfter: now() - justPut.Milliseconds()}
		if err := tx.q.PutBlob(ctx, put); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) blob(ctx context.Context, hash string) ([]byte, error) {
	data, err := r.q.GetBlob(ctx, hash)
	if err != nil {
		return nil, missing(err, "stored content", hash)
	}
	return unpacker.DecodeAll(data, nil)
}

// GetJSON reads what JSONBlob encoded.
func GetJSON[T any](ctx context.Context, s *Store, hash string) (v T, err error) {
	data, err := s.blob(ctx, hash)
	if err != nil {
		return v, err
	}
	return decode[T](data)
}

// unpacked holds buffers for trees' texts, which DecodeTree copies.
var unpacked sync.Pool

func unpackTree(packed []byte) (_ conf.Tree, err error) {
	data, ok := unpacked.Get().(*[]byte)
	if !ok {
		data = new([]byte)
	}
	defer unpacked.Put(data)
	if *data, err = unpacker.DecodeAll(packed, (*data)[:0]); err != nil {
		return nil, err
	}
	return conf.DecodeTree(*data)
}

func decode[T any, Text string | []byte](data Text) (v T, err error) {
	if err := quickjson.Unmarshal([]byte(data), &v); err != nil {
		return v, fmt.Errorf("read a stored %T: %w", v, err)
	}
	return v, nil
}

// encode is for the store's own types, which hold nothing that JSON cannot.
func encode[T any](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("store: encode %T: %v", v, err))
	}
	return string(data)
}

func pack[T any](v T) []byte { return packer.EncodeAll([]byte(encode(v)), nil) }

func unpack[T any](data []byte) (v T, err error) {
	if data, err = unpacker.DecodeAll(data, nil); err != nil {
		return v, fmt.Errorf("read a stored %T: %w", v, err)
	}
	return decode[T](data)
}
