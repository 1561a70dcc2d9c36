// Package together runs a list of apps at once. On each cluster an app starts when
// those that it depends on are Ready there, and objects pass from one app to another.
package together

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/apps"
)

// App is one federation, ready to be run.
type App struct {
	Fleet   *fleet.Fleet
	Targets []live.Target
	Options rollout.Options
}

// Others returns the apps of the same folder that a run leaves out. The error names those that cannot be read.
// It is called only if an object may be passing between apps, and may be called again.
type Others func() ([]*fleet.Fleet, error)

// Order says which apps wait for which.
type Order int

// The orders.
const (
	DependenciesFirst Order = iota
	DependantsFirst
)

// sessionsPerSlot is how many apps may be at work for each cluster that --concurrency allows.
const sessionsPerSlot = 4

// Group is the apps of a run.
type Group struct {
	apps   []*app
	byName map[string]*app
	order  Order
	board  *Board
	// lasting is set if the apps' runs start and end apart.
	lasting bool
	// hasOthers is set if the folder has apps that are not in the group.
	hasOthers bool
	claims    func() apps.Claims
	turns     chan struct{}
}

// app is an App in its group.
type app struct {
	App
	// waitsFor names the apps that go first.
	waitsFor []string
	// awaited is set if another app needs this one to be Ready.
	awaited bool
	// contexts has the context of each target, by name, and targets the same the other way round.
	contexts map[string]string
	targets  map[string]*live.Target
}

// NewGroup links some apps. Others may be nil. With a board, the caller starts their runs itself, as often as it likes.
func NewGroup(all []App, others Others, order Order, board *Board) *Group {
	g := &Group{byName: map[string]*app{}, order: order, board: board, lasting: board != nil, hasOthers: others != nil}
	g.turns = make(chan struct{}, sessionsPerSlot*all[0].Options.Concurrency)
	if board == nil {
		g.board = &Board{}
	}
	var fleets []*fleet.Fleet
	for _, each := range all {
		a := newApp(each)
		g.apps = append(g.apps, a)
		g.byName[each.Fleet.Name] = a
		fleets = append(fleets, each.Fleet)
	}
	g.claims = sync.OnceValue(func() apps.Claims {
		if others == nil {
			return apps.NewClaims(fleets, nil)
		}
		leftOut, err := others()
		return apps.NewClaims(slices.Concat(fleets, leftOut), err)
	})
	for _, a := range g.apps {
		for _, dependency := range a.Fleet.DependsOn {
			switch needed := g.byName[dependency.Name]; {
			case needed == nil:
			case order == DependantsFirst:
				needed.waitsFor = append(needed.waitsFor, a.Fleet.Name)
			default:
				a.waitsFor = append(a.waitsFor, dependency.Name)
				needed.awaited = true
			}
		}
	}
	return g
}

func newApp(from App) *app {
	a := &app{App: from, contexts: map[string]string{}, targets: map[string]*live.Target{}}
	for _, c := range from.Fleet.Clusters {
		a.contexts[c.Name] = c.Context
	}
	for i, target := range from.Targets {
		a.targets[a.contexts[target.Name]] = &from.Targets[i]
	}
	return a
}

// Link gives the options of an app's run what ties it to the others. The run reports to progress.
func (g *Group) Link(name string, options rollout.Options, progress *Progress) rollout.Options {
	if len(g.apps) == 1 && !g.hasOthers || g.byName[name] == nil {
		return options
	}
	view := &siblings{Group: g, own: g.byName[name], progress: progress, showsAll: options.Diff}
	options.Siblings = view
	options.HandedBy = view.handedBy
	options.Wait = options.Wait || view.own.awaited
	return options
}

// Work is one app's run.
type Work func(context.Context, []live.Target, rollout.Options) rollout.Result

// Run has work done for every app at once, and returns the results in the apps' order.
func (g *Group) Run(ctx context.Context, work Work) []rollout.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	progress := make([]*Progress, len(g.apps))
	for i, a := range g.apps {
		progress[i] = g.board.Begin(a.Fleet.Name)
	}
	results := make([]rollout.Result, len(g.apps))
	parallel.Each(g.apps, len(g.apps), func(i int, a *app) {
		defer parallel.StopOnPanic(cancel)
		defer progress[i].End()
		targets := slices.Clone(a.Targets)
		for n, target := range targets {
			targets[n].Provided = g.provided(a, a.contexts[target.Name], sets.New[string]())
		}
		results[i] = work(ctx, targets, g.Link(a.Fleet.Name, a.Options, progress[i]))
	})
	return results
}

// provided returns the Namespaces and CRDs that the apps before one give a cluster.
func (g *Group) provided(a *app, context string, seen sets.Set[string]) (definitions []*manifest.Object) {
	for _, name := range a.waitsFor {
		earlier := g.byName[name]
		if target := earlier.targets[context]; target != nil && !seen.Has(name) {
			seen.Insert(name)
			definitions = slices.Concat(definitions, apps.Definitions(target.Objects), g.provided(earlier, context, seen))
		}
	}
	return definitions
}
