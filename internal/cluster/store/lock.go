package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

const (
	lockAnnotation = "kubectl-fed.dev/lock"
	renewEvery     = 5 * time.Second
	// A lock lapses for others after lapseAfter. Its holder stops writing earlier.
	lapseAfter = 20 * time.Second
	trustFor   = 16 * time.Second
)

// lock lives on the record, so that one write takes it and records the intent,
// and so that it needs no right of its own.
type lock struct {
	Holder string `json:"holder"`
	ID     string `json:"id"`
	// Renewed is by the server's clock.
	Renewed time.Time `json:"renewed"`
}

func newLock(runner string) lock { return lock{Holder: runner, ID: rand.Text()} }

// lockOf takes an unreadable lock for none, since it could never lapse.
func lockOf(configMap *unstructured.Unstructured) (held lock) {
	if json.Unmarshal([]byte(configMap.GetAnnotations()[lockAnnotation]), &held) != nil {
		return lock{}
	}
	return held
}

// at returns the annotation's value in a merge patch.
func (l *lock) at(now time.Time) any {
	if l == nil {
		return nil
	}
	encoded, _ := json.Marshal(lock{l.Holder, l.ID, now.UTC().Truncate(time.Second)})
	return string(encoded)
}

// LockHolder returns who else holds the lock, or "".
func (s *Store) LockHolder() string {
	if s == nil {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Held() || s.client.Now().Sub(s.lock.Renewed).Abs() >= lapseAfter {
		return ""
	}
	return s.lock.Holder
}

// Held reports whether this run holds the lock.
func (s *Store) Held() bool { return s != nil && s.renewed.Load() != nil }

// Lapsed returns an error if this run holds the lock and can no longer rely on
// it, as after the machine has slept. It answers even while a renewal hangs.
func (s *Store) Lapsed() error {
	if s == nil {
		return nil
	}
	if renewed := s.renewed.Load(); renewed != nil && time.Since(*renewed) > trustFor {
		return errLockLost
	}
	return nil
}

var errLockLost = errors.New("this run lost its lock, and stopped so as not to interleave with another; run again")

func (s *Store) keepRenewing(ctx context.Context) {
	defer func() {
		// Nobody waits for this goroutine, so a panic here ends the run on its cluster instead.
		if value := recover(); value != nil {
			s.client.Fail(fmt.Errorf("%w: %w", errLockLost, parallel.Recovered(value)))
		}
	}()
	for parallel.Sleep(ctx, renewEvery) == nil {
		if err := s.renew(ctx); err != nil && ctx.Err() == nil {
			s.client.Fail(fmt.Errorf("%w: %w", errLockLost, err))
			return
		}
	}
}

func (s *Store) renew(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithDeadline(ctx, s.renewed.Load().Add(trustFor))
	defer cancel()
	for {
		held := s.lock
		err := s.write(ctx, nil, &held)
		if err == nil || errors.Is(err, ErrChanged) || s.client.Lost() != nil || parallel.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}

// Patience is how long a run waits for another to give up a lock.
const Patience = 10 * time.Second

// AwaitUnlocked reads a record until no run holds its lock. At the deadline it
// returns the holder instead. Each time that it finds one, it calls waiting.
func AwaitUnlocked(
	ctx context.Context, client *cluster.Client, federation record.FederationID, deadline time.Time,
	waiting func(holder string) (goOn bool),
) (holder string, _ error) {
	for {
		s, err := Read(ctx, client, federation)
		if holder = s.LockHolder(); holder == "" || !waiting(holder) || time.Now().After(deadline) {
			return holder, err
		}
		if err := parallel.Sleep(ctx, 250*time.Millisecond); err != nil {
			return holder, err
		}
	}
}
