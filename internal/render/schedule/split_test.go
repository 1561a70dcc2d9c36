package schedule

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func weighted(weights ...int64) []Member {
	members := make([]Member, len(weights))
	for i, weight := range weights {
		members[i] = Member{Weight: weight, Max: Unbounded, Tie: TieFor(manifest.ID{Kind: "Deployment", Name: "web"}, fmt.Sprint(i))}
	}
	return members
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		total   int64
		members []Member
		want    string
	}{
		{12, weighted(3, 2, 1), "[6 4 2] <nil>"},
		{0, weighted(1, 1), "[0 0] <nil>"},
		{2, weighted(3, 1), "[1 1] <nil>"}, // 3/3 ties with 1/1, and fewer replicas wins.
		{12, []Member{{Weight: 3, Max: 4}, {Weight: 0, Min: 1, Max: 9}, {Weight: 1, Max: 99}}, "[4 1 7] <nil>"},
		{Unbounded, weighted(Unbounded, 1), "[2147483646 1] <nil>"},
		{Unbounded, weighted(1), "[2147483647] <nil>"},
		{3, []Member{{Weight: 1, Min: 2, Max: 9}, {Weight: 1, Min: 2, Max: 9}}, "[] the minimums add up to 4, more than the total of 3"},
		{3, []Member{{Weight: 1, Max: 2}, {Weight: 0, Max: 9}}, "[] the shares allow at most 2, less than the total of 3"},
	} {
		if got := fmt.Sprint(Split(c.total, c.members)); got != c.want {
			t.Errorf("Split(%d, %v) = %s, want %s", c.total, c.members, got, c.want)
		}
	}
}

func randomMembers(random *rand.Rand) []Member {
	weights := make([]int64, 1+random.IntN(7))
	scale := []int64{3, 10, Unbounded}[random.IntN(3)]
	for i := range weights {
		weights[i] = random.Int64N(scale)
	}
	members := weighted(weights...)
	for i := range members {
		members[i].Min = random.Int64N(3) * random.Int64N(3)
		if random.IntN(3) == 0 {
			members[i].Max = members[i].Min + random.Int64N(8)
		}
	}
	return members
}

// next is the rule as the docs state it, with exact fractions.
func next(members []Member, replicas []int64) int {
	best := -1
	priority := func(i int) *big.Rat { return big.NewRat(members[i].Weight, 2*replicas[i]+1) }
	for i, m := range members {
		if m.Weight == 0 || replicas[i] == m.Max {
			continue
		}
		if best < 0 {
			best = i
		} else if order := priority(i).Cmp(priority(best)); order > 0 || order == 0 &&
			(replicas[i] < replicas[best] || replicas[i] == replicas[best] && bytes.Compare(m.Tie[:], members[best].Tie[:]) > 0) {
			best = i
		}
	}
	return best
}

// Handing replicas out singly sums to the total, keeps the bounds and never takes one away.
func TestSplitEqualsHandingOutSinglyInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 300 {
		members := randomMembers(random)
		reversed := slices.Clone(members)
		slices.Reverse(reversed)
		want := make([]int64, len(members))
		for i, m := range members {
			want[i] = m.Min
		}
		for total, _ := Bounds(members); total < 40; total++ {
			got, err := Split(total, members)
			backwards, _ := Split(total, reversed)
			slices.Reverse(backwards)
			if err != nil || !slices.Equal(got, want) || !slices.Equal(backwards, want) {
				t.Fatalf("Split(%d, %v) = %v, %v, and %v in reverse; want %v", total, members, got, err, backwards, want)
			}
			i := next(members, want)
			if i < 0 {
				if _, err := Split(total+1, members); err == nil {
					t.Fatalf("Split(%d, %v) passed the bounds", total+1, members)
				}
				break
			}
			want[i]++
		}
	}
}

func BenchmarkSplitAMillionOverAThousand(b *testing.B) {
	weights := make([]int64, 1000)
	for i := range weights {
		weights[i] = int64(1 + i%7)
	}
	for members := weighted(weights...); b.Loop(); {
		if _, err := Split(1_000_000, members); err != nil {
			b.Fatal(err)
		}
	}
}
