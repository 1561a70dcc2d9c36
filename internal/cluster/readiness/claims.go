package readiness

import (
	"context"
	"maps"
	"slices"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// JudgeIdleClaims reads the classes of the claims that nothing is binding, to see
// which of them only wait for a pod.
func JudgeIdleClaims(ctx context.Context, client *cluster.Client, items []*snapshot.Item, healths []health.Health) {
	byClass := map[string][]int{}
	for i, item := range items {
		if healths[i].State != report.StateProgressing || item.Wanted.ReadyWhen() != "" {
			continue
		}
		if class := health.IdleClaimClass(item.Live); class != "" {
			byClass[class] = append(byClass[class], i)
		}
	}
	classes := manifest.BuiltInResource(schema.GroupKind{Group: storagev1.GroupName, Kind: "StorageClass"}, "v1")
	parallel.Together(slices.Collect(maps.Keys(byClass)), func(name string) {
		class, err := client.In(classes, "").Get(ctx, name)
		for _, i := range byClass[name] {
			switch {
			case err == nil:
				healths[i] = health.OfIdleClaim(items[i].Live, class)
			case apierrors.IsForbidden(err):
				healths[i] = health.OfIdleClaimAlone(items[i].Live, client.Now())
			case ctx.Err() == nil:
				healths[i].Message += " (cannot read the class: " + err.Error() + ")"
			}
		}
	})
}
