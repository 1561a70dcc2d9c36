package health

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// LatestWarning gives the reason and the message of the last of some warning events, or "".
func LatestWarning(events []corev1.Event) string {
	if len(events) == 0 {
		return ""
	}
	latest := slices.MaxFunc(events, func(a, b corev1.Event) int { return lastSeen(a).Compare(lastSeen(b)) })
	return join(": ", latest.Reason, withoutPreemption(strings.TrimSpace(latest.Message)))
}

// lastSeen takes in both APIs for events, which fill different fields.
func lastSeen(event corev1.Event) time.Time {
	times := []time.Time{event.LastTimestamp.Time, event.EventTime.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
