package manifest

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Reference is a pod's mention of an object in its own namespace.
type Reference struct {
	Kind schema.GroupKind
	Name string
	// Optional is whether the pod starts without the object.
	Optional bool
}

// In returns the identity of the object, for a pod in the given namespace.
func (r Reference) In(namespace string) ID {
	return ID{Group: r.Kind.Group, Kind: r.Kind.Kind, Namespace: namespace, Name: r.Name}
}

// References returns the ConfigMaps, Secrets, ServiceAccount and claims that an
// object's pod spec names: each once, ordered by kind and name.
func References(content map[string]any) []Reference {
	path := PodSpecPath(content)
	if path == nil {
		return nil
	}
	pod, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	var found []Reference
	collect := func(kind schema.GroupKind, from any, paths ...string) {
		for _, path := range paths {
			visit(from, path, func(holder map[string]any, key string) {
				if name, _ := holder[key].(string); name != "" {
					found = append(found, Reference{kind, name, holder["optional"] == true})
				}
			})
		}
	}

	// The older serviceAccount counts only in the absence of the newer field.
	if collect(ServiceAccount, pod, "serviceAccountName"); found == nil {
		collect(ServiceAccount, pod, "serviceAccount")
	}
	collect(Secret, pod, "imagePullSecrets.name")
	visit(pod, "volumes", func(pod map[string]any, key string) {
		collect(VolumeClaim, pod[key], "persistentVolumeClaim.claimName")
		collect(ConfigMap, pod[key], "configMap.name", "projected.sources.configMap.name")
		collect(Secret, pod[key], "secret.secretName", "projected.sources.secret.name", "csi.nodePublishSecretRef.name",
			"azureFile.secretName", "cephfs.secretRef.name", "cinder.secretRef.name", "flexVolume.secretRef.name",
			"iscsi.secretRef.name", "rbd.secretRef.name", "scaleIO.secretRef.name", "storageos.secretRef.name")
	})
	for _, field := range []string{"initContainers", "containers", "ephemeralContainers"} {
		collect(ConfigMap, pod, field+".env.valueFrom.configMapKeyRef.name", field+".envFrom.configMapRef.name")
		collect(Secret, pod, field+".env.valueFrom.secretKeyRef.name", field+".envFrom.secretRef.name")
	}

	slices.SortFunc(found, func(a, b Reference) int {
		return cmp.Or(cmp.Compare(a.Kind.Kind, b.Kind.Kind), cmp.Compare(a.Name, b.Name))
	})
	var distinct []Reference
	for _, reference := range found {
		if last := len(distinct) - 1; last >= 0 && distinct[last].In("") == reference.In("") {
			distinct[last].Optional = distinct[last].Optional && reference.Optional
		} else {
			distinct = append(distinct, reference)
		}
	}
	return distinct
}

// visit follows a dotted path through maps, and through every item of lists. It
// calls back with each map that may hold the last field.
func visit(value any, path string, found func(holder map[string]any, key string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			visit(item, path, found)
		}
	case map[string]any:
		if key, rest, more := strings.Cut(path, "."); more {
			visit(value[key], rest, found)
		} else {
			found(value, key)
		}
	}
}
