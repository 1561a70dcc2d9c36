package source

import (
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest/wellformed"
)

// Inspect checks a document that is not shared yet. It returns the mistakes that no
// Override can mend, and leaves the others in its Faults, to be judged once it is rendered.
func (d Document) Inspect() (final []manifest.Problem) {
	group := d.GroupVersionKind().Group
	isTemplate := d.identified() && group != wellformed.OwnGroup && !strings.HasSuffix(group, ".kubefed.io")
	d.Faults = nil
	for _, fault := range wellformed.Check(d.Object.Object) {
		problem := manifest.Problem{Origin: d.At(fault.Path...), Message: fault.Message, Hint: fault.Hint}
		if isTemplate && !selectedBy(fault.Path) {
			d.Faults = append(d.Faults, problem)
		} else {
			final = append(final, problem)
		}
	}
	return final
}

func (d Document) identified() bool {
	return d.GetAPIVersion() != "" && d.GroupVersionKind().Kind != "" && d.GetName() != ""
}

// selectedBy reports whether selectors read a field, which they do before any Override runs.
func selectedBy(path []string) bool {
	if path[0] == "metadata" {
		return !slices.Equal(path[:min(2, len(path))], []string{"metadata", "annotations"})
	}
	return path[0] == "apiVersion" || path[0] == "kind"
}
