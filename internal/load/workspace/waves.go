package workspace

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// WaveNames returns those of a fleet's rollout, in their order.
func WaveNames(f *fleet.Fleet) (names []string) {
	if f.Rollout != nil {
		for _, wave := range f.Rollout.Waves {
			names = append(names, wave.Name)
		}
	}
	return names
}

// checkWaves fails unless a fleet has the chosen wave, with one of the chosen clusters in it.
func checkWaves(f *fleet.Fleet, chosen []*fleet.Cluster, choice plan.Waves) error {
	names := WaveNames(f)
	inWave, _ := splitByWave(f, chosen, choice)
	switch {
	case choice.UntilWave != "" && !slices.Contains(names, choice.UntilWave):
		return fmt.Errorf("--until-wave: there is no wave %q\n  %s", choice.UntilWave, spec.Suggest(choice.UntilWave, "waves", names))
	case choice.Wave == "":
		return nil
	case f.Rollout == nil:
		return errors.New("--wave needs a Federation with spec.rollout")
	case !slices.Contains(names, choice.Wave):
		return fmt.Errorf("--wave: there is no wave %q\n  %s", choice.Wave, spec.Suggest(choice.Wave, "waves", names))
	case len(inWave) == 0:
		return fmt.Errorf("--wave: none of the chosen clusters is in wave %s\n  a cluster is in the first wave that selects it", choice.Wave)
	}
	return nil
}

// splitByWave returns those of the chosen clusters that are in the chosen wave, and the
// clusters to read first: all of the earlier waves', whether chosen or not.
func splitByWave(f *fleet.Fleet, chosen []*fleet.Cluster, choice plan.Waves) (inWave, earlier []*fleet.Cluster) {
	if choice.Wave == "" {
		return chosen, nil
	}
	rank := slices.Index(WaveNames(f), choice.Wave)
	if rank < 0 {
		return nil, nil
	}
	if !choice.SkipEarlierWaves {
		for _, wave := range f.Rollout.Before(choice.Wave) {
			earlier = append(earlier, among(f.Clusters, wave.Clusters)...)
		}
	}
	return among(chosen, f.Rollout.Waves[rank].Clusters), earlier
}

func among(clusters []*fleet.Cluster, names sets.Set[string]) []*fleet.Cluster {
	return slices.DeleteFunc(slices.Clone(clusters), func(c *fleet.Cluster) bool { return !names.Has(c.Name) })
}

// SelectWaves narrows the chosen clusters to those of --wave.
func (a *App) SelectWaves() error {
	if err := checkWaves(a.Fleet, a.Chosen, a.Files.Waves); err != nil {
		return err
	}
	a.Chosen, a.Earlier = splitByWave(a.Fleet, a.Chosen, a.Files.Waves)
	return nil
}

// Reached returns the chosen clusters, without those of the waves after --until-wave.
func (a *App) Reached() []*fleet.Cluster {
	last := a.Files.Waves.UntilWave
	if last == "" {
		return a.Chosen
	}
	reached := sets.New[string]()
	for _, wave := range a.Rollout.Waves {
		reached = reached.Union(wave.Clusters)
		if wave.Name == last {
			break
		}
	}
	return among(a.Chosen, reached)
}

// Touched returns the clusters that the run needs: those that it may write, and those that --wave reads.
func (a *App) Touched() []*fleet.Cluster { return slices.Concat(a.Earlier, a.Reached()) }
