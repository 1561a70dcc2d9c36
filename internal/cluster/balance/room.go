package balance

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
)

const (
	// guessEvery spaces the lists of all nodes and pods.
	guessEvery = 10 * time.Second
	// tryEvery spaces the tries of a full cluster whose nodes cannot be read.
	tryEvery = 30 * time.Minute
)

// Memory is what a process that keeps balancing knows of full clusters, and of those that replicas may return to. The
// zero value is ready to use.
type Memory struct {
	mu      sync.Mutex
	guesses map[place]guess
	streaks map[place]schedule.Streak
}

type place struct {
	cluster string
	id      manifest.ID
}

type guess struct {
	vacancies   int64
	blind       bool
	made, tried time.Time
}

func (s *site) place() place { return place{s.Cluster, s.Object.ID()} }

func (m *Memory) recall(at place) guess {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.guesses[at]
}

func (m *Memory) keep(at place, g guess) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.guesses == nil {
		m.guesses = map[place]guess{}
	}
	m.guesses[at] = g
}

// follow adds a look to a site's streak, and returns that.
func (m *Memory) follow(at place, first time.Time, look schedule.Look) schedule.Streak {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.streaks == nil {
		m.streaks = map[place]schedule.Streak{}
	}
	m.streaks[at] = m.streaks[at].After(look, first)
	return m.streaks[at]
}

// lookForRoom guesses the vacancies where they matter: on a cluster that is
// about to be marked full, and on a marked one that would otherwise grow.
func (b *Balancer) lookForRoom(ctx context.Context) {
	var asked []*site
	b.mu.Lock()
	for _, w := range b.workloads {
		if w.Adaptive == nil {
			continue
		}
		hoped, _ := b.aim(w, b.view(w, true))
		for i, s := range w.sites {
			if s.seen.stuck && hoped[i] < s.seen.current || !s.seen.stuck && s.seen.full != nil && hoped[i] > s.seen.current {
				asked = append(asked, s)
			}
		}
	}
	b.mu.Unlock()
	parallel.Each(asked, b.Concurrency, func(_ int, s *site) {
		at := s.place()
		g := b.Memory.recall(at)
		if time.Since(g.made) > guessEvery || s.seen.stuck {
			vacancies, err := guessVacancies(ctx, b.targets[s.Cluster].Client, s.Object)
			g.vacancies, g.blind, g.made = vacancies, err != nil, time.Now()
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		s.seen.vacancies = g.vacancies
		switch {
		case s.seen.stuck:
			g.tried = time.Now()
		case !g.blind:
			s.seen.gained = max(0, g.vacancies-*s.seen.full)
		case b.retries && time.Since(g.tried) > tryEvery:
			s.seen.gained = schedule.Unbounded
		}
		if s.seen.gained > 0 && !b.unproven(s) {
			// The replicas that move now use up what was guessed.
			g.made = time.Time{}
		}
		b.Memory.keep(at, g)
	})
}

func guessVacancies(ctx context.Context, client *cluster.Client, workload *manifest.Object) (int64, error) {
	var spec corev1.PodSpec
	content, _, _ := unstructured.NestedMap(workload.Object, manifest.PodSpecPath(workload.Object)...)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &spec); err != nil {
		return 0, err
	}
	nodes, err := live.List[corev1.Node](ctx, client, schema.GroupKind{Kind: "Node"}, "", cluster.ListOptions{})
	if err != nil {
		return 0, err
	}
	pods, podsErr := live.List[corev1.Pod](ctx, client, manifest.Pod, "", cluster.ListOptions{Fields: "status.phase!=Succeeded,status.phase!=Failed"})
	quotaKind := schema.GroupKind{Kind: "ResourceQuota"}
	quotas, quotasErr := live.List[corev1.ResourceQuota](ctx, client, quotaKind, workload.GetNamespace(), cluster.ListOptions{})
	if err := errors.Join(podsErr, quotasErr); err != nil {
		return 0, err
	}
	return schedule.Vacancies(spec, nodes, pods, quotas), nil
}
