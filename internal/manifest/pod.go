package manifest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// PodSpecPath returns the fields that lead to an object's pod spec, or nil if
// it has none. A custom kind has one if spec.template.spec.containers exists.
func PodSpecPath(content map[string]any) []string {
	var path []string
	switch (&unstructured.Unstructured{Object: content}).GroupVersionKind().GroupKind() {
	case Pod:
		path = []string{"spec"}
	case CronJob:
		path = []string{"spec", "jobTemplate", "spec", "template", "spec"}
	case schema.GroupKind{Kind: "PodTemplate"}:
		path = []string{"template", "spec"}
	default:
		path = []string{"spec", "template", "spec"}
	}
	if _, found, _ := unstructured.NestedFieldNoCopy(content, append(path, "containers")...); !found {
		return nil
	}
	return path
}

// Containers returns an object's init containers and then its containers.
// They are the object's own maps, not copies.
func Containers(content map[string]any) []map[string]any {
	path := PodSpecPath(content)
	if path == nil {
		return nil
	}
	var containers []map[string]any
	for _, field := range []string{"initContainers", "containers"} {
		value, _, _ := unstructured.NestedFieldNoCopy(content, append(path, field)...)
		list, _ := value.([]any)
		for _, item := range list {
			if container, ok := item.(map[string]any); ok {
				containers = append(containers, container)
			}
		}
	}
	return containers
}
