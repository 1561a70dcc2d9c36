package commands

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// promotion is the choice of one wave.
type promotion struct {
	// wave is "" if there is no such choice.
	wave        string
	skipEarlier bool
}

func addPromotionFlags(command *cobra.Command, flags *fleetFlags) {
	set := command.Flags()
	set.StringVar(&flags.promotion.wave, "wave", "", "Act on this wave alone, if the earlier ones run the same files and have passed.")
	_ = command.RegisterFlagCompletionFunc("wave", completeFrom(flags, waveNames))
	set.BoolVar(&flags.promotion.skipEarlier, "skip-earlier-waves", false, "With --wave, go ahead without reading the earlier waves. The history says so.")
}

func addExecFlag(command *cobra.Command, options *rollout.Options) {
	command.Flags().BoolVar(&options.EnableExec, "enable-exec", false, "Let the waves' checks run their commands on this machine.")
}

// split returns those of the chosen clusters that are in the wave, and the clusters to
// read first: all of the earlier waves', whether chosen or not.
func (p promotion) split(f *fleet.Fleet, chosen []*fleet.Cluster) (inWave, earlier []*fleet.Cluster) {
	if p.wave == "" {
		return chosen, nil
	}
	rank := slices.Index(waveNames(f), p.wave)
	if rank < 0 {
		return nil, nil
	}
	if !p.skipEarlier {
		for _, wave := range f.Rollout.Before(p.wave) {
			earlier = append(earlier, among(f.Clusters, wave.Clusters)...)
		}
	}
	return among(chosen, f.Rollout.Waves[rank].Clusters), earlier
}

func among(clusters []*fleet.Cluster, names sets.Set[string]) []*fleet.Cluster {
	return slices.DeleteFunc(slices.Clone(clusters), func(c *fleet.Cluster) bool { return !names.Has(c.Name) })
}

func clusterNamesOf(clusters []*fleet.Cluster) (names []string) {
	for _, c := range clusters {
		names = append(names, c.Name)
	}
	return names
}

// resolveWave narrows the chosen clusters to those of --wave.
func (flags *planFlags) resolveWave(f *loaded, options *rollout.Options) error {
	p := flags.fleet.promotion
	switch changed := flags.fleet.command.Flags().Changed; {
	case !changed("wave") && p.skipEarlier:
		return errors.New("--skip-earlier-waves needs --wave")
	case !changed("wave"):
		return nil
	case changed("until-wave"):
		return errors.New("give --wave or --until-wave, not both: the first applies one wave, the second all up to one")
	case f.Rollout == nil:
		return errors.New("--wave needs a Federation with spec.rollout")
	case !slices.Contains(waveNames(f.Fleet), p.wave):
		return fmt.Errorf("--wave: there is no wave %q\n  %s", p.wave, spec.Suggest(p.wave, "waves", waveNames(f.Fleet)))
	}
	if f.chosen, f.earlier = p.split(f.Fleet, f.chosen); len(f.chosen) == 0 {
		return fmt.Errorf("--wave: none of the chosen clusters is in wave %s\n  a cluster is in the first wave that selects it", p.wave)
	}
	if p.skipEarlier {
		for _, wave := range f.Rollout.Before(p.wave) {
			options.Run.SkippedWaves = append(options.Run.SkippedWaves, wave.Name)
		}
	}
	return nil
}

// resolveChecks refuses a run that may not carry out its checks.
func (flags *planFlags) resolveChecks(f *loaded, options *rollout.Options) (err error) {
	if flags.fleet.readOnly || options.DryRun != "" {
		return nil
	}
	if path := *flags.fleet.kube.KubeConfig; path != "" {
		if options.Kubeconfig, err = filepath.Abs(path); err != nil {
			return err
		}
	}
	return options.RefuseCommands(clusterNamesOf(f.reached()))
}

// waveWarnings say where the rollout protects less than it seems to.
func (f *loaded) waveWarnings() []string {
	warnings := f.skipWarnings()
	wave, workloads := f.Untried()
	for _, id := range workloads {
		warnings = append(warnings, fmt.Sprintf("wave %s has 0 replicas of %s, so it passes even if a release breaks that workload\ngive a cluster of that wave a replica", wave, id))
	}
	return warnings
}

// skipWarnings has a warning for each wave that --clusters or --cluster-selector passes over.
func (f *loaded) skipWarnings() (warnings []string) {
	if f.Rollout == nil || f.flags.promotion.wave != "" {
		return nil
	}
	flag := "--clusters"
	if len(f.flags.clusters) == 0 {
		flag = "--cluster-selector"
	}
	reached := clusterNamesOf(f.reached())
	var skipped []string
	for _, wave := range f.Rollout.Waves {
		if wave.Clusters.HasAny(reached...) {
			for _, name := range skipped {
				warnings = append(warnings, fmt.Sprintf("%s skips wave %s, which comes before wave %s; 'kubectl fed apply --wave' checks that earlier waves have passed", flag, name, wave.Name))
			}
			skipped = nil
		} else if len(wave.Clusters) > 0 {
			skipped = append(skipped, wave.Name)
		}
	}
	return warnings
}

// checkEarlierWaves refuses --wave unless the waves before it have passed.
func (a *app) checkEarlierWaves(ctx context.Context, f *loaded, targets []live.Target, options rollout.Options) error {
	if len(f.earlier) == 0 {
		return nil
	}
	warnings, err := rollout.CheckEarlierWaves(ctx, f.flags.promotion.wave, slices.Concat(targets, options.Unselected), options)
	if err != nil && f.flags.readOnly && ctx.Err() == nil {
		// A plan for production is reviewed while staging is still under way.
		warnings, err = append(warnings, "an apply would be refused now: "+err.Error()), nil
	} else if err != nil {
		f.progress.Stop()
	}
	for _, warning := range warnings {
		a.printer.Warning(warning)
	}
	return err
}
