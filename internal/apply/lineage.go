package apply

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// lineage is what a run has found out about the federation's other names.
type lineage struct {
	unmoved []live.Former
	shared  plan.Shared
	// namesake may be this federation, before it changed its namespace.
	namesake record.FederationID
}

// takeName deals with records that know the federation or the cluster by another name. It comes before the plan.
func (s *Session) takeName(survey *live.Survey) {
	s.lineage.unmoved = survey.Unmoved
	switch was := s.found.Cluster; {
	case was == "" || s.target.WasCalled(was):
	case s.target.AnyName:
		s.journal.next.Cluster = was
	case s.options.Adopt:
		// If the other name is still in use, the contexts may well be mixed up.
		s.renamed = s.options.Membership.Declares(was)
		s.request.Adopt = false
		s.warnings = append(s.warnings, fmt.Sprintf("this cluster was recorded as %q, and --adopt takes it for %q; in this run it takes no object over", was, s.target.Name))
	}
}

// lookForNamesakes looks, beside a first apply, for the same app in another namespace. It returns what waits for the answer.
func (s *Session) lookForNamesakes(ctx context.Context) (wait func()) {
	var search parallel.Group
	target := s.target
	if s.err != nil || target.Federation.Name == "" || s.found.Cluster != "" || len(target.Objects) == 0 {
		return search.Wait
	}
	search.Go(func() {
		// This is only advice, and few roles may list in all namespaces.
		found, _ := live.SomeNamesakes(ctx, target.Client, target.Federation.Name)
		for _, other := range found {
			if other.Err == nil && other.ID != target.Federation && target.WasCalled(other.Record.Cluster) && other.Record.SameObjects(target.Objects) {
				s.lineage.namesake = other.ID
			}
		}
	})
	return search.Wait
}

// tell adds one line on a likely predecessor, in place of a note on each of its objects.
func (l lineage) tell(result *report.Cluster) {
	if l.shared.Holder != "" {
		result.Warnings = append(result.Warnings, l.shared.Warning())
		for i, object := range result.Objects {
			if l.shared.Objects.Has(object.ID()) {
				result.Objects[i].Message = strings.TrimSpace(strings.Replace(object.Message, plan.BorrowedNote, "", 1))
			}
		}
	} else if l.namesake.Name != "" {
		result.Hint = fmt.Sprintf("this app also runs in namespace %s; if it has moved from there, add to the Federation's spec %s", l.namesake.Namespace, l.namesake.AsFormerly())
	}
}
