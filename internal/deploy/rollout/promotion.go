package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/status"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// maxFaults is how many clusters a refusal explains.
const maxFaults = 10

// CheckEarlierWaves fails unless the waves of options.Rollout before the named one run what
// their targets say, and have passed. It only reads. The targets must include every cluster of
// those waves; any other is read only for its share of an adaptive split among options.Workloads.
// The warnings name the clusters that have not passed, in waves whose maxFailures allows that.
func CheckEarlierWaves(ctx context.Context, wave string, targets []live.Target, options Options) (warnings []string, _ error) {
	earlier := options.Rollout.Before(wave)
	names := sets.New[string]()
	for _, w := range earlier {
		names = names.Union(w.Clusters)
	}
	standings := status.Reader{
		Targets:    where(targets, func(t live.Target) bool { return names.Has(t.Name) }),
		Unselected: where(targets, func(t live.Target) bool { return !names.Has(t.Name) }),
		Workloads:  options.Workloads, Concurrency: options.Concurrency,
	}.Standings(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for _, w := range earlier {
		var clusters []gate.Standing
		for _, name := range sets.List(w.Clusters) {
			standing, read := standings[name]
			if !read {
				standing.Cluster = report.Cluster{Name: name, Error: "it was not read"}
			}
			clusters = append(clusters, standing)
		}
		faults, passed := gate.Promotion(w, clusters)
		if !passed {
			return nil, refusePromotion(wave, w.Name, faults)
		}
		for _, fault := range faults {
			warnings = append(warnings, fmt.Sprintf("wave %s has passed within its maxFailures, but not on %s", w.Name, fault))
		}
	}
	return warnings, nil
}

func refusePromotion(wave, earlier string, faults []string) error {
	if len(faults) > maxFaults {
		faults = append(slices.Clone(faults[:maxFaults]), fmt.Sprintf("and %d more clusters", len(faults)-maxFaults))
	}
	advice := fmt.Sprintf("apply the same files and variables with --wave %s first; --skip-earlier-waves goes ahead without it", earlier)
	details := strings.ReplaceAll(strings.Join(append(faults, advice), "\n"), "\n", "\n  ")
	return fmt.Errorf("wave %s cannot start, because wave %s has not passed with these files\n  %s", wave, earlier, details)
}
