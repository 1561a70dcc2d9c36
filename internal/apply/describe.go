package apply

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/compare"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/report/diff"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// describe gives a diff its text: our fields alone, so without defaults.
func (e *executor) describe(t *task, after *unstructured.Unstructured, contested []metav1.StatusCause) {
	if !e.options.Describe || t.before == nil {
		ownership := t.ownership
		e.endUnchecked(t, t.action, t.message)
		t.ownership = ownership
		return
	}
	noteDrift(t)
	if len(contested) > 0 {
		t.action = report.Configured
		t.note(explainConflicts(contested))
	}
	t.note(t.Additions())
	scope := t.scope
	for _, path := range t.FieldsToRemove() {
		located, _, _ := fields.Locate(t.Live.Object, path, t.Managers.All())
		scope = scope.RecursiveDifference(fieldpath.NewSet(located)).Union(fieldpath.NewSet(located))
	}
	if t.action != report.Unchanged {
		e.setDiff(t, fields.Extract(t.before.Object, scope), fields.Extract(after.Object, scope))
		// The server's own answer also has the fields of others, and every default.
		t.stakes.Restart = restartOf(t, t.before.Object, after.Object)
	}
}

// endUnchecked ends a dry run, and compares the manifest with our live fields without the server's help.
func (e *executor) endUnchecked(t *task, action report.Action, message string) {
	t.end(action, message)
	switch {
	case !e.options.Describe:
	case t.Live == nil:
		noteDrift(t)
		e.setDiff(t, nil, t.Body)
	default:
		e.setDiff(t, manifest.Identified(fields.AsWritten(t.Live.Object, t.Reach()), t.Body), t.Body)
	}
}

func noteDrift(t *task) {
	if sync, message := t.Sync(); sync == report.Drifted {
		t.note(message)
	}
}

func (e *executor) setDiff(t *task, before, after map[string]any) {
	if !e.options.Describe {
		return
	}
	t.stakes = compare.Stakes(before, after)
	if t.Live != nil {
		// Whether data goes also depends on fields that are not ours.
		t.stakes.LosesData = compare.LosesData(t.Live, t.action, t.stakes.Replicas)
	}
	e.foresee(t, before, after)
	// Without the namespace and our label, equal changes read the same on every cluster.
	shown := func(content map[string]any) map[string]any {
		content = manifest.WithoutPaths(content,
			manifest.PathOf("metadata", "namespace"),
			manifest.PathOf("metadata", "annotations", drift.SentAnnotation),
			manifest.PathOf("metadata", "labels", t.Federation.Label()),
			manifest.PathOf("metadata", "annotations", corev1.LastAppliedConfigAnnotation))
		if t.HasReleaseMarks() {
			content = manifest.WithoutPaths(content, manifest.ReleaseMarkPaths...)
		}
		metadata := []manifest.Path{{"metadata", "labels"}, {"metadata", "annotations"}, {"metadata"}}
		return manifest.WithoutEmpty(content, metadata...)
	}
	before, after = shown(before), shown(after)
	isSecret := t.ID().GroupKind() == manifest.Secret
	if !e.options.ShowSecrets {
		before, after = e.hide(t, before, after)
		t.stakes.Replicas = compare.Stakes(before, after).Replicas
	}
	var err error
	if t.diff, err = diff.Text(before, after, isSecret && !e.options.ShowSecrets); err != nil {
		t.fail(err)
	}
}

// hide masks the secret fields of two versions. A Secret's values are left to the diff, which shows their keys.
func (e *executor) hide(t *task, before, after map[string]any) (_, _ map[string]any) {
	marked := t.SecretFields()
	if t.ID().GroupKind() == manifest.Secret {
		return marked.InMetadata().Versions(before, after)
	}
	before, after = marked.Versions(before, after)
	before = e.redactor.HideStrays(before, after)
	if before != nil && after != nil && (t.Entry == nil || t.EditedByOthers()) {
		before = secret.HideSuspects(before, after)
	}
	if e.marksUnknown && t.Entry != nil {
		before = secret.HideFormer(before, after)
	}
	return before, after
}

// foresee says what else a change brings about, and which of a chart's values are behind it.
func (e *executor) foresee(t *task, before, after map[string]any) {
	id := t.ID()
	forecast := release.ForecastFor(e.target.Releases, t.Wanted)
	t.stakes.Restart = restartOf(t, before, after)
	switch drawn := forecast.Drawn[id.WithoutNamespace()]; {
	case id.GroupKind() != manifest.Secret:
	case t.Live != nil:
		t.stakes.Regenerated = compare.Regenerated(t.Live.Object, after, drawn)
	case t.Entry != nil && t.Entry.UID != "":
		t.stakes.Regenerated = compare.Regenerated(nil, after, drawn)
	}
	if before == nil || after == nil {
		t.causes = forecast.Causes(id, nil)
		return
	}
	causes := sets.New[string]()
	for _, path := range render.Differences(before, after) {
		causes.Insert(forecast.Causes(id, path)...)
	}
	t.causes = slices.Sorted(maps.Keys(causes))
}

func restartOf(t *task, before, after map[string]any) *report.Restart {
	if t.Live == nil || t.hook != "" {
		return nil
	}
	return compare.Change{
		Before: before, After: after, Live: t.Live.Object, Recreated: t.action == report.Recreated, Hide: t.SecretFields().Hide,
	}.Restart()
}

// noteNarrowing says what a CRD would lose, also if it is refused for that.
func noteNarrowing(t *task) {
	if t.ID().GroupKind() == manifest.CRD && t.Live != nil && !t.Partial && (t.Verb == plan.Update || t.Verb == plan.Refuse) {
		t.stakes.Narrows = manifest.Losses(t.Live.Object, t.Wanted.Object)
	}
}
