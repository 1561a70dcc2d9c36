package health

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestCrashesOf(t *testing.T) {
	const (
		selector = `spec: {selector: {matchLabels: {app: web}}}`
		own      = `labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web-5d4f, controller: true}]`
		loop     = `[{name: app, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]`
	)
	pod := func(metadata, status string) []corev1.Pod {
		pods := make([]corev1.Pod, 1)
		if err := yaml.Unmarshal([]byte("{metadata: {uid: p, "+metadata+"}, status: {"+status+"}}"), &pods[0]); err != nil {
			t.Fatal(err)
		}
		return pods
	}
	for name, c := range map[string]struct {
		pods     []corev1.Pod
		restarts int32
		looping  bool
	}{
		"no pods":            {nil, 0, false},
		"restarted":          {pod(own, `containerStatuses: [{name: a, restartCount: 1}, {name: b, restartCount: 1}]`), 2, false},
		"looping":            {pod(own, "containerStatuses: "+loop), 3, true},
		"looping in init":    {pod(own, "initContainerStatuses: "+loop), 3, true},
		"waiting for a pull": {pod(own, `containerStatuses: [{name: a, state: {waiting: {reason: ImagePullBackOff}}}]`), 0, false},
		"on its way out":     {pod(own+`, deletionTimestamp: "2026-01-01T00:00:00Z"`, "containerStatuses: "+loop), 0, false},
		"other labels":       {pod(`labels: {app: db}`, "containerStatuses: "+loop), 0, false},
		"other owner":        {pod(`labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web-canary-5d4f, controller: true}]`, "containerStatuses: "+loop), 0, false},
	} {
		got := CrashesOf(object(t, "apps/v1", "Deployment", selector), c.pods)
		if got.Restarts == nil || got.Restarts["p"] != c.restarts || (got.Looping != "") != c.looping {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := CrashesOf(object(t, "batch/v1", "Job", selector), pod(`labels: {app: web}`, "containerStatuses: "+loop)); got.Restarts != nil || got.Looping != "" {
		t.Errorf("a Job's retries count: %+v", got)
	}
}
