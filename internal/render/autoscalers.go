package render

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

var scaledObject = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}

// scaleTargets are the workloads that one cluster's autoscalers scale.
type scaleTargets struct{ sets.Set[manifest.ID] }

// anyGroup is the group of a target that is named without an apiVersion.
const anyGroup = "*"

// note takes in the target of an object, if it is an autoscaler.
func (s scaleTargets) note(id manifest.ID, object *manifest.Object) {
	kind := id.GroupKind()
	if kind != manifest.Autoscaler && kind != scaledObject {
		return
	}
	field := func(name string) string {
		value, _, _ := unstructured.NestedString(object.Object, "spec", "scaleTargetRef", name)
		return value
	}
	// Only a ScaledObject may leave out the kind.
	target := manifest.ID{Group: anyGroup, Kind: cmp.Or(field("kind"), manifest.Deployment.Kind), Namespace: id.Namespace, Name: field("name")}
	if apiVersion := field("apiVersion"); apiVersion != "" {
		target.Group = schema.FromAPIVersionAndKind(apiVersion, target.Kind).Group
	}
	s.Insert(target)
}

func (s scaleTargets) include(id manifest.ID) bool {
	loose := id
	loose.Group = anyGroup
	return s.HasAny(id, loose)
}

// autoscaled returns the revision whose replicas are left to an autoscaler. That
// also lifts a tombstone on them, which would reset the live number.
func (r *revision) autoscaled() *revision {
	type handOver struct{}
	return r.step(handOver{}, func() *revision {
		return &revision{object: mark(r.object, nil, []manifest.Path{manifest.PathOf("spec", "replicas")})}
	})
}
