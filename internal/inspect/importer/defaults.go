package importer

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// defaults maps patterns of paths to the JSON that the server fills in there.
// None lies inside an atomic value, such as a fieldRef or a claim template:
// applying that value without its default would conflict with its owner.
type defaults map[string]string

func kindDefaults(kind string) defaults {
	switch kind {
	case "Deployment":
		return defaults{
			"spec/replicas": "1", "spec/revisionHistoryLimit": "10", "spec/progressDeadlineSeconds": "600",
			"spec/strategy": `{"rollingUpdate":{"maxSurge":"25%","maxUnavailable":"25%"},"type":"RollingUpdate"}`,
		}
	case "StatefulSet":
		return defaults{
			"spec/replicas": "1", "spec/revisionHistoryLimit": "10", "spec/podManagementPolicy": `"OrderedReady"`,
			"spec/persistentVolumeClaimRetentionPolicy": `{"whenDeleted":"Retain","whenScaled":"Retain"}`,
			"spec/updateStrategy": `{"rollingUpdate":{"partition":0},"type":"RollingUpdate"}` + or +
				`{"rollingUpdate":{"maxUnavailable":1,"partition":0},"type":"RollingUpdate"}`,
		}
	case "DaemonSet":
		return defaults{
			"spec/revisionHistoryLimit": "10",
			"spec/updateStrategy":       `{"rollingUpdate":{"maxSurge":0,"maxUnavailable":1},"type":"RollingUpdate"}`,
		}
	case "Job":
		return defaults{"spec/completionMode": `"NonIndexed"`, "spec/suspend": "false", "spec/manualSelector": "false"}
	case "CronJob":
		return defaults{
			"spec/concurrencyPolicy": `"Allow"`, "spec/suspend": "false", "spec/successfulJobsHistoryLimit": "3", "spec/failedJobsHistoryLimit": "1",
			"spec/jobTemplate/metadata": "{}" + or + `{"creationTimestamp":null}`,
		}
	case "Service":
		return defaults{
			"spec/type": `"ClusterIP"`, "spec/sessionAffinity": `"None"`, "spec/ports/*/protocol": `"TCP"`,
			"spec/internalTrafficPolicy": `"Cluster"`, "spec/externalTrafficPolicy": `"Cluster"`, "spec/allocateLoadBalancerNodePorts": "true",
		}
	case "PersistentVolumeClaim", "PersistentVolume":
		return defaults{"spec/volumeMode": `"Filesystem"`}
	case "Secret":
		return defaults{"type": `"Opaque"`}
	case "HorizontalPodAutoscaler":
		return defaults{"spec/minReplicas": "1"}
	case "CustomResourceDefinition":
		return defaults{"spec/conversion": `{"strategy":"None"}`}
	}
	return defaults{}
}

// or separates the forms that a default has in different versions of Kubernetes.
const or = "\n"

func (d defaults) addPod(pod string) {
	for field, value := range (defaults{
		"dnsPolicy": `"ClusterFirst"`, "restartPolicy": `"Always"`, "schedulerName": `"default-scheduler"`,
		"securityContext": "{}", "terminationGracePeriodSeconds": "30", "volumes/*/hostPath/type": `""`,
	}) {
		d[pod+"/"+field] = value
	}
	for _, source := range []string{"configMap", "secret", "projected", "downwardAPI"} {
		d[pod+"/volumes/*/"+source+"/defaultMode"] = "420"
	}
	for _, container := range []string{pod + "/containers/*/", pod + "/initContainers/*/"} {
		d[container+"terminationMessagePath"], d[container+"terminationMessagePolicy"] = `"/dev/termination-log"`, `"File"`
		d[container+"resources"], d[container+"ports/*/protocol"] = "{}", `"TCP"`
		for _, probe := range []string{"livenessProbe/", "readinessProbe/", "startupProbe/"} {
			for field, value := range (defaults{
				"timeoutSeconds": "1", "periodSeconds": "10", "successThreshold": "1", "failureThreshold": "3",
				"httpGet/scheme": `"HTTP"`, "grpc/service": `""`,
			}) {
				d[container+probe+field] = value
			}
		}
	}
}

// defaulted returns the fields of an object that the server would put back as they are.
func defaulted(content map[string]any) (paths []manifest.Path) {
	kind := manifest.IDOf(&unstructured.Unstructured{Object: content}).GroupKind()
	if !manifest.BuiltIn(kind) {
		return nil
	}
	// derived takes the fields whose default follows from a field beside them.
	derived := func(pattern, from string, rule func(any) any) {
		for _, path := range expand(content, pattern) {
			parent, _ := path[:len(path)-1].Get(content)
			if value, _ := path.Get(content); value == rule(fieldOf(parent, from)) {
				paths = append(paths, path)
			}
		}
	}
	same := func(value any) any { return value }
	table := kindDefaults(kind.Kind)
	if pod := strings.Join(manifest.PodSpecPath(content), "/"); pod != "" {
		table.addPod(pod)
		derived(pod+"/serviceAccount", "serviceAccountName", same)
		derived(pod+"/containers/*/imagePullPolicy", "image", pullPolicy)
		derived(pod+"/initContainers/*/imagePullPolicy", "image", pullPolicy)
	}
	if kind == manifest.Service {
		derived("spec/ports/*/targetPort", "port", same)
	}
	for pattern, forms := range table {
		for _, path := range expand(content, pattern) {
			if value, _ := path.Get(content); slices.Contains(strings.Split(forms, or), canonical(value)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func pullPolicy(value any) any {
	text, _ := value.(string)
	if image := splitImage(text); image.tag == "latest" || image.tag == "" && image.digest == "" {
		return "Always"
	}
	return "IfNotPresent"
}

// dropDefaults removes a default from the variants of one object, unless some
// cluster has another value there: "replicas: 1" reads better than "replicas: null".
func dropDefaults(variants []variant) {
	droppable, everywhere := make([]sets.Set[string], len(variants)), map[string]manifest.Path{}
	for i, v := range variants {
		droppable[i] = sets.New[string]()
		for _, path := range defaulted(v.content) {
			path = keyed(v.content, path)
			droppable[i].Insert(path.String())
			everywhere[path.String()] = path
		}
	}
next:
	for text, path := range everywhere {
		for i, v := range variants {
			if !droppable[i].Has(text) && has(v.content, path) {
				continue next
			}
		}
		for i, v := range variants {
			variants[i].content = path.Without(v.content)
		}
	}
}

// keyed names a path's list items by key, so that it means the same on every cluster.
func keyed(content map[string]any, path manifest.Path) manifest.Path {
	named := slices.Clone(path)
	for i := 1; i < len(path); i++ {
		parent, _ := path[:i].Get(content)
		if list, ok := parent.([]any); ok && itemKey(list) != "" {
			item, _ := path[:i+1].Get(content)
			named[i] = step{itemKey(list), fieldOf(item, itemKey(list))}.segment()
		}
	}
	return named
}
