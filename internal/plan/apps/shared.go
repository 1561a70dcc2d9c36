package apps

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// Wish is an object as one app wants it on a cluster.
type Wish struct {
	App     string
	Cluster *fleet.Cluster
	Object  *manifest.Object
}

// Wishes has all that some apps want, by the object's identity.
type Wishes map[manifest.ID][]Wish

// NewWishes indexes the objects of every cluster, chosen or not.
func NewWishes(all []*fleet.Fleet) Wishes {
	wishes := Wishes{}
	for _, f := range all {
		for _, c := range f.Clusters {
			for _, object := range c.Objects {
				id := object.ID()
				wishes[id] = append(wishes[id], Wish{f.Name, c, object})
			}
		}
	}
	return wishes
}

// For returns who wants a live object. If that has no namespace, the files may still give it a cluster's default.
func (w Wishes) For(id manifest.ID, namespaces sets.Set[string]) []Wish {
	found := w[id]
	if id.Namespace == "" {
		for _, id.Namespace = range sets.List(namespaces) {
			found = slices.Concat(found, w[id])
		}
	}
	return found
}

// Check fails if two apps give one field of an object different values on a cluster that counts.
func (w Wishes) Check(counts func(*fleet.Cluster) bool) error {
	var found spec.ClusterProblems
	for id, wishes := range w {
		if !slices.ContainsFunc(wishes, func(other Wish) bool { return other.App != wishes[0].App }) {
			continue
		}
		earlier := map[string][]Wish{}
		for _, wish := range wishes {
			if !counts(wish.Cluster) {
				continue
			}
			for _, other := range earlier[wish.Cluster.Context] {
				if path := disagreement(nil, other.Object.Object, wish.Object.Object); path != nil && other.App != wish.App {
					found.Add(manifest.Problem{
						Origin:  wish.Object.Origin,
						Message: fmt.Sprintf("the apps %s and %s disagree on %s of %s, which is also at %s", other.App, wish.App, path, id, other.Object.Origin),
						Hint:    "keep the object in one app, and let the other depend on that",
					}, wish.Cluster.Name)
				}
			}
			earlier[wish.Cluster.Context] = append(earlier[wish.Cluster.Context], wish)
		}
	}
	var problems manifest.Problems
	found.Report(&problems)
	return problems.Err()
}

// disagreement returns the first field that both set, to different values, or nil. A list is one value.
func disagreement(path manifest.Path, a, b any) manifest.Path {
	left, leftIsMap := a.(map[string]any)
	right, rightIsMap := b.(map[string]any)
	if !leftIsMap || !rightIsMap {
		// A value that was not decrypted may be anything.
		if reflect.DeepEqual(a, b) || strings.Contains(fmt.Sprint(a, b), "ENC[") || secret.HasPlaceholder([]any{a, b}) {
			return nil
		}
		return path
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		if other, both := right[key]; both {
			if found := disagreement(append(slices.Clip(path), manifest.Segment(key)), left[key], other); found != nil {
				return found
			}
		}
	}
	return nil
}
