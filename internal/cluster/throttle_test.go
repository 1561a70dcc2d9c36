package cluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestThrottleFollowsTheServersPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := newThrottle()
		requests := func(took time.Duration) (allowed int) {
			for range 2 * requestsPerServer {
				leave, err := throttle.enter(t.Context(), time.Minute)
				if err != nil {
					t.Fatal(err)
				}
				time.Sleep(took)
				leave()
			}
			return cap(throttle.slots) - len(throttle.slots)
		}
		if slow, fast := requests(2*slowAnswer), requests(time.Millisecond); slow != fewestPerServer || fast != requestsPerServer {
			t.Errorf("%d slots after slow answers and %d after fast ones, want %d and %d", slow, fast, fewestPerServer, requestsPerServer)
		}
	})
}

func TestThrottleLetsTheQueueThroughToASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := newThrottle()
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		for range requestsPerServer + 1 {
			if _, err := throttle.enter(ctx, time.Minute); err != nil {
				t.Fatal(err)
			}
		}
	})
}
