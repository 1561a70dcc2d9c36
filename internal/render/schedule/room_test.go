package schedule

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestVacancies(t *testing.T) {
	const containers = "containers: [{name: a, resources: {requests: {cpu: 300m}, limits: {cpu: 1}}}]"
	node := func(name, spec string) string {
		return "{metadata: {name: " + name + ", labels: {zone: " + name + "}}, spec: {" + spec + "}, status: {allocatable: {cpu: 1, pods: 5}}},"
	}
	pod := func(node, phase string) string {
		return "{spec: {nodeName: '" + node + "', " + containers + "}, status: {phase: " + phase + "}},"
	}
	quota := func(hard, used, scopes string) string {
		return "{spec: {hard: {" + hard + "}, scopes: [" + scopes + "]}, status: {used: {" + used + "}}}"
	}
	two, tainted := node("a", "")+node("b", ""), node("a", "taints: [{key: k, effect: NoSchedule}]")
	for name, test := range map[string]struct {
		spec, nodes, pods, quotas string
		want                      int64
	}{
		"no node":                      {spec: containers},
		"remainders do not add up":     {spec: containers, nodes: two, want: 6},
		"an exact fit":                 {spec: "containers: [{name: a, resources: {requests: {cpu: 200m}}}]", nodes: node("a", ""), want: 5},
		"no requests":                  {nodes: two, want: 10},
		"a resource that nodes lack":   {spec: "containers: [{name: a, resources: {requests: {a.io/gpu: 1}}}]", nodes: two},
		"only placed, live pods count": {spec: containers, nodes: two, pods: pod("a", "Running") + pod("b", "Succeeded") + pod("", "Pending"), want: 5},
		"cordoned":                     {spec: containers, nodes: node("a", "unschedulable: true")},
		"tainted":                      {spec: containers, nodes: tainted},
		"tolerated":                    {spec: containers + ", tolerations: [{key: k, operator: Exists}]", nodes: tainted, want: 3},
		"a mere preference":            {spec: containers, nodes: node("a", "taints: [{key: k, effect: PreferNoSchedule}]"), want: 3},
		"a node selector":              {spec: containers + ", nodeSelector: {zone: b}", nodes: two, want: 3},
		"a quota of pods":              {spec: containers, nodes: two, quotas: quota("count/pods: 4", "count/pods: 3", ""), want: 1},
		"a quota of requests":          {spec: containers, nodes: two, quotas: quota("requests.cpu: 1", "requests.cpu: 300m", ""), want: 2},
		"a quota of limits":            {spec: containers, nodes: two, quotas: quota("limits.cpu: 4", "", ""), want: 4},
		"an overdrawn quota":           {spec: containers, nodes: two, quotas: quota("pods: 1", "pods: 3", "")},
		"a quota of other things":      {spec: containers, nodes: two, quotas: quota("secrets: 0", "", ""), want: 6},
		"a quota of other pods":        {spec: containers, nodes: two, quotas: quota("pods: 0", "", "BestEffort"), want: 6},
		"a quota of such pods":         {spec: containers, nodes: two, quotas: quota("pods: 2", "", "NotBestEffort, NotTerminating"), want: 2},
		"a quota of another priority": {spec: containers + ", priorityClassName: low", nodes: two, want: 6,
			quotas: "{spec: {hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}}"},
		"a quota of its priority": {spec: containers + ", priorityClassName: low", nodes: two, want: 1,
			quotas: "{spec: {hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [high]}]}}}"},
	} {
		got := Vacancies(decoded[corev1.PodSpec](t, "{"+test.spec+"}"), decoded[[]corev1.Node](t, "["+test.nodes+"]"),
			decoded[[]corev1.Pod](t, "["+test.pods+"]"), decoded[[]corev1.ResourceQuota](t, "["+test.quotas+"]"))
		if got != test.want {
			t.Errorf("%s: %d vacancies, want %d", name, got, test.want)
		}
	}
}
