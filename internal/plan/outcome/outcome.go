// Package outcome says how a run has gone on its clusters, and what follows from that: whether
// it may prune, whether another try can help, and whether it has succeeded.
package outcome

// Outcome is where a run stands on one cluster.
type Outcome int

// The outcomes.
const (
	// Due clusters are chosen, and have not been started.
	Due Outcome = iota
	// Unreachable clusters have not been started either, and are known not to answer.
	Unreachable
	Passed
	// Suspended and Frozen clusters were left alone, and so prove nothing.
	Suspended
	Frozen
	// HeldBack clusters prove nothing either: an app that this one waits for was left alone there.
	HeldBack
	// Failed means that another try may succeed.
	Failed
	// FailedForGood means that only other files can succeed.
	FailedForGood
)

// IsFailure reports whether the cluster was tried, and has failed.
func (o Outcome) IsFailure() bool { return o == Failed || o == FailedForGood }

// Cluster is what a run knows of one cluster.
type Cluster struct {
	Started   bool
	Suspended bool
	// Frozen is set if a Freeze has kept the run's changes off it.
	Frozen bool
	// HeldBack is set if an app that this one waits for was left alone there. That says nothing against the release.
	HeldBack bool
	// Failed is set if a read, a write or a hook has failed, or a wait, a soak or a check.
	Failed bool
	// Final is set if that failure is the files' fault, and not the cluster's or a colleague's.
	Final bool
	// NotReady is set if the run has waited, and some object is not Ready. That is no
	// failure for a workload whose replicas are going elsewhere.
	NotReady bool
	// RolledBack is set if the run has undone its own writes.
	RolledBack bool
	// Unfinished is set if a move, of an object or of replicas, could not be completed.
	Unfinished bool
}

// LeftAlone reports whether the run has passed the cluster over.
func (c Cluster) LeftAlone() bool { return c.Suspended || c.Frozen || c.HeldBack }

// Outcome sums the cluster up. A failure counts even if the cluster was suspended afterwards.
func (c Cluster) Outcome() Outcome {
	switch {
	case !c.Started:
		return Due
	case c.HeldBack:
		return HeldBack
	case c.Failed && c.Final:
		return FailedForGood
	case c.Failed:
		return Failed
	case c.Suspended:
		return Suspended
	case c.Frozen:
		return Frozen
	}
	return Passed
}

// WorthRetrying reports whether the cluster lacks something that another try at the same files may give it.
func (c Cluster) WorthRetrying() bool {
	if c.Suspended || c.Frozen || c.Outcome() == FailedForGood {
		return false
	}
	return c.HeldBack || c.Failed || c.NotReady || c.RolledBack || c.Unfinished
}

// Run is what a run knows of itself.
type Run struct {
	DryRun  bool
	InWaves bool
	// Halted is set if a wave has not passed, and Stopped if the user asked for no further one.
	Halted, Stopped bool
	Clusters        []Cluster
	// FailedElsewhere is set if the same rollout has failed on a cluster that is not in this run.
	FailedElsewhere bool
}

// Succeeded reports whether all that was asked for is done.
func (r Run) Succeeded() bool {
	if r.Halted {
		return false
	}
	for _, c := range r.Clusters {
		switch {
		case c.Failed, c.HeldBack:
			return false
		case c.LeftAlone():
			// A dry run only warns, so that a preflight does not hold up the other clusters.
			if !r.DryRun {
				return false
			}
		case c.NotReady, c.Unfinished:
			return false
		case !c.Started && !r.Stopped:
			return false
		}
	}
	return true
}

// PruneObstacle says why nothing may be pruned on any cluster, or is "". While a rollout
// can still fail or be undone, the old version may need what has left the files.
func (r Run) PruneObstacle() string {
	incomplete := r.Halted || r.Stopped || r.FailedElsewhere
	for _, c := range r.Clusters {
		incomplete = incomplete || c.Failed
	}
	if r.InWaves && incomplete {
		return "nothing is pruned until the whole rollout has succeeded"
	}
	return ""
}

// PruneObstacle says why nothing may be pruned on this cluster, or is "".
func (c Cluster) PruneObstacle() string {
	switch {
	case c.NotReady:
		return "not pruned, because this cluster is not Ready"
	case c.Failed, c.LeftAlone():
		return "not pruned, because something failed on this cluster"
	}
	return ""
}
