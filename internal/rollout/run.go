// Package rollout runs an apply or a delete over many clusters, and decides what
// on one cluster has to wait for another.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/live"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Options are the user's choices for a run.
type Options struct {
	apply.Options
	Concurrency int
	Wait        bool
	Timeout     time.Duration
	Prune       bool
	// Approved, if not nil, is the dry run that the user confirmed. Nothing else is removed.
	Approved *report.Fleet
	// Bystanders are the fleet's clusters that were not chosen. One is read, and
	// never written, if an object is moving there.
	Bystanders []live.Target
}

// member is one chosen cluster during a run.
type member struct {
	live.Target
	session *apply.Session
	// health is what the wait saw last, in the order of the objects.
	health report.Cluster
}

type run struct {
	Options
	members []*member
}

// Run applies the files to every target. No cluster waits for another, except
// to prune.
func Run(ctx context.Context, targets []live.Target, options Options) report.Fleet {
	r := &run{Options: options}
	for _, target := range targets {
		r.members = append(r.members, &member{Target: target})
	}
	r.each(r.members, func(m *member) { r.apply(ctx, m) })
	r.prune(ctx)
	r.forgetVacant(ctx)
	return r.report()
}

func (r *run) each(members []*member, work func(*member)) {
	cluster.Each(members, r.Concurrency, func(_ int, m *member) { work(m) })
}

func (r *run) apply(ctx context.Context, m *member) {
	m.session = apply.Open(ctx, m.Target, r.Options.Options)
	m.session.Apply(ctx)
	if r.Wait && !m.session.Failed() {
		m.session.Checkpoint(ctx)
		m.health = m.session.Waiter().Wait(ctx, time.Now().Add(r.Timeout))
		m.session.Observe(m.health)
	}
	if r.Prune && len(m.session.Stale()) > 0 {
		m.session.Checkpoint(ctx)
		m.Progress("waiting for the other clusters before pruning", 0, 0)
		return
	}
	m.session.Hold("it is no longer in the files; --prune removes it")
	m.close(ctx)
}

func (m *member) close(ctx context.Context) {
	m.session.Close(ctx)
	m.Finish()
}

// forgetVacant keeps a cluster that was emptied from being missed when it leaves the files.
func (r *run) forgetVacant(ctx context.Context) {
	vacant := sets.New[string]()
	for _, m := range r.members {
		if m.session.Vacant() {
			vacant.Insert(m.Name)
		}
	}
	if len(vacant) > 0 && r.Fleet != nil {
		r.each(r.members, func(m *member) {
			m.session.ForgetVacant(ctx, vacant)
			m.Client.Disconnect()
		})
	}
}

func (r *run) report() report.Fleet {
	fleet := report.Fleet{Clusters: make([]report.Cluster, len(r.members))}
	for i, m := range r.members {
		fleet.Clusters[i] = m.report()
	}
	if r.Fleet != nil {
		for _, name := range sets.List(r.Fleet.Forget) {
			if !slices.ContainsFunc(r.members, func(m *member) bool { return m.session.Forgot(name) || m.session.Failed() }) {
				for i := range fleet.Clusters {
					fleet.Clusters[i].Warnings = append(fleet.Clusters[i].Warnings, fmt.Sprintf("--forget: the record lists no cluster %q", name))
				}
			}
		}
	}
	return fleet
}

func (m *member) report() report.Cluster {
	result := m.session.Report()
	if result.Error == "" {
		result.Error = m.health.Error
	}
	for i, seen := range m.health.Objects {
		object := &result.Objects[i]
		object.State, object.Ready, object.Desired = seen.State, seen.Ready, seen.Desired
		if seen.State != report.StateReady {
			object.Message = seen.Message
		}
	}
	return result
}

// Preflight dry-runs every change on every cluster. If one fails, it returns
// the result to show instead of a run.
func Preflight(ctx context.Context, targets []live.Target, options Options) (_ report.Fleet, passed bool) {
	options.DryRun, options.Wait = apply.DryRunServer, false
	result := Run(ctx, targets, options)
	if result.All(func(c report.Cluster) bool { return !c.Failed() }) {
		return result, true
	}
	for _, c := range result.Clusters {
		for i := range c.Objects {
			if object := &c.Objects[i]; object.Action.Changes() {
				object.Action, object.Message = report.Skipped, "the preflight failed, so nothing was written to any cluster"
			}
		}
	}
	return result, false
}
