// Package logs is kubectl logs across a fleet.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubectl/pkg/cmd/util/podcmd"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Query says whose logs to read, and how much of them.
type Query struct {
	// Type and Name are a pod, or an object that selects pods. Without them, Labels selects.
	Type, Name, Labels string
	// Namespace is "" for each cluster's default ones.
	Namespace string
	// Defaults has the default namespaces of each cluster, by its name: one for each app.
	Defaults map[string][]string
	// Container is "" for each pod's default one.
	Container                                   string
	AllContainers, Previous, Follow, Timestamps bool
	Since                                       time.Duration
	// Tail is negative for every line.
	Tail int64
	// MaxStreams is how many logs may be open at once, in the whole fleet.
	MaxStreams int
}

var (
	podResource = manifest.Resource{GroupVersionKind: manifest.Pod.WithVersion("v1"), Plural: "pods", Namespaced: true}
	errAbsent   = errors.New("there is no")
)

// found is the pods of one cluster, and the way to watch them.
type found struct {
	pods    []*corev1.Pod
	options cluster.ListOptions
	version string
}

func (q Query) namespace(target live.Target) string {
	return cmp.Or(q.Namespace, target.Federation.Namespace)
}

// inEachNamespace returns a target for each namespace to look in.
func (q Query) inEachNamespace(targets []live.Target) (each []live.Target) {
	if q.Namespace != "" {
		return targets
	}
	for _, target := range targets {
		for _, target.Federation.Namespace = range q.Defaults[target.Name] {
			each = append(each, target)
		}
	}
	return each
}

func (q Query) find(ctx context.Context, target live.Target) (f found, err error) {
	if err := target.CheckUID(ctx); err != nil {
		return f, err
	}
	if f.options, err = q.selection(ctx, target); err != nil {
		return f, err
	}
	list, err := target.Client.In(podResource, q.namespace(target)).List(ctx, f.options)
	if err != nil {
		return f, err
	}
	f.version = list.ResourceVersion
	for _, item := range list.Items {
		pod, err := podOf(item)
		if err != nil {
			return f, err
		}
		f.pods = append(f.pods, pod)
	}
	return f, nil
}

func podOf(object *unstructured.Unstructured) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, pod)
}

func (q Query) selection(ctx context.Context, target live.Target) (options cluster.ListOptions, _ error) {
	if q.Name == "" {
		return cluster.ListOptions{Labels: q.Labels}, nil
	}
	types, err := target.Client.Types(ctx)
	if err != nil {
		return options, err
	}
	resources, err := types.Find(q.Type)
	switch {
	case err != nil:
		return options, err
	case len(resources) > 1:
		return options, fmt.Errorf("%q is several types; name one", q.Type)
	case resources[0].GroupKind() == manifest.Pod:
		return cluster.ListOptions{Fields: "metadata.name=" + fields.EscapeValue(q.Name)}, nil
	}
	object, err := target.Client.In(resources[0], q.namespace(target)).Get(ctx, q.Name)
	if err != nil {
		return options, err
	}
	if object == nil {
		return options, fmt.Errorf("%w %s/%s", errAbsent, q.Type, q.Name)
	}
	if options.Labels = selectorOf(object); options.Labels == "" {
		return options, fmt.Errorf("%s/%s selects no pods; name a pod or a workload, or use -l", q.Type, q.Name)
	}
	return options, nil
}

// selectorOf reads spec.selector in either of its forms, so it serves custom
// workloads too. It returns "" if there is none.
func selectorOf(object *unstructured.Unstructured) string {
	if set, _, err := unstructured.NestedStringMap(object.Object, "spec", "selector"); err == nil {
		return labels.Set(set).String()
	}
	content, _, _ := unstructured.NestedMap(object.Object, "spec", "selector")
	var written metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(content, &written) != nil {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return ""
	}
	return selector.String()
}

// containers returns those of a pod that the query means.
func (q Query) containers(pod *corev1.Pod) (names []string, _ error) {
	if !q.AllContainers {
		container, err := podcmd.FindOrDefaultContainerByName(pod, q.Container, true, io.Discard)
		if err != nil {
			return nil, err
		}
		return []string{container.Name}, nil
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		names = append(names, container.Name)
	}
	for _, container := range pod.Spec.EphemeralContainers {
		names = append(names, container.Name)
	}
	return names, nil
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// hasLog reports whether a container has run: at all, or before its present run.
func hasLog(status corev1.ContainerStatus, previous bool) bool {
	ranBefore := status.LastTerminationState.Terminated != nil
	return ranBefore || !previous && (status.State.Running != nil || status.State.Terminated != nil)
}
