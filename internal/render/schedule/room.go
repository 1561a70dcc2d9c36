package schedule

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	nodehelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/kubectl/pkg/util/qos"
)

// Vacancies guesses how many more pods of a spec a cluster could take, from
// requests, taints, node affinity and quotas. The scheduler stays the judge: a
// rise in this number only says that it is worth asking again.
func Vacancies(spec corev1.PodSpec, nodes []corev1.Node, pods []corev1.Pod, quotas []corev1.ResourceQuota) int64 {
	pod := &corev1.Pod{Spec: spec}
	wanted := requestsOf(pod)
	used := map[string]corev1.ResourceList{}
	for i, other := range pods {
		if other.Spec.NodeName == "" || other.Status.Phase == corev1.PodSucceeded || other.Status.Phase == corev1.PodFailed {
			continue
		}
		if used[other.Spec.NodeName] == nil {
			used[other.Spec.NodeName] = corev1.ResourceList{}
		}
		for name, amount := range requestsOf(&pods[i]) {
			amount.Add(used[other.Spec.NodeName][name])
			used[other.Spec.NodeName][name] = amount
		}
	}
	var vacancies int64
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	for i, node := range nodes {
		repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
		_, tainted := nodehelper.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, spec.Tolerations, repels, false)
		if matches, _ := affinity.Match(&nodes[i]); !matches || tainted || node.Spec.Unschedulable {
			continue
		}
		fit := int64(Unbounded)
		for name, amount := range wanted {
			fit = min(fit, times(amount, node.Status.Allocatable[name], used[node.Name][name]))
		}
		vacancies += fit
	}
	limits := resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})
	for _, quota := range quotas {
		if !covers(quota.Spec, pod) {
			continue
		}
		for name, hard := range quota.Spec.Hard {
			amount := wanted[corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(name), "requests."), "count/"))]
			if limited, ok := strings.CutPrefix(string(name), "limits."); ok {
				amount = limits[corev1.ResourceName(limited)]
			}
			vacancies = min(vacancies, times(amount, hard, quota.Status.Used[name]))
		}
	}
	return min(vacancies, Unbounded)
}

// covers reports whether a pod is within a quota's scopes. An exhausted quota
// for other pods would hide all room for good.
func covers(quota corev1.ResourceQuotaSpec, pod *corev1.Pod) bool {
	bestEffort, terminating := qos.GetPodQOS(pod) == corev1.PodQOSBestEffort, pod.Spec.ActiveDeadlineSeconds != nil
	outside := map[corev1.ResourceQuotaScope]bool{
		corev1.ResourceQuotaScopeBestEffort: !bestEffort, corev1.ResourceQuotaScopeNotBestEffort: bestEffort,
		corev1.ResourceQuotaScopeTerminating: !terminating, corev1.ResourceQuotaScopeNotTerminating: terminating,
		corev1.ResourceQuotaScopePriorityClass: pod.Spec.PriorityClassName == "",
	}
	if slices.ContainsFunc(quota.Scopes, func(scope corev1.ResourceQuotaScope) bool { return outside[scope] }) {
		return false
	}
	return quota.ScopeSelector == nil ||
		!slices.ContainsFunc(quota.ScopeSelector.MatchExpressions, func(term corev1.ScopedResourceSelectorRequirement) bool {
			excluded := outside[term.ScopeName]
			if len(term.Values) > 0 {
				excluded = !slices.Contains(term.Values, pod.Spec.PriorityClassName)
			}
			return excluded != (term.Operator == corev1.ScopeSelectorOpNotIn || term.Operator == corev1.ScopeSelectorOpDoesNotExist)
		})
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requests
}

// times is how often an amount fits into what is left of a capacity.
func times(amount, capacity, used resource.Quantity) int64 {
	if amount.Sign() <= 0 {
		return Unbounded
	}
	capacity.Sub(used)
	const rounding = 1e-9
	return int64(max(0, min(capacity.AsApproximateFloat64()/amount.AsApproximateFloat64()+rounding, Unbounded)))
}
