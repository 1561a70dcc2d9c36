package listing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

const retryPause = 2 * time.Second

// Watch goes on from a listing of one subject, and passes each change to show until
// ctx ends. A cluster that fails is tried again, and then shows only what is new.
func Watch(ctx context.Context, targets []live.Target, query Query, first report.Listing, show func(report.ListedCluster)) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	parallel.Each(targets, len(targets), func(i int, target live.Target) {
		namespaces := query.namespacesOn(target.Name)
		parallel.Each(namespaces, len(namespaces), func(n int, namespace string) {
			defer parallel.StopOnPanic(cancel)
			w := watcher{lister: lister{Query: query, target: target, namespaces: []string{namespace}}, show: show, extra: n > 0}
			w.failing = first.Clusters[i].Error != ""
			w.seen = versionsOf(first.Clusters[i])
			maps.DeleteFunc(w.seen, func(name, _ string) bool {
				return namespace != "" && !slices.Contains([]string{".", namespace}, path.Dir(name))
			})
			w.run(ctx)
		})
	})
}

type watcher struct {
	lister
	show func(report.ListedCluster)
	// seen holds the resourceVersion last shown of each object.
	seen map[string]string
	// failing says that a failure has been told, and refused that it was a lack of rights to watch.
	failing, refused bool
	// extra is set for each namespace of a cluster but the first, which alone watches a type that has none.
	extra bool
}

func (w *watcher) run(ctx context.Context) {
	for {
		w.target.Client = w.target.Client.Revived()
		err := w.follow(ctx)
		if err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err) && !w.failing {
			w.failing = true
			w.warn(fmt.Sprintf("%v; trying again", err))
		}
		if parallel.Sleep(ctx, retryPause) != nil {
			return
		}
	}
}

func (w *watcher) warn(text string) {
	w.show(report.ListedCluster{Name: w.target.Name, Warnings: []string{text}})
}

// follow shows what has changed since the last time, and then watches.
func (w *watcher) follow(ctx context.Context) error {
	w.result, w.lacking, w.lists = report.ListedCluster{Name: w.target.Name}, nil, nil
	if err := w.list(ctx); err != nil {
		return err
	}
	if len(w.lists) == 0 {
		return errors.New(w.result.Warnings[0])
	}
	from := w.lists[0]
	if w.extra && !from.resource.Namespaced {
		<-ctx.Done()
		return nil
	}
	w.catchUp()
	objects, options := w.in(from.resource), w.options(w.Subjects[0].Name)
	var unreadable error
	handle := func(event watch.EventType) bool {
		maps.Copy(w.seen, versionsOf(w.result))
		if event == watch.Deleted {
			for name := range versionsOf(w.result) {
				delete(w.seen, name)
			}
		}
		if unreadable == nil {
			w.show(w.result)
		}
		w.result = report.ListedCluster{Name: w.target.Name}
		return unreadable == nil
	}
	w.result = report.ListedCluster{Name: w.target.Name}
	var err error
	if w.Whole {
		err = objects.Watch(ctx, options, from.version, func(event watch.EventType, object *unstructured.Unstructured) bool {
			unreadable = w.addObjects([]*unstructured.Unstructured{object})
			return handle(event)
		})
	} else {
		err = objects.WatchTable(ctx, options, from.version, func(event watch.EventType, table *metav1.Table) bool {
			table.ColumnDefinitions = from.columns
			unreadable = w.addTable(from.resource, table)
			return handle(event)
		})
	}
	// Lists go on showing the changes while the watch is refused, so that is told once.
	w.failing = w.failing || apierrors.IsForbidden(err) && w.refused
	w.refused = apierrors.IsForbidden(err)
	return errors.Join(unreadable, err)
}

// catchUp shows how a new list differs from what has been shown.
func (w *watcher) catchUp() {
	if w.failing && !w.refused {
		w.warn("watching again")
	}
	w.failing = false
	now := versionsOf(w.result)
	for _, name := range slices.Sorted(maps.Keys(w.seen)) {
		if _, exists := now[name]; !exists {
			w.warn(name + " went while it was not watched")
		}
	}
	shown := func(object map[string]any) bool {
		name, version := versionOf(object)
		last, seen := w.seen[name]
		return seen && last == version
	}
	w.result.Warnings, w.result.Objects = nil, slices.DeleteFunc(w.result.Objects, shown)
	for i := range w.result.Tables {
		table := &w.result.Tables[i]
		table.Rows = slices.DeleteFunc(table.Rows, func(row report.Row) bool { return shown(row.Object) })
	}
	w.seen = now
	w.show(w.result)
}

func versionOf(object map[string]any) (name, version string) {
	o := unstructured.Unstructured{Object: object}
	return path.Join(o.GetNamespace(), o.GetName()), o.GetResourceVersion()
}

func versionsOf(cluster report.ListedCluster) map[string]string {
	objects := slices.Clone(cluster.Objects)
	for _, table := range cluster.Tables {
		for _, row := range table.Rows {
			objects = append(objects, row.Object)
		}
	}
	versions := map[string]string{}
	for _, object := range objects {
		name, version := versionOf(object)
		versions[name] = version
	}
	return versions
}
