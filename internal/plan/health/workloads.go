package health

import (
	"cmp"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

var (
	replicationController = schema.GroupKind{Kind: "ReplicationController"}

	// refusedPod matches the generated name that starts an admission error.
	refusedPod = regexp.MustCompile(`^(pods "[^"]*" is forbidden|Pod "[^"]*" is invalid): `)
)

// replicas is what the kinds that keep pods running say about them.
type replicas struct {
	desired, existing, updated, ready, available int64
}

func replicasOf(live *unstructured.Unstructured) replicas {
	count := func(name string) int64 { return number(live, 0, "status", name) }
	kind := live.GroupVersionKind().GroupKind()
	if kind == manifest.DaemonSet {
		return replicas{
			desired: count("desiredNumberScheduled"), existing: count("currentNumberScheduled"),
			updated: count("updatedNumberScheduled"), ready: count("numberReady"), available: count("numberAvailable"),
		}
	}
	r := replicas{
		desired: number(live, 1, "spec", "replicas"), existing: count("replicas"),
		updated: count("updatedReplicas"), ready: count("readyReplicas"), available: count("availableReplicas"),
	}
	if kind == manifest.ReplicaSet || kind == replicationController {
		r.updated = r.existing
	}
	return r
}

// lack says what keeps the pods from being as desired, or "" if nothing does.
func (r replicas) lack() string {
	switch {
	case r.updated < r.desired && r.updated < r.existing:
		return fmt.Sprintf("%d of %s updated", r.updated, pods(r.desired))
	case r.ready < r.desired:
		return fmt.Sprintf("%d of %s ready", r.ready, pods(r.desired))
	case r.existing > r.desired:
		return pods(r.existing-r.desired) + " still to be replaced or removed"
	case r.available < r.desired:
		return fmt.Sprintf("%d of %s ready for long enough", r.available, pods(r.desired))
	}
	return ""
}

func pods(n int64) string {
	if n == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", n)
}

func counts(live *unstructured.Unstructured) (ready, desired *int64) {
	switch live.GroupVersionKind().GroupKind() {
	case manifest.Deployment, manifest.StatefulSet, manifest.DaemonSet, manifest.ReplicaSet, replicationController:
		r := replicasOf(live)
		return &r.ready, &r.desired
	case manifest.Job:
		// Without completions, the first pod to succeed completes the Job.
		completions := number(live, 1, "spec", "completions")
		return new(min(number(live, 0, "status", "succeeded"), completions)), &completions
	}
	return nil, nil
}

func ofWorkload(live *unstructured.Unstructured) Health {
	if _, ok := observedGeneration(live); !ok {
		return notObserved()
	}
	kind := live.GroupVersionKind().GroupKind()
	r := replicasOf(live)
	var h Health
	switch {
	case text(live, "spec", "updateStrategy", "type") == "OnDelete":
		// Nothing will update these pods, so only their readiness is waited for.
		note := ""
		if r.updated < r.existing {
			note = fmt.Sprintf("%d of %s updated; the rest update when deleted", r.updated, pods(r.desired))
		}
		r.updated = r.existing
		h = settled(r, note)
	case kind == replicationController:
		h = settled(r, "")
	case flag(live, "spec", "paused"):
		h = settled(r, "paused")
	default:
		h = byKstatus(live)
	}

	switch {
	case h.State == report.StateUnknown:
	case h.State == report.StateReady && r.desired == 0 && kind == manifest.DaemonSet:
		h.Message = "no node matches"
	case h.State == report.StateReady && r.desired == 0:
		h.Message = join("; ", h.Message, "scaled to zero")
	case h.State == report.StateReady && r.available < r.desired:
		// kstatus overlooks a StatefulSet's minReadySeconds.
		h = progressing(r.lack())
	case h.State == report.StateReady:
	case h.State == report.StateFailed && r.lack() != "":
		h.Message = join("; ", "progress deadline exceeded", obstacle(live))
	default:
		// This includes a missed deadline on a Deployment that has caught up since.
		h = progressing(cmp.Or(join("; ", obstacle(live), r.lack()), "waiting for the rollout to finish"))
	}
	return h
}

func settled(r replicas, note string) Health {
	if lack := r.lack(); lack != "" {
		return progressing(lack)
	}
	return ready(note)
}

// obstacle names what holds a workload back that its pods cannot show.
func obstacle(live *unstructured.Unstructured) string {
	var paused, refused string
	if flag(live, "spec", "paused") {
		paused = "paused"
	}
	if failure := conditionOf(live, "ReplicaFailure"); failure.holds() {
		verb := "create"
		if failure.reason == "FailedDelete" {
			verb = "delete"
		}
		refused = join(": ", "cannot "+verb+" pods", refusedPod.ReplaceAllString(failure.message, ""))
	}
	return join("; ", paused, refused)
}

func ofJob(live *unstructured.Unstructured) Health {
	// FailureTarget comes first, while the last pods are still being stopped.
	for _, name := range []string{"Failed", "FailureTarget"} {
		if c := conditionOf(live, name); c.holds() {
			return failed(c.String())
		}
	}
	active, lost := number(live, 0, "status", "active"), number(live, 0, "status", "failed")
	switch {
	case conditionOf(live, "Complete").holds():
		return ready("")
	case flag(live, "spec", "suspend"):
		return progressing("suspended")
	case lost > 0:
		return progressing(fmt.Sprintf("not complete: %s active, %d failed", pods(active), lost))
	case active > 0:
		return progressing(fmt.Sprintf("not complete: %s active", pods(active)))
	default:
		return progressing("not complete: no pod is active")
	}
}
