package render

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

func (b *binding) addPodSpec(e *expander) {
	if len(b.Spec.PodSpec) == 0 {
		return
	}
	at := spec.Field{"spec", "podSpec"}
	patch, _ := e.value(b.Spec.PodSpec, at).(map[string]any)
	tolerations, adds := patch["tolerations"].([]any)
	if adds {
		delete(patch, "tolerations")
	}
	if directive := findDirective(tolerations); directive != "" {
		e.fail(at.Key("tolerations"), "to remove one, use jsonPatch", "tolerations are added, and take no %s", directive)
	}
	b.addPodAction(at, func(_ manifest.ID, pod map[string]any) (map[string]any, error) {
		pod, err := mergeAs(corev1.PodSpec{}, pod, patch)
		if err != nil {
			return nil, err
		}
		for _, toleration := range tolerations {
			if present, _ := pod["tolerations"].([]any); !holds(present, toleration) {
				pod["tolerations"] = append(present, toleration)
			}
		}
		return pod, nil
	})
}

func (b *binding) addEveryContainer(e *expander) {
	if len(b.Spec.EveryContainer) == 0 {
		return
	}
	at := spec.Field{"spec", "everyContainer"}
	patch, _ := e.value(b.Spec.EveryContainer, at).(map[string]any)
	if _, renames := patch["name"]; renames {
		e.fail(at.Key("name"), "to change one container, list it under podSpec.containers", "everyContainer cannot set name")
	}
	b.addPodAction(at, func(id manifest.ID, pod map[string]any) (map[string]any, error) {
		pod = maps.Clone(pod)
		for _, field := range []string{"initContainers", "containers"} {
			containers, _ := pod[field].([]any)
			containers = slices.Clone(containers)
			for i, item := range containers {
				container, ok := item.(map[string]any)
				if !ok {
					continue
				}
				patched, err := mergeAs(corev1.Container{}, container, patch)
				if err != nil {
					return nil, err
				}
				if replacesEnvFrom(container, patch) {
					b.warnings = append(b.warnings, b.Problem(at.Key("envFrom"), "envFrom has no key to merge by: use env, or append to it with jsonPatch",
						": everyContainer replaces the envFrom of %s", id))
				}
				containers[i], pod[field] = patched, containers
			}
		}
		return pod, nil
	})
}

// replacesEnvFrom reports whether a patch that seems to add to envFrom drops some of it.
func replacesEnvFrom(container, patch map[string]any) bool {
	before, _ := container["envFrom"].([]any)
	after, _ := patch["envFrom"].([]any)
	return len(after) > 0 && slices.ContainsFunc(before, func(source any) bool { return !holds(after, source) })
}

func holds(list []any, value any) bool {
	return slices.ContainsFunc(list, func(item any) bool { return reflect.DeepEqual(item, value) })
}

// addPodAction adds an action on the pod spec, which skips objects that have none.
func (b *binding) addPodAction(at spec.Field, change func(id manifest.ID, pod map[string]any) (map[string]any, error)) {
	b.actions = append(b.actions, action{at, func(content map[string]any) (map[string]any, error) {
		path := manifest.PodSpecPath(content)
		if path == nil {
			return content, nil
		}
		b.reachedPods = true
		value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
		pod, _ := value.(map[string]any)
		pod, err := change(manifest.IDOf(&unstructured.Unstructured{Object: content}), pod)
		if err != nil {
			return nil, err
		}
		if containers, _ := pod["containers"].([]any); len(containers) == 0 {
			return nil, hinted("it leaves the pod no container", "to keep a workload off a cluster, use a Placement with exclude: true")
		}
		return withField(content, path, pod), nil
	}})
}

// mergeAs applies a strategic merge patch to a part of an object that has the given Go type.
func mergeAs(typed any, part, patch map[string]any) (patched map[string]any, err error) {
	defer recoverMisfit(&err)
	meta := lenientMeta{strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(typed)}}
	return strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(runtime.DeepCopyJSON(part), runtime.DeepCopyJSON(patch), meta)
}

// withField returns content with one field set. It copies only the maps on the way there.
func withField(content map[string]any, path []string, value any) map[string]any {
	if len(path) > 1 {
		inner, _ := content[path[0]].(map[string]any)
		value = withField(inner, path[1:], value)
	}
	changed := make(map[string]any, len(content)+1)
	maps.Copy(changed, content)
	changed[path[0]] = value
	return changed
}

func (o *override) reportUnmatchedPods(problems *manifest.Problems) {
	var field, what string
	switch {
	case len(o.Spec.PodSpec) > 0 && !o.reachedPods:
		field, what = "podSpec", "pod spec"
	case len(o.Spec.EveryContainer) > 0 && !o.reachedPods:
		field, what = "everyContainer", "pod spec"
	case o.Spec.RestartOnChange && !o.reachedPodTemplate:
		field, what = "restartOnChange", "pod template"
	default:
		return
	}
	problems.Add(o.Problem(spec.Field{"spec", field},
		"no template that it selects has one and is placed on its clusters; if that is intended, set spec.optional: true",
		": %s matches no %s on any cluster", field, what))
}
