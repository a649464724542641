package cumulus

import (
	"errors"
	"strings"
	"testing"
)

func TestJSONNestsFortyDeepAtMost(t *testing.T) {
	for depth, want := range map[int]error{40: nil, 41: errTooLarge, 1000: errTooLarge} {
		if _, err := indexJSON([]byte(strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth))); !errors.Is(err, want) {
			t.Errorf("%d deep gives %v, not %v", depth, err, want)
		}
	}
}
