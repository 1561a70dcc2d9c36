package placement

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

func TestPicksAreStableAndEven(t *testing.T) {
	regions := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 2, 12)
	for seed := range 200 {
		var clusters []*Destination
		for i, region := range regions.Example(seed) {
			c := &Destination{Cluster: &spec.Cluster{}}
			c.Metadata = spec.Metadata{Name: fmt.Sprint("c", i), Labels: map[string]string{"region": region}}
			clusters = append(clusters, c)
		}
		spreadBy := []string{"", "region", "region"}[seed%3]
		order := func(clusters []*Destination) []*Destination {
			return ranked(clusters, fmt.Sprint("f", seed), "p", spreadBy)
		}
		all := order(clusters)
		if !slices.Equal(all, order(rapid.Permutation(clusters).Example(seed))) {
			t.Fatalf("seed %d: the order of the clusters changes the pick", seed)
		}
		for i := range clusters {
			fewer := order(slices.Delete(slices.Clone(clusters), i, i+1))
			for count := range clusters {
				if moved := sets.New(all[:count]...).Delete(fewer[:count]...); len(moved) > 1 {
					t.Fatalf("seed %d: without c%d, %d of %d picks move", seed, i, len(moved), count)
				}
			}
		}
		taken, most := map[string]int{}, 0
		for _, cluster := range all {
			value := cluster.Metadata.Labels[spreadBy]
			if taken[value]++; taken[value] < most {
				t.Fatalf("seed %d: %q waits while another value gets %d", seed, value, most)
			}
			most = taken[value]
		}
	}
}
