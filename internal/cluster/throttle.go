package cluster

import (
	"context"
	"sync"
	"time"
)

const (
	// An answer this late means that the server is queueing our requests.
	slowAnswer = time.Second
	// fewestPerServer still reaches most of a nearby server's throughput.
	fewestPerServer = 12
)

// throttle bounds the requests in flight to one server, which many clusters may
// share. It allows fewer while answers are slow, so that requests queue here,
// where their timeout has not begun.
type throttle struct {
	slots semaphore

	mu       sync.Mutex
	withheld int
	answered time.Time
}

func newThrottle() *throttle { return &throttle{slots: make(semaphore, requestsPerServer)} }

// enter waits for a slot. If the server falls silent for a whole timeout, the
// queue is let through, or its clusters would time out one after another.
func (t *throttle) enter(ctx context.Context, timeout time.Duration) (leave func(), _ error) {
	for {
		waiting, cancel := withTimeout(ctx, timeout)
		err := t.slots.acquire(waiting)
		cancel()
		switch {
		case err == nil:
			start := time.Now()
			return func() { t.leave(time.Since(start)) }, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case t.silentFor() >= timeout:
			return func() {}, nil
		}
	}
}

func (t *throttle) leave(took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if took > slowAnswer && t.withheld < requestsPerServer-fewestPerServer {
		t.withheld++
		return
	}
	if t.slots.release(); took < slowAnswer/2 && t.withheld > 0 {
		t.withheld--
		t.slots.release()
	}
}

func (t *throttle) noteAnswer() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answered = time.Now()
}

func (t *throttle) silentFor() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.answered)
}
