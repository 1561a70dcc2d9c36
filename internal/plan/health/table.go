package health

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// habits is what the general rules cannot know about some kinds. Its criteria have
// the syntax of the ready-when annotation.
type habits struct {
	// group may have a wildcard. Without kinds, the entry is for all of its kinds.
	group, kinds string
	// only narrows the entry to the objects that meet it.
	only string
	// silent kinds have a status subresource, and by default never get a status.
	silent bool
	// An object must meet one of needs, and none of unless, on top of the general rules.
	needs, unless []string
	// An object that meets one of failed will not recover by itself.
	failed []string
}

func phases(names ...string) (criteria []string) {
	for _, name := range names {
		criteria = append(criteria, "jsonpath={.status.phase}="+name)
	}
	return criteria
}

// table has the popular kinds that need more than the general rules. The first entry that fits counts.
var table = []habits{
	// Configuration that something reads, and does not report on.
	{group: "networking.istio.io", silent: true},
	{group: "security.istio.io", silent: true},
	{group: "telemetry.istio.io", silent: true},
	{group: "extensions.istio.io", silent: true},
	{group: "monitoring.coreos.com", kinds: "ServiceMonitor PodMonitor PrometheusRule Probe ScrapeConfig AlertmanagerConfig", silent: true},
	{group: "metallb.io", kinds: "L2Advertisement BGPAdvertisement BGPPeer BFDProfile Community IPAddressPool", silent: true},
	{group: "source.toolkit.fluxcd.io", kinds: "HelmRepository", only: "jsonpath={.spec.type}=oci", silent: true},

	// These run to an end, so Running is not yet Ready.
	{group: "argoproj.io", kinds: "AnalysisRun Experiment", needs: phases("Successful"), failed: phases("Failed", "Error")},
	{group: "argoproj.io", kinds: "Workflow", needs: phases("Succeeded"), failed: phases("Failed", "Error")},
	{group: "tekton.dev", kinds: "PipelineRun TaskRun", needs: []string{"condition=Succeeded"}, failed: []string{"condition=Succeeded=False"}},

	// An aborted Rollout keeps its old pods until its spec changes, or someone retries it.
	{group: "argoproj.io", kinds: "Rollout", failed: []string{"jsonpath={.status.abort}=true"}},

	// These write other things first, and their verdict later.
	{group: "gateway.networking.k8s.io", kinds: "HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute", only: "jsonpath={.spec.parentRefs[0]}",
		needs: []string{"jsonpath={.status.parents[*].conditions[*]}"}},
	{group: "gateway.networking.k8s.io", kinds: "BackendTLSPolicy", needs: []string{"jsonpath={.status.ancestors[*].conditions[*]}"}},
	{group: "pkg.crossplane.io", kinds: "Provider Configuration Function", needs: []string{"condition=Healthy"}},
	{group: "karpenter.sh", needs: []string{"condition=Ready"}},
	{group: "minio.min.io", kinds: "Tenant", needs: []string{"jsonpath={.status.currentState}=Initialized"}},
	{group: "operators.coreos.com", kinds: "Subscription", needs: []string{"jsonpath={.status.state}"}},
	{group: "promoter.argoproj.io", kinds: "GitCommitStatus TimedCommitStatus WebRequestCommitStatus", needs: []string{"condition=Ready"},
		unless: []string{"jsonpath={.status.environments[*].phase}=pending", "jsonpath={.status.environments[*].phase}=failure"}},
	{group: "promoter.argoproj.io", needs: []string{"condition=Ready"}},

	// The model before stays Ready while a new one fails to load.
	{group: "serving.kserve.io", kinds: "InferenceService", unless: []string{
		"jsonpath={.status.modelStatus.transitionStatus}=InProgress",
		"jsonpath={.status.modelStatus.transitionStatus}=BlockedByFailedLoad",
		"jsonpath={.status.modelStatus.transitionStatus}=InvalidSpec",
	}},

	// Older releases of Gloo write the state as a number, of which 1 is Accepted.
	{group: "*.solo.io", unless: []string{"jsonpath={.status.state}=0", "jsonpath={.status.state}=2", "jsonpath={.status.state}=3"}},
}

func habitsOf(live *unstructured.Unstructured) habits {
	kind := live.GroupVersionKind()
	for _, entry := range table {
		inGroup, _ := path.Match(entry.group, kind.Group)
		if inGroup && (entry.kinds == "" || slices.Contains(strings.Fields(entry.kinds), kind.Kind)) &&
			(entry.only == "" || firstMet(live, entry.only) != nil) {
			return entry
		}
	}
	return habits{}
}

// firstMet returns the first of the criteria that an object meets, or nil.
func firstMet(live *unstructured.Unstructured, criteria ...string) *Criterion {
	for _, text := range criteria {
		// A parsed path keeps state while it runs, so goroutines cannot share one.
		if criterion, err := ParseCriterion(text); err == nil && criterion.holdsAnywhere(live) {
			return criterion
		}
	}
	return nil
}

// refine makes the verdict of the general rules stricter.
func (h habits) refine(general Health, live *unstructured.Unstructured) Health {
	failure, obstacle := firstMet(live, h.failed...), firstMet(live, h.unless...)
	switch {
	case general.unobserved:
	case failure != nil:
		return failed(cmp.Or(general.Message, "its status has "+failure.text))
	case general.State != report.StateReady:
	case obstacle != nil:
		return progressing(join(": ", "its status has "+obstacle.text, text(live, "status", "reason")))
	case len(h.needs) > 0 && firstMet(live, h.needs...) == nil:
		return progressing("waiting for " + strings.Join(h.needs, " or "))
	case len(h.needs) > 0:
		return ready("")
	}
	return general
}
