package pull

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// lostAnnotations are those that only this plugin acts on, with what becomes of each in pull mode.
var lostAnnotations = map[string]string{
	manifest.KeepAnnotation:      "the puller may prune an object that is marked keep",
	manifest.StageAnnotation:     "stages are not waited for",
	manifest.RecreateAnnotation:  "nothing is recreated",
	manifest.ArgoHook:            "only Argo CD runs its hooks on their event",
	manifest.ReadyWhenAnnotation: "the puller judges health by its own rules",
}

// pulled returns an object without what a puller would keep taking back from its owner: ignored
// replicas, and placeholders. Any other ignored field stays, since the object may be invalid without it.
func pulled(object *manifest.Object) *manifest.Object {
	content := manifest.WithoutPlaceholders(object.ID().GroupKind(), object.Object)
	if slices.ContainsFunc(object.Ignore, isReplicas) {
		content = manifest.Replicas.Without(content)
	}
	return object.WithContent(content)
}

func isReplicas(path manifest.Path) bool { return slices.Equal(path, manifest.Replicas) }

// Warnings says what the files ask for that a puller cannot honour, each thing once.
func Warnings(f *fleet.Fleet, clusters []fleet.Cluster) (warnings []manifest.Problem) {
	said := sets.New[string]()
	warn := func(object *manifest.Object, effect string) {
		if !said.Has(effect) {
			said.Insert(effect)
			warnings = append(warnings, manifest.Problem{Origin: object.Origin, Message: fmt.Sprintf("in pull mode %s; the first is %s", effect, object.ID())})
		}
	}
	for _, c := range clusters {
		for _, object := range c.Objects {
			if slices.ContainsFunc(manifest.ExpandAll(object.Ignore, object.Object), func(path manifest.Path) bool {
				_, set := path.Get(pulled(object).Object)
				return set
			}) {
				warn(object, "the puller keeps setting the ignored fields that a manifest has")
			}
			if len(object.Absent) > 0 {
				warn(object, "absent fields are only left out of the manifest, and stay if someone else set them")
			}
			for _, annotation := range slices.Sorted(maps.Keys(lostAnnotations)) {
				if object.Annotation(annotation) != "" {
					warn(object, lostAnnotations[annotation])
				}
			}
		}
	}
	for _, workload := range f.Workloads {
		if workload.Adaptive != nil {
			warn(workload.Parts[0].Object, "an adaptive Schedule keeps its static split")
		}
	}
	if f.Rollout != nil {
		warnings = append(warnings, manifest.Problem{
			Message: "in pull mode the rollout's waves, soaks and rollback do not apply; every cluster changes when it pulls",
		})
	}
	return warnings
}
