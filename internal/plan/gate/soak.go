package gate

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

const (
	// toleratedRestarts lets a container on a node that has just joined start before its network does.
	toleratedRestarts = 1
	// toleratedDips lets pods be evicted now and then, but not keep failing their probes.
	toleratedDips = 2
)

// Sighting is one look at an object during a soak.
type Sighting struct {
	report.Object
	// Ready is set if it is Ready, or need not be.
	Ready      bool
	Generation int64
	Crashes    health.Crashes
}

// Soak follows the objects of one cluster, all of which were Ready when it began.
type Soak struct {
	// Recovery is how long an object may take to be Ready again.
	Recovery time.Duration

	histories map[manifest.ID]*history
}

type history struct {
	last         Sighting
	unreadySince time.Time
	dips         int
	restarts     int32
}

// Look takes in what was seen at a moment. It returns why the soak has failed, or
// else whether everything is Ready, as it must be for the soak to end.
func (s *Soak) Look(now time.Time, sightings []Sighting) (failure string, ready bool) {
	if s.histories == nil {
		s.histories = map[manifest.ID]*history{}
	}
	ready = true
	for _, seen := range sightings {
		if s.histories[seen.ID()] == nil {
			s.histories[seen.ID()] = &history{last: seen}
		}
		if cause := s.histories[seen.ID()].add(now, seen, s.Recovery); cause != "" {
			return seen.ID().String() + " " + cause, false
		}
		ready = ready && seen.Ready
	}
	return "", ready
}

func (h *history) add(now time.Time, seen Sighting, recovery time.Duration) (failure string) {
	// Pods that could not be read are counted again when they can.
	if seen.Crashes.Restarts == nil {
		seen.Crashes.Restarts = h.last.Crashes.Restarts
	} else if h.last.Crashes.Restarts != nil {
		for pod, restarts := range seen.Crashes.Restarts {
			h.restarts += max(0, restarts-h.last.Crashes.Restarts[pod])
		}
	}
	// An autoscaler or a new node explains why pods are missing.
	resized := seen.Generation != h.last.Generation || !ptr.Equal(seen.Desired, h.last.Desired)
	switch {
	case seen.Ready:
		h.unreadySince = time.Time{}
	case h.unreadySince.IsZero():
		h.unreadySince = now
		if !resized && seen.State == report.StateProgressing {
			h.dips++
		}
	}
	h.last = seen

	mayRecover := seen.State == report.StateProgressing || seen.State == report.StateUnknown
	switch {
	case seen.Crashes.Looping != "":
		return "has a pod " + seen.Crashes.Looping
	case h.restarts > toleratedRestarts:
		return fmt.Sprintf("keeps crashing: its containers restarted %d times", h.restarts)
	case seen.Ready:
		return ""
	case h.dips > toleratedDips:
		return fmt.Sprintf("stopped being Ready %d times, and %s", h.dips, Describe(seen.Object))
	case !mayRecover || now.Sub(h.unreadySince) >= recovery:
		return Describe(seen.Object)
	}
	return ""
}

// Describe gives an object's state and the first line of its cause, in words that follow its name.
func Describe(object report.Object) string {
	cause, _, _ := strings.Cut(object.Message, "\n")
	return strings.TrimSuffix("is "+string(object.State)+": "+cause, ": ")
}
