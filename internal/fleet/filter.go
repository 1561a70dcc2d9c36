package fleet

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// shortNames are those that an API server's discovery gives for built-in kinds.
var shortNames = map[string][]string{
	"CertificateSigningRequest": {"csr"}, "ConfigMap": {"cm"}, "CronJob": {"cj"}, "CustomResourceDefinition": {"crd", "crds"},
	"DaemonSet": {"ds"}, "Deployment": {"deploy"}, "Endpoints": {"ep"}, "Event": {"ev"}, "HorizontalPodAutoscaler": {"hpa"},
	"Ingress": {"ing"}, "IPAddress": {"ip"}, "LimitRange": {"limits"}, "Namespace": {"ns"}, "NetworkPolicy": {"netpol"},
	"Node": {"no"}, "PersistentVolume": {"pv"}, "PersistentVolumeClaim": {"pvc"}, "Pod": {"po"},
	"PodDisruptionBudget": {"pdb"}, "PodSecurityPolicy": {"psp"}, "PriorityClass": {"pc"}, "ReplicaSet": {"rs"},
	"ReplicationController": {"rc"}, "ResourceQuota": {"quota"}, "Service": {"svc"}, "ServiceAccount": {"sa"},
	"StatefulSet": {"sts"}, "StorageClass": {"sc"}, "VolumeAttributesClass": {"vac"},
}

// Filter returns copies of the clusters with only the objects that arguments of
// the form TYPE/NAME or TYPE name. With no argument it returns the clusters.
// An argument that matches nothing on any of them is an error.
func Filter(clusters []*Cluster, args []string) ([]*Cluster, error) {
	if len(args) == 0 {
		return clusters, nil
	}
	catalog := newCatalog(clusters, "goes to the chosen clusters")
	wanted := sets.New[manifest.ID]()
	for _, arg := range args {
		found, err := catalog.find(arg)
		if err != nil {
			return nil, err
		}
		wanted.Insert(found...)
	}
	filtered := make([]*Cluster, len(clusters))
	for i, cluster := range clusters {
		copied := *cluster
		copied.Objects = nil
		for _, object := range cluster.Objects {
			if wanted.Has(catalog.ids[object]) {
				copied.Objects = append(copied.Objects, object)
			}
		}
		filtered[i] = &copied
	}
	return filtered, nil
}

// Find returns the objects that an argument of the form TYPE/NAME names: one
// object, or its variants. They come with the ID that they share, which has no namespace.
func Find(objects []*manifest.Object, arg string) (manifest.ID, sets.Set[*manifest.Object], error) {
	catalog := newCatalog([]*Cluster{{Objects: objects}}, "is in the files")
	found, err := catalog.find(arg)
	if err != nil {
		return manifest.ID{}, nil, err
	}
	slices.SortFunc(found, manifest.ID.Compare)
	id := found[0]
	if len(slices.Compact(found)) > 1 {
		hint := fmt.Sprintf("name one, as in %s.%s/%s", strings.ToLower(id.Kind), id.Group, id.Name)
		return manifest.ID{}, nil, hinted(arg+" names several objects", hint)
	}
	variants := sets.New[*manifest.Object]()
	for _, object := range objects {
		if catalog.ids[object] == id {
			variants.Insert(object)
		}
	}
	return id, variants, nil
}

// catalog stands in for discovery: it knows the types of the rendered objects.
type catalog struct {
	// where completes "no such object".
	where string
	ids   map[*manifest.Object]manifest.ID // without namespaces
	names map[schema.GroupKind]sets.Set[string]
	types map[string]sets.Set[schema.GroupKind] // by every spelling
}

func newCatalog(clusters []*Cluster, where string) *catalog {
	c := &catalog{
		where: where,
		ids:   map[*manifest.Object]manifest.ID{}, names: map[schema.GroupKind]sets.Set[string]{},
		types: map[string]sets.Set[schema.GroupKind]{},
	}
	kinds := sets.New[schema.GroupVersionKind]()
	aliases := map[schema.GroupKind][]string{}
	for _, cluster := range clusters {
		for _, object := range cluster.Objects {
			if _, seen := c.ids[object]; seen {
				continue
			}
			id := object.ID()
			id.Namespace = ""
			c.ids[object] = id
			kinds.Insert(object.GroupVersionKind())
			insert(c.names, id.GroupKind(), id.Name)
			if id.GroupKind() == manifest.CRD {
				kind, _ := manifest.Defines(&object.Unstructured)
				short, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "names", "shortNames")
				singular, _, _ := unstructured.NestedString(object.Object, "spec", "names", "singular")
				aliases[kind] = append(short, manifest.PluralOf(&object.Unstructured), singular)
			}
		}
	}
	for gvk := range kinds {
		// The guess makes "gatewaies" of Gateway, so a plain "s" is taken too.
		plural, singular := meta.UnsafeGuessKindToResource(gvk)
		spellings := append([]string{singular.Resource, plural.Resource, singular.Resource + "s"}, aliases[gvk.GroupKind()]...)
		if manifest.BuiltIn(gvk.GroupKind()) {
			spellings = append(spellings, shortNames[gvk.Kind]...)
		}
		for _, spelling := range slices.DeleteFunc(spellings, func(s string) bool { return s == "" }) {
			for _, suffix := range []string{"", "." + gvk.Group, "." + gvk.Version + "." + gvk.Group} {
				insert(c.types, spelling+suffix, gvk.GroupKind())
			}
		}
	}
	return c
}

func insert[K, V comparable](index map[K]sets.Set[V], key K, value V) {
	if index[key] == nil {
		index[key] = sets.New[V]()
	}
	index[key].Insert(value)
}

func (c *catalog) find(arg string) (found []manifest.ID, err error) {
	types, name, named := strings.Cut(arg, "/")
	var others []string
	for spelling := range strings.SplitSeq(strings.ToLower(types), ",") {
		if c.types[spelling] == nil {
			return nil, hinted(fmt.Sprintf("%s: no object of the type %q %s", arg, spelling, c.where), c.suggestType(spelling))
		}
		for kind := range c.types[spelling] {
			for candidate := range c.names[kind] {
				if !named || spec.MatchName(name, candidate) {
					found = append(found, manifest.ID{Group: kind.Group, Kind: kind.Kind, Name: candidate})
				} else {
					others = append(others, candidate)
				}
			}
		}
	}
	if len(found) == 0 {
		return nil, hinted(arg+": no such object "+c.where, spec.Suggest(name, "names", others))
	}
	return found, nil
}

// suggestType also catches a name given where a type belongs.
func (c *catalog) suggestType(word string) string {
	var kinds, objects []string
	for kind, names := range c.names {
		kinds = append(kinds, strings.ToLower(kind.Kind))
		if names.Has(word) {
			objects = append(objects, manifest.ID{Kind: kind.Kind, Name: word}.String())
		}
	}
	if len(objects) > 0 {
		return "write TYPE/NAME, as in " + slices.Min(objects)
	}
	return spec.Suggest(word, "types", kinds)
}
