package validate

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// selector checks that a workload selects its own pods. A Job is left out, since the server adds labels to its pods.
func (w *walker) selector(content map[string]any, kind schema.GroupKind) {
	written := openAPI(content).child("spec").child("selector")
	switch kind {
	case manifest.Deployment, manifest.StatefulSet, manifest.DaemonSet, manifest.ReplicaSet:
	case schema.GroupKind{Kind: "ReplicationController"}:
		written = openAPI{"matchLabels": map[string]any(written)}
	default:
		return
	}
	// A manifest without containers only adds to a workload that has its labels from elsewhere.
	if manifest.PodSpecPath(content) == nil {
		return
	}
	var parsed metav1.LabelSelector
	podLabels, _, err := unstructured.NestedStringMap(content, "spec", "template", "metadata", "labels")
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(written, &parsed) != nil {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(&parsed)
	if err != nil {
		return
	}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		key := requirement.Key()
		value, has := podLabels[key]
		if requirement.Matches(labels.Set(podLabels)) || fitsAnything(value) {
			continue
		}
		hint := "give the label the same value in both"
		if !has {
			hint = cmp.Or(manifest.DidYouMean(key, slices.Collect(maps.Keys(podLabels))), "add the label to the pods")
		}
		w.keys = []string{"spec", "selector"}
		w.add(SelectorMismatch, hint, "spec.selector does not match spec.template.metadata.labels in the label %q", key)
		w.keys = nil
	}
}
