package gate

import (
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// DependencyMissing says why an app cannot build on another, given the other's records on the cluster, or returns nil.
func DependencyMissing(name string, records []*record.Record) error {
	if len(records) == 0 {
		return fmt.Errorf("it depends on the app %s, which is not on this cluster\napply that first, or both with --apps", name)
	}
	if !slices.ContainsFunc(records, func(r *record.Record) bool {
		return len(r.History) == 0 || r.History.Last(record.Revision.Good).Number > 0
	}) {
		return fmt.Errorf("it depends on the app %s, no revision of which has succeeded on this cluster\napply that first, or both with --apps", name)
	}
	return nil
}

// DependantRemains says why an app must not be deleted, given the records of one that depends on it, or returns nil.
func DependantRemains(name string, records []*record.Record) error {
	if len(records) > 0 {
		return fmt.Errorf("the app %s depends on it, and is still on this cluster\ndelete that first, or add it to --only", name)
	}
	return nil
}
