package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubectl/pkg/util/term"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/output"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// loaded is the user's files, rendered, and the way to their clusters.
type loaded struct {
	*fleet.Fleet
	// explained says how the Fleet came about. It is large, so it is kept only until the objects have been checked.
	explained *render.Result
	// guessed says that a chart asked which APIs are served, and no cluster or Cluster told it.
	guessed bool
	// chosen are the clusters to act on.
	chosen []*fleet.Cluster
	// partial says that they have only the objects that the arguments name.
	partial bool
	// untilWave is the last wave that the run will start, or "".
	untilWave string
	// earlier are the clusters that must have passed before --wave starts. They are only read.
	earlier []*fleet.Cluster

	// landmarks are those of the clusters that share an address, by name.
	landmarks map[string]live.Landmarks

	// clients are those of the clusters that were read for their charts or variables, by name.
	clients map[string]*cluster.Client

	splitter   fleet.Splitter
	flags      *fleetFlags
	kubeconfig func() (*cluster.Kubeconfig, error)
	progress   *output.Progress
}

// request turns the flags into what load needs, and a fleet that is yet to be
// filled. It reads the kubeconfig only for --contexts.
func (a *app) request(flags *fleetFlags) (*loaded, load.Request, error) {
	if err := flags.validate(); err != nil {
		return nil, load.Request{}, err
	}
	vars, err := flags.vars.parse()
	if err != nil {
		return nil, load.Request{}, err
	}
	f := &loaded{flags: flags, clients: map[string]*cluster.Client{}}
	if f.kubeconfig = flags.apps.kubeconfig; f.kubeconfig == nil {
		f.kubeconfig = sync.OnceValues(func() (*cluster.Kubeconfig, error) { return a.loadKubeconfig(flags) })
	}
	contexts, err := f.expand(flags.contexts)
	var access *load.Access
	if flags.online || flags.vars.stored {
		vars.Access = &load.Access{
			Targets: f.chartTargets, Concurrency: flags.concurrency,
			Options: facts.Options{AnyName: flags.adopts(), ReadOnly: flags.readOnly, Discovery: flags.apps.discovery},
		}
	}
	if flags.online {
		access = vars.Access
	}
	return f, load.Request{
		Access: access, Vars: vars, WithReleases: flags.withReleases, Choose: flags.choose, Keyless: flags.keyless, NoDecryption: flags.noDecryption,
		Strict: flags.strictness(), Provided: flags.apps.provided, Charts: flags.apps.charts, Visit: flags.visit,
		Paths: flags.paths, Kustomize: flags.kustomize, Recursive: flags.recursive, Stdin: a.streams.In, Policies: flags.policies,
		Name: flags.name, Namespace: *flags.kube.Namespace, Contexts: contexts, ClustersOnly: flags.clustersOnly, ForRemoval: flags.forRemoval,
	}, err
}

func (a *app) warn(warnings []manifest.Problem) {
	for _, warning := range warnings {
		a.printer.Warning(warning.String())
	}
}

// load reads and renders the files, and keeps the objects that args name.
func (a *app) load(ctx context.Context, flags *fleetFlags, args []string) (*loaded, error) {
	f, warnings, err := a.loadQuietly(ctx, flags, args)
	a.warn(warnings)
	return f, err
}

// loadQuietly is load, but returns the warnings.
func (a *app) loadQuietly(ctx context.Context, flags *fleetFlags, args []string) (*loaded, []manifest.Problem, error) {
	f, request, err := a.request(flags)
	if err != nil {
		return nil, nil, err
	}
	f.partial = len(args) > 0
	a.warnOfUnstoredVars(f)
	warnings, err := f.read(ctx, request)
	if err != nil {
		return nil, warnings, err
	}
	if f.chosen, err = f.Choose(flags.clusters, flags.selector); err == nil && len(args) > 0 {
		f.chosen, err = fleet.Filter(f.chosen, args)
	}
	return f, warnings, err
}

// terminal returns standard input if a person can type on it, else nil.
func (a *app) terminal() io.Reader {
	if (term.TTY{In: a.streams.In}).IsTerminalIn() {
		return a.streams.In
	}
	return nil
}

// expand turns --contexts into contexts. A plain name need not be in the
// kubeconfig until its cluster is contacted.
func (f *loaded) expand(patterns []string) ([]render.Context, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	kubeconfig, err := f.kubeconfig()
	if err != nil {
		return nil, err
	}
	var contexts []render.Context
	seen := map[string]bool{}
	for _, pattern := range patterns {
		names := []string{strings.TrimSpace(pattern)}
		if strings.Contains(pattern, "*") {
			if names = slices.DeleteFunc(kubeconfig.Contexts(), func(name string) bool { return !spec.MatchName(strings.TrimSpace(pattern), name) }); len(names) == 0 {
				return nil, fmt.Errorf("--contexts %q matches no context\n  'kubectl config get-contexts' lists them", pattern)
			}
		}
		for _, name := range names {
			if !seen[name] {
				seen[name] = true
				contexts = append(contexts, render.Context{Name: name, Namespace: kubeconfig.Namespace(name)})
			}
		}
	}
	return contexts, nil
}

// connect checks the chosen clusters against the kubeconfig, and returns them with their
// clients. Only those that share an address have sent anything. It starts the progress display.
func (a *app) connect(ctx context.Context, f *loaded) ([]live.Target, error) {
	kubeconfig, err := f.kubeconfig()
	if err != nil {
		return nil, err
	}
	missing := f.missingContexts(kubeconfig)
	doubtful, same := f.findTwins(kubeconfig)
	showsOthers := f.flags.readOnly && len(missing) < len(f.touched())
	if len(same) > 0 || len(missing) > 0 && !showsOthers {
		return nil, errors.Join(slices.Concat(missing, same)...)
	}
	if a.lacksContext = len(missing) > 0; a.lacksContext {
		a.printer.Error(errors.Join(missing...))
	}
	if len(f.chosen) >= largeFleet {
		limitGarbage(largeFleetGarbage)
	}
	f.progress, f.splitter = a.printer.Progress(), fleet.NewSplitter(f.Fleet)
	targets := make([]live.Target, len(f.chosen))
	for i, c := range f.chosen {
		targets[i] = f.target(kubeconfig, c)
	}
	if err := f.tellApart(ctx, doubtful, targets); err != nil {
		f.progress.Stop()
		return nil, err
	}
	return targets, nil
}

// open is load and connect.
func (a *app) open(ctx context.Context, flags *fleetFlags, args []string) (*loaded, []live.Target, error) {
	f, err := a.load(ctx, flags, args)
	if err != nil {
		return nil, nil, err
	}
	targets, err := a.connect(ctx, f)
	return f, targets, err
}

func (f *loaded) target(kubeconfig *cluster.Kubeconfig, c *fleet.Cluster) live.Target {
	target := live.Target{
		Name: c.Name, Client: f.clients[c.Name], Objects: c.Objects, Partial: f.partial, UID: c.UID,
		Federation: record.FederationID{Name: f.Name, Namespace: c.Namespace}, OnProgress: f.progress.Update,
		Redactor: secret.NewRedactor(c.Masked), Formerly: c.Formerly, AnyName: f.byContext(f.Fleet),
	}
	if target.Client == nil {
		target.Client = kubeconfig.Client(c.Context)
	}
	if !f.partial {
		target.Want(c)
		splitter := f.splitter
		target.Part = func() *fleet.Fleet { return splitter.Part(c) }
	}
	if c.Err != nil {
		target.Client.Fail(c.Err)
	}
	return target
}

// choose returns the clusters to act on, and those of the waves before --wave.
// A mistake in the flags chooses none, and is reported once the files are loaded.
func (flags *fleetFlags) choose(outline *fleet.Fleet) (chosen, earlier []*fleet.Cluster) {
	chosen, err := outline.Choose(flags.clusters, flags.selector)
	if err != nil || flags.promotion.wave != "" && outline.Rollout == nil {
		return nil, nil
	}
	return flags.promotion.split(outline, chosen)
}

// chartTargets returns the chosen clusters of a fleet that has no objects yet, with the clients that the run will use.
// With --wave they are those of that wave, and of the earlier ones.
func (f *loaded) chartTargets(outline *fleet.Fleet) (targets []live.Target, _ error) {
	chosen, err := outline.Choose(f.flags.clusters, f.flags.selector)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := f.kubeconfig()
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Concat(f.flags.promotion.split(outline, chosen)) {
		if f.clients[c.Name] == nil {
			f.clients[c.Name] = kubeconfig.Client(c.Context)
		}
		targets = append(targets, live.Target{
			Name: c.Name, Client: f.clients[c.Name], UID: c.UID, Federation: record.FederationID{Name: outline.Name, Namespace: c.Namespace},
			Formerly: c.Formerly, AnyName: f.byContext(outline),
		})
	}
	return targets, nil
}

// unselected returns the clusters that were not chosen, once connect has succeeded.
func (f *loaded) unselected() (targets []live.Target) {
	kubeconfig, _ := f.kubeconfig()
	chosen := sets.New[string]()
	for _, c := range f.chosen {
		chosen.Insert(c.Name)
	}
	for _, c := range f.Clusters {
		if !chosen.Has(c.Name) {
			targets = append(targets, f.target(kubeconfig, c))
		}
	}
	return targets
}
