package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
)

// releasesDue reports whether any Helm release has hooks to run or a state to store.
func (s *Session) releasesDue() bool {
	return slices.ContainsFunc(s.releases, func(r release.Release) bool { return r.Pending != release.None || plan.MustStore(r) })
}

// beginReleases stores each release that changes, so that its random values outlast a
// failure, and runs its pre-hooks. It returns what stands in the way of the run, or "".
func (s *Session) beginReleases(ctx context.Context) (obstacle string, _ error) {
	if s.releasesDue() && s.failed() {
		return "its release was not begun, because something failed before its hooks", nil
	}
	for i := range s.releases {
		r := &s.releases[i]
		state := r.State
		if len(plan.Hooks(r.Hooks, plan.Pre, r.Pending))+len(plan.Hooks(r.Hooks, plan.Post, r.Pending)) == 0 {
			state.Pending = release.None
		}
		if plan.MustStore(*r) {
			if err := s.storeRelease(ctx, r, state); err != nil {
				return "", err
			}
		}
		if state.Pending == release.None {
			r.Pending = release.None
		}
		if obstacle := s.runHooks(ctx, *r, plan.Pre); obstacle != "" {
			return obstacle, nil
		}
	}
	return "", nil
}

// FinishReleases runs the post-hooks, and records that no more are due. A run that waits calls it once all is Ready.
func (s *Session) FinishReleases(ctx context.Context) {
	for i := range s.releases {
		r := &s.releases[i]
		if r.Pending == release.None || s.Failed() || s.runHooks(ctx, *r, plan.Post) != "" {
			continue
		}
		r.Pending = release.None
		s.err = s.storeRelease(ctx, r, r.State)
	}
}

func (s *Session) releaseSecret(id release.ID) (manifest.ID, cluster.Collection) {
	secret := release.SecretID(s.target.Federation.Name, s.target.Federation.Namespace, id)
	return secret, s.target.Client.In(manifest.BuiltInResource(manifest.Secret, "v1"), secret.Namespace)
}

// storeRelease writes a state, provided that its Secret is as it was read.
func (s *Session) storeRelease(ctx context.Context, r *release.Release, state release.State) error {
	if !s.journal.stores() || r.Unstorable {
		return nil
	}
	id, secrets := s.releaseSecret(r.ID)
	write := func() error {
		body, err := state.Encode(id)
		if err != nil {
			return err
		}
		requires := plan.Precondition{Absent: r.StoredVersion == "", ResourceVersion: r.StoredVersion}
		stored, err := secrets.Apply(ctx, id.Name, requires.On(body), s.writeOptions(true))
		if err == nil {
			r.StoredVersion = stored.GetResourceVersion()
			s.storedReleases.Insert(r.ID)
		}
		return err
	}
	err := write()
	if apierrors.IsConflict(err) {
		// With the same content, it is the work of an earlier try of this very change.
		found, version, readErr := s.readRelease(ctx, r.ID)
		err = cmp.Or(readErr, errors.New("another run changed it meanwhile; run again"))
		if found != nil && found.Revision == r.Revision && slices.Equal(found.Output, r.Output) {
			r.StoredVersion = version
			if found.Pending == release.None && found.Revision == state.Revision {
				r.Pending, state.Pending = release.None, release.None
			}
			err = write()
		}
	}
	if apierrors.IsForbidden(err) && r.Stored == nil && r.StoredVersion == "" {
		r.Unstorable = true
		s.warnings = append(s.warnings, fmt.Sprintf("the Helm release %s is not stored, so its delete hooks will not run: %v", r.ID, err))
	} else if err != nil {
		return fmt.Errorf("cannot store the Helm release %s in %s: %w", r.ID, id, err)
	}
	return nil
}

func (s *Session) readRelease(ctx context.Context, id release.ID) (_ *release.State, version string, _ error) {
	secret, secrets := s.releaseSecret(id)
	found, err := secrets.Get(ctx, secret.Name)
	if found == nil {
		return nil, "", err
	}
	state, err := release.Decode(found)
	return state, found.GetResourceVersion(), err
}

func (s *Session) forgetRelease(ctx context.Context, id release.ID, version string) error {
	secret, secrets := s.releaseSecret(id)
	if version != "" {
		if err := secrets.Delete(ctx, secret.Name, metav1.Preconditions{ResourceVersion: &version}, false); err != nil {
			return fmt.Errorf("cannot delete %s, which holds the Helm release %s: %w", secret, id, err)
		}
	}
	delete(s.journal.next.Releases, id)
	return nil
}

// rollBackReleases puts back the states that the run found.
func (s *Session) rollBackReleases(ctx context.Context) (errs error) {
	for i := range s.releases {
		switch r := &s.releases[i]; {
		case !s.storedReleases.Has(r.ID):
		case r.Stored == nil:
			errs = errors.Join(errs, s.forgetRelease(ctx, r.ID, r.StoredVersion))
		default:
			errs = errors.Join(errs, s.storeRelease(ctx, r, *r.Stored))
		}
	}
	s.journal.next.Releases = maps.Clone(s.found.Releases)
	return errs
}

// leavingReleases reads the releases that are on record, and no longer in the files.
func (s *Session) leavingReleases(ctx context.Context, removal Removal) (leaving []release.Release, _ error) {
	for _, id := range slices.SortedFunc(maps.Keys(s.journal.next.Releases), func(a, b release.ID) int { return strings.Compare(a.String(), b.String()) }) {
		if s.target.Partial || slices.ContainsFunc(s.releases, func(r release.Release) bool { return r.ID == id }) {
			continue
		}
		state, version, err := s.readRelease(ctx, id)
		if apierrors.IsForbidden(err) {
			s.warnings = append(s.warnings, fmt.Sprintf("any delete hooks of the Helm release %s are not run: %v", id, err))
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the Helm release %s: %w", id, err)
		}
		r := release.Release{State: release.State{ID: id, Pending: release.Delete}, Stored: state, StoredVersion: version}
		if state != nil && !removal.Orphan && !removal.SkipHooks {
			for _, hook := range state.DeleteHooks {
				r.Hooks = append(r.Hooks, new(manifest.Object).WithContent(hook))
			}
		}
		leaving = append(leaving, r)
	}
	return leaving, nil
}

// uninstall removes the stale objects, between the delete hooks of the releases that leave.
func (s *Session) uninstall(ctx context.Context, removal Removal, around plan.Surroundings) error {
	leaving, err := s.leavingReleases(ctx, removal)
	if err != nil {
		return err
	}
	// A release ends only if none of its objects has to stay for a move.
	planned := s.planRemoval(removal, around)
	ends := len(leaving) > 0 && len(firstBatch(planned)) > 0 && len(removal.Holds) == 0
	if ends && s.real() && removal.Confirm != nil {
		removal.Holds = s.confirmed(ctx, removal, planned)
		ends = len(removal.Holds) == 0
	}
	if !ends {
		return s.removeAll(ctx, removal, around)
	}
	for _, r := range leaving {
		if obstacle := s.runHooks(ctx, r, plan.Pre); obstacle != "" {
			s.Hold("not removed, because " + obstacle + "; 'kubectl fed delete --no-hooks' goes on without it")
			return nil
		}
	}
	s.beforeContainers = func() error {
		for _, r := range leaving {
			if obstacle := s.runHooks(ctx, r, plan.Post); obstacle != "" {
				s.warnings = append(s.warnings, obstacle+", and is not run again")
			}
			if s.real() {
				err = errors.Join(err, s.forgetRelease(ctx, r.ID, r.StoredVersion))
			}
		}
		return err
	}
	return s.removeAll(ctx, removal, around)
}
