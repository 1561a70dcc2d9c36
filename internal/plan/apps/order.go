// Package apps decides about several federations that are deployed together: their order, and the objects that they share.
package apps

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Order returns the federations so that each comes after those that it depends on, and otherwise by name.
func Order(all []*fleet.Fleet) (ordered []*fleet.Fleet, _ error) {
	var problems manifest.Problems
	byName := map[string]*fleet.Fleet{}
	for _, f := range all {
		if first := byName[f.Name]; first != nil {
			problems.Add(manifest.Problem{
				Origin: f.Origin, Message: fmt.Sprintf("the Federation %q is also defined at %s", f.Name, first.Origin),
				Hint: "each app needs a name of its own",
			})
		} else {
			byName[f.Name] = f
		}
	}
	names, done := slices.Sorted(maps.Keys(byName)), sets.New[string]()
	var visit func(f *fleet.Fleet, path []string)
	visit = func(f *fleet.Fleet, path []string) {
		if done.Has(f.Name) {
			return
		}
		path = append(slices.Clip(path), f.Name)
		for _, needed := range f.DependsOn {
			problem := manifest.Problem{Origin: needed.Origin}
			if start := slices.Index(path, needed.Name); start >= 0 {
				problem.Message = "these apps depend on each other: " + strings.Join(append(slices.Clone(path[start:]), needed.Name), " → ")
				problem.Hint = "remove one dependsOn, or move what they share into an app of its own"
			} else if byName[needed.Name] == nil {
				problem.Message = fmt.Sprintf("Federation %q depends on %q, which is no app here", f.Name, needed.Name)
				problem.Hint = spec.Suggest(needed.Name, "apps", names)
			} else {
				visit(byName[needed.Name], path)
				continue
			}
			problems.Add(problem)
		}
		ordered = append(ordered, f)
		done.Insert(f.Name)
	}
	for _, name := range names {
		visit(byName[name], nil)
	}
	return ordered, problems.Err()
}

// CheckContexts fails if one cluster name leads to different contexts, since --clusters could then mean either.
func CheckContexts(all []*fleet.Fleet) error {
	var problems manifest.Problems
	first := map[string]*fleet.Cluster{}
	for _, f := range all {
		for _, c := range f.Clusters {
			if other := first[c.Name]; other == nil {
				first[c.Name] = c
			} else if other.Context != c.Context {
				problems.Add(manifest.Problem{
					Origin: c.Origin, Message: fmt.Sprintf("Cluster %q has the context %q here, but %q at %s", c.Name, c.Context, other.Context, other.Origin),
					Hint: "define the Clusters once, and name that file in each app's sources",
				})
			}
		}
	}
	return problems.Err()
}

// CheckFormerNames fails if an app would take over the record of another that is still there.
func CheckFormerNames(all []*fleet.Fleet) error {
	type place struct {
		context string
		record.FederationID
	}
	present := sets.New[place]()
	for _, f := range all {
		for _, c := range f.Clusters {
			present.Insert(place{c.Context, record.FederationID{Name: f.Name, Namespace: c.Namespace}})
		}
	}
	var problems manifest.Problems
	for _, f := range all {
		for _, c := range f.Clusters {
			for _, former := range c.Formerly.Federations {
				if former.Name != f.Name && present.Has(place{c.Context, former}) {
					problems.Add(manifest.Problem{
						Origin: f.Origin, Message: fmt.Sprintf("Federation %q was formerly %q, which is still an app here", f.Name, former.Name),
						Hint: "remove the old app's files, or this entry of spec.formerly",
					})
				}
			}
		}
	}
	return problems.Err()
}

// Definitions returns a cluster's Namespaces and CRDs, on which other apps may build.
func Definitions(objects []*manifest.Object) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool {
		kind := o.GroupVersionKind().GroupKind()
		return kind != manifest.CRD && kind != manifest.Namespace
	})
}
