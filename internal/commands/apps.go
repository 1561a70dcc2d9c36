package commands

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/load/helm"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/apps"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// appsFlags choose several federations.
type appsFlags struct {
	folder string
	only   []string
	// kubeconfig is set for each app of a run, which share their logins and connections.
	kubeconfig func() (*cluster.Kubeconfig, error)
	// provided returns the CRDs that the apps it depends on give a cluster.
	provided func(cluster string) []*manifest.Object
	// charts and discovery are shared by the apps that are rendered together.
	charts    *helm.Charts
	discovery *facts.Discovery
}

func addAppsFlags(command *cobra.Command, f *fleetFlags) {
	set := command.Flags()
	set.StringVar(&f.apps.folder, "apps", "", "Take every fed.yaml under this folder, each as a federation of its own.")
	set.StringSliceVar(&f.apps.only, "only", nil, "With --apps, act only on these apps.")
	_ = command.MarkFlagDirname("apps")
	_ = command.RegisterFlagCompletionFunc("only", completeApps(f))
}

// manyApps reports whether the command is about a folder of apps.
func (f *fleetFlags) manyApps() bool {
	return f.command.Flags().Changed("apps") || f.command.Flags().Changed("only")
}

// appFiles is one app under --apps. Its fleet has no objects.
type appFiles struct {
	*fleet.Fleet
	// flags are the command's, as they would be for this app alone. They are nil if the command leaves it out.
	flags *fleetFlags
}

func (f *fleetFlags) checkApps() error {
	switch changed := f.command.Flags().Changed; {
	case f.apps.folder == "":
		return errors.New("--apps needs a folder, and --only needs --apps")
	case changed("only") && (len(f.apps.only) == 0 || slices.Contains(f.apps.only, "")):
		return errors.New("--only has an empty value; give it one, or leave the flag out")
	case changed("name") || changed("kustomize") || slices.Contains(f.paths, "-"):
		return errors.New("--apps cannot be used with --name, -k or standard input; -f adds a file, such as the Clusters, to every app")
	}
	return f.validate()
}

// findApps outlines every app under --apps, each after those that it depends on.
func (a *app) findApps(ctx context.Context, flags *fleetFlags) ([]*appFiles, error) {
	if err := flags.checkApps(); err != nil {
		return nil, err
	}
	paths, err := load.AppFiles(flags.apps.folder, flags.visit)
	if err != nil {
		return nil, err
	}
	a.shareKubeconfig(flags)
	outlines, errs := make([]*fleet.Fleet, len(paths)), make([]error, len(paths))
	own := make([]fleetFlags, len(paths))
	parallel.Each(paths, runtime.GOMAXPROCS(0), func(i int, path string) {
		own[i] = *flags
		own[i].paths = append([]string{path}, flags.paths...)
		outlines[i], errs[i] = a.outline(ctx, own[i])
	})
	if err := joinDistinct(errs); err != nil {
		return nil, err
	}
	ordered, err := apps.Order(outlines)
	if err := errors.Join(err, apps.CheckContexts(outlines), apps.CheckFormerNames(outlines)); err != nil {
		return nil, err
	}
	var found []*appFiles
	for _, outline := range ordered {
		found = append(found, &appFiles{outline, &own[slices.Index(outlines, outline)]})
	}
	return found, narrowApps(flags, found)
}

func (a *app) shareKubeconfig(flags *fleetFlags) {
	if flags.apps.kubeconfig != nil {
		return
	}
	flags.apps.kubeconfig = sync.OnceValues(func() (*cluster.Kubeconfig, error) {
		kubeconfig, err := a.loadKubeconfig(flags)
		if err == nil {
			kubeconfig.Share(flags.concurrency)
		}
		return kubeconfig, err
	})
}

func (a *app) outline(ctx context.Context, flags fleetFlags) (*fleet.Fleet, error) {
	flags.clustersOnly, flags.forRemoval, flags.online, flags.vars, flags.strict = true, false, false, varFlags{}, nil
	_, request, err := a.request(&flags)
	if err != nil {
		return nil, err
	}
	outline, _, err := load.Fleet(ctx, request)
	if err == nil && outline.Name == "" {
		err = fmt.Errorf("%s has no Federation, which every app under --apps needs\n  add one, or rename the file", flags.paths[0])
	}
	return outline, err
}

// joinDistinct names a mistake in a shared file once.
func joinDistinct(errs []error) (joined error) {
	seen := sets.New[string]()
	for _, err := range errs {
		if err != nil && !seen.Has(err.Error()) {
			seen.Insert(err.Error())
			joined = errors.Join(joined, err)
		}
	}
	return joined
}

// narrowApps leaves each app the clusters and the variables of the command line that are its own.
func narrowApps(flags *fleetFlags, found []*appFiles) error {
	var names []string
	var whole fleet.Fleet
	for _, app := range found {
		if names = append(names, app.Name); flags.apps.only != nil && !slices.Contains(flags.apps.only, app.Name) {
			app.flags = nil
		} else {
			whole.Clusters, whole.Vars = append(whole.Clusters, app.Clusters...), append(whole.Vars, app.Vars...)
		}
	}
	for _, name := range flags.apps.only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("--only: there is no app %q under %s\n  %s", name, flags.apps.folder, spec.Suggest(name, "apps", names))
		}
	}
	undeclared := func(f *fleet.Fleet) func(string) bool {
		return func(setting string) bool {
			name, _, _ := strings.Cut(setting, "=")
			return !slices.Contains(f.Vars, name)
		}
	}
	for _, setting := range slices.Concat(flags.vars.set, flags.vars.unset) {
		if name, _, _ := strings.Cut(setting, "="); undeclared(&whole)(name) {
			return fmt.Errorf("no app declares the variable %q\n  %s", name, spec.Suggest(name, "variables", whole.Vars))
		}
	}
	chosen, err := whole.Choose(flags.clusters, flags.selector)
	if err != nil {
		return err
	}
	isChosen := sets.New(chosen...)
	for _, app := range found {
		own := clusterNamesOf(slices.DeleteFunc(slices.Clone(app.Clusters), func(c *fleet.Cluster) bool { return !isChosen.Has(c) }))
		if app.flags == nil || len(own) == 0 {
			app.flags = nil
			continue
		}
		if len(chosen) < len(whole.Clusters) {
			app.flags.clusters, app.flags.selector = own, ""
		}
		app.flags.narrowed = true
		app.flags.vars.set = slices.DeleteFunc(slices.Clone(flags.vars.set), undeclared(app.Fleet))
		app.flags.vars.unset = slices.DeleteFunc(slices.Clone(flags.vars.unset), undeclared(app.Fleet))
	}
	return nil
}

// appsLoadedAtOnce bounds memory and requests while apps are rendered.
const appsLoadedAtOnce = 32

// loadApps renders the apps that the command is about. It fails if any of them has a mistake.
func (a *app) loadApps(ctx context.Context, flags *fleetFlags, args []string) (_ []*loaded, all []*appFiles, _ error) {
	if len(args) > 0 {
		return nil, nil, errors.New("--apps takes whole apps; choose among them with --only")
	}
	all, err := a.findApps(ctx, flags)
	if err != nil {
		return nil, nil, err
	}
	loads, warnings, err := a.renderApps(ctx, all)
	a.warn(warnings)
	return loads, all, err
}

// loadAll renders the apps under --apps, or else the one federation.
func (a *app) loadAll(ctx context.Context, flags *fleetFlags, args []string) ([]*loaded, error) {
	if flags.manyApps() {
		loads, _, err := a.loadApps(ctx, flags, args)
		return loads, err
	}
	f, err := a.load(ctx, flags, args)
	return []*loaded{f}, err
}

func (a *app) renderApps(ctx context.Context, all []*appFiles) ([]*loaded, []manifest.Problem, error) {
	found := slices.DeleteFunc(slices.Clone(all), func(app *appFiles) bool { return app.flags == nil })
	loads, errs, warnings := make([]*loaded, len(found)), make([]error, len(found)), make([][]manifest.Problem, len(found))
	// Each gives the CRDs of an app and of those that it depends on, by cluster.
	crds := map[string]func() map[string][]*manifest.Object{}
	charts, discovery := &helm.Charts{}, &facts.Discovery{}
	for i, app := range found {
		app.flags.apps.charts, app.flags.apps.discovery = charts, discovery
		crds[app.Name] = sync.OnceValue(func() map[string][]*manifest.Object {
			provided := map[string][]*manifest.Object{}
			for _, needed := range app.DependsOn {
				if load := crds[needed.Name]; load != nil {
					for name, objects := range load() {
						provided[name] = slices.Concat(provided[name], objects)
					}
				}
			}
			app.flags.apps.provided = func(cluster string) []*manifest.Object { return provided[cluster] }
			loads[i], warnings[i], errs[i] = a.loadQuietly(ctx, app.flags, nil)
			return withCRDsOf(loads[i], provided)
		})
	}
	parallel.Each(found, appsLoadedAtOnce, func(_ int, app *appFiles) { crds[app.Name]() })
	var problems manifest.Problems
	for _, warning := range slices.Concat(warnings...) {
		problems.Warn(warning)
	}
	if err := joinDistinct(errs); err != nil {
		return nil, problems.Warnings(), err
	}
	counts := sets.New[*fleet.Cluster]()
	var fleets []*fleet.Fleet
	for _, f := range loads {
		counts, fleets = counts.Insert(f.chosen...), append(fleets, f.Fleet)
	}
	if found[0].flags.forRemoval {
		return loads, problems.Warnings(), nil
	}
	return loads, problems.Warnings(), apps.NewWishes(fleets).Check(func(c *fleet.Cluster) bool { return counts.Has(c) && c.Err == nil })
}

// providedCRDs returns those that the apps before this one give any of its clusters.
func (f *loaded) providedCRDs() []*manifest.Object {
	crds := sets.New[*manifest.Object]()
	if provided := f.flags.apps.provided; provided != nil {
		for _, c := range f.chosen {
			crds.Insert(provided(c.Name)...)
		}
	}
	return crds.UnsortedList()
}

func withCRDsOf(f *loaded, provided map[string][]*manifest.Object) map[string][]*manifest.Object {
	all := maps.Clone(provided)
	if f == nil {
		return all
	}
	for _, c := range f.Clusters {
		own := slices.DeleteFunc(apps.Definitions(c.Objects), func(o *manifest.Object) bool { return o.GetKind() != manifest.CRD.Kind })
		all[c.Name] = sets.New(slices.Concat(all[c.Name], own)...).UnsortedList()
	}
	return all
}
