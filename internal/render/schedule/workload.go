package schedule

import (
	"slices"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Workload is one object whose running replicas a Schedule splits.
type Workload struct {
	Total int64
	// Path is the field that holds the number.
	Path manifest.Path
	// Adaptive is nil for a static Schedule.
	Adaptive *Adaptive
	// Lone is set instead of Adaptive if only one part of an adaptive workload is known.
	Lone  *Lone
	Parts []Part
}

// Lone is the terms of a cluster that goes back to an earlier revision, when the other clusters' shares cannot be read.
type Lone struct {
	// Leaving is its static share in the revision that it leaves.
	Leaving int64
}

// Aim returns the site's static share, plus what it has taken on from other clusters. Those may still be down or full.
func (l Lone) Aim(total int64, s Site) int64 {
	takenOn := max(0, s.Current-l.Leaving)
	return max(s.Static, min(s.Static+takenOn, s.most(), total))
}

// Adaptive is how status feeds back into a split.
type Adaptive struct {
	UnschedulableAfter time.Duration
	Rebalance          bool
	// FailoverAfter is 0 for never.
	FailoverAfter time.Duration
	// FailbackAfter is 0 if there is only one tier.
	FailbackAfter time.Duration `json:",omitempty"`
}

// Part is a workload on one cluster.
type Part struct {
	Member
	Cluster string
	// Object has the Static number. On a Drained cluster it only names what may still run there.
	Object  *manifest.Object
	Static  int64
	Drained bool
}

// AnyAdaptive reports whether status feeds back into the split of one of some workloads.
func AnyAdaptive(workloads []*Workload) bool {
	return slices.ContainsFunc(workloads, func(w *Workload) bool { return w.Adaptive != nil })
}
