package standin

import (
	"maps"
	"net/http"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
)

// kinds are what a server serves, by resource.
var kinds = map[string]schema.GroupVersionKind{
	"namespaces":               corev1.SchemeGroupVersion.WithKind("Namespace"),
	"configmaps":               corev1.SchemeGroupVersion.WithKind("ConfigMap"),
	"secrets":                  corev1.SchemeGroupVersion.WithKind("Secret"),
	"persistentvolumeclaims":   corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"),
	"pods":                     corev1.SchemeGroupVersion.WithKind("Pod"),
	"events":                   corev1.SchemeGroupVersion.WithKind("Event"),
	"deployments":              appsv1.SchemeGroupVersion.WithKind("Deployment"),
	"replicasets":              appsv1.SchemeGroupVersion.WithKind("ReplicaSet"),
	"jobs":                     batchv1.SchemeGroupVersion.WithKind("Job"),
	"horizontalpodautoscalers": autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"),
}

var verbs = []string{"create", "delete", "get", "list", "patch", "watch"}

// Object is a typed object, such as a *corev1.ConfigMap.
type Object interface {
	metav1.Object
	runtime.Object
}

// Key names an object, or without a Name a collection. Resource is a plural such as "configmaps".
type Key struct{ Resource, Namespace, Name string }

func (k Key) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: kinds[k.Resource].Group, Resource: k.Resource}
}

func (k Key) emptyObject() Object {
	object, _ := scheme.Scheme.New(kinds[k.Resource]) // The scheme has every kind that is served.
	object.GetObjectKind().SetGroupVersionKind(kinds[k.Resource])
	return object.(Object)
}

func discover(w http.ResponseWriter, path string) {
	groups := map[string]metav1.APIGroup{}
	resources := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}}
	for resource, kind := range kinds {
		name := kind.GroupVersion().String()
		if kind.Group != "" {
			only := metav1.GroupVersionForDiscovery{GroupVersion: name, Version: kind.Version}
			versions := []metav1.GroupVersionForDiscovery{only}
			groups["/apis/"+kind.Group] = metav1.APIGroup{Name: kind.Group, Versions: versions, PreferredVersion: only}
		}
		if path == "/api/"+name || path == "/apis/"+name {
			resources.GroupVersion = name
			resources.APIResources = append(resources.APIResources, metav1.APIResource{
				Name: resource, Kind: kind.Kind, Namespaced: resource != "namespaces",
				Verbs: verbs,
			})
		}
	}
	switch {
	case path == "/version":
		answer(w, http.StatusOK, version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.0"})
	case path == "/api":
		answer(w, http.StatusOK, metav1.APIVersions{Versions: []string{"v1"}})
	case path == "/apis":
		answer(w, http.StatusOK, metav1.APIGroupList{Groups: slices.Collect(maps.Values(groups))})
	case groups[path].Name != "":
		answer(w, http.StatusOK, groups[path])
	case resources.GroupVersion != "":
		answer(w, http.StatusOK, resources)
	default:
		refuse(w, errNoSuchPath)
	}
}
