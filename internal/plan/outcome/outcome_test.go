package outcome

import "testing"

var (
	passed    = Cluster{Started: true}
	failed    = Cluster{Started: true, Failed: true}
	suspended = Cluster{Started: true, Suspended: true}
	crowded   = Cluster{Started: true, NotReady: true}
)

func TestWhatFollowsForOneCluster(t *testing.T) {
	for name, c := range map[string]struct {
		cluster         Cluster
		want            Outcome
		retried, pruned bool
	}{
		"passed":                     {passed, Passed, false, true},
		"failed":                     {failed, Failed, true, false},
		"failed for good":            {Cluster{Started: true, Failed: true, Final: true}, FailedForGood, false, false},
		"suspended":                  {suspended, Suspended, false, false},
		"suspended after it failed":  {Cluster{Started: true, Failed: true, Suspended: true}, Failed, false, false},
		"held back by another app":   {Cluster{Started: true, Failed: true, HeldBack: true}, HeldBack, true, false},
		"its replicas go elsewhere":  {crowded, Passed, true, false},
		"rolled back with its wave":  {Cluster{Started: true, RolledBack: true}, Passed, true, true},
		"a move was left unfinished": {Cluster{Started: true, Unfinished: true}, Passed, true, true},
	} {
		got, retried, pruned := c.cluster.Outcome(), c.cluster.WorthRetrying(), c.cluster.PruneObstacle() == ""
		if got != c.want || retried != c.retried || pruned != c.pruned {
			t.Errorf("%s: the outcome is %d, retried is %t and pruned %t", name, got, retried, pruned)
		}
	}
	if got := (Cluster{}).Outcome(); got != Due {
		t.Errorf("a cluster that was not started is %d", got)
	}
}

func TestWhatFollowsForARun(t *testing.T) {
	with := func(other Cluster) []Cluster { return []Cluster{passed, other} }
	for name, c := range map[string]struct {
		run               Run
		succeeded, prunes bool
	}{
		"all passed":               {Run{InWaves: true, Clusters: with(passed)}, true, true},
		"one failed":               {Run{Clusters: with(failed)}, false, true},
		"one failed in a rollout":  {Run{InWaves: true, Clusters: with(failed)}, false, false},
		"one failed in an earlier": {Run{InWaves: true, FailedElsewhere: true, Clusters: with(passed)}, true, false},
		"halted":                   {Run{InWaves: true, Halted: true, Clusters: with(passed)}, false, false},
		"stopped as asked":         {Run{InWaves: true, Stopped: true, Clusters: with(Cluster{})}, true, false},
		"one was never started":    {Run{Clusters: with(Cluster{})}, false, true},
		"one is suspended":         {Run{Clusters: with(suspended)}, false, true},
		"suspended in a dry run":   {Run{DryRun: true, Clusters: with(suspended)}, true, true},
		"failed in a dry run":      {Run{DryRun: true, Clusters: with(failed)}, false, true},
		"one is not Ready":         {Run{Clusters: with(crowded)}, false, true},
		"a move is unfinished":     {Run{Clusters: with(Cluster{Started: true, Unfinished: true})}, false, true},
	} {
		succeeded, prunes := c.run.Succeeded(), c.run.PruneObstacle() == ""
		if succeeded != c.succeeded || prunes != c.prunes {
			t.Errorf("%s: succeeded is %t, and prunes %t", name, succeeded, prunes)
		}
	}
}
