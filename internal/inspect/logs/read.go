package logs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Listener hears from many goroutines at once.
type Listener struct {
	Line    func(report.LogLine)
	Warning func(string)
	Error   func(error)
}

// Search is the pods that a query has found on each cluster.
type Search struct {
	query    Query
	targets  []live.Target
	found    []found
	errs     []error
	slots    *semaphore.Weighted
	listener Listener
}

// Find looks for the pods. It fails only if there are more logs to follow than the query allows.
func Find(ctx context.Context, targets []live.Target, concurrency int, query Query) (*Search, error) {
	targets = query.inEachNamespace(targets)
	s := &Search{
		query: query, targets: targets, slots: semaphore.NewWeighted(int64(query.MaxStreams)),
		found: make([]found, len(targets)), errs: make([]error, len(targets)),
	}
	var streams atomic.Int64
	parallel.Each(targets, concurrency, func(i int, target live.Target) {
		target.Progress("reading", 0, 0)
		defer target.Finish()
		s.found[i], s.errs[i] = query.find(ctx, target)
		for _, pod := range s.found[i].pods {
			names, _ := query.containers(pod) // Reading reports the error.
			streams.Add(int64(len(names)))
		}
	})
	if query.Follow && streams.Load() > int64(query.MaxStreams) {
		return nil, fmt.Errorf("there are %d logs to follow, and the limit is %d\n"+
			"  choose fewer with --clusters or -l, or raise --max-log-requests", streams.Load(), query.MaxStreams)
	}
	s.dropEmptyNamespaces()
	return s, nil
}

// dropEmptyNamespaces keeps the apps that lack the pods from being warned of, on a cluster where another has them.
func (s *Search) dropEmptyNamespaces() {
	having := sets.New[string]()
	for i, target := range s.targets {
		if len(s.found[i].pods) > 0 {
			having.Insert(target.Name)
		}
	}
	for i := len(s.targets) - 1; i >= 0; i-- {
		// Pods that match a selector may yet come.
		empty := isAbsent(s.errs[i]) || s.errs[i] == nil && len(s.found[i].pods) == 0 && !s.query.Follow
		if empty && having.Has(s.targets[i].Name) {
			s.targets = slices.Delete(s.targets, i, i+1)
			s.found = slices.Delete(s.found, i, i+1)
			s.errs = slices.Delete(s.errs, i, i+1)
		}
	}
}

func isAbsent(err error) bool {
	return errors.Is(err, errAbsent) || errors.Is(err, cluster.ErrNotServed)
}

// Read passes on each log as it is now. It reports whether there was one, and none failed.
func (s *Search) Read(ctx context.Context, listener Listener) (succeeded bool) {
	s.listener = listener
	var read, failed atomic.Bool
	fail := func(err error) {
		failed.Store(true)
		if ctx.Err() == nil {
			listener.Error(err)
		}
	}
	var sources []*source
	for i, target := range s.targets {
		switch err := s.errs[i]; {
		case isAbsent(err):
			listener.Warning(fmt.Sprintf("%s: %v", target.Name, err))
		case err != nil:
			fail(fmt.Errorf("%s: %w", target.Name, err))
		case len(s.found[i].pods) == 0:
			listener.Warning(fmt.Sprintf("%s: no pod matches in the namespace %s", target.Name, s.query.namespace(target)))
		}
		for _, pod := range s.found[i].pods {
			names, err := s.query.containers(pod)
			if err != nil {
				fail(fmt.Errorf("%s: %w", target.Name, err))
			}
			for _, name := range names {
				source := s.sourceOf(target, pod, name)
				switch {
				case hasLog(source.status, s.query.Previous):
					sources = append(sources, source)
				case s.query.Previous:
					listener.Warning(fmt.Sprintf("%s has no previous run", source))
				default:
					listener.Warning(fmt.Sprintf("%s has not started", source))
				}
			}
		}
	}
	parallel.Each(sources, s.query.MaxStreams, func(_ int, source *source) {
		if err := s.copy(ctx, source.client, source); err != nil {
			fail(fmt.Errorf("%s: %w", source, err))
		}
		read.Store(true)
	})
	return read.Load() && !failed.Load()
}

// source is one container's log.
type source struct {
	report.LogSource
	namespace, container string
	// whole says that the pod came after the command began, so --tail and --since leave nothing out.
	whole bool
	shown position
	// unstamped is the last line that had no time, such as a kubelet's own complaint.
	unstamped string

	// While it is followed, the follower's mutex guards these.
	client *cluster.Client
	status corev1.ContainerStatus
	gone   bool
}

func (s *source) String() string { return s.Cluster + ": " + s.Name() }

func (s *Search) sourceOf(target live.Target, pod *corev1.Pod, container string) *source {
	from := report.LogSource{Cluster: target.Name, Pod: pod.Name}
	if s.query.AllContainers || len(pod.Spec.Containers) > 1 {
		from.Container = container
	}
	return &source{LogSource: from, namespace: pod.Namespace, container: container, client: target.Client, status: statusOf(pod, container)}
}

func (q Query) optionsFor(s *source) corev1.PodLogOptions {
	// Every line is asked for with its time, which is how a log is resumed.
	options := corev1.PodLogOptions{Container: s.container, Follow: q.Follow, Previous: q.Previous, Timestamps: true}
	if !s.shown.time.IsZero() {
		options.SinceTime = &metav1.Time{Time: s.shown.time}
		return options
	}
	if q.Tail >= 0 && !s.whole {
		options.TailLines = &q.Tail
	}
	if q.Since > 0 && !s.whole {
		options.SinceSeconds = new(int64(math.Ceil(q.Since.Seconds())))
	}
	return options
}

// copy passes on the lines of a log that have not been shown, until it ends.
func (s *Search) copy(ctx context.Context, client *cluster.Client, source *source) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := s.query.optionsFor(source)
	body, err := client.Logs(ctx, source.namespace, source.Pod, options)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	opened, earlier := client.Now(), source.shown
	err = eachLine(body, func(line string) {
		written, text, _ := strings.Cut(line, " ")
		stamp, err := time.Parse(time.RFC3339Nano, written)
		switch {
		case err != nil && options.Follow && line == source.unstamped:
			return
		case err != nil:
			text, source.unstamped = line, line
		case earlier.skip(stamp):
			return
		default:
			source.shown.advance(stamp)
		}
		if s.query.Timestamps {
			text = line
		}
		s.listener.Line(report.LogLine{LogSource: source.LogSource, Text: text})
	})
	// Asking for the tail again would lose what is written until then.
	if source.shown.time.IsZero() && (options.TailLines != nil || options.SinceSeconds != nil) {
		source.shown.time = opened
	}
	return err
}
