package rollout

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
)

// fakeCluster takes a second to apply. Its times count from the start of the wave.
type fakeCluster struct {
	breaksAt, unreadyUntil time.Duration
	suspendedAt            time.Duration
	soaked, stuck          bool

	name    string
	start   time.Time
	problem string
	calls   []string
}

func (c *fakeCluster) String() string            { return cmp.Or(c.name, "fake") }
func (c *fakeCluster) Progress(string, int, int) {}
func (c *fakeCluster) Problem() string           { return c.problem }
func (c *fakeCluster) Unsoaked() bool            { return !c.soaked }
func (c *fakeCluster) Pass(context.Context)      { c.calls = append(c.calls, "pass") }

func (c *fakeCluster) Close(context.Context) {}

func (c *fakeCluster) Facts() outcome.Cluster {
	suspended := c.suspendedAt > 0 && time.Since(c.start) >= c.suspendedAt
	return outcome.Cluster{Started: len(c.calls) > 0, Suspended: suspended, Failed: c.problem != ""}
}

func (c *fakeCluster) Apply(ctx context.Context) {
	c.calls = append(c.calls, "apply")
	if parallel.Sleep(ctx, time.Second) == nil {
		c.Look(ctx)
	}
}

func (c *fakeCluster) Look(context.Context) bool {
	if c.breaksAt > 0 && time.Since(c.start) >= c.breaksAt {
		c.problem = "broken"
	}
	return c.problem == "" && time.Since(c.start) >= c.unreadyUntil
}

func (c *fakeCluster) RollBack(context.Context) bool {
	c.calls = append(c.calls, "undo")
	return !c.stuck
}

func TestWave(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		wave               fleet.Wave
		clusters           []fakeCluster
		rollsBack          bool
		interruptAt, takes time.Duration
		calls, ending      string
	}{
		"all at once":                       {wave: fleet.Wave{MaxConcurrent: 2}, clusters: []fakeCluster{{}, {}}, takes: s, calls: "apply pass, apply pass", ending: "passed"},
		"a suspended cluster is not soaked": {wave: fleet.Wave{MaxConcurrent: 2, Soak: 5 * s}, clusters: []fakeCluster{{suspendedAt: 2 * s, breaksAt: 4 * s}, {}}, takes: 6 * s, calls: "apply, apply pass", ending: "passed"},
		"two at a time":                     {wave: fleet.Wave{MaxConcurrent: 2}, clusters: []fakeCluster{{}, {}, {}}, takes: 2 * s, calls: "apply pass, apply pass, apply pass", ending: "passed"},
		"a whole soak":                      {wave: fleet.Wave{Soak: 9500 * time.Millisecond}, clusters: []fakeCluster{{}}, takes: 10500 * time.Millisecond, calls: "apply pass", ending: "passed"},
		"soaked before":                     {wave: fleet.Wave{Soak: 9 * s}, clusters: []fakeCluster{{soaked: true}}, takes: s, calls: "apply pass", ending: "passed"},
		"one has yet to soak":               {wave: fleet.Wave{Soak: 9 * s}, clusters: []fakeCluster{{soaked: true}, {}}, takes: 11 * s, calls: "apply pass, apply pass", ending: "passed"},
		"not Ready at the end":              {wave: fleet.Wave{Soak: 9 * s}, clusters: []fakeCluster{{unreadyUntil: 15 * s}}, takes: 15 * s, calls: "apply pass", ending: "passed"},
		"breaks in the soak":                {wave: fleet.Wave{Soak: 9 * s}, clusters: []fakeCluster{{breaksAt: 4 * s}, {}}, takes: 4 * s, calls: "apply, apply", ending: "failed on fake: broken"},
		"breaks at the very end":            {wave: fleet.Wave{Soak: 9 * s}, clusters: []fakeCluster{{breaksAt: 10 * s}}, takes: 10 * s, calls: "apply", ending: "failed on fake: broken"},
		"breaks while another applies":      {clusters: []fakeCluster{{breaksAt: 2 * s}, {}}, takes: 2 * s, calls: "apply, apply", ending: "failed on fake: broken"},
		"only the started are undone":       {clusters: []fakeCluster{{}, {breaksAt: s}, {}}, rollsBack: true, takes: 2 * s, calls: "apply undo, apply undo, ", ending: "rolled back"},
		"partly undone":                     {clusters: []fakeCluster{{breaksAt: s, stuck: true}}, rollsBack: true, takes: s, calls: "apply undo", ending: "not everything was rolled back on fake"},
		"within maxFailures":                {wave: fleet.Wave{MaxFailures: 1}, clusters: []fakeCluster{{breaksAt: s}, {}}, rollsBack: true, takes: 2 * s, calls: "apply, apply pass", ending: "passed, within maxFailures; it failed on fake: broken"},
		"an interrupt undoes nothing":       {wave: fleet.Wave{Soak: 9 * s}, clusters: []fakeCluster{{}}, rollsBack: true, interruptAt: 2500 * time.Millisecond, takes: 2500 * time.Millisecond, calls: "apply", ending: "interrupted"},
		"an interrupt starts nothing":       {clusters: []fakeCluster{{}, {}}, interruptAt: s / 2, takes: s / 2, calls: "apply, ", ending: "interrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(c.interruptAt, time.Minute))
				defer cancel()
				start, ending := time.Now(), ""
				w := wave{
					Wave: new(c.wave), rollsBack: c.rollsBack, concurrency: 8,
					show: func(string) {}, announce: func(text string) { ending = text }, rebalance: func(context.Context) {},
				}
				w.MaxConcurrent = max(w.MaxConcurrent, 1)
				w.Clusters = sets.New[string]()
				for i, cluster := range c.clusters {
					cluster.start = start
					cluster.name = "fake" + strings.Repeat("+", i)
					w.Clusters.Insert(cluster.name)
					w.clusters = append(w.clusters, &cluster)
				}
				s := sequence{Options: Options{Rollout: &fleet.Rollout{Waves: []fleet.Wave{*w.Wave}}}, waves: []*wave{&w}}
				w.Wave = &s.Rollout.Waves[0]
				halted := s.run(ctx, func(w *wave) { w.run(ctx) }).reason()
				var calls []string
				for _, cluster := range w.clusters {
					calls = append(calls, strings.Join(cluster.(*fakeCluster).calls, " "))
				}
				if got := strings.Join(calls, ", "); got != c.calls || ending != c.ending || time.Since(start) != c.takes {
					t.Errorf("got %q and %q after %s, want %q and %q after %s", got, ending, time.Since(start), c.calls, c.ending, c.takes)
				}
				if (halted == "") != strings.HasPrefix(c.ending, "passed") {
					t.Errorf("halted: %q", halted)
				}
			})
		})
	}
}
