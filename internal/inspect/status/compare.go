package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/deployed"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// side is what one of two clusters runs.
type side struct {
	apps []deployed.App
	// unread are the objects that could not be read, relative to their app's namespace, by the app's name.
	unread           map[string]sets.Set[manifest.ID]
	errors, warnings []string
	// failed is set if it is not known which apps the cluster has.
	failed bool
}

// Compare says how the apps of a list differ between two of its clusters. Files that name no app stand for all that have a record.
func Compare(ctx context.Context, list *workspace.List, names [2]string, concurrency int) (report.Comparison, error) {
	result := report.Comparison{Clusters: names, Federations: []report.Contrast{}}
	if err := list.Connect(ctx); err != nil {
		return result, err
	}
	var sides [2]side
	parallel.Each(names[:], concurrency, func(i int, name string) { sides[i] = readSide(ctx, list, name) })
	for i, s := range sides {
		for _, failure := range s.errors {
			result.Errors = append(result.Errors, names[i]+": "+failure)
		}
		for _, warning := range s.warnings {
			result.Warnings = append(result.Warnings, names[i]+": "+warning)
		}
	}
	if sides[0].failed || sides[1].failed {
		return result, nil
	}
	for _, pair := range pairUp(sides) {
		contrast := report.Contrast{Differences: []report.Difference{}, Objects: []report.Object{}}
		if present := cmp.Or(pair[0], pair[1]); pair[0] == nil || pair[1] == nil {
			contrast.Name = present.ID.Name
			contrast.OnlyOn = names[slices.Index(pair[:], present)]
			result.Federations = append(result.Federations, contrast)
			continue
		}
		contrast, err := deployed.Contrast([2]deployed.App{sides[1].known(*pair[0]), sides[0].known(*pair[1])}, secret.RedactorOf(ctx))
		if err != nil {
			result.Errors = append(result.Errors, contrast.Name+": "+err.Error())
		}
		for i := range contrast.Objects {
			contrast.Objects[i].Diff = secret.WithSides(contrast.Objects[i].Diff, names[0], names[1])
		}
		result.Federations = append(result.Federations, contrast)
	}
	return result, nil
}

// known returns the other cluster's app without the objects that could not be read on this one, and so are not known to be missing.
func (s side) known(other deployed.App) deployed.App {
	other.Objects = slices.DeleteFunc(slices.Clone(other.Objects), func(object *unstructured.Unstructured) bool {
		return s.unread[other.ID.Name].Has(manifest.IDOf(object).Within(other.ID.Namespace))
	})
	return other
}

// pairUp goes by the apps' names, and by their namespaces too where a cluster has several of one name.
func pairUp(sides [2]side) (pairs [][2]*deployed.App) {
	repeated := sets.New[string]()
	for _, s := range sides {
		seen := sets.New[string]()
		for _, app := range s.apps {
			if seen.Has(app.ID.Name) {
				repeated.Insert(app.ID.Name)
			}
			seen.Insert(app.ID.Name)
		}
	}
	byKey := map[string][2]*deployed.App{}
	for i, s := range sides {
		for _, app := range s.apps {
			key := app.ID.Name
			if repeated.Has(key) {
				key = app.ID.Key()
			}
			pair := byKey[key]
			pair[i] = &app
			byKey[key] = pair
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		pairs = append(pairs, byKey[key])
	}
	return pairs
}

func readSide(ctx context.Context, list *workspace.List, name string) side {
	var targets []live.Target
	for _, app := range list.Apps {
		targets = append(targets, slices.DeleteFunc(slices.Clone(app.Targets), func(t live.Target) bool { return t.Name != name })...)
	}
	s := side{unread: map[string]sets.Set[manifest.ID]{}}
	targets[0].Progress("reading", 0, 0)
	defer targets[0].Finish()
	found, err := s.findRecords(ctx, targets)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return side{errors: []string{err.Error()}, failed: true}
	}
	s.apps = make([]deployed.App, len(found))
	items := make([][]*snapshot.Item, len(found))
	parallel.Each(found, parallel.RequestsPerCluster, func(i int, app live.Found) {
		items[i] = live.Read(ctx, targets[0].Client, live.Recorded(app.Record.Entries), live.Options{Label: app.ID.Label()})
		s.apps[i] = deployedFrom(ctx, targets[0].Client, app, items[i])
	})
	for i, app := range found {
		for _, item := range items[i] {
			if id := item.Wanted.ID(); item.Err != nil {
				s.unread[app.ID.Name] = s.unread[app.ID.Name].Union(sets.New(id.Within(app.ID.Namespace)))
				s.errors = append(s.errors, fmt.Sprintf("%s of %s is not compared: %v", id, app.ID.Name, item.Err))
			}
		}
	}
	return s
}

// findRecords reads those of some apps on one cluster. It lists them only if the files name no app, since a viewer may not be able to.
func (s *side) findRecords(ctx context.Context, targets []live.Target) (found []live.Found, err error) {
	if targets[0].Federation.Name == "" {
		var listed report.ClusterApps
		found, err = listRecords(ctx, targets[0], nil, &listed)
		s.warnings = listed.Warnings
		for _, app := range found {
			if app.Err != nil {
				return nil, fmt.Errorf("the record of %s %w", app.ID.Name, app.Err)
			}
		}
		return found, err
	}
	if err := targets[0].CheckUID(ctx); err != nil {
		return nil, err
	}
	records, errs := make([]live.Records, len(targets)), make([]error, len(targets))
	parallel.Each(targets, parallel.RequestsPerCluster, func(i int, target live.Target) {
		if records[i], errs[i] = target.Records(ctx); errs[i] == nil {
			errs[i] = target.CheckNames(records[i])
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	for i, target := range targets {
		if merged := records[i].Merged(); merged != nil {
			found = append(found, live.Found{ID: records[i].Archived(target.Federation), Record: merged})
		}
	}
	return found, nil
}
