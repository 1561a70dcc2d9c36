package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/archive"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/store"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// finishRename carries the records of former names over, and plans again. A dry run
// goes on with the objects under the names that they still bear.
func (s *Session) finishRename(ctx context.Context) {
	if s.err != nil || !s.real() || len(s.lineage.unmoved) == 0 {
		return
	}
	s.target.Progress("renaming", 0, 0)
	// The record needs its Namespace.
	home := slices.IndexFunc(s.writes, func(t *task) bool { return t.pending() && t.Verb == plan.Create && plan.IsHome(t.Object) })
	if home >= 0 {
		if s.carryOut(ctx, s.writes[home], prerequisites{}); s.writes[home].failed() {
			s.err = fmt.Errorf("the record needs namespace %q, which could not be created", s.target.Federation.Namespace)
			return
		}
	}
	var notes []string
	for len(s.lineage.unmoved) > 0 && s.err == nil {
		former := s.lineage.unmoved[0]
		lost, err := s.carryOver(ctx, former)
		raced := errors.Is(err, store.ErrChanged) && time.Now().Before(s.journal.lockDeadline)
		if err != nil && !raced {
			s.warnings = notes
			s.err = cmp.Or(s.journal.interruption(ctx), fmt.Errorf("cannot carry over %s: %w\nthe next run goes on from here", former, err))
			return
		}
		// The rename's own writes are no departure from a saved plan, which was checked before them.
		expect := s.target.Expect
		if !raced {
			s.target.Expect, s.journal.rehash = nil, true
			notes = append(append(notes, fmt.Sprintf("carried over the record of %q in namespace %s", former.ID.Name, former.ID.Namespace)), lost...)
		}
		s.err = s.replan(ctx)
		s.target.Expect = expect
	}
	s.warnings = append(notes, s.warnings...)
	for _, t := range s.writes {
		if home >= 0 && s.err == nil && t.Verb == plan.None && plan.IsHome(t.Object) {
			t.end(report.Created, "")
		}
	}
}

// carryOver moves one record under both locks, and returns what it had to leave behind. Each step can be
// repeated, and the old record goes last: while it is there, every run reads both and comes here first.
func (s *Session) carryOver(ctx context.Context, former live.Former) (lost []string, err error) {
	today, old := s.journal.store, former.Record()
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeGrace)
		defer cancel()
		for _, held := range []*store.Store{today, former.Store} {
			if held.Held() {
				_ = held.Unlock(ctx) // Failing that, it lapses.
			}
		}
	}()
	if err := former.Save(ctx, old, s.options.Runner); err != nil {
		return nil, err
	}
	current := today.Record()
	if current != nil {
		if err := today.Save(ctx, current, s.options.Runner); err != nil {
			return nil, err
		}
	}
	if s.options.CreateNamespace && current == nil && former.ID.Namespace != s.target.Federation.Namespace {
		if err := ensureNamespace(ctx, s.target.Client, s.target.Federation.Namespace); err != nil {
			return nil, err
		}
	}
	next := current.Inherit(old)
	if current == nil || len(current.History) == 0 {
		err = s.copyHistory(ctx, former.ID, old.History)
	} else if len(old.History) > 0 && !reflect.DeepEqual(old.History, current.History) {
		lost = append(lost, fmt.Sprintf("both names had a history, and that of %q is dropped", former.ID.Name))
	}
	var copied []manifest.ID
	if err == nil {
		copied, err = s.copyReleases(ctx, former)
	}
	if err == nil {
		err = today.Save(ctx, next, s.options.Runner)
	}
	if missingNamespace(err) != "" {
		return nil, errors.New(noNamespace(missingNamespace(err)))
	} else if err != nil {
		return nil, err
	}
	if err := s.remark(ctx, former); err != nil {
		return nil, err
	}
	for _, id := range copied {
		if err := s.secretsIn(id.Namespace).Delete(ctx, id.Name, metav1.Preconditions{}, false); err != nil {
			return nil, err
		}
	}
	if err := (archive.Archive{Client: s.target.Client, Federation: former.ID}).Remove(ctx, old.History); err != nil {
		return nil, err
	}
	return lost, former.Close(ctx, &record.Record{})
}

func (s *Session) secretsIn(namespace string) cluster.Collection {
	return s.target.Client.In(manifest.BuiltInResource(manifest.Secret, "v1"), namespace)
}

// copySecret stores a Secret's content under another name. One that is missing stays so.
func (s *Session) copySecret(ctx context.Context, secret *unstructured.Unstructured, to manifest.ID) (*unstructured.Unstructured, error) {
	if secret == nil {
		return nil, nil
	}
	return s.secretsIn(to.Namespace).Apply(ctx, to.Name, map[string]any{
		"apiVersion": "v1", "kind": "Secret", "type": secret.Object["type"], "data": secret.Object["data"],
		"metadata": map[string]any{"name": to.Name, "namespace": to.Namespace},
	}, s.writeOptions(true))
}

func (s *Session) copyHistory(ctx context.Context, former record.FederationID, history record.History) error {
	// Each part is up to a megabyte.
	const atOnce = 4
	errs := make([]error, len(history))
	parallel.Each(history, atOnce, func(i int, r record.Revision) {
		for part := 1; part <= r.Content.Parts && errs[i] == nil; part++ {
			secret, err := s.secretsIn(former.Namespace).Get(ctx, revision.SecretID(former, r.Content.Slot, part).Name)
			if errs[i] = err; err == nil {
				_, errs[i] = s.copySecret(ctx, secret, revision.SecretID(s.target.Federation, r.Content.Slot, part))
			}
		}
	})
	return cmp.Or(errs...)
}

// copyReleases copies the state of each Helm release that today's name has not installed, and returns the old Secrets.
func (s *Session) copyReleases(ctx context.Context, former live.Former) (old []manifest.ID, _ error) {
	for id := range former.Record().Releases {
		from := release.SecretID(former.ID.Name, former.ID.Namespace, id)
		secret, err := s.secretsIn(from.Namespace).Get(ctx, from.Name)
		state, _, newErr := s.readRelease(ctx, id)
		if apierrors.IsForbidden(err) && apierrors.IsForbidden(newErr) {
			continue // This user does without stored releases under either name.
		} else if err := cmp.Or(err, newErr); err != nil {
			return nil, fmt.Errorf("cannot read the Helm release %s: %w", id, err)
		}
		if old = append(old, from); state.Installed() {
			continue
		}
		to, _ := s.releaseSecret(id)
		stored, err := s.copySecret(ctx, secret, to)
		if err != nil {
			return nil, fmt.Errorf("cannot store the Helm release %s: %w", id, err)
		}
		if i := slices.IndexFunc(s.releases, func(r release.Release) bool { return r.ID == id }); i >= 0 && stored != nil {
			s.releases[i].StoredVersion = stored.GetResourceVersion()
		}
	}
	return old, nil
}

// remark gives the objects of a former record today's field manager and label.
func (s *Session) remark(ctx context.Context, former live.Former) error {
	items := live.Read(ctx, s.target.Client, live.Recorded(former.Record().Entries), live.Options{Label: former.ID.Label(), Brief: true})
	errs := make([]error, len(items))
	parallel.Each(items, parallel.RequestsPerCluster, func(i int, item *snapshot.Item) {
		if err := cmp.Or(item.Err, s.journal.interruption(ctx), former.Lapsed()); err != nil {
			errs[i] = fmt.Errorf("%s: %w", item.Wanted.ID(), err)
		} else if err := s.remarkObject(ctx, item, former.ID); err != nil {
			errs[i] = fmt.Errorf("%s: %s", item.Wanted.ID(), explain(err))
		}
	})
	return cmp.Or(errs...)
}

func (s *Session) remarkObject(ctx context.Context, item *snapshot.Item, former record.FederationID) error {
	objects, name := s.target.Client.In(item.Resource, item.Wanted.GetNamespace()), item.Wanted.GetName()
	for attempts, current := 1, item.Live; current != nil; attempts++ {
		patch, err := plan.RenamePatch(current, former, s.target.Federation)
		if patch == nil || err != nil {
			return err
		}
		patched, err := objects.Patch(ctx, name, patch, s.writeOptions(false))
		switch {
		case err == nil && attempts < raceAttempts:
			current = patched
			continue
		case !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) || attempts == raceAttempts:
			return err
		}
		if current, err = objects.Get(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
