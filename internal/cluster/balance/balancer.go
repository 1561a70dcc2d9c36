// Package balance feeds what clusters run back into the numbers of scheduled
// workloads: it adapts splits to room and failures, and paces every move. It only reads.
package balance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
)

// Options say how far a Balancer may go.
type Options struct {
	// Paced makes static Schedules wait for Ready replicas too, as adaptive ones always do.
	Paced bool
	// Wary blames the release, and not the cluster, for pods that do not fit, until
	// one of them is Ready somewhere. Otherwise a canary could pass by being emptied.
	Wary bool
	// AsIs accepts any split that adds up, and moves nothing for room. It is for status.
	AsIs bool
	// Failover, if set, says whether an unreadable cluster's replicas should start elsewhere.
	Failover func(cluster string, terms *schedule.Adaptive) bool
	// Memory lets a full cluster whose nodes cannot be read be tried again now and then.
	Memory *Memory
	// Lasting is set for a process that keeps balancing. Only what it has seen itself shows that a cluster has been well.
	Lasting bool
	// Frozen, if set, reports whether a cluster takes no release. Unless it has the target's already, no move relies on it.
	Frozen      func(live.Target) bool
	Concurrency int
	// DespiteSuspension counts the replicas of suspended clusters, for a run that writes there too.
	DespiteSuspension bool
}

// Balancer follows the scheduled workloads of a fleet. It is safe for concurrent use.
type Balancer struct {
	Options
	workloads []*workload
	targets   map[string]live.Target
	sites     map[string][]*site
	// retries is set if the caller gave a Memory, and so will see how a try goes.
	retries bool

	mu sync.Mutex
	// cutOff is set if more than half of the fleet is unreachable.
	cutOff   bool
	warnings []string
}

type workload struct {
	*schedule.Workload
	sites []*site
}

// site is a workload on one cluster.
type site struct {
	schedule.Part
	workload *workload
	seen     sighting
	streak   schedule.Streak
}

// New returns a Balancer for the workloads that need one, or nil if none does.
// The targets are the whole fleet. All methods accept a nil Balancer.
func New(workloads []*schedule.Workload, targets []live.Target, options Options) *Balancer {
	b := &Balancer{Options: options, targets: map[string]live.Target{}, sites: map[string][]*site{}}
	b.retries = options.Memory != nil
	b.Memory = cmp.Or(options.Memory, &Memory{})
	for _, target := range targets {
		b.targets[target.Name] = target
	}
	for _, scheduled := range workloads {
		if scheduled.Adaptive == nil && scheduled.Lone == nil && !options.Paced {
			continue
		}
		w := &workload{Workload: scheduled}
		for _, part := range scheduled.Parts {
			s := &site{Part: part, workload: w, seen: sighting{unknown: true}}
			w.sites, b.sites[part.Cluster] = append(w.sites, s), append(b.sites[part.Cluster], s)
		}
		b.workloads = append(b.workloads, w)
	}
	if len(b.workloads) == 0 {
		return nil
	}
	return b
}

// AsFound reads the whole fleet, and returns the numbers that adaptive workloads should have, given what runs now.
func AsFound(ctx context.Context, workloads []*schedule.Workload, targets []live.Target, concurrency int) Plan {
	b := New(workloads, targets, Options{AsIs: true, Concurrency: concurrency})
	b.Observe(ctx)
	return b.Plan(false)
}

// Involves reports whether a cluster has, or may have, a workload that is followed.
func (b *Balancer) Involves(cluster string) bool { return b != nil && len(b.sites[cluster]) > 0 }

// Plan is what each cluster should run now.
type Plan struct {
	orders   map[string]map[manifest.ID]Order
	Warnings []string
}

// Order is one workload's number on one cluster.
type Order struct {
	// Object has the number, unless the cluster is drained.
	Object   *manifest.Object
	Path     manifest.Path
	Replicas int64
	Drained  bool
	// Changes is set if the live number is another.
	Changes bool
	// FailsOver is set if the number grows while another cluster is given up for lost.
	FailsOver bool
	// Resting is set if waiting will not change what is Ready there.
	Resting bool
	// Unfinished says why this is not yet the number to end on, or not all of it can run.
	Unfinished string
	// Note says how the number differs from the static split.
	Note string
	// Standby says why a later tier runs more than its share.
	Standby string
	// Needed is set while the fleet is short of Ready replicas without this cluster's.
	Needed bool
}

// On returns the orders for a cluster.
func (p Plan) On(cluster string) map[manifest.ID]Order { return p.orders[cluster] }

// Objects returns a cluster's objects with the plan's numbers.
func (p Plan) Objects(target live.Target) []*manifest.Object {
	orders := p.On(target.Name)
	if len(orders) == 0 {
		return target.Objects
	}
	objects := slices.Clone(target.Objects)
	for i, object := range objects {
		if order, ok := orders[object.ID()]; ok && !order.Drained {
			objects[i] = order.Object
		}
	}
	return objects
}

// Plan works out the next step from the last Observe. Unless mayShrink, no
// cluster gives up a Ready replica.
func (b *Balancer) Plan(mayShrink bool) Plan {
	if b == nil {
		return Plan{}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	plan := Plan{orders: map[string]map[manifest.ID]Order{}, Warnings: slices.Clone(b.warnings)}
	for _, w := range b.workloads {
		sites := b.view(w, false)
		targets, homeless := b.aim(w, sites)
		need, next := w.Total, targets
		if w.Adaptive != nil {
			need = schedule.Need(w.Total, sites, targets)
		} else if w.Lone != nil {
			need = targets[0]
		}
		if !b.AsIs {
			next = schedule.Step(need, sites, targets, mayShrink)
		}
		anyLost := slices.ContainsFunc(sites, func(s schedule.Site) bool { return s.Abandoned })
		for i, s := range w.sites {
			if plan.orders[s.Cluster] == nil {
				plan.orders[s.Cluster] = map[manifest.ID]Order{}
			}
			order := s.order(sites[i], targets[i], next[i], homeless)
			order.FailsOver = anyLost && order.Changes && !s.seen.missing && next[i] > s.seen.current
			plan.orders[s.Cluster][s.Object.ID()] = order
		}
		if homeless > 0 {
			plan.Warnings = append(plan.Warnings, w.describeLack(homeless))
		}
	}
	return plan
}

func (w *workload) describeLack(homeless int64) string {
	text := fmt.Sprintf("the fleet has no room for %d of the %d replicas of %s", homeless, w.Total, w.sites[0].Object.ID())
	if i := slices.IndexFunc(w.sites, func(s *site) bool { return s.seen.frozen }); i >= 0 {
		text += " while " + w.sites[i].Cluster + " is frozen"
	}
	return text
}

func (b *Balancer) aim(w *workload, sites []schedule.Site) (targets []int64, homeless int64) {
	if w.Adaptive != nil {
		return schedule.Adapt(w.Total, sites, w.Adaptive.Rebalance)
	}
	if w.Lone != nil {
		return []int64{w.Lone.Aim(w.Total, sites[0])}, 0
	}
	for _, s := range sites {
		if s.Frozen {
			s.Static = s.Current
		}
		targets = append(targets, s.Static)
	}
	return targets, 0
}

// view returns a workload's sites as input to the pure functions. If hopeful,
// a cluster that was full once is taken to have room.
func (b *Balancer) view(w *workload, hopeful bool) []schedule.Site {
	sites := make([]schedule.Site, len(w.sites))
	for i, s := range w.sites {
		seen := s.seen
		sites[i] = schedule.Site{
			Member: s.Member, Static: s.Static, Unknown: seen.unknown, Missing: seen.missing,
			Current: seen.current, Ready: seen.ready, Updating: seen.updating, Uncounted: seen.uncounted,
			LosesData: seen.losesData, Room: schedule.Unbounded, Unproven: !hopeful && b.unproven(s),
			Frozen: seen.frozen && !seen.unknown,
		}
		switch {
		case seen.unknown:
			sites[i].Abandoned = w.Adaptive != nil && b.failsOver(s.Cluster, w.Adaptive)
		case w.Adaptive == nil:
		case b.lacksRoom(s) && !b.AsIs:
			sites[i].Room = seen.fitted
		case seen.full != nil && !hopeful:
			sites[i].Room = min(seen.current+seen.gained, schedule.Unbounded)
		}
	}
	return sites
}

func (s *site) order(view schedule.Site, target, next, homeless int64) Order {
	seen := s.seen
	order := Order{
		Object: s.Object, Path: s.workload.Path, Replicas: next, Drained: s.Drained,
		Changes: !seen.unknown && next != seen.current, Needed: next > target, Standby: s.standbyNote(target),
		Resting: seen.unknown || !seen.updating && seen.ready >= seen.current || seen.stuck && seen.ready >= seen.fitted,
	}
	switch {
	case seen.unknown:
		return order
	case next > target:
		order.Unfinished = fmt.Sprintf("it keeps %s, and goes down to %d as more become Ready elsewhere", Replicas(next), target)
	case homeless > 0 && next > view.Room:
		order.Unfinished = fmt.Sprintf("the fleet has no room for %d of its %d replicas", homeless, s.workload.Total)
	case s.Drained && order.Changes:
		order.Note = "scaled down to 0, since its replicas are Ready elsewhere"
	case order.Standby != "":
		order.Note = order.Standby
	case next != s.Static && order.Changes:
		order.Note = fmt.Sprintf("adapted to %s, where the static split has %d", Replicas(next), s.Static)
	}
	full := seen.full
	if seen.stuck && next < seen.current {
		full = &seen.vacancies
	} else if next > seen.current && next >= s.Static && next <= view.Room {
		full = nil
	}
	if content, err := s.workload.Path.With(s.Object.Object, next); err == nil && (next != s.Static || full != nil) {
		order.Object = s.Object.WithContent(withMark(content, full))
	}
	return order
}

// Replicas puts a number of replicas into words.
func Replicas(n int64) string {
	if n == 1 {
		return "1 replica"
	}
	return fmt.Sprintf("%d replicas", n)
}

// fullAnnotation marks a workload whose cluster has refused replicas of it, so
// that later runs do not move them back at once. Its value is the guess of
// vacancies at that time, and only a higher guess is a reason to try again.
const fullAnnotation = "kubectl-fed.dev/full"

func withMark(content map[string]any, full *int64) map[string]any {
	if full == nil {
		return content
	}
	mark := &unstructured.Unstructured{}
	mark.SetAnnotations(map[string]string{fullAnnotation: strconv.FormatInt(*full, 10)})
	return manifest.PathOf("metadata", "annotations", fullAnnotation).CopyFrom(content, mark.Object)
}

// Unnumbered returns an object whose number of replicas, if a Schedule decides it, stays as it is live.
func Unnumbered(object *manifest.Object, workloads []*schedule.Workload) *manifest.Object {
	w := revisions.Scheduled(object, workloads)
	if w == nil {
		return object
	}
	left := object.WithContent(object.Object)
	left.Ignore = append(slices.Clip(left.Ignore), w.Path, manifest.PathOf("metadata", "annotations", fullAnnotation))
	return left
}
