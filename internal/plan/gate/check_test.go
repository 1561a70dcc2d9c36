package gate

import (
	"math"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
)

func TestOutOfBounds(t *testing.T) {
	for want, samples := range map[string][]Sample{
		"":                                    {{Value: 0}, {Value: 1}},
		"there is no data":                    nil,
		"the value is NaN":                    {{Value: math.NaN()}},
		"the value is -0.5, below min 0":      {{Value: -0.5}},
		"the value of b is +Inf, above max 1": {{"a", 1}, {"b", math.Inf(1)}},
	} {
		if got := OutOfBounds(fleet.Query{Min: new(0.0), Max: new(1.0)}, samples); got != want {
			t.Errorf("%v: got %q, want %q", samples, got, want)
		}
	}
}
