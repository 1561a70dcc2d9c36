package readiness

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// fewWorkloads is how many workloads of a namespace get a list of just their own
// pods. For more, one list of the namespace is cheaper.
const fewWorkloads = 4

// explain looks at the pods of the workloads that are not Ready. If it is given
// crashes to fill in, it looks at those of every workload.
func explain(ctx context.Context, client *cluster.Client, items []*snapshot.Item, healths []health.Health, crashes []health.Crashes) {
	type lookup struct {
		namespace, selector string
		workloads           []int
	}
	byNamespace := map[string][]lookup{}
	for i, item := range items {
		if item.Live == nil || healths[i].State == report.StateReady && crashes == nil {
			continue
		}
		if selector, ok := health.PodSelector(item.Live); ok {
			namespace := item.Live.GetNamespace()
			byNamespace[namespace] = append(byNamespace[namespace], lookup{namespace, selector.String(), []int{i}})
		}
	}
	var lookups []lookup
	for namespace, each := range byNamespace {
		if len(each) > fewWorkloads {
			all := lookup{namespace: namespace}
			for _, one := range each {
				all.workloads = append(all.workloads, one.workloads...)
			}
			each = []lookup{all}
		}
		lookups = append(lookups, each...)
	}
	parallel.Together(lookups, func(l lookup) {
		pods, err := live.List[corev1.Pod](ctx, client, manifest.Pod, l.namespace, cluster.ListOptions{Labels: l.selector})
		for _, i := range l.workloads {
			if err == nil && crashes != nil {
				crashes[i] = health.CrashesOf(items[i].Live, pods)
			}
			if err == nil {
				healths[i] = health.Explain(healths[i], items[i].Live, pods)
			} else if ctx.Err() == nil && healths[i].State != report.StateReady {
				healths[i].Message = strings.TrimSpace(fmt.Sprintf("%s (cannot read its pods: %v)", healths[i].Message, err))
			}
		}
	})
}
