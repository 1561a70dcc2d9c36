package gate

import (
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
)

func second(n int64) time.Time { return time.Unix(n, 0) }

func TestACheckPassesOnAGoodRunThatBeganAfterTheSoak(t *testing.T) {
	type run struct {
		began int64
		fault string
	}
	for name, c := range map[string]struct {
		runs           []run
		passed, failed bool
	}{
		"never run":                 {nil, false, false},
		"good during the soak":      {[]run{{10, ""}}, false, false},
		"good across its end":       {[]run{{59, ""}}, false, false},
		"good at its end":           {[]run{{60, ""}}, true, false},
		"bad within the limit":      {[]run{{10, ""}, {60, "bad"}}, false, false},
		"good, and then bad":        {[]run{{60, ""}, {70, "bad"}}, false, false},
		"good after two bad runs":   {[]run{{10, "bad"}, {60, "bad"}, {70, ""}}, true, false},
		"a third bad run, later on": {[]run{{10, "bad"}, {20, "bad"}, {30, ""}, {40, "bad"}}, false, true},
	} {
		trial, failure := Trial{Check: fleet.Check{FailureLimit: 2}}, ""
		for _, r := range c.runs {
			failure += trial.Add(second(r.began), second(r.began+2), r.fault)
		}
		if passed := trial.Passed(second(60)); passed != c.passed || (failure != "") != c.failed {
			t.Errorf("%s: passed is %t, with the failure %q", name, passed, failure)
		}
	}
}

func TestWhenACheckIsDue(t *testing.T) {
	for name, c := range map[string]struct {
		began, now int64
		want       bool
	}{
		"at first":                 {0, 1, true},
		"within the interval":      {10, 41, false},
		"after it":                 {10, 42, true},
		"when the soak ends":       {50, 60, true},
		"soon after the final run": {60, 63, false},
	} {
		trial := Trial{Check: fleet.Check{Interval: 30 * time.Second}}
		if c.began > 0 {
			trial.Add(second(c.began), second(c.began+2), "")
		}
		if got := trial.Due(second(c.now), second(60)); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
