package health

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Crashes is the evidence that a workload's pods do not keep running.
type Crashes struct {
	// Restarts counts the restarts of each pod's containers. It is nil if the pods were not read.
	Restarts map[types.UID]int32
	// Looping describes a pod that is in CrashLoopBackOff, in words that can follow "a pod".
	Looping string
}

// CrashesOf picks a workload's own pods from the candidates. A Job has none that
// count, since it retries by design.
func CrashesOf(live *unstructured.Unstructured, candidates []corev1.Pod) Crashes {
	selector, ok := PodSelector(live)
	if !ok || live.GroupVersionKind().GroupKind() == manifest.Job {
		return Crashes{}
	}
	crashes := Crashes{Restarts: map[types.UID]int32{}}
	for i := range candidates {
		pod := &candidates[i]
		if pod.DeletionTimestamp != nil || !selector.Matches(labels.Set(pod.Labels)) || !controls(live, pod) {
			continue
		}
		for _, c := range containersOf(pod) {
			crashes.Restarts[pod.UID] += c.RestartCount
			if c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff" {
				crashes.Looping = c.trouble()
			}
		}
	}
	return crashes
}
