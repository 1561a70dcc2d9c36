package health

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// causeOf says what is wrong with a pod, in words that can follow "2 pods". It
// returns "" for a pod that is well, or merely starting.
func causeOf(pod *corev1.Pod) string {
	readiness := podCondition(pod, corev1.PodReady)
	switch scheduled := podCondition(pod, corev1.PodScheduled); {
	case pod.Status.Phase == corev1.PodFailed:
		return join(": ", "failed", failureOf(pod))
	case pod.Status.Phase == corev1.PodSucceeded, readiness.Status == corev1.ConditionTrue:
		return ""
	case scheduled.Reason == corev1.PodReasonSchedulingGated:
		return "held by a scheduling gate"
	case scheduled.Status == corev1.ConditionFalse:
		return join(": ", "unschedulable", withoutPreemption(scheduled.Message))
	}

	all := containersOf(pod)
	for _, c := range all {
		if cause := c.trouble(); cause != "" {
			return cause
		}
	}
	for _, c := range all {
		switch {
		case c.State.Running == nil || c.Ready:
		case c.init && !podInitialised(pod):
			return "waiting for " + c.title()
		case c.Started != nil && !*c.Started:
			return "not ready: " + c.title() + " has not passed its startup probe"
		default:
			return "not ready: " + c.title() + " has not passed its readiness probe"
		}
	}
	if readiness.Reason == "ReadinessGatesNotReady" {
		return "not ready: " + readiness.Message
	}
	return ""
}

func failureOf(pod *corev1.Pod) string {
	// The message of an eviction holds figures that differ from pod to pod.
	if pod.Status.Reason != "" {
		return pod.Status.Reason
	}
	for _, c := range containersOf(pod) {
		if end := c.State.Terminated; end != nil && end.ExitCode != 0 {
			return c.title() + " " + exit(end)
		}
	}
	return ""
}

// withoutPreemption drops what the scheduler adds about its attempts to make room.
func withoutPreemption(message string) string {
	for _, tail := range []string{" no new claims to deallocate", " preemption: "} {
		message, _, _ = strings.Cut(message, tail)
	}
	return strings.TrimRight(message, "., ")
}

func podCondition(pod *corev1.Pod, name corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == name }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

func podInitialised(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.PodInitialized).Status == corev1.ConditionTrue
}

type container struct {
	*corev1.ContainerStatus
	init bool
}

// containersOf lists a pod's containers in the order that they start.
func containersOf(pod *corev1.Pod) []container {
	var all []container
	for i := range pod.Status.InitContainerStatuses {
		all = append(all, container{&pod.Status.InitContainerStatuses[i], true})
	}
	for i := range pod.Status.ContainerStatuses {
		all = append(all, container{&pod.Status.ContainerStatuses[i], false})
	}
	return all
}

func (c container) title() string {
	if c.init {
		return "init container " + c.Name
	}
	return "container " + c.Name
}

// trouble gives one text for all the phases of a back-off loop, so that pods and
// clusters that are caught at different moments still read the same.
func (c container) trouble() string {
	const crashing = "in CrashLoopBackOff: "
	if end := c.State.Terminated; end != nil && end.ExitCode != 0 {
		if c.RestartCount == 0 {
			return "not ready: " + c.title() + " " + exit(end)
		}
		return crashing + c.title() + " " + exit(end)
	}
	waiting := c.State.Waiting
	if waiting == nil {
		return ""
	}
	switch waiting.Reason {
	case "", "ContainerCreating", "PodInitializing":
		return ""
	case "ErrImagePull", "ImagePullBackOff":
		return "in ImagePullBackOff: cannot pull " + c.Image
	case "CrashLoopBackOff":
		return crashing + join(" ", c.title(), exit(c.LastTerminationState.Terminated))
	default:
		return join(": ", "in "+waiting.Reason, c.title(), waiting.Message)
	}
}

func exit(end *corev1.ContainerStateTerminated) string {
	switch {
	case end == nil:
		return ""
	case end.Reason == "" || end.Reason == "Error" || end.Reason == "Completed":
		return fmt.Sprintf("exited with code %d", end.ExitCode)
	default:
		return fmt.Sprintf("exited with code %d (%s)", end.ExitCode, end.Reason)
	}
}
