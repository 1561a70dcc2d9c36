package helm

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// StageHooks gives install and upgrade hooks a stage for each weight, below 0
// for pre and above for post, and leaves the other hooks out. It changes the
// documents, which must not be shared yet.
func StageHooks(documents []source.Document, problems *manifest.Problems) (kept []source.Document) {
	before, after := map[int][]*manifest.Object{}, map[int][]*manifest.Object{}
	for _, document := range documents {
		events := eventsOf(document.Object)
		weight, _ := strconv.Atoi(document.Annotation(manifest.HookWeightAnnotation)) // as in Helm, anything else is 0
		switch {
		case events.Len() == 0:
		case events.HasAny("pre-install", "pre-upgrade"):
			before[weight] = append(before[weight], document.Object)
		case events.HasAny("post-install", "post-upgrade"):
			after[weight] = append(after[weight], document.Object)
		default:
			if events.Delete("test", "test-success", "test-failure"); events.Len() > 0 {
				problems.Notef(document.Origin, "%s is left out: %s hooks are never run", document.ID(), strings.Join(sets.List(events), " and "))
			}
			continue
		}
		if events.Len() > 0 && runs(document.Object) && !isEveryRelease(events) {
			problems.Note(manifest.Problem{
				Origin: document.Origin,
				Message: document.ID().String() + " is a " + strings.Join(sets.List(events), ",") +
					" hook, but as a rendered file it runs at first and whenever it changes",
				Hint: "only apply tells an install from an upgrade; " +
					"if you deploy what is rendered, turn the hook off in the values, or exclude it with a Placement",
			})
		}
		kept = append(kept, document)
	}
	stage(before, -len(before))
	stage(after, 1)
	return kept
}

// MarkHooks marks a release's hooks as such, and leaves out the tests.
// It changes the documents, which must not be shared yet.
func MarkHooks(documents []source.Document, release string) (kept []source.Document) {
	for _, document := range documents {
		events := eventsOf(document.Object)
		if events.HasAny("pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete", "pre-rollback", "post-rollback") {
			document.Hook = manifest.Hook{Release: release, Events: document.Annotation(manifest.HookAnnotation)}
		} else if events.Len() > 0 {
			continue
		}
		kept = append(kept, document)
	}
	return kept
}

func eventsOf(object *manifest.Object) sets.Set[string] {
	return sets.New(strings.Fields(strings.ReplaceAll(strings.ToLower(object.Annotation(manifest.HookAnnotation)), ",", " "))...)
}

// isEveryRelease reports whether a stage says all that the events do.
func isEveryRelease(events sets.Set[string]) bool {
	return events.Equal(sets.New("pre-install", "pre-upgrade")) || events.Equal(sets.New("post-install", "post-upgrade"))
}

// runs reports whether an object is work that ends, and cannot be changed in place.
func runs(object *manifest.Object) bool {
	id := object.ID()
	return id.Group == "batch" && id.Kind == "Job" || id.Group == "" && id.Kind == "Pod"
}

// stage numbers the weights from first. What the chart says in our own annotations stands.
func stage(byWeight map[int][]*manifest.Object, first int) {
	for i, weight := range slices.Sorted(maps.Keys(byWeight)) {
		for _, object := range byWeight[weight] {
			annotations := map[string]string{manifest.StageAnnotation: strconv.Itoa(first + i)}
			if runs(object) {
				annotations[manifest.RecreateAnnotation] = "true"
			}
			metadata, _ := object.Object["metadata"].(map[string]any)
			written, _ := metadata["annotations"].(map[string]any) // it holds the hook
			for key, value := range annotations {
				if written[key] == nil {
					written[key] = value
				}
			}
		}
	}
}

// AsArgoHook gives one of Helm's hooks that is in no release the annotations that mean the same to Argo CD.
// It changes the object, which must not be shared yet.
func AsArgoHook(object *manifest.Object) {
	events := eventsOf(object)
	if events.Len() == 0 || events.Has("crd-install") || object.Annotation(manifest.ArgoHook) != "" {
		return
	}
	phases := sets.New[string]()
	for phase, meant := range manifest.ArgoPhases {
		if events.HasAny(meant...) {
			phases.Insert(phase)
		}
	}
	annotations := object.GetAnnotations()
	annotations[manifest.ArgoHook] = cmp.Or(strings.Join(sets.List(phases), ","), manifest.ArgoSkip)
	object.SetAnnotations(annotations)
}
