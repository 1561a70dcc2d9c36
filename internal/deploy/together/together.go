// Package together runs several federations at once. On each cluster, an app starts
// when those that it depends on are Ready there.
package together

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/apps"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// App is one federation, ready to be run.
type App struct {
	Fleet   *fleet.Fleet
	Targets []live.Target
	Options rollout.Options
}

// sessionsPerSlot is how many apps may be at work for each cluster that --concurrency allows.
const sessionsPerSlot = 4

// site is an app on one of its targets.
type site struct {
	live.Target
	app     *run
	context string
	// guessed is set if the cluster could not be read for the app's charts.
	guessed   bool
	done      chan struct{}
	once      sync.Once
	succeeded bool
}

// await says how the app's run went here. On a Board it waits only if patient.
func (s *site) await(ctx context.Context, patient bool) (succeeded bool) {
	if board := s.app.board; board != nil {
		return board.Succeeded(ctx, s.app.Fleet.Name, s.Name, patient)
	}
	select {
	case <-s.done:
		return s.succeeded
	case <-ctx.Done():
		return false
	}
}

// writesAs reports whether a field manager is the app's. Its objects bear a former name until its own run has renamed them.
func (s *site) writesAs(manager string) bool {
	is := func(id record.FederationID) bool { return id.Manager() == manager }
	return is(s.Federation) || slices.ContainsFunc(s.Formerly.Federations, is)
}

type group struct {
	runs   map[string]*run
	wishes apps.Wishes
	// namespaces are the clusters' default ones.
	namespaces sets.Set[string]
	turns      chan struct{}
	board      Board
}

// run is one app's view of the others.
type run struct {
	*group
	App
	// after names the apps that go first, and verb is what they have to be.
	after             []string
	verb              string
	byName, byContext map[string]*site
}

func newGroup(all []App) (*group, []*run) {
	g := &group{runs: map[string]*run{}, namespaces: sets.New[string](), turns: make(chan struct{}, sessionsPerSlot*all[0].Options.Concurrency)}
	var runs []*run
	var fleets []*fleet.Fleet
	for _, app := range all {
		r := &run{group: g, App: app, byName: map[string]*site{}, byContext: map[string]*site{}}
		clusters := map[string]*fleet.Cluster{}
		for _, c := range app.Fleet.Clusters {
			clusters[c.Name] = c
			g.namespaces.Insert(c.Namespace)
		}
		for _, target := range app.Targets {
			c := clusters[target.Name]
			s := &site{Target: target, app: r, context: c.Context, guessed: c.Err != nil, done: make(chan struct{})}
			r.byName[target.Name], r.byContext[s.context] = s, s
		}
		r.Options.Siblings = r
		g.runs[app.Fleet.Name], runs, fleets = r, append(runs, r), append(fleets, app.Fleet)
	}
	g.wishes = apps.NewWishes(fleets)
	return g, runs
}

// Apply runs every app, and returns their results in their order.
func Apply(ctx context.Context, all []App) []rollout.Result {
	_, runs := forward(all)
	return each(ctx, runs, func(ctx context.Context, r *run) rollout.Result {
		targets := slices.Clone(r.Targets)
		for i, target := range targets {
			targets[i].Provided = r.provided(r.byName[target.Name].context, sets.New[string]())
		}
		return rollout.Run(ctx, targets, r.Options)
	})
}

// Board knows how far apps have got whose runs start and end apart.
type Board interface {
	// Finished hears how a run went on a cluster.
	Finished(app, cluster string, succeeded bool)
	// Succeeded reports whether an app is Ready on a cluster. It may wait for a run that is under way.
	Succeeded(ctx context.Context, app, cluster string, wait bool) bool
}

// Peers returns each app's options, for runs that the caller starts itself, as often as it likes.
func Peers(all []App, board Board) (options []rollout.Options) {
	g, runs := forward(all)
	g.board = board
	for _, r := range runs {
		options = append(options, r.Options)
	}
	return options
}

// forward puts each app after those that it depends on, which then have to be waited for.
func forward(all []App) (*group, []*run) {
	g, runs := newGroup(all)
	for _, r := range runs {
		r.verb, r.Options.HandedBy = "Ready", r.handedBy
		for _, needed := range r.Fleet.DependsOn {
			if other := g.runs[needed.Name]; other != nil {
				r.after, other.Options.Wait = append(r.after, needed.Name), true
			}
		}
	}
	return g, runs
}

// Delete removes every app, each before those that it depends on.
func Delete(ctx context.Context, all []App, removal apply.Removal) []rollout.Result {
	g, runs := newGroup(all)
	for _, r := range runs {
		for _, needed := range r.Fleet.DependsOn {
			if other := g.runs[needed.Name]; other != nil {
				other.verb, other.after = "deleted", append(other.after, r.Fleet.Name)
			}
		}
	}
	return each(ctx, runs, func(ctx context.Context, r *run) rollout.Result {
		return rollout.Delete(ctx, r.Targets, r.Options, removal)
	})
}

func each(ctx context.Context, runs []*run, work func(context.Context, *run) rollout.Result) []rollout.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	results := make([]rollout.Result, len(runs))
	parallel.Each(runs, len(runs), func(i int, r *run) {
		defer parallel.StopOnPanic(cancel)
		results[i] = work(ctx, r)
		for name := range r.byName {
			r.Finished(name, false)
		}
	})
	return results
}

// provided returns the Namespaces and CRDs that the apps before this one give a cluster.
func (r *run) provided(context string, seen sets.Set[string]) (definitions []*manifest.Object) {
	for _, name := range r.after {
		if s := r.runs[name].byContext[context]; s != nil && !seen.Has(name) {
			definitions = slices.Concat(definitions, apps.Definitions(s.Objects), s.app.provided(context, seen.Insert(name)))
		}
	}
	return definitions
}
