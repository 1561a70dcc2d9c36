package gate

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func sighting(state report.State, desired int64) Sighting {
	return Sighting{Object: report.Object{APIVersion: "apps/v1", Kind: "Deployment", Name: "web", State: state, Desired: &desired}, Ready: state == report.StateReady}
}

func TestSoak(t *testing.T) {
	up, down, unread := sighting(report.StateReady, 2), sighting(report.StateProgressing, 2), sighting(report.StateUnknown, 2)
	grown := func(n int64) Sighting { return sighting(report.StateProgressing, n) }
	restarted := func(pod types.UID, n int32) Sighting {
		seen := up
		seen.Crashes.Restarts = map[types.UID]int32{pod: n}
		return seen
	}
	looping := up
	looping.Crashes.Looping = "in CrashLoopBackOff"
	// Looks are a second apart, and only the last may fail.
	for name, c := range map[string]struct {
		looks []Sighting
		want  string
	}{
		"steady":                   {[]Sighting{up, up, up}, ""},
		"one eviction":             {[]Sighting{up, down, down, down, up}, ""},
		"two evictions":            {[]Sighting{up, down, up, up, up, down, up}, ""},
		"growing again and again":  {[]Sighting{up, grown(3), sighting(report.StateReady, 3), grown(4), sighting(report.StateReady, 4), grown(5)}, ""},
		"unreadable now and then":  {[]Sighting{up, unread, up, unread, up, unread, up}, ""},
		"restarts before the soak": {[]Sighting{up, restarted("a", 5), restarted("a", 5), restarted("b", 0)}, ""},
		"one restart":              {[]Sighting{restarted("a", 0), restarted("a", 1)}, ""},
		"never Ready again":        {[]Sighting{up, down, down, down, down}, "is Progressing"},
		"unreadable for good":      {[]Sighting{up, unread, unread, unread, unread}, "is Unknown"},
		"failed":                   {[]Sighting{up, sighting(report.StateFailed, 2)}, "is Failed"},
		"flapping":                 {[]Sighting{up, down, up, down, up, down}, "3 times"},
		"a crash loop":             {[]Sighting{up, looping}, "CrashLoopBackOff"},
		"crashing between looks":   {[]Sighting{restarted("a", 0), restarted("a", 1), restarted("b", 1)}, "keeps crashing"},
		"crashing while unread":    {[]Sighting{restarted("a", 0), up, restarted("a", 2)}, "keeps crashing"},
	} {
		soak, other := Soak{Recovery: 3 * time.Second}, up
		other.Name = "other"
		for i, seen := range c.looks {
			failure, ready := soak.Look(time.Unix(int64(i), 0), []Sighting{seen, other})
			fails := i == len(c.looks)-1 && c.want != ""
			if (failure != "") != fails || fails && !strings.Contains(failure, c.want) || ready != (seen.Ready && !fails) {
				t.Errorf("%s, look %d: got %q, ready %t", name, i, failure, ready)
			}
		}
	}
}
