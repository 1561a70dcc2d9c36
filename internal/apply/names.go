package apply

import (
	"context"
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// otherNames is what a run has found out about the federation's other names.
type otherNames struct {
	// unmoved are the records under former names, which are still to be carried over.
	unmoved []live.Former
	shared  plan.Shared
	// namesake may be this federation, before it changed its namespace.
	namesake record.FederationID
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
			if other.Err == nil && other.ID != target.Federation && target.WasCalled(other.Record.Cluster) &&
				other.Record.SameObjects(target.Objects) {
				s.names.namesake = other.ID
			}
		}
	})
	return search.Wait
}

// explains reports whether a warning says why an object is shared, so that it needs no note of its own.
func (n otherNames) explains(id manifest.ID) bool {
	return n.shared.Holder != "" && n.shared.Objects.Has(id)
}

// tell adds one line on a likely predecessor.
func (n otherNames) tell(result *report.Cluster) {
	if n.shared.Holder != "" {
		result.Warnings = append(result.Warnings, n.shared.Warning())
	} else if n.namesake.Name != "" {
		result.Hint = fmt.Sprintf("this app also runs in namespace %s; if it has moved from there, add to the Federation's spec %s",
			n.namesake.Namespace, n.namesake.AsFormerly())
	}
}
