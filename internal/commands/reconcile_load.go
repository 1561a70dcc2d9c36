package commands

import (
	"context"
	"errors"
	"math"
	"os"
	"strings"
	"sync"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/reconcile"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/together"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// revisionReader loads the files for a reconciler, again and again.
type revisionReader struct {
	*app
	flags *planFlags
	// runner is the same for all revisions, so that a repair knows the lock of a release.
	runner string
	// delivered has each app and cluster that --set has reached. After that, an apply may change the value.
	delivered sync.Map
	// name is the one app's, or "" with --apps.
	name string

	// kubeconfig keeps its logins and connections for as long as its files have the content in read.
	kubeconfig *cluster.Kubeconfig
	read       string
}

func (r *revisionReader) currentKubeconfig(visit func(string)) (*cluster.Kubeconfig, error) {
	var content strings.Builder
	access := r.flags.fleet.kube.ToRawKubeConfigLoader().ConfigAccess()
	for _, path := range access.GetLoadingPrecedence() {
		visit(path)
		text, _ := os.ReadFile(path) // Loading says what is wrong.
		content.Write(text)
	}
	if r.kubeconfig != nil && content.String() == r.read {
		return r.kubeconfig, nil
	}
	kubeconfig, err := r.loadKubeconfig(r.flags.fleet)
	if err != nil {
		return nil, err
	}
	if kubeconfig.Share(math.MaxInt); r.kubeconfig != nil {
		r.kubeconfig.Retire()
	}
	r.kubeconfig, r.read = kubeconfig, content.String()
	return kubeconfig, nil
}

// load is plan for every app, without the output, which the log replaces.
func (r *revisionReader) load(ctx context.Context, visit func(string)) (revisions []*reconcile.Revision, _ error) {
	flags := *r.flags.fleet
	kubeconfig, err := r.currentKubeconfig(visit)
	flags.visit, flags.apps.kubeconfig = visit, func() (*cluster.Kubeconfig, error) { return kubeconfig, err }
	loads, warnings, loadErr := r.render(ctx, &flags)
	if loadErr != nil {
		return nil, loadErr
	}
	var run record.Run
	if err := describeRun(ctx, &run, flags.folder()); err != nil {
		return nil, err
	}
	for _, f := range loads {
		revision, err := r.revision(ctx, f, run)
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, revision)
	}
	for _, warning := range warnings {
		revisions[0].Warnings = append(revisions[0].Warnings, warning.String())
	}
	return revisions, nil
}

func (r *revisionReader) render(ctx context.Context, flags *fleetFlags) ([]*loaded, []manifest.Problem, error) {
	deliveredTo := func(app string) func(string) bool {
		return func(cluster string) bool { _, ok := r.delivered.Load([2]string{app, cluster}); return ok }
	}
	if !flags.manyApps() {
		flags.vars.delivered = deliveredTo(r.name)
		f, warnings, err := r.loadQuietly(ctx, flags, nil)
		if err == nil && r.name == "" {
			r.name, flags.vars.delivered = f.Name, deliveredTo(f.Name)
		}
		return []*loaded{f}, warnings, err
	}
	found, err := r.findApps(ctx, flags)
	if err != nil {
		return nil, nil, err
	}
	for _, app := range found {
		if app.flags != nil {
			app.flags.vars.delivered = deliveredTo(app.Name)
		}
	}
	return r.renderApps(ctx, found)
}

func (r *revisionReader) revision(ctx context.Context, f *loaded, run record.Run) (*reconcile.Revision, error) {
	if f.Name == "" {
		return nil, errors.New("reconcile needs a record, to know when nothing has changed\n  add a Federation to the files, or pass --name")
	}
	flags := *r.flags
	flags.fleet = f.flags
	options, err := flags.resolve(f)
	if err != nil {
		return nil, err
	}
	targets, err := r.connect(ctx, f)
	if err != nil {
		return nil, err
	}
	f.progress.Stop()
	if err := r.confirmFindings(ctx, f, targets, options, f.providedCRDs()...); err != nil {
		return nil, err
	}
	options.Run, options.Runner, options.Unselected = run, r.runner, f.unselected()
	for _, group := range [][]live.Target{targets, options.Unselected} {
		for i := range group {
			group[i].OnProgress = nil
			group[i].Client.Disconnect()
		}
	}
	revision := &reconcile.Revision{
		App: together.App{Fleet: f.Fleet, Targets: targets, Options: options}, Landmarks: f.landmarks, Warnings: f.waveWarnings(),
		Servers: map[string]string{}, Unread: map[string]error{},
	}
	kubeconfig, _ := f.kubeconfig() // connect has checked both
	for _, c := range f.chosen {
		server, _ := kubeconfig.Server(c.Context)
		// Behind a gateway, another user can mean another cluster.
		revision.Servers[c.Name] = server + " as " + kubeconfig.User(c.Context)
		if c.Err != nil {
			revision.Unread[c.Name] = c.Err
		}
	}
	again := *f.flags
	again.visit = nil
	revision.Reload = func() (*reconcile.Revision, error) {
		f, _, err := r.loadQuietly(ctx, &again, nil)
		if err != nil {
			return nil, err
		}
		return r.revision(ctx, f, run)
	}
	return revision, nil
}
