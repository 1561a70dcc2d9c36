// Package history reads the revisions of a federation from its clusters, and turns them back into what an apply needs.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/archive"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/state"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// Cluster is one cluster with its record.
type Cluster struct {
	live.Target
	// Record is empty if there is none.
	Record *record.Record
	Err    error
	// archived is as in facts.Cluster. If it is zero, the history is under the target's own name.
	archived record.FederationID
}

// Read reads the records. A target that accepts any name takes the one that its record gives it.
func Read(ctx context.Context, targets []live.Target, concurrency int) []Cluster {
	clusters := make([]Cluster, len(targets))
	parallel.Each(targets, concurrency, func(i int, target live.Target) {
		target.Progress("reading", 0, 0)
		defer target.Finish()
		read, err := facts.Read(ctx, target, nil, facts.Options{})
		c := Cluster{Target: target, Record: &record.Record{}, Err: err}
		if err == nil && read.Record != nil {
			c.Record = read.Record
			c.archived = read.Archived
			if target.AnyName {
				c.Name = read.Record.Cluster
			}
		}
		clusters[i] = c
	})
	return clusters
}

// Unread returns why some of the clusters could not be read, or nil.
func Unread(clusters []Cluster) (errs error) {
	for _, c := range clusters {
		if c.Err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s: %w", c.Name, c.Err))
		}
	}
	return errs
}

// Histories returns those of the clusters that have one.
func Histories(clusters []Cluster) (histories []revisions.Cluster) {
	for _, c := range clusters {
		if len(c.Record.History) > 0 {
			histories = append(histories, revisions.Cluster{Name: c.Name, History: c.Record.History})
		}
	}
	return histories
}

func (c Cluster) archive() archive.Archive {
	return archive.Archive{Client: c.Client, Federation: cmp.Or(c.archived, c.Federation)}
}

// Back returns the target of a run that takes the cluster to one of its revisions.
func (c Cluster) Back(ctx context.Context, to record.Revision) (live.Target, error) {
	target := c.Target
	part, err := c.archive().Read(ctx, to)
	if err != nil {
		return target, err
	}
	wanted := part.Clusters[0]
	wanted.Name = c.Name
	wanted.Revision = to.ID
	wanted.Release = to.Release
	wanted.Vars.Found = c.Record.Vars
	back := func(read *facts.Cluster, earlier release.State) (_ release.State, err error) {
		next := read.Releases[earlier.ID].Back(earlier, func() (runs bool) {
			runs, err = read.Runs(ctx, earlier.Members())
			return runs
		})
		return next, err
	}
	err = RestoreReleases(ctx, target, wanted, back)
	target.Want(wanted)
	target.Part = func() *fleet.Fleet { return part }
	target.ReturnsTo = to.Origin()
	target.UnmarkedSince = c.Record.History.UnmarkedSince(to.ID)

	leaving := state.Of(c.Record).Wanted
	target.Files = leaving.Files
	target.Undoes = cmp.Or(leaving.Undoes, leaving.ID)
	if target.Undoes == to.ID && leaving.Origin() != to.Origin() {
		// It returns to what the files gave.
		target.Undoes = leaving.ID
	}
	target.Expect = func(seen *snapshot.Snapshot) error {
		if seen.Record == nil || seen.Record.History.Newest().Number != c.Record.History.Newest().Number {
			return errors.New("another run has changed this cluster since its history was read; run again")
		}
		return nil
	}
	return target, err
}

// AsItIs returns the target of a cluster that is only read, for the objects and the replicas that it
// has. Its Part is nil if those are not known.
func (c Cluster) AsItIs(ctx context.Context) live.Target {
	target := c.Target
	target.Part = nil
	if part, err := c.archive().Read(ctx, state.Of(c.Record).Wanted); err == nil {
		part.Clusters[0].Name = c.Name
		target.Want(part.Clusters[0])
		target.Part = func() *fleet.Fleet { return part }
	}
	return target
}

// LoneShares is fleet.LoneShares for a target that Back has returned.
func (c Cluster) LoneShares(ctx context.Context, back live.Target, whole []*schedule.Workload) []*schedule.Workload {
	return fleet.LoneShares(back.Part(), whole, func() []*schedule.Workload {
		leaving, err := c.archive().Read(ctx, state.Of(c.Record).Wanted)
		if err != nil {
			// Then all that the cluster runs beyond its earlier share counts as taken on, and stays.
			return nil
		}
		for _, w := range leaving.Workloads {
			w.Parts[0].Cluster = c.Name
		}
		return leaving.Workloads
	})
}

// RestoreReleases joins a cluster's stored releases with what the cluster has of them now. Next gives each one's state.
func RestoreReleases(
	ctx context.Context, target live.Target, wanted *fleet.Cluster, next func(*facts.Cluster, release.State) (release.State, error),
) error {
	if len(wanted.Releases) == 0 {
		return nil
	}
	var ids []release.ID
	for _, r := range wanted.Releases {
		ids = append(ids, r.ID)
	}
	read, err := facts.Read(ctx, target, ids, facts.Options{})
	if err != nil {
		return err
	}
	for i := range wanted.Releases {
		r := &wanted.Releases[i]
		if r.State, err = next(read, r.State); err != nil {
			return err
		}
		r.Found = read.Releases[r.ID].For(r.State).WithoutPackage()
		if stored := r.Found.Stored; stored != nil {
			wanted.Masked = append(wanted.Masked, stored.Masked...)
		}
	}
	return nil
}

// Names returns those of the clusters that were read, and of the others.
func Names(clusters []Cluster) (read, unread sets.Set[string]) {
	read, unread = sets.New[string](), sets.New[string]()
	for _, c := range clusters {
		if c.Err == nil {
			read.Insert(c.Name)
		} else {
			unread.Insert(c.Name)
		}
	}
	return read, unread
}
