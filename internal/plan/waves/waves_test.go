package waves

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
)

// rolloutOf has the canary a and b, then c, then d.
func rolloutOf(canaryFailures int) *fleet.Rollout {
	return &fleet.Rollout{Waves: []fleet.Wave{
		{Name: "canary", Clusters: sets.New("a", "b"), MaxFailures: canaryFailures},
		{Name: "second", Clusters: sets.New("c")},
		{Name: "rest", Clusters: sets.New("d")},
	}}
}

// outcomesOf reads a letter for each of a to d. A dash leaves the cluster out.
func outcomesOf(letters string) Outcomes {
	meaning := map[rune]outcome.Outcome{
		'.': outcome.Due, 'u': outcome.Unreachable, 'p': outcome.Passed, 's': outcome.Suspended, 'h': outcome.HeldBack,
		'f': outcome.Failed, 'F': outcome.FailedForGood,
	}
	outcomes := Outcomes{}
	for i, letter := range letters {
		if letter != '-' {
			outcomes[string(rune('a'+i))] = meaning[letter]
		}
	}
	return outcomes
}

func describe(step Step) string {
	text := map[Action]string{Done: "done", Start: "start", Stop: "stop", Wait: "wait", Halt: "halt"}[step.Action]
	if step.Wave != nil {
		text += " " + step.Wave.Name
	}
	return strings.TrimSpace(text + " " + strings.Join(step.Clusters, ""))
}

func TestNext(t *testing.T) {
	for name, c := range map[string]struct {
		outcomes    string
		maxFailures int
		last, want  string
	}{
		"at first":                         {outcomes: "....", want: "start canary ab"},
		"the canary has passed":            {outcomes: "pp..", want: "start second c"},
		"all have passed":                  {outcomes: "pppp", want: "done"},
		"half of the canary is done":       {outcomes: "p...", want: "start canary b"},
		"the canary has failed":            {outcomes: "pf..", want: "wait canary"},
		"the canary has failed for good":   {outcomes: "pF..", want: "halt canary"},
		"a failure that is allowed":        {outcomes: "pF..", maxFailures: 1, want: "start second c"},
		"failures of both kinds add up":    {outcomes: "fF..", maxFailures: 1, want: "wait canary"},
		"a budget that is used up":         {outcomes: "F...", maxFailures: 1, want: "start canary b"},
		"a budget that is overdrawn":       {outcomes: "F...", want: "halt canary"},
		"a canary that is known down":      {outcomes: "u...", want: "wait canary"},
		"one that may be down":             {outcomes: "u...", maxFailures: 1, want: "start canary ab"},
		"a suspended canary":               {outcomes: "ss..", want: "wait canary"},
		"half of it suspended":             {outcomes: "sp..", want: "start second c"},
		"one suspended, the other failed":  {outcomes: "sf..", maxFailures: 1, want: "wait canary"},
		"a canary that is held back":       {outcomes: "hh..", want: "wait canary"},
		"half of it held back":             {outcomes: "hp..", want: "start second c"},
		"the last wave is suspended":       {outcomes: "ppps", want: "done"},
		"only the suspended one is chosen": {outcomes: "ss--", want: "done"},
		"the canary is not chosen":         {outcomes: "--..", want: "start second c"},
		"the last wave has failed":         {outcomes: "pppf", want: "wait rest"},
		"until the canary":                 {outcomes: "pp..", last: "canary", want: "stop canary"},
		"until a wave that is not chosen":  {outcomes: "pp-.", last: "second", want: "stop second"},
		"until the last one":               {outcomes: "pppp", last: "rest", want: "done"},
	} {
		if got := describe(Next(rolloutOf(c.maxFailures), outcomesOf(c.outcomes), c.last)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWithoutARolloutNoClusterWaitsForAnother(t *testing.T) {
	for outcomes, want := range map[string]string{"Fs.u": "start cd", "Fsfp": "done"} {
		if got := describe(Next(nil, outcomesOf(outcomes), "")); got != want {
			t.Errorf("%s: got %q, want %q", outcomes, got, want)
		}
	}
}

func TestNoWaveStartsBeforeEachEarlierOneHasProvedSomething(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rollout := rolloutOf(rapid.IntRange(0, 1).Draw(t, "maxFailures"))
		outcomes := outcomesOf(rapid.StringMatching(`[.upshfF-]{4}`).Draw(t, "outcomes"))
		step := Next(rollout, outcomes, "")
		if step.Action != Start {
			return
		}
		for _, wave := range rollout.Before(step.Wave.Name) {
			var seen []outcome.Outcome
			for name, result := range outcomes {
				if wave.Clusters.Has(name) {
					seen = append(seen, result)
				}
			}
			unfinished := slices.Contains(seen, outcome.Due) || slices.Contains(seen, outcome.Unreachable)
			leftAlone := slices.Contains(seen, outcome.Suspended) || slices.Contains(seen, outcome.HeldBack)
			untested := leftAlone && !slices.Contains(seen, outcome.Passed)
			failures := len(slices.DeleteFunc(slices.Clone(seen), func(o outcome.Outcome) bool { return !o.IsFailure() }))
			if unfinished || untested || failures > wave.MaxFailures {
				t.Fatal(describe(step), "after", wave.Name, fmt.Sprint(seen))
			}
		}
	})
}
