package fleet

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
)

// Splitter cuts a fleet into what each cluster's history keeps.
type Splitter struct {
	fleet *Fleet
	// all has every object of the fleet, without its namespace.
	all func() sets.Set[manifest.ID]
}

// NewSplitter returns one that does its work when it is first asked.
func NewSplitter(f *Fleet) Splitter {
	return Splitter{f, sync.OnceValue(func() sets.Set[manifest.ID] { return namesOn(f.Clusters...) })}
}

func namesOn(clusters ...*Cluster) sets.Set[manifest.ID] {
	names, seen := sets.New[manifest.ID](), sets.New[*manifest.Object]()
	for _, c := range clusters {
		for _, object := range c.Objects {
			if !seen.Has(object) {
				seen.Insert(object)
				names.Insert(object.ID().WithoutNamespace())
			}
		}
	}
	return names
}

// Part returns a fleet of one cluster, with its shares of the scheduled workloads.
func (s Splitter) Part(c *Cluster) *Fleet {
	alone := *c
	alone.Elsewhere = slices.SortedFunc(maps.Keys(s.all().Difference(namesOn(c))), manifest.ID.Compare)
	part := &Fleet{History: s.fleet.History, Clusters: []*Cluster{&alone}}
	for _, w := range s.fleet.Workloads {
		if i := slices.IndexFunc(w.Parts, func(p schedule.Part) bool { return p.Cluster == c.Name && !p.Drained }); i >= 0 {
			share := *w
			share.Parts = w.Parts[i : i+1]
			part.Workloads = append(part.Workloads, &share)
		}
	}
	return part
}

// JoinWorkloads puts together the workloads of some parts. One that lacks a share is left out.
func JoinWorkloads(parts []*Fleet) (whole []*schedule.Workload) {
	byName := map[manifest.ID]*schedule.Workload{}
	for _, part := range parts {
		for _, w := range part.Workloads {
			for _, share := range w.Parts {
				name := share.Object.ID().WithoutNamespace()
				if byName[name] == nil {
					byName[name] = &schedule.Workload{Total: w.Total, Path: w.Path, Adaptive: w.Adaptive}
					whole = append(whole, byName[name])
				}
				share.Cluster = part.Clusters[0].Name
				byName[name].Parts = append(byName[name].Parts, share)
			}
		}
	}
	return slices.DeleteFunc(whole, func(w *schedule.Workload) bool {
		var sum int64
		clusters := sets.New[string]()
		for _, share := range w.Parts {
			sum += share.Static
			clusters.Insert(share.Cluster)
		}
		return sum != w.Total || len(clusters) < len(w.Parts)
	})
}

// LoneShares returns the adaptive workloads of a part that are not among the whole ones, for a cluster that goes back to that
// part. Leaving returns the workloads of the revision that it leaves, if those are known.
func LoneShares(part *Fleet, whole []*schedule.Workload, leaving func() []*schedule.Workload) (lone []*schedule.Workload) {
	for _, w := range part.Workloads {
		share := w.Parts[0]
		share.Cluster = part.Clusters[0].Name
		if _, joined := shareLike(share, whole); joined || w.Adaptive == nil {
			continue
		}
		terms := &schedule.Lone{Leaving: share.Static}
		if left, known := shareLike(share, leaving()); known {
			terms.Leaving = left.Static
		}
		lone = append(lone, &schedule.Workload{Total: w.Total, Path: w.Path, Lone: terms, Parts: []schedule.Part{share}})
	}
	return lone
}

// shareLike finds the part that some workloads have for the same object on the same cluster.
func shareLike(share schedule.Part, workloads []*schedule.Workload) (_ schedule.Part, found bool) {
	for _, w := range workloads {
		for _, other := range w.Parts {
			if other.Cluster == share.Cluster && other.Object.ID() == share.Object.ID() {
				return other, true
			}
		}
	}
	return schedule.Part{}, false
}
