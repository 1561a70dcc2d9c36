package load

import (
	"context"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// withoutBuilding answers a request for ClustersOnly or ForRemoval with no per-cluster
// chart or kustomization. It returns nil if the fleet has to be rendered after all.
func withoutBuilding(ctx context.Context, request Request, set *spec.Set, vars *variables, problems *manifest.Problems) (*render.Result, error) {
	evaluation := render.Start(set, request.options(), problems)
	outline := evaluation.Outline()
	if !request.ForRemoval {
		return &render.Result{Fleet: outline}, nil
	}
	// Without a name there is no record, so only the templates say what to delete.
	if outline.Name == "" || render.MayMarkKeep(set.Overrides) {
		return nil, nil
	}
	if err := vars.assign(ctx, evaluation, problems); err != nil {
		return nil, err
	}
	builds := evaluation.Builds()
	needsTool := func(build *render.Build) bool { return build.Source.Path == "" }
	if !slices.ContainsFunc(builds.All, needsTool) {
		return nil, nil
	}
	builds.All = slices.DeleteFunc(builds.All, needsTool)
	request.visit(readBuilds(ctx, builds.All, nil)...)
	unplaced := evaluation.Unplaced(builds)
	if unplaced == nil {
		return nil, nil
	}
	return &render.Result{Fleet: unplaced}, nil
}
