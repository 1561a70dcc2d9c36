package rollout

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
)

// checkedCluster has one check, which fails in some of its runs.
type checkedCluster struct {
	fakeCluster
	trial   gate.Trial
	failing []int
	// runs are the seconds at which it ran.
	runs []int
}

func (c *fakeCluster) Check(context.Context, time.Time) bool { return true }

func (c *checkedCluster) Check(_ context.Context, soakEnd time.Time) bool {
	if now := time.Now(); c.trial.Due(now, soakEnd) {
		c.runs = append(c.runs, int(now.Sub(c.start).Seconds()))
		fault := ""
		if slices.Contains(c.failing, len(c.runs)) {
			fault = "bad"
		}
		c.problem = c.trial.Add(now, now, fault)
	}
	return c.trial.Passed(soakEnd)
}

func TestChecksInAWave(t *testing.T) {
	for name, c := range map[string]struct {
		soak    time.Duration
		limit   int
		failing []int
		soaked  bool
		want    string
	}{
		"once without a soak":          {want: "[1] [apply pass]"},
		"at intervals, and at the end": {soak: 10 * time.Second, want: "[1 5 9 11] [apply pass]"},
		"fails in the soak":            {soak: 10 * time.Second, failing: []int{2}, want: "[1 5] [apply undo]"},
		"fails at the end":             {soak: 10 * time.Second, failing: []int{4}, want: "[1 5 9 11] [apply undo]"},
		"a tolerated end is no pass":   {soak: 10 * time.Second, limit: 1, failing: []int{4}, want: "[1 5 9 11 15] [apply pass]"},
		"failures add up":              {soak: 10 * time.Second, limit: 1, failing: []int{1, 3}, want: "[1 5 9] [apply undo]"},
		"never passes":                 {limit: 2, failing: []int{1, 2, 3}, want: "[1 5 9] [apply undo]"},
		"passed before":                {soaked: true, failing: []int{1}, want: "[] [apply pass]"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				check := fleet.Check{Interval: 4 * time.Second, FailureLimit: c.limit}
				cluster := &checkedCluster{fakeCluster: fakeCluster{start: time.Now(), soaked: c.soaked}, trial: gate.Trial{Check: check}, failing: c.failing}
				w := wave{
					Wave:     &fleet.Wave{Clusters: sets.New("fake"), Soak: c.soak, MaxConcurrent: 1, Checks: map[string][]fleet.Check{"fake": {check}}},
					clusters: []waveCluster{cluster}, rollsBack: true, concurrency: 1,
					show: func(string) {}, announce: func(string) {}, rebalance: func(context.Context) {},
				}
				w.run(t.Context())
				if got := fmt.Sprint(cluster.runs, cluster.calls); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		})
	}
}
