// Package compare says how two renders of a federation differ, and what a
// reviewer of any diff could miss. It reads no file and contacts no cluster.
package compare

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/report/diff"
)

// Side is one version of the files, rendered. A federation that does not exist has an empty Fleet.
type Side struct {
	*fleet.Fleet
	Blame Blame
}

// Blame finds the lines behind a side's objects, as render.Blame does.
type Blame interface {
	Placement(cluster string, id manifest.ID) string
	Field(cluster string, id manifest.ID, path manifest.Path) (cause string, byTemplate bool)
}

// Options narrow a comparison. Each may name what only one side has.
type Options struct {
	Clusters []string
	Selector string
	// Objects are arguments of the form TYPE/NAME.
	Objects     []string
	ShowSecrets bool
}

type comparison struct {
	before, after Side
	Options
	// Clusters share objects, so most pairs come up again and again.
	outcomes map[[2]*manifest.Object]outcome
}

// outcome is as much of a result as is the same on every cluster.
type outcome struct {
	report.Object
	paths []manifest.Path
}

// Fleets returns what would change on clusters that run before, if after were applied with pruning.
func Fleets(before, after Side, options Options) (report.Fleet, error) {
	c := comparison{before, after, options, map[[2]*manifest.Object]outcome{}}
	pairs, err := c.pairs()
	if err != nil {
		return report.Fleet{}, err
	}
	var result report.Fleet
	for _, p := range pairs {
		cluster, err := c.cluster(p.was, p.is)
		if err != nil {
			return report.Fleet{}, err
		}
		result.Clusters = append(result.Clusters, cluster)
	}
	dropVaryingContext(result)
	return result, nil
}

// pair is a cluster on both sides. One of them may be nil.
type pair struct{ was, is *fleet.Cluster }

func byName(clusters []*fleet.Cluster) map[string]*fleet.Cluster {
	named := map[string]*fleet.Cluster{}
	for _, cluster := range clusters {
		named[cluster.Name] = cluster
	}
	return named
}

// pairs returns the chosen clusters, with the chosen objects.
func (c *comparison) pairs() (pairs []pair, _ error) {
	both := fleet.Fleet{Clusters: slices.Concat(c.after.Clusters, c.before.Clusters)}
	matched, err := both.Choose(c.Clusters, c.Selector)
	if err != nil {
		return nil, err
	}
	// A cluster whose labels match on one side is compared on both.
	chosen := byName(matched)
	unchosen := func(cluster *fleet.Cluster) bool { return chosen[cluster.Name] == nil }
	current := slices.DeleteFunc(slices.Clone(c.after.Clusters), unchosen)
	filtered, err := fleet.Filter(slices.DeleteFunc(both.Clusters, unchosen), c.Objects)
	if err != nil {
		return nil, err
	}
	is, was := byName(filtered[:len(current)]), byName(filtered[len(current):])
	for i, cluster := range filtered {
		if i < len(current) || is[cluster.Name] == nil {
			pairs = append(pairs, pair{was[cluster.Name], is[cluster.Name]})
		}
	}
	return pairs, nil
}

func (c *comparison) cluster(was, is *fleet.Cluster) (report.Cluster, error) {
	result := report.Cluster{Name: cmp.Or(is, was).Name, Objects: []report.Object{}}
	switch {
	case is == nil:
		// No run goes to a cluster that has left the files, so nothing on it changes.
		result.Change = report.Leaves
		return result, nil
	case was == nil:
		result.Change, was = report.Joins, &fleet.Cluster{}
	case was.Context != is.Context || was.UID != is.UID && was.UID != "" || was.Namespace != is.Namespace:
		result.Change = report.Retargeted
	case c.before.Name != c.after.Name:
		result.Change = report.Renamed
	}
	left := make(map[manifest.ID]*manifest.Object, len(was.Objects))
	for _, object := range was.Objects {
		left[object.ID()] = object
	}
	var versions [][2]*manifest.Object
	for _, object := range is.Objects {
		id := object.ID()
		versions = append(versions, [2]*manifest.Object{left[id], object})
		delete(left, id)
	}
	for _, object := range was.Objects {
		if len(left) > 0 && left[object.ID()] != nil {
			versions = append(versions, [2]*manifest.Object{object, nil})
		}
	}
	for _, v := range versions {
		found, known := c.outcomes[v]
		if !known {
			var err error
			if found, err = c.object(v[0], v[1]); err != nil {
				return result, fmt.Errorf("%s: %s on %s: %w", found.Origin, found.ID(), is.Name, err)
			}
			c.outcomes[v] = found
		}
		if found.Action != report.Unchanged {
			found.Causes = c.causes(is.Name, found)
		}
		result.Objects = append(result.Objects, found.Object)
	}
	return result, nil
}

func (c *comparison) object(was, is *manifest.Object) (found outcome, err error) {
	found.Object = report.For(cmp.Or(is, was))
	switch {
	case was == nil:
		found.Action = report.Created
	case is == nil && manifest.Kept(&was.Unstructured):
		found.Action, found.Message = report.Released, "it is marked keep"
		return found, nil
	case is == nil:
		found.Action = report.Deleted
	default:
		found.Message = strings.TrimSpace(listChange("absent", was.Absent, is.Absent) + listChange("ignore", was.Ignore, is.Ignore))
		if found.Message == "" && reflect.DeepEqual(was.Object, is.Object) {
			found.Action = report.Unchanged
			return found, nil
		}
		found.Action, found.paths = report.Configured, render.Differences(was.Object, is.Object)
	}
	before, after := shown(was), shown(is)
	if found.Stakes = Stakes(before, after); was != nil {
		found.LosesData = LosesData(&was.Unstructured, found.Action, found.Replicas)
	}
	masked := found.ID().GroupKind() == manifest.Secret && !c.ShowSecrets
	if !masked {
		// Masking goes by a Secret's whole shape.
		before, after = fold(before, after)
	}
	found.Diff, err = diff.Text(before, after, masked)
	return found, err
}

// shown leaves out the namespace, so that equal changes read the same on every cluster.
func shown(object *manifest.Object) map[string]any {
	if object == nil {
		return nil
	}
	return object.InNamespace("").Object
}

// listChange describes a change to an Override's absent or ignore, which no manifest shows.
func listChange(field string, before, after []manifest.Path) string {
	if slices.EqualFunc(before, after, slices.Equal) {
		return ""
	}
	return fmt.Sprintf("%s: %v → %v\n", field, before, after)
}

func (c *comparison) causes(cluster string, found outcome) (causes []string) {
	id := found.ID()
	if found.Action != report.Configured {
		cause := c.after.Blame.Placement(cluster, id)
		if cause == "" && found.Action == report.Created {
			cause = fmt.Sprintf("the template (%s)", found.Origin)
		}
		return []string{cmp.Or(cause, fmt.Sprintf("it is no longer in the files (%s)", found.Origin))}
	}
	for _, path := range found.paths {
		cause, byTemplate := c.after.Blame.Field(cluster, id, path)
		if byTemplate {
			if former, wasTemplate := c.before.Blame.Field(cluster, id, path); !wasTemplate {
				cause = "no longer: " + former
			}
		}
		if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	return causes
}

// dropVaryingContext makes a change read the same on all its clusters, where only the lines around it differ.
func dropVaryingContext(result report.Fleet) {
	type change struct{ kind, name, lines string }
	alike := map[change][]*report.Object{}
	for _, cluster := range result.Clusters {
		for i, object := range cluster.Objects {
			if object.Action != report.Configured {
				continue
			}
			var lines strings.Builder
			for line := range strings.Lines(object.Diff) {
				if line[0] != ' ' {
					lines.WriteString(line)
				}
			}
			key := change{object.Kind, object.Name, lines.String()}
			alike[key] = append(alike[key], &cluster.Objects[i])
		}
	}
	for key, objects := range alike {
		if slices.ContainsFunc(objects, func(o *report.Object) bool { return o.Diff != objects[0].Diff }) {
			for _, object := range objects {
				object.Diff = key.lines
			}
		}
	}
}
