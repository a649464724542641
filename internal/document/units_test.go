package document

import "testing"

func TestQuantity(t *testing.T) {
	type split struct {
		value float64
		unit  string
	}
	good := map[string]split{"150 kB": {150, "kb"}, "1.6T": {1.6, "t"}, "7%": {7, "%"}, "400\tGb/s": {400, "gb/s"}, "007": {7, ""}}
	for text, want := range good {
		if value, unit, ok := Quantity(" " + text + "\n"); !ok || (split{value, unit}) != want {
			t.Errorf("%q reads as %v %q, %t", text, value, unit, ok)
		}
	}
	for _, text := range []string{"", "m", ".5m", "5.", "1.2.3", "-1", "+1", "1e3", "0x10", "1_000", "1,5", "5 k b", "inf", "1234567890123"} {
		if value, unit, ok := Quantity(text); ok {
			t.Errorf("%q reads as %v %q", text, value, unit)
		}
	}
}
