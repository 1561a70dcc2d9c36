package reconcile

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/together"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
)

// edition is the files at one moment.
type edition struct {
	revisions []*Revision
	// broken are the apps that cannot be used, and so keep to their last good revision.
	broken []workspace.Broken
	// others is as in together.NewGroup.
	others together.Others
}

// loader prepares the files as apply would, again and again.
type loader struct {
	Config
	// delivered has each app and cluster that --set has reached. After that, an apply may change the value.
	delivered sync.Map
	// kubeconfig keeps its logins and connections for as long as its files have the content in kubeconfigText.
	kubeconfig     *cluster.Kubeconfig
	kubeconfigText string
}

type appOnCluster struct{ app, cluster string }

func (l *loader) noteDelivered(app, cluster string) {
	l.delivered.Store(appOnCluster{app, cluster}, true)
}

func (l *loader) wasDelivered(app, cluster string) bool {
	_, delivered := l.delivered.Load(appOnCluster{app, cluster})
	return delivered
}

func (l *loader) currentKubeconfig(visit func(string)) (*cluster.Kubeconfig, error) {
	var content strings.Builder
	for _, path := range l.KubeconfigPaths {
		visit(path)
		text, _ := os.ReadFile(path) // Loading says what is wrong.
		content.Write(text)
	}
	if l.kubeconfig != nil && content.String() == l.kubeconfigText {
		return l.kubeconfig, nil
	}
	kubeconfig, err := l.LoadKubeconfig()
	if err != nil {
		return nil, err
	}
	kubeconfig.Share(math.MaxInt)
	if l.kubeconfig != nil {
		l.kubeconfig.Retire()
	}
	l.kubeconfig = kubeconfig
	l.kubeconfigText = content.String()
	return kubeconfig, nil
}

// load prepares every app. It calls visit with each file and folder, even if it fails.
func (l *loader) load(ctx context.Context, visit func(path string)) (*edition, error) {
	kubeconfig, kubeconfigErr := l.currentKubeconfig(visit)
	files := l.Files
	files.Visit = visit
	files.Delivered = l.wasDelivered
	files.KeepGoing = true
	request := l.Request
	request.Run = deploy.NewRun(ctx, "", files.Folder())
	return l.prepare(ctx, files, request, func() (*cluster.Kubeconfig, error) { return kubeconfig, kubeconfigErr })
}

func (l *loader) prepare(
	ctx context.Context, files workspace.Files, request deploy.Request, kubeconfig func() (*cluster.Kubeconfig, error),
) (*edition, error) {
	heard := &warnings{}
	connector := &workspace.Connector{Kubeconfig: kubeconfig, Concurrency: l.Concurrency, Observer: heard}
	deployment, err := deploy.Prepare(ctx, deploy.Files{Files: files}, request, connector)
	if err != nil {
		return nil, err
	}
	loaded := &edition{broken: deployment.Broken, others: deployment.LeftOut}
	connected, _ := kubeconfig() // Prepare has checked it.
	for i, run := range deployment.Runs() {
		app := deployment.Apps[i]
		revision := newRevision(app, run, connected)
		revision.reload = func() (*Revision, error) {
			again, err := l.prepare(ctx, app.Again(), request, kubeconfig)
			if err != nil {
				return nil, err
			}
			return again.revisions[0], nil
		}
		loaded.revisions = append(loaded.revisions, revision)
	}
	loaded.revisions[0].warnings = heard.all()
	return loaded, nil
}

func newRevision(app *workspace.App, run together.App, kubeconfig *cluster.Kubeconfig) *Revision {
	for _, group := range [][]live.Target{run.Targets, run.Options.Unselected} {
		for i := range group {
			group[i].OnProgress = nil
			group[i].Client.Disconnect()
		}
	}
	revision := &Revision{App: run, landmarks: app.Landmarks, servers: map[string]string{}, unread: map[string]error{}}
	revision.file = cmp.Or(app.Files.Paths...)
	for _, c := range app.Chosen {
		// Behind a gateway, another user can mean another cluster.
		revision.servers[c.Name] = app.Server(c) + " as " + kubeconfig.User(c.Context)
		if c.Err != nil {
			revision.unread[c.Name] = c.Err
		}
	}
	return revision
}

// warnings keeps what a load warns of, which is logged only if the files turn out to have changed.
type warnings struct {
	workspace.Silence
	mu    sync.Mutex
	texts []string
}

func (w *warnings) Warning(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
}

func (w *warnings) all() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.texts)
}
