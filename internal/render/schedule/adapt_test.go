package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// running returns sites of equal weight that run the given numbers, all Ready.
func running(current ...int64) []Site {
	sites := make([]Site, len(current))
	for i, member := range weighted(slices.Repeat([]int64{1}, len(current))...) {
		sites[i] = Site{Member: member, Static: 20 / int64(len(current)), Current: current[i], Ready: current[i], Room: Unbounded}
	}
	return sites
}

func TestAdapt(t *testing.T) {
	with := func(sites []Site, change func([]Site)) []Site { change(sites); return sites }
	for name, c := range map[string]struct {
		total     int64
		sites     []Site
		rebalance bool
		want      string
	}{
		"a first apply":           {20, running(0, 0), false, "[10 10] 0"},
		"one is full":             {20, with(running(10, 10), func(s []Site) { s[0].Room = 8 }), false, "[8 12] 0"},
		"running replicas stay":   {20, running(8, 12), false, "[8 12] 0"},
		"growth toward weights":   {23, running(8, 12), false, "[11 12] 0"},
		"shrinking likewise":      {17, running(8, 12), false, "[8 9] 0"},
		"rebalance":               {20, running(8, 12), true, "[10 10] 0"},
		"no room anywhere":        {20, with(running(8, 12), func(s []Site) { s[0].Room, s[1].Room = 8, 8 }), true, "[8 12] 4"},
		"max holds":               {20, with(running(10, 10), func(s []Site) { s[0].Room, s[1].Max = 8, 11 }), false, "[9 11] 1"},
		"an unknown share stays":  {20, with(running(8, 0), func(s []Site) { s[1].Unknown = true }), true, "[8 0] 0"},
		"unknown on first apply":  {20, with(running(0, 0), func(s []Site) { s[0].Missing, s[1].Unknown = true, true }), false, "[10 0] 0"},
		"failover":                {20, with(running(8, 0), func(s []Site) { s[1].Unknown, s[1].Abandoned = true, true }), false, "[20 0] 0"},
		"surplus after a return":  {20, running(20, 10), false, "[10 10] 0"},
		"a drained one gives all": {20, with(running(10, 10), func(s []Site) { s[0].Member = Member{} }), false, "[0 20] 0"},
	} {
		if got := fmt.Sprint(Adapt(c.total, c.sites, c.rebalance)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// Each round is one look at the clusters: pods start where they fit, and a
// cluster's room is learnt when it is given too many.
func TestAdaptingSettlesAndKeepsWhatIsReady(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 2000 {
		members := randomMembers(random)
		least, most := Bounds(members)
		total, rebalance := min(least+random.Int64N(30), most), random.IntN(2) == 0
		sites, fits := make([]Site, len(members)), make([]int64, len(members))
		for i := range sites {
			fits[i] = random.Int64N(20)
			sites[i] = Site{Member: members[i], Current: random.Int64N(12), Room: Unbounded}
		}
		for round := 0; ; round++ {
			var ready, readyNext int64
			current := make([]int64, len(sites))
			for i := range sites {
				s := &sites[i]
				if s.Ready = min(s.Current, fits[i]); s.Current > fits[i] {
					s.Room = fits[i]
				}
				current[i], ready = s.Current, ready+s.Ready
			}
			targets, homeless := Adapt(total, sites, rebalance)
			next := Step(total, sites, targets, true)
			for i := range sites {
				readyNext += min(next[i], sites[i].Ready)
				if targets[i] < members[i].Min || targets[i] > members[i].most() {
					t.Fatalf("%v breaks the bounds of %+v", targets, sites)
				}
			}
			if sum(targets) != total || readyNext < min(ready, total) || round > 3*len(sites)+3 {
				t.Fatalf("round %d, total %d: %+v go to %v on the way to %v", round, total, sites, next, targets)
			}
			if slices.Equal(next, current) {
				if homeless == 0 && ready < total && !slices.ContainsFunc(sites, func(s Site) bool { return s.Min > s.Room }) {
					t.Fatalf("total %d: %+v rest with room left", total, sites)
				}
				break
			}
			for i := range sites {
				sites[i].Current = next[i]
			}
		}
	}
}

func TestStepKeepsReplicasWithDataUntilOthersAreReady(t *testing.T) {
	for name, c := range map[string]struct {
		readyHere, readyThere int64
		losesData, mayShrink  bool
		want                  int64
	}{
		"nothing is Ready anywhere": {0, 0, true, true, 3},
		"the same without data":     {0, 0, false, true, 0},
		"Ready only here":           {3, 0, true, true, 3},
		"too few are Ready":         {1, 1, true, true, 3},
		"one is Ready there":        {3, 1, true, true, 2},
		"all are Ready there":       {3, 3, true, true, 0},
		"shrinking is not allowed":  {0, 3, true, false, 3},
	} {
		sites := running(3, 3)
		sites[0].Ready, sites[1].Ready, sites[0].LosesData = c.readyHere, c.readyThere, c.losesData
		if got := Step(3, sites, []int64{0, 3}, c.mayShrink); !slices.Equal(got, []int64{c.want, 3}) {
			t.Errorf("%s: got %v, want [%d 3]", name, got, c.want)
		}
	}
}

func TestUncountedReplicasStayUntilOthersAreReady(t *testing.T) {
	for readyElsewhere, want := range map[int64]int64{2: 2, 4: 0} {
		sites := []Site{{Current: 2, Uncounted: true}, {Current: 4, Ready: readyElsewhere}}
		if got := Step(4, sites, []int64{0, 4}, true)[0]; got != want {
			t.Errorf("with %d Ready elsewhere, %d stay, want %d", readyElsewhere, got, want)
		}
	}
}
