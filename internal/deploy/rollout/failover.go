package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/archive"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/balance"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/state"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// failOver comes before the first wave. A lost cluster fails its wave, and so could hold back or undo its own failover.
func (r *run) failOver(ctx context.Context) {
	r.each(r.members, func(m *member) { m.failOver(ctx) })
	if slices.ContainsFunc(r.members, func(m *member) bool { return len(m.failedOver) > 0 }) {
		r.observeReplicas(ctx, false)
	}
}

// failOver gives a cluster the replicas of a lost one in the version that it runs, which is no release. So neither
// a Freeze nor a wave holds it back. A reconciler, which takes turns, does that in its own balancing.
func (m *member) failOver(ctx context.Context) {
	r := m.run
	orders := r.orders.On(m.Name)
	grows := func(o *manifest.Object) bool { return orders[o.ID()].FailsOver }
	if r.Turn != nil || !slices.ContainsFunc(m.Objects, grows) {
		return
	}
	found, running, err := m.running(ctx)
	if err != nil {
		m.warnings = append(m.warnings, "no replica fails over to it ahead of the release, "+
			"since the revision that it runs cannot be read: "+err.Error())
		return
	}
	target := live.Target{Name: m.Name, Client: m.Client, Federation: m.Federation, UID: m.UID, Formerly: m.Formerly, Partial: true}
	target.Expect = func(now *snapshot.Snapshot) error {
		if state.Progressed(found, now.Record) {
			return errors.New("another run has changed this cluster meanwhile; run again")
		}
		return nil
	}
	for _, object := range where(running, grows) {
		order := orders[object.ID()]
		if content, err := order.Path.With(object.Object, order.Replicas); err == nil {
			target.Objects = append(target.Objects, object.WithContent(content))
		}
	}
	// A wave does its own waiting.
	options := apply.Options{DryRun: r.DryRun, Runner: r.Runner, Timeout: r.Timeout, Wait: r.Wait && m.wave == nil, Repairs: true}
	result := Run(ctx, []live.Target{target}, Options{Options: options, Concurrency: 1}).Clusters[0]
	for _, object := range result.Objects {
		if object.Action.Changes() {
			m.failedOver = append(m.failedOver, object.ID())
			m.warnings = append(m.warnings, object.ID().String()+" fails over to it in the version that it runs: "+
				balance.Replicas(orders[object.ID()].Replicas))
		}
	}
	if failure := failureIn(result); failure != "" {
		m.warnings = append(m.warnings, "the failover to it failed: "+failure)
	}
}

// running reads the cluster's record, and the objects of the last revision that was carried out whole.
func (m *member) running(ctx context.Context) (*record.Record, []*manifest.Object, error) {
	read, err := facts.Read(ctx, m.Target, nil, facts.Options{})
	if err != nil {
		return nil, nil, err
	}
	now := state.Of(read.Record)
	stored, err := archive.Archive{Client: m.Client, Federation: cmp.Or(read.Archived, m.Federation)}.Read(ctx, now.Running)
	switch {
	case err == nil:
		return read.Record, stored.Clusters[0].Objects, nil
	case now.Runs(m.Revision, m.Release):
		// The cluster keeps no history, but the files say the same.
		return read.Record, m.Objects, nil
	}
	return nil, nil, err
}

// addFailedOver keeps a workload that was scaled up ahead of its wave from being shown as unchanged.
func (m *member) addFailedOver(result *report.Cluster) {
	for i, object := range result.Objects {
		if object.Action == report.Unchanged && slices.Contains(m.failedOver, object.ID()) {
			result.Objects[i].Action = report.Configured
		}
	}
}
