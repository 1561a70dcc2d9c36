// Package listing is kubectl get and describe across a fleet.
package listing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Query says what to list.
type Query struct {
	Subjects []Subject
	// Namespace is "" for each cluster's default ones.
	Namespace string
	// Defaults has the default namespaces of each cluster, by its name: one for each app.
	Defaults       map[string][]string
	AllNamespaces  bool
	Labels, Fields string
	// Whole asks for the objects, and not for tables.
	Whole bool
	// Columns, with Whole, makes tables of the objects.
	Columns []CustomColumn
	// WholeRows gives each row its whole object, to sort by.
	WholeRows bool
	// Describe asks for descriptions, and Events for the events in them.
	Describe, Events bool
	// Watched says that the listing is the start of a watch, which takes one type.
	Watched bool
}

// namespacesOn returns those to look in on a cluster. The name "" stands for all.
func (q Query) namespacesOn(cluster string) []string {
	switch {
	case q.AllNamespaces:
		return []string{""}
	case q.Namespace != "":
		return []string{q.Namespace}
	}
	return q.Defaults[cluster]
}

// SpansNamespaces reports whether a cluster's objects may come from several namespaces.
func (q Query) SpansNamespaces() bool {
	for cluster := range q.Defaults {
		if len(q.namespacesOn(cluster)) > 1 {
			return true
		}
	}
	return q.AllNamespaces
}

// Subject is a type as the user wrote it, and perhaps the name of one object.
type Subject struct{ Type, Name string }

// ParseSubjects reads kubectl's two forms: TYPE[,TYPE] [NAME…], and TYPE/NAME….
func ParseSubjects(args []string) (subjects []Subject, _ error) {
	if len(args) == 0 {
		return nil, errors.New("name a type, as in 'kubectl fed get pods'")
	}
	paired := strings.Contains(args[0], "/")
	for _, arg := range args {
		kind, name, isPair := strings.Cut(arg, "/")
		if isPair != paired || slices.Contains(strings.Split(kind, ","), "") || isPair && name == "" {
			return nil, fmt.Errorf("%q does not fit: write TYPE NAME…, or TYPE/NAME…", arg)
		}
		subjects = append(subjects, Subject{kind, name})
	}
	if paired {
		return subjects, nil
	}
	names := args[1:]
	if subjects = nil; len(names) == 0 {
		names = []string{""}
	}
	for kind := range strings.SplitSeq(args[0], ",") {
		for _, name := range names {
			subjects = append(subjects, Subject{kind, name})
		}
	}
	return subjects, nil
}

// Fleet lists on every target. It also returns the subjects that every cluster lacks.
func Fleet(ctx context.Context, targets []live.Target, concurrency int, query Query) (_ report.Listing, nowhere []Subject) {
	listing := report.Listing{Clusters: make([]report.ListedCluster, len(targets))}
	var mu sync.Mutex
	lacking := map[Subject]int{}
	parallel.Each(targets, concurrency, func(i int, target live.Target) {
		target.Progress("reading", 0, 0)
		defer target.Finish()
		l := lister{
			Query: query, target: target, namespaces: query.namespacesOn(target.Name),
			result: report.ListedCluster{Name: target.Name, Objects: []map[string]any{}},
		}
		if err := l.list(ctx); err != nil {
			l.result.Error = err.Error()
		}
		listing.Clusters[i] = l.result
		mu.Lock()
		defer mu.Unlock()
		for _, subject := range l.lacking {
			lacking[subject]++
		}
	})
	return listing, slices.DeleteFunc(slices.Clone(query.Subjects), func(s Subject) bool { return lacking[s] < len(targets) })
}

type lister struct {
	Query
	target live.Target
	// namespaces are those to look in, and namespace the one that is being read.
	namespaces []string
	namespace  string
	result     report.ListedCluster
	lacking    []Subject
	lists      []listed
}

// listed is a list that was read, from which a watch can go on.
type listed struct {
	resource manifest.Resource
	version  string
	columns  []metav1.TableColumnDefinition
}

func (l *lister) list(ctx context.Context) error {
	if err := l.target.CheckUID(ctx); err != nil {
		return err
	}
	types, err := l.target.Client.Types(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, subject := range l.Subjects {
		resources, err := types.Find(subject.Type)
		if l.Watched && len(resources) > 1 {
			return fmt.Errorf("%q is several types, and --watch takes one", subject.Type)
		}
		found := 0
		for _, resource := range resources {
			count, err := l.readEach(ctx, resource, subject.Name)
			if found += count; l.target.Client.Lost() != nil {
				return l.target.Client.Lost()
			} else if err != nil {
				errs, found = append(errs, err), found+1
			}
		}
		switch {
		case errors.Is(err, cluster.ErrNotServed):
			l.lacking, l.result.Warnings = append(l.lacking, subject), append(l.result.Warnings, err.Error())
		case err != nil:
			errs = append(errs, err)
		case subject.Name != "" && found == 0:
			l.lacking = append(l.lacking, subject)
			l.result.Warnings = append(l.result.Warnings, fmt.Sprintf("there is no %s/%s", subject.Type, subject.Name))
		}
	}
	return errors.Join(errs...)
}

func (l *lister) in(resource manifest.Resource) cluster.Collection {
	return l.target.Client.In(resource, l.namespace)
}

// readEach reads a resource in each of the namespaces, or once if it has none.
func (l *lister) readEach(ctx context.Context, resource manifest.Resource, name string) (total int, _ error) {
	var errs []error
	for _, l.namespace = range l.namespaces {
		count, err := l.read(ctx, resource, name)
		total += count
		errs = append(errs, err)
		if !resource.Namespaced {
			break
		}
	}
	return total, errors.Join(errs...)
}

func (l *lister) options(name string) cluster.ListOptions {
	options := cluster.ListOptions{Labels: l.Labels, Fields: l.Fields, WholeRows: l.WholeRows}
	if name != "" {
		options.Fields = strings.TrimSuffix("metadata.name="+fields.EscapeValue(name)+","+l.Fields, ",")
	}
	return options
}

func (l *lister) read(ctx context.Context, resource manifest.Resource, name string) (count int, _ error) {
	if l.Describe {
		return l.describe(ctx, resource, name)
	}
	if l.Whole {
		list, err := l.in(resource).List(ctx, l.options(name))
		if err != nil {
			return 0, err
		}
		l.lists = append(l.lists, listed{resource: resource, version: list.ResourceVersion})
		return len(list.Items), l.addObjects(list.Items)
	}
	served, err := l.in(resource).Table(ctx, l.options(name))
	if err != nil {
		return 0, err
	}
	l.lists = append(l.lists, listed{resource, served.ResourceVersion, served.ColumnDefinitions})
	return len(served.Rows), l.addTable(resource, served)
}

func (l *lister) addObjects(items []*unstructured.Unstructured) error {
	objects := make([]map[string]any, len(items))
	for i, item := range items {
		item.SetManagedFields(nil)
		objects[i] = item.Object
	}
	if l.Columns == nil {
		l.result.Objects = append(l.result.Objects, objects...)
		return nil
	}
	table, err := customTable(l.Columns, objects)
	l.result.Tables = append(l.result.Tables, table)
	return err
}

func typeOf(resource manifest.Resource) string { return strings.ToLower(resource.GroupKind().String()) }

func rowOf(object map[string]any) report.Row {
	o := unstructured.Unstructured{Object: object}
	o.SetManagedFields(nil)
	return report.Row{Namespace: o.GetNamespace(), Name: o.GetName(), Object: object}
}

func (l *lister) addTable(resource manifest.Resource, served *metav1.Table) error {
	table := report.Table{Type: typeOf(resource)}
	for _, column := range served.ColumnDefinitions {
		table.Columns = append(table.Columns, report.Column{Name: strings.ToUpper(column.Name), Wide: column.Priority > 0})
	}
	for _, given := range served.Rows {
		var object map[string]any
		if err := json.Unmarshal(given.Object.Raw, &object); err != nil {
			return fmt.Errorf("cannot read a row of %s: %w", resource.Plural, err)
		}
		row := rowOf(object)
		row.Cells = make([]string, len(table.Columns))
		for i, cell := range given.Cells[:min(len(row.Cells), len(given.Cells))] {
			if cell != nil {
				row.Cells[i] = fmt.Sprint(cell)
			}
		}
		table.Rows = append(table.Rows, row)
	}
	l.result.Tables = append(l.result.Tables, table)
	return nil
}
