package health

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// object makes an object named web, at generation 2, from the rest of its YAML.
func object(t *testing.T, apiVersion, kind, rest string) *unstructured.Unstructured {
	t.Helper()
	live := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+rest+"}"), &live.Object); err != nil {
		t.Fatal(err)
	}
	live.SetAPIVersion(apiVersion)
	live.SetKind(kind)
	live.SetName("web")
	live.SetUID("web-uid")
	live.SetGeneration(2)
	return live
}

func describe(h Health) string {
	counts := ""
	if h.Desired != nil {
		counts = fmt.Sprintf("%d/%d", *h.Ready, *h.Desired)
	}
	return join(" ", string(h.State), counts, h.Message)
}

func TestOf(t *testing.T) {
	const (
		two      = `observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2`
		rolled   = `conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]`
		deadline = `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`
		custom   = "example.com/v1"
	)
	for _, c := range []struct{ name, apiVersion, kind, rest, want string }{
		{"no status", "v1", "ConfigMap", ``, "Ready"},
		{"terminating", "v1", "ConfigMap", `metadata: {deletionTimestamp: "2024-01-02T00:00:00Z", finalizers: [a/b]}`, "Terminating being deleted, held by a/b"},

		{"rolled out", "apps/v1", "Deployment", `spec: {replicas: 2}, status: {` + two + `, ` + rolled + `}`, "Ready 2/2"},
		{"new", "apps/v1", "Deployment", `spec: {replicas: 2}`, "Progressing 0/2 " + unobserved},
		{"zero", "apps/v1", "Deployment", `spec: {replicas: 0}, status: {observedGeneration: 2, ` + rolled + `}`, "Ready 0/0 scaled to zero"},
		{"short", "apps/v1", "Deployment", `spec: {replicas: 3}, status: {` + two + `}`, "Progressing 2/3 2 of 3 pods ready"},
		{"surplus", "apps/v1", "Deployment", `spec: {replicas: 1}, status: {` + two + `}`, "Progressing 2/1 1 pod still to be replaced or removed"},
		{"rolling", "apps/v1", "Deployment", `spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 3, updatedReplicas: 1, readyReplicas: 2}`, "Progressing 2/2 1 of 2 pods updated"},
		{"deadline", "apps/v1", "Deployment", `spec: {replicas: 3}, status: {` + two + `, ` + deadline + `}`, "Failed 2/3 progress deadline exceeded"},
		{"old deadline", "apps/v1", "Deployment", `status: {observedGeneration: 1, ` + deadline + `}`, "Progressing 0/1 " + unobserved},
		{"caught up", "apps/v1", "Deployment", `spec: {replicas: 2}, status: {` + two + `, ` + deadline + `}`, "Progressing 2/2 waiting for the rollout to finish"},
		{"paused", "apps/v1", "Deployment", `spec: {replicas: 2, paused: true, progressDeadlineSeconds: 600}, status: {` + two + `}`, "Ready 2/2 paused"},
		{"paused midway", "apps/v1", "Deployment", `spec: {paused: true}, status: {observedGeneration: 2, replicas: 1, readyReplicas: 1}`, "Progressing 1/1 paused; 0 of 1 pod updated"},
		{"quota", "apps/v1", "Deployment", `status: {observedGeneration: 2, conditions: [{type: ReplicaFailure, status: "True", message: 'pods "web-1-x" is forbidden: exceeded quota: q'}]}`, "Progressing 0/1 cannot create pods: exceeded quota: q; 0 of 1 pod ready"},
		{"ready", "apps/v1", "StatefulSet", `spec: {replicas: 2}, status: {currentReplicas: 2, ` + two + `}`, "Ready 2/2"},
		{"minReadySeconds", "apps/v1", "StatefulSet", `status: {observedGeneration: 2, replicas: 1, currentReplicas: 1, updatedReplicas: 1, readyReplicas: 1}`, "Progressing 1/1 0 of 1 pod ready for long enough"},
		{"OnDelete", "apps/v1", "StatefulSet", `spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, replicas: 1}`, "Progressing 0/1 0 of 1 pod ready"},
		{"OnDelete outdated", "apps/v1", "StatefulSet", `spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, availableReplicas: 1}`, "Ready 1/1 0 of 1 pod updated; the rest update when deleted"},
		{"no nodes", "apps/v1", "DaemonSet", `status: {observedGeneration: 2, desiredNumberScheduled: 0}`, "Ready 0/0 no node matches"},
		{"short", "apps/v1", "DaemonSet", `status: {observedGeneration: 2, desiredNumberScheduled: 2, numberReady: 1}`, "Progressing 1/2 1 of 2 pods ready"},
		{"ready", "apps/v1", "ReplicaSet", `spec: {replicas: 2}, status: {fullyLabeledReplicas: 2, ` + two + `}`, "Ready 2/2"},
		{"short", "v1", "ReplicationController", `spec: {replicas: 3}, status: {` + two + `}`, "Progressing 2/3 2 of 3 pods ready"},

		{"running", "batch/v1", "Job", `spec: {completions: 3}, status: {startTime: "2024-01-02T00:00:00Z", active: 1, succeeded: 1}`, "Progressing 1/3 not complete: 1 pod active"},
		{"suspended", "batch/v1", "Job", `spec: {suspend: true}`, "Progressing 0/1 suspended"},
		{"complete", "batch/v1", "Job", `status: {succeeded: 2, conditions: [{type: Complete, status: "True"}]}`, "Ready 1/1"},
		{"failed", "batch/v1", "Job", `status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded, message: late}]}`, "Failed 0/1 DeadlineExceeded: late"},
		{"suspended", "batch/v1", "CronJob", `spec: {suspend: true}`, "Ready suspended"},

		{"failed", "v1", "Pod", `status: {phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3}}}]}`, "Failed failed: container app exited with code 3"},
		{"completed", "v1", "Pod", `status: {phase: Succeeded}`, "Ready completed"},
		{"ready", "v1", "Pod", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, "Ready"},
		{"unschedulable", "v1", "Pod", `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: full}]}`, "Progressing unschedulable: full"},

		{"no address", "v1", "Service", `spec: {type: LoadBalancer, clusterIP: 127.96.0.9}`, "Progressing the load balancer has no address yet"},
		{"address", "v1", "Service", `spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ip: 127.0.0.9}]}}`, "Ready"},
		{"bound", "v1", "PersistentVolumeClaim", `status: {phase: Bound}`, "Ready"},
		{"no consumer", "v1", "PersistentVolumeClaim", `spec: {storageClassName: ssd}, status: {phase: Pending}`, "Progressing not bound: storage class ssd waits for a pod to use the claim, or does not exist"},
		{"unavailable", "apiregistration.k8s.io/v1", "APIService", `status: {conditions: [{type: Available, status: "False", reason: MissingEndpoints}]}`, "Progressing MissingEndpoints"},
		{"new", "apiregistration.k8s.io/v1", "APIService", ``, "Progressing no controller has reported its status yet"},
		{"names taken", "apiextensions.k8s.io/v1", "CustomResourceDefinition", `status: {conditions: [{type: NamesAccepted, status: "False", message: in use}]}`, "Failed in use"},

		{"no subresource", custom, "Widget", ``, "Ready"},
		{"no status yet", custom, "Reporting", ``, "Progressing no controller has reported its status yet"},
		{"ready", custom, "Reporting", `status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, "Ready"},
		{"ready before", custom, "Reporting", `status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, "Progressing " + unobserved},
		{"not ready", custom, "Reporting", `status: {conditions: [{type: Ready, status: "False"}]}`, "Progressing Ready is False"},
		{"stalled", custom, "Reporting", `status: {conditions: [{type: Stalled, status: "True", message: bad}]}`, "Failed bad"},
		{"stalled before", custom, "Reporting", `status: {conditions: [{type: Stalled, status: "True", observedGeneration: 1}]}`, "Progressing " + unobserved},
		{"generation as text", custom, "Reporting", `status: {observedGeneration: "1"}`, "Progressing " + unobserved},
		{"odd conditions", custom, "Reporting", `status: {conditions: [up, {type: [1]}]}`, "Ready"},
		{"borrowed kind", custom, "Deployment", `spec: {replicas: 2}`, "Ready"},
	} {
		t.Run(c.kind+" "+c.name, func(t *testing.T) {
			if got := describe(Of(object(t, c.apiVersion, c.kind, c.rest), c.kind == "Reporting")); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestPodSelector(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, selector, want string }{
		{"apps/v1", "Deployment", `{matchLabels: {a: b}, matchExpressions: [{key: c, operator: Exists}]}`, "a=b,c"},
		{"v1", "ReplicationController", `{a: b}`, "a=b"},
		{"apps/v1", "Deployment", `{}`, ""},
		{"v1", "Service", `{a: b}`, ""},
	} {
		got := ""
		selector, ok := PodSelector(object(t, c.apiVersion, c.kind, "spec: {selector: "+c.selector+"}"))
		if ok {
			got = selector.String()
		}
		if got != c.want || ok != (c.want != "") {
			t.Errorf("%s %s: got %q, %t, want %q", c.kind, c.selector, got, ok, c.want)
		}
	}
}

func TestExplain(t *testing.T) {
	const (
		own    = `metadata: {labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web-5d4f, controller: true}]}, `
		noRoom = `status: {conditions: [{type: PodScheduled, status: "False", message: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."}]}`
		before = "0 of 4 pods ready"
	)
	app := func(state string) string {
		return own + `status: {containerStatuses: [{name: app, image: "web:9", ` + state + `}]}`
	}
	live := object(t, "apps/v1", "Deployment", `spec: {replicas: 4, selector: {matchLabels: {app: web}}}, status: {observedGeneration: 2}`)
	for _, c := range []struct {
		name string
		pods []string
		want string
	}{
		{"unschedulable", []string{own + noRoom, own + noRoom}, "2 pods unschedulable: 0/1 nodes are available: 1 Insufficient cpu"},
		{"both phases of a pull", []string{app(`state: {waiting: {reason: ErrImagePull}}`), app(`state: {waiting: {reason: ImagePullBackOff}}`)}, "2 pods in ImagePullBackOff: cannot pull web:9"},
		{"both phases of a crash", []string{
			app(`state: {waiting: {reason: CrashLoopBackOff, message: pod=web-1}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}`),
			app(`restartCount: 2, state: {terminated: {exitCode: 137, reason: OOMKilled}}`),
		}, "2 pods in CrashLoopBackOff: container app exited with code 137 (OOMKilled)"},
		{"configuration", []string{app(`state: {waiting: {reason: CreateContainerConfigError, message: 'secret "db" not found'}}`)}, `1 pod in CreateContainerConfigError: container app: secret "db" not found`},
		{"init", []string{own + `status: {initContainerStatuses: [{name: migrate, state: {running: {}}}]}`}, "1 pod waiting for init container migrate"},
		{"commonest first", []string{own + noRoom, app(`state: {running: {}}`), app(`state: {running: {}}`)}, "2 pods not ready: container app has not passed its readiness probe; 1 pod unschedulable: 0/1 nodes are available: 1 Insufficient cpu"},
		{"starting", []string{app(`state: {waiting: {reason: ContainerCreating}}`)}, before},
		{"evicted", []string{own + `status: {phase: Failed, reason: Evicted}`}, before},
		{"other labels", []string{`metadata: {labels: {app: db}}, ` + noRoom}, before},
		{"other owner", []string{`metadata: {labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web-canary-5d4f, controller: true}]}, ` + noRoom}, before},
	} {
		t.Run(c.name, func(t *testing.T) {
			pods := make([]corev1.Pod, len(c.pods))
			for i, pod := range c.pods {
				if err := yaml.Unmarshal([]byte("{"+pod+"}"), &pods[i]); err != nil {
					t.Fatal(err)
				}
			}
			if got := describe(Explain(Of(live, false), live, pods)); got != "Progressing 0/4 "+c.want {
				t.Errorf("got %q, want the message %q", got, c.want)
			}
			if got := Explain(ready(""), live, pods); got.Message != "" {
				t.Errorf("a Ready workload got the message %q", got.Message)
			}
			if got := Explain(failed("late"), live, pods); c.want != before && (got.State != report.StateFailed || got.Message != "late; "+c.want) {
				t.Errorf("a Failed workload became %q", describe(got))
			}
		})
	}
}
