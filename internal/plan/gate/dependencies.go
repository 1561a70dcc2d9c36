package gate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/state"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// DependencyMissing says why an app cannot build on another, given the other's records on the cluster, or returns nil.
func DependencyMissing(name string, records []*record.Record) error {
	if len(records) == 0 {
		return fmt.Errorf("it depends on the app %s, which is not on this cluster\napply that first, or both with --apps", name)
	}
	if !slices.ContainsFunc(records, func(r *record.Record) bool {
		return len(r.History) == 0 || state.Of(r).Good.Number > 0
	}) {
		return fmt.Errorf("it depends on the app %s, no revision of which has succeeded on this cluster\napply that first, or both with --apps", name)
	}
	return nil
}

// DependantRemains says why an app must not be deleted while another that depends on it is on the cluster.
func DependantRemains(name string) error {
	return fmt.Errorf("the app %s depends on it, and is still on this cluster\n"+
		"delete that first, or both with --apps; or take this app out of its dependsOn, and apply it", name)
}

// ErrFrozen is in an error of HeldBack if a Freeze has kept the other app back.
var ErrFrozen = errors.New("frozen")

var (
	errSuspended = errors.New("suspended")
	errHeldBack  = errors.New("held back")
)

// OnlyWaits reports whether an error of HeldBack is about an app that was left alone, and has not failed.
func OnlyWaits(err error) bool {
	return errors.Is(err, ErrFrozen) || errors.Is(err, errSuspended) || errors.Is(err, errHeldBack)
}

// HeldBack says why an app cannot start on a cluster, given how another that it waits for has
// fared there in the same run, or returns nil. Goal is what that one had to be, such as "Ready".
func HeldBack(name string, fared outcome.Outcome, goal string) error {
	switch fared {
	case outcome.Passed:
		return nil
	case outcome.Due:
		return fmt.Errorf("held back, because this run has not reached the app %s here", name)
	case outcome.Suspended:
		return fmt.Errorf("held back, because the app %s is %w here\n'kubectl fed resume' lifts that", name, errSuspended)
	case outcome.HeldBack:
		return fmt.Errorf("held back, because the app %s is %w here too", name, errHeldBack)
	case outcome.Frozen:
		return fmt.Errorf("held back, because the app %s is %w here", name, ErrFrozen)
	}
	return fmt.Errorf("held back, because the app %s is not %s here", name, goal)
}
