package together

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/apps"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
)

// siblings is one app's view of the others. It is a rollout.Siblings.
type siblings struct {
	*Group
	own      *app
	progress *Progress
	// showsAll is set for a diff, which goes on where an apply would be held back.
	showsAll bool
}

func (s *siblings) Admit(ctx context.Context, cluster string) (leave func(), _ error) {
	here := s.own.contexts[cluster]
	goal := "Ready"
	if s.order == DependantsFirst {
		goal = "deleted"
	}
	for _, name := range s.own.waitsFor {
		other := s.byName[name].targets[here]
		if other == nil {
			continue
		}
		s.own.targets[here].Progress("waiting for the app "+name, 0, 0)
		err := gate.HeldBack(name, s.board.Outcome(ctx, name, other.Name, true), goal)
		if err != nil && !s.showsAll {
			return func() {}, cmp.Or(context.Cause(ctx), err)
		}
	}
	select {
	case s.turns <- struct{}{}:
		return func() { <-s.turns }, nil
	case <-ctx.Done():
		return func() {}, context.Cause(ctx)
	}
}

func (s *siblings) Covers(name, cluster string) bool {
	other := s.byName[name]
	return other != nil && other.targets[s.own.contexts[cluster]] != nil
}

func (s *siblings) Finished(cluster string, result outcome.Outcome) {
	s.progress.Report(cluster, result)
}

func (s *siblings) place(cluster string) apps.Place {
	return apps.Place{App: s.own.Fleet.Name, Context: s.own.contexts[cluster]}
}

func (s *siblings) Wanted(cluster string, id manifest.ID) bool {
	claims := s.claims()
	return len(claims.Takers(s.place(cluster), id)) > 0 || claims.Doubt(s.place(cluster), id).Holds()
}

func (s *siblings) AwaitHandOver(ctx context.Context, cluster string, id manifest.ID) (handOver apply.HandOver) {
	from := s.place(cluster)
	takers := s.claims().Takers(from, id)
	if len(takers) == 0 {
		return apply.HandOver{Stay: s.claims().Doubt(from, id)}
	}
	for _, taker := range takers {
		sameCluster := taker.Cluster.Context == from.Context
		reason := fmt.Sprintf("it stays until the app %s has it on %s", taker.App, taker.Cluster.Name)
		inRun := s.byName[taker.App] != nil && s.byName[taker.App].targets[taker.Cluster.Context] != nil
		switch {
		case !inRun && !sameCluster:
			return apply.HandOver{Stay: plan.Stay{Reason: reason + "; prune in a run that includes both"}}
		// Runs that start apart take one wave each, and the other app's may be waiting for a later wave of this one.
		case inRun && s.board.Outcome(ctx, taker.App, taker.Cluster.Name, !s.lasting) != outcome.Passed:
			return apply.HandOver{Stay: plan.ForNow(reason)}
		case sameCluster && !handOver.Applied:
			handOver = apply.HandOver{To: taker.App, Applied: inRun}
		}
	}
	return handOver
}

func (s *siblings) Needed(cluster string) []manifest.ID { return s.claims().OfOthers(s.place(cluster)) }

func (s *siblings) handedBy(cluster, manager string, id manifest.ID) bool {
	return s.claims().GivesUp(manager, s.own.contexts[cluster], id)
}

func (s *siblings) Takers(cluster string, id manifest.ID) (names []string) {
	for _, claim := range s.claims().Takers(s.place(cluster), id) {
		names = append(names, claim.App)
	}
	return names
}
