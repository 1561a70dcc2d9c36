package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/load/base"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/compare"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func baseClashes() (clashes []clash) {
	for _, flag := range []string{"dry-run", "force-conflicts", "create-namespace", "adopt", "recreate", "forget", "until-wave", "wave", "skip-earlier-waves", "failover"} {
		clashes = append(clashes, clash{"base", flag, "--base compares files, and reads no cluster"})
	}
	return clashes
}

func (a *app) diffBase(ctx context.Context, flags diffFlags, args []string) error {
	flags.fleet.online = false
	_, request, err := a.request(flags.fleet)
	if err != nil {
		return err
	}
	if slices.Contains(request.Paths, "-") {
		return errors.New("--base cannot be used with -f -, since standard input has no earlier version")
	}
	tree, err := base.Open(ctx, flags.base, base.Inputs(request)[0])
	if err != nil {
		return err
	}
	defer tree.Close()
	result, warnings, err := a.compareWith(ctx, tree, request, compare.Options{
		Clusters: flags.fleet.clusters, Selector: flags.fleet.selector, Objects: args, ShowSecrets: flags.options.ShowSecrets,
	})
	a.warn(warnings)
	if err != nil {
		return err
	}
	return a.showDiff(result, flags.look)
}

// compareWith renders one federation as it is and as a tree has it, and compares the two.
func (a *app) compareWith(ctx context.Context, tree *base.Tree, request load.Request, options compare.Options) (report.Fleet, []manifest.Problem, error) {
	request.Renderings, request.NoDecryption = &load.Renderings{}, true
	before, errBefore := a.earlierSide(ctx, tree, request)
	if errBefore == nil && len(before.Clusters) > 0 {
		request.Vars.Elsewhere = before.Clusters[0].Vars.Values
	}
	current, warnings, err := load.Explained(ctx, request)
	// A mistake in today's files comes first, since it can be mended.
	if err := cmp.Or(err, errBefore); err != nil {
		return report.Fleet{}, warnings, err
	}
	result, err := compare.Fleets(before, compare.Side{Fleet: current.Fleet, Blame: current.Blame(base.Lines())}, options)
	for _, cluster := range result.Clusters {
		for _, object := range cluster.Objects {
			for i, cause := range object.Causes {
				object.Causes[i] = tree.Describe(cause)
			}
		}
	}
	return result, warnings, err
}

func (a *app) earlierSide(ctx context.Context, tree *base.Tree, request load.Request) (compare.Side, error) {
	earlier, err := tree.Request(request)
	if err != nil {
		return compare.Side{}, err
	}
	if !earlier.Exists {
		a.printer.Note("the base has none of these files, so everything is new")
		return compare.Side{Fleet: &fleet.Fleet{}}, nil
	}
	for _, path := range earlier.Outside {
		a.printer.Warning(path + " is outside what --base covers, so both sides read it as it is now")
	}
	earlier.Vars.ForOtherFiles = true
	// The base's warnings are about files that nobody can mend any more.
	// The change under review may be the one that mends a warning.
	earlier.Strict = new(false)
	rendered, _, err := load.Explained(ctx, earlier.Request)
	if err != nil {
		return compare.Side{}, fmt.Errorf("the files at the base cannot be rendered, so there is nothing to compare with:\n%s", tree.Describe(err.Error()))
	}
	return compare.Side{Fleet: rendered.Fleet, Blame: rendered.Blame(base.Lines())}, nil
}
