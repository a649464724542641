// Package quickjson decodes large JSON texts, such as devices' replies. It accepts what encoding/json accepts, in
// one pass instead of two or three, and stops at the first error.
package quickjson

import (
	"github.com/go-json-experiment/json"
	v1 "github.com/go-json-experiment/json/v1"
)

var lenient = json.JoinOptions(v1.DefaultOptionsV1(), v1.ReportErrorsWithLegacySemantics(false))

// Unmarshal decodes data, which must hold one value.
func Unmarshal[T any](data []byte, out *T) error { return json.Unmarshal(data, out, lenient) }
