package apps

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// Check fails if two apps give one field of an object different values on a cluster that counts.
func (c Claims) Check(counts func(*fleet.Cluster) bool) error {
	var found spec.ClusterProblems
	for id, claims := range c.byID {
		if !slices.ContainsFunc(claims, func(other Claim) bool { return other.App != claims[0].App }) {
			continue
		}
		earlier := map[string][]Claim{}
		for _, claim := range claims {
			if !counts(claim.Cluster) {
				continue
			}
			for _, other := range earlier[claim.Cluster.Context] {
				if path := disagreement(nil, other.Object.Object, claim.Object.Object); path != nil && other.App != claim.App {
					found.Add(manifest.Problem{
						Origin: claim.Object.Origin,
						Message: fmt.Sprintf("the apps %s and %s disagree on %s of %s, which is also at %s", other.App, claim.App, path, id,
							other.Object.Origin),
						Hint: "keep the object in one app, and let the other depend on that",
					}, claim.Cluster.Name)
				}
			}
			earlier[claim.Cluster.Context] = append(earlier[claim.Cluster.Context], claim)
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
