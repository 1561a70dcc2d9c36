package balance

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
)

var web = &manifest.Object{Unstructured: unstructured.Unstructured{Object: map[string]any{
	"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"name": "web"}, "spec": map[string]any{"replicas": int64(3)},
}}}

// having returns a Balancer that has seen six replicas, split evenly between us and eu, stand as given.
func having(terms *schedule.Adaptive, options Options, us, eu sighting) *Balancer {
	scheduled := &schedule.Workload{Total: 6, Path: manifest.PathOf("spec", "replicas"), Adaptive: terms}
	for _, name := range []string{"us", "eu"} {
		scheduled.Parts = append(scheduled.Parts, schedule.Part{Member: schedule.Member{Weight: 1, Max: schedule.Unbounded}, Cluster: name, Object: web, Static: 3})
	}
	b := New([]*schedule.Workload{scheduled}, nil, options)
	b.sites["us"][0].seen, b.sites["eu"][0].seen = us, eu
	return b
}

func TestTheNextStepOfASplit(t *testing.T) {
	adaptive := &schedule.Adaptive{Rebalance: true}
	failover := Options{Failover: func(string, *schedule.Adaptive) bool { return true }}
	tooEarly := Options{Failover: func(string, *schedule.Adaptive) bool { return false }}
	running := func(current, ready int64) sighting { return sighting{current: current, ready: ready} }
	lost, full := sighting{unknown: true, unreachable: true}, sighting{current: 3, ready: 1, fitted: 1, stuck: true}
	cutOff := having(adaptive, failover, running(3, 3), lost)
	cutOff.cutOff = true
	for name, c := range map[string]struct {
		balancer  *Balancer
		mayShrink bool
		us        int64
	}{
		"at rest":                            {having(adaptive, Options{}, running(3, 3), running(3, 3)), true, 3},
		"the other is not Ready yet":         {having(nil, Options{Paced: true}, running(6, 6), running(3, 0)), true, 6},
		"the other is partly Ready":          {having(nil, Options{Paced: true}, running(6, 6), running(3, 2)), true, 4},
		"the other is Ready":                 {having(nil, Options{Paced: true}, running(6, 6), running(3, 3)), true, 3},
		"nothing may shrink":                 {having(nil, Options{Paced: true}, running(6, 6), running(3, 3)), false, 6},
		"the other cannot be read":           {having(nil, Options{Paced: true}, running(6, 6), lost), true, 6},
		"the other is full":                  {having(adaptive, Options{}, running(3, 3), full), true, 5},
		"the other is full, for status":      {having(adaptive, Options{AsIs: true}, running(3, 3), full), true, 3},
		"the other was full":                 {having(adaptive, Options{}, running(5, 5), sighting{current: 1, ready: 1, full: new(int64)}), true, 5},
		"a canary does not fit":              {having(adaptive, Options{Wary: true}, running(3, 3), full), true, 3},
		"a release that runs does not fit":   {having(adaptive, Options{Wary: true}, sighting{current: 3, ready: 3, proves: true}, full), true, 5},
		"a first release does not fit":       {having(adaptive, Options{Wary: true}, sighting{missing: true}, full), true, 5},
		"the other is lost":                  {having(adaptive, failover, running(3, 3), lost), true, 6},
		"the other is lost, not for long":    {having(adaptive, tooEarly, running(3, 3), lost), true, 3},
		"the other is lost, and no failover": {having(adaptive, Options{}, running(3, 3), lost), true, 3},
		"the other refuses the read":         {having(adaptive, failover, running(3, 3), sighting{unknown: true}), true, 3},
		"most of the fleet is lost":          {cutOff, true, 3},
	} {
		order := c.balancer.Plan(c.mayShrink).On("us")[web.ID()]
		if written, _ := order.Path.Get(order.Object.Object); order.Replicas != c.us || written != c.us {
			t.Errorf("%s: us is to run %d, and its object says %v; want %d", name, order.Replicas, written, c.us)
		}
		if order.FailsOver != (name == "the other is lost") {
			t.Errorf("%s: FailsOver is %t", name, order.FailsOver)
		}
	}
}

func TestAFullFleetIsMarkedAndWarnedOf(t *testing.T) {
	full := sighting{current: 3, ready: 1, fitted: 1, stuck: true, vacancies: 2}
	relieved := having(&schedule.Adaptive{}, Options{}, sighting{current: 3, ready: 3}, full).Plan(true)
	if mark := relieved.On("eu")[web.ID()].Object.GetAnnotations()[fullAnnotation]; mark != "2" || len(relieved.Warnings) > 0 {
		t.Errorf("with room elsewhere, the mark is %q and the warnings are %q", mark, relieved.Warnings)
	}
	want := []string{"the fleet has no room for 4 of the 6 replicas of deployment/web"}
	if got := having(&schedule.Adaptive{}, Options{}, full, full).Plan(true).Warnings; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatCountsAsALackOfRoom(t *testing.T) {
	since := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	before, after := since.Add(-time.Second), since.Add(time.Second)
	in := func(phase corev1.PodPhase) corev1.Pod { return corev1.Pod{Status: corev1.PodStatus{Phase: phase}} }
	refused := func(at time.Time) corev1.Pod {
		return corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.NewTime(at)},
		}}}
	}
	failure := func(message string, at time.Time) map[string]any {
		condition := map[string]any{"type": "ReplicaFailure", "status": "True", "message": message, "lastTransitionTime": at.Format(time.RFC3339)}
		return map[string]any{"status": map[string]any{"conditions": []any{condition}}}
	}
	leaving := refused(before)
	leaving.DeletionTimestamp = new(metav1.NewTime(before))
	for name, c := range map[string]struct {
		workload map[string]any
		pods     []corev1.Pod
		fitted   int64
		stuck    bool
	}{
		"running and starting":      {pods: []corev1.Pod{in(corev1.PodRunning), in(corev1.PodPending)}, fitted: 2},
		"ended and leaving":         {pods: []corev1.Pod{in(corev1.PodFailed), in(corev1.PodSucceeded), leaving}},
		"refused for long":          {pods: []corev1.Pod{in(corev1.PodRunning), refused(before)}, fitted: 1, stuck: true},
		"refused just now":          {pods: []corev1.Pod{refused(after)}},
		"over quota for long":       {workload: failure("exceeded quota: pods", before), stuck: true},
		"over quota just now":       {workload: failure("exceeded quota: pods", after)},
		"refused by something else": {workload: failure("violates PodSecurity", before)},
	} {
		if fitted, stuck := lackOfRoom(&unstructured.Unstructured{Object: c.workload}, c.pods, since); fitted != c.fitted || stuck != c.stuck {
			t.Errorf("%s: got %d fitted and stuck %t, want %d and %t", name, fitted, stuck, c.fitted, c.stuck)
		}
	}
}
