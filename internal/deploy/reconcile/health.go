package reconcile

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

const (
	pulseEvery = 5 * time.Second
	// The queue is stuck if it has handed out no pulse for stuckQueue, and a piece of work if it takes stuckWork.
	// Every request has a deadline, and a release, which may soak for hours, is not watched.
	stuckQueue, stuckWork = time.Minute, 15 * time.Minute
)

// health says whether the reconciler is stuck. A cluster that is down or files that
// are broken do not count, since a restart would mend neither.
type health struct {
	mu sync.Mutex
	// pulsed is zero while the process stands by.
	pulsed time.Time
	work   map[string]time.Time
}

// pulse notes that the queue is served, and returns the time until the next.
func (h *health) pulse() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pulsed = time.Now()
	return pulseEvery
}

// watch notes that some work begins.
func (h *health) watch(what string) (done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.work == nil {
		h.work = map[string]time.Time{}
	}
	h.work[what] = time.Now()
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.work, what)
	}
}

func (h *health) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.pulsed.IsZero() && time.Since(h.pulsed) > stuckQueue {
		http.Error(w, "the work queue is stuck", http.StatusServiceUnavailable)
		return
	}
	for what, began := range h.work {
		if time.Since(began) > stuckWork {
			http.Error(w, what+" is stuck", http.StatusServiceUnavailable)
			return
		}
	}
	fmt.Fprintln(w, "ok")
}
