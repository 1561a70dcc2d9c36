package rollout

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/balance"
	"github.com/kubectl-fed/kubectl-fed/internal/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/status"
)

func (r *run) startBalancing(ctx context.Context, fleet []live.Target) {
	options := r.Balance
	options.Concurrency, options.AnyName, options.Paced = r.Concurrency, r.Adopt, options.Paced || r.Wait
	if options.Memory == nil && r.Wait {
		options.Memory = &balance.Memory{}
	}
	r.balancer = balance.New(r.Workloads, fleet, options)
	r.replan(ctx, r.Rollout == nil && !r.Unhurried && !r.Wait)
}

func (r *run) replan(ctx context.Context, mayShrink bool) {
	var chosen []string
	for _, m := range r.members {
		chosen = append(chosen, m.Name)
	}
	r.balancer.ObserveFor(ctx, chosen)
	r.plan = r.balancer.Plan(mayShrink)
}

// follow carries out the part of the plan that is not in a cluster's objects, and notes the rest.
func (r *run) follow(ctx context.Context, m *member) {
	for id, order := range r.plan.On(m.Name) {
		if order.Drained && order.Changes && !m.session.Failed() {
			m.session.Shrink(ctx, id, order.Path, order.Replicas)
		}
		if m.notes == nil {
			m.notes = map[manifest.ID]string{}
		}
		if note := cmp.Or(order.Unfinished, order.Note); note != "" || order.Changes || !strings.HasPrefix(m.notes[id], "adapted") {
			m.notes[id] = note
		}
	}
}

// settle moves replicas among the clusters that have been applied, a step at a
// time, until nothing more can move and all that can be Ready is.
func (r *run) settle(ctx context.Context, mayShrink bool) {
	active := func(m *member) bool { return m.ok() && !m.closed && r.balancer.Involves(m.Name) }
	members := where(r.members, active)
	if !r.Wait || len(members) == 0 {
		return
	}
	status.Poll(ctx, time.Now().Add(r.Timeout), func() bool {
		r.replan(ctx, mayShrink)
		var busy atomic.Bool
		r.each(where(members, active), func(m *member) {
			if objects := r.plan.Objects(m.Target); !slices.EqualFunc(objects, m.Objects, sameContent) {
				m.Objects = objects
				m.session.Again(ctx, objects)
			}
			r.follow(ctx, m)
			for id, order := range r.plan.On(m.Name) {
				if order.Changes || !order.Resting {
					busy.Store(true)
					m.Progress("waiting for the replicas of "+id.String(), 0, 0)
				}
			}
		})
		return !busy.Load()
	})
	r.each(where(members, active), func(m *member) { m.judge(m.waiter.Wait(ctx, time.Now().Add(settleGrace))) })
}

// settleGrace lets the pods that were just taken away go.
const settleGrace = 10 * time.Second

func sameContent(a, b *manifest.Object) bool { return a == b || reflect.DeepEqual(a.Object, b.Object) }
