package health

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// NotJudged is the message of an object that is Ready only because nothing known speaks against it.
const NotJudged = "not judged: no rule understands its status; readyWhen in the Federation's spec.kinds can say what Ready means"

// AsDeclared judges a live object by what the files say about it or its kind, and
// otherwise as Of does. Where the files could say more, the message tells how.
func AsDeclared(wanted *manifest.Object, live *unstructured.Unstructured, reportsStatus bool) Health {
	h := Of(live, reportsStatus)
	current := h.State != report.StateTerminating && !h.unobserved
	kind := live.GroupVersionKind().GroupKind()
	switch criterion, err := ParseCriterion(wanted.ReadyWhen()); {
	case err == nil:
		h = criterion.Judge(live)
	case h.unjudged:
		h.Message = NotJudged
		h.NotJudged = true
	case h.State == report.StateProgressing && blank(live) && !manifest.BuiltIn(kind):
		h.Message += fmt.Sprintf("\nif this kind never gets a status, annotate it %s: create, or add to the Federation's spec:"+
			"\n  kinds:\n  - {group: %s, kind: %s, readyWhen: create}", manifest.ReadyWhenAnnotation, kind.Group, kind.Kind)
	}
	readyByAnnotation := h.State == report.StateReady && wanted.Annotation(manifest.ReadyWhenAnnotation) != ""
	if failure, err := ParseCriterion(wanted.Declared.FailedWhen); err == nil && current && !readyByAnnotation && failure.holdsAnywhere(live) {
		h.State, h.Message = report.StateFailed, join(": ", "it meets failedWhen "+failure.text, failure.cause(live))
	}
	return h
}

// Serving returns how many of a workload's replicas can stand in for replicas elsewhere.
// A kind whose pods are not counted has all of them or none. perhapsMore says that
// some of the rest may be at work all the same, so that they are not free to remove.
func Serving(wanted *manifest.Object, live *unstructured.Unstructured, reportsStatus bool, replicas int64) (serving int64, perhapsMore bool) {
	h := AsDeclared(wanted, live, reportsStatus)
	// Ready pods do not make up for what the files ask of the workload.
	declared := wanted.ReadyWhen() != "" || wanted.Declared.FailedWhen != "" && h.State == report.StateFailed
	switch {
	case h.Ready == nil && h.State == report.StateReady:
		return replicas, false
	case h.Ready == nil:
		return 0, true
	case declared && h.State != report.StateReady:
		return 0, *h.Ready > 0
	}
	if soak, _, _ := unstructured.NestedInt64(live.Object, "spec", "minReadySeconds"); soak > 0 {
		available, _, _ := unstructured.NestedInt64(live.Object, "status", "availableReplicas")
		return min(available, *h.Ready), available < *h.Ready
	}
	return *h.Ready, false
}

// cause returns the controller's own words on what the criterion looks at, or "".
func (c *Criterion) cause(live *unstructured.Unstructured) string {
	if found := conditionOf(live, c.condition); found.name != "" {
		return join(": ", found.reason, found.message)
	}
	return text(live, "status", "message")
}
