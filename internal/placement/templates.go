package placement

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Template is an object as written, ready to be matched.
type Template struct {
	*manifest.Object
	// Index is its position in reading order.
	Index int
	// Floating is whether it takes each cluster's default namespace.
	Floating bool

	id     manifest.ID
	labels map[string]string
}

// IDOn returns the identity that the template has on a cluster.
func (t *Template) IDOn(cluster *Cluster) manifest.ID {
	id := t.id
	if t.Floating {
		id.Namespace = cluster.Namespace
	}
	return id
}

// newTemplates settles each object's scope and collapses identical duplicates.
func newTemplates(objects []*manifest.Object) []*Template {
	clusterScoped := map[schema.GroupKind]bool{}
	for _, object := range objects {
		if object.ID().GroupKind() == manifest.CRD {
			kind, namespaced := manifest.Defines(&object.Unstructured)
			clusterScoped[kind] = !namespaced
		}
	}

	var templates []*Template
	variants := map[manifest.ID][]*Template{}
next:
	for _, object := range objects {
		kind := object.ID().GroupKind()
		namespaced := !manifest.ClusterScoped(kind) && !clusterScoped[kind]
		if !namespaced {
			object = object.InNamespace("")
		}
		id := object.ID()
		for _, earlier := range variants[id] {
			if identical(earlier.Object, object) {
				continue next
			}
		}
		template := &Template{
			Object: object, Index: len(templates), Floating: namespaced && id.Namespace == "",
			id: id, labels: object.GetLabels(),
		}
		variants[id] = append(variants[id], template)
		templates = append(templates, template)
	}
	return templates
}

// identical compares two objects apart from their namespaces.
func identical(a, b *manifest.Object) bool {
	return reflect.DeepEqual(a.InNamespace("").Object, b.InNamespace("").Object)
}
