package conf

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const encodingHeader = "lossless-tree 1\n"

var (
	escaper   = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "=", `\e`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\e`, "=")
)

// Encode writes the tree as a version line and sorted path=value lines. Equal trees give equal bytes.
func (t Tree) Encode() []byte {
	var b bytes.Buffer
	size := len(encodingHeader)
	for p, v := range t {
		size += len(p) + len(v) + len("=\n")
	}
	b.Grow(size)
	b.WriteString(encodingHeader)
	for _, p := range t.Paths() {
		b.WriteString(escape(string(p)))
		b.WriteByte('=')
		b.WriteString(escape(t[p]))
		b.WriteByte('\n')
	}
	return b.Bytes()
}

// Hash is the SHA-256 of Encode, in hex.
func (t Tree) Hash() string {
	sum := sha256.Sum256(t.Encode())
	return hex.EncodeToString(sum[:])
}

// DecodeTree reads what Encode wrote.
func DecodeTree(data []byte) (Tree, error) {
	body, ok := strings.CutPrefix(string(data), encodingHeader)
	if !ok {
		return nil, errors.New("stored configuration is not in a format that this version reads")
	}
	t := make(Tree, strings.Count(body, "\n"))
	escaped := strings.Contains(body, `\`)
	for line := range strings.Lines(body) {
		p, v, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		if !ok {
			return nil, fmt.Errorf("stored configuration has a damaged line: %q", line)
		}
		if escaped {
			p, v = unescape(p), unescape(v)
		}
		t[Path(p)] = v
	}
	return t, nil
}

func escape(s string) string {
	if strings.IndexByte(s, '\\') < 0 && strings.IndexByte(s, '\n') < 0 && strings.IndexByte(s, '=') < 0 {
		return s
	}
	return escaper.Replace(s)
}

func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return unescaper.Replace(s)
}
