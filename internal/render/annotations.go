package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/source"
	"github.com/kubectl-fed/kubectl-fed/internal/spec"
)

// annotationFaults finds slips in our own annotations. A misspelt keep would
// pass unnoticed until the object is deleted.
func annotationFaults(object *manifest.Object) (faults []source.Fault) {
	known := []string{manifest.KeepAnnotation, manifest.RecreateAnnotation}
	metadata, _ := object.Object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		// A value that is no string is reported as on any annotation.
		value, isText := annotations[key].(string)
		domain, name, _ := strings.Cut(key, "/")
		switch {
		case slices.Contains(known, key):
			if isText && value != "true" && value != "false" {
				faults = append(faults, source.Fault{Message: fmt.Sprintf("the annotation %s cannot be %q", key, value), Hint: `write "true" or "false"`})
			}
		case domain == spec.Group || name != "" && manifest.Nearest(key, known) != "":
			faults = append(faults, source.Fault{Message: "unknown annotation " + key, Hint: spec.Suggest(key, "annotations", known)})
		}
	}
	return faults
}
