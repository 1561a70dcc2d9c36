package kubefed

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// hostMetadata is true of an object only on the cluster that it was read from.
var hostMetadata = []string{
	"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "finalizers", "generateName",
	"generation", "managedFields", "namespace", "resourceVersion", "selfLink", "uid",
}

// federated is a wrapper: a Federated<Kind>.
type federated struct {
	root     field
	template source.Document
	// clusters is its placement, and selector is its clusterSelector alone, if it has one.
	clusters   selection
	selector   *selection
	preference *preference
}

// keyOf identifies a wrapper by what a ReplicaSchedulingPreference says of it.
func (t *translation) keyOf(kind string, document source.Document) manifest.ID {
	return manifest.ID{Kind: kind, Namespace: cmp.Or(document.GetNamespace(), t.namespace), Name: document.GetName()}
}

func (t *translation) readFederated(root field) func() []source.Document {
	root.only("apiVersion", "kind", "metadata", "spec", "status").get("spec").only("template", "placement", "overrides", "retainReplicas")
	held, ok := t.typeOf(root)
	if !ok {
		return nil
	}
	f := &federated{root: root, template: templateOf(root, held)}
	f.readPlacement()
	t.note(f.template.Object)

	key := t.keyOf(root.document.GetKind(), root.document)
	if held.clusterScoped || manifest.ClusterScoped(held.GroupKind()) {
		key.Namespace = ""
	}
	if first := t.objects[key]; first != nil {
		if !reflect.DeepEqual(first.root.get("spec").value, root.get("spec").value) || first.orphaned() != f.orphaned() {
			root.fail("remove one of them", "it is already defined, differently, at %s", first.root.document.Origin)
			return nil
		}
		return func() []source.Document { return t.templates(f) }
	}
	t.objects[key] = f
	if held.GroupKind() == manifest.Namespace {
		t.namespaces[key.Name] = f
	}
	return func() []source.Document {
		return slices.Concat(t.templates(f), []source.Document{t.placement(f)}, t.overrides(f), t.schedule(f))
	}
}

// templateOf returns the object in a wrapper.
func templateOf(root field, held target) source.Document {
	given := root.get("spec", "template")
	content, metadata := map[string]any{}, map[string]any{}
	maps.Copy(content, as[map[string]any](given, "a map"))
	maps.Copy(metadata, as[map[string]any](given.get("metadata"), "a map"))
	delete(content, "status")
	for _, key := range hostMetadata {
		delete(metadata, key)
	}
	metadata["name"] = root.document.GetName()
	if namespace := root.document.GetNamespace(); namespace != "" && !held.clusterScoped && !manifest.ClusterScoped(held.GroupKind()) {
		metadata["namespace"] = namespace
	}
	content["apiVersion"], content["kind"] = held.ToAPIVersionAndKind()
	content["metadata"] = metadata

	template := root.document.Derive(content, source.Derivation{Locate: places{
		"": given, "metadata.name": root.get("metadata", "name"), "metadata.namespace": root.get("metadata", "namespace"),
	}.locate})
	for _, problem := range template.Inspect() {
		root.problems.Add(problem)
	}
	return template
}

// templates returns a wrapper's object. KubeFed needed a plain Namespace beside
// each FederatedNamespace, and that one stands in for a template that is absent.
func (t *translation) templates(f *federated) []source.Document {
	id := f.template.ID()
	if id.GroupKind() == manifest.Namespace && t.plain[id] && len(f.root.get("spec", "template").keys()) == 0 {
		return nil
	}
	return []source.Document{f.template}
}

// namespaceOf returns the namespace that a wrapper's object is written with, and whether its kind has one.
func (t *translation) namespaceOf(f *federated) (string, bool) {
	id := f.template.ID()
	if manifest.ClusterScoped(id.GroupKind()) || t.unscoped[id.GroupKind()] || t.targets[f.root.document.ID().GroupKind()].clusterScoped {
		return "", false
	}
	return id.Namespace, true
}

// document makes one of our documents about a wrapper's object, and no other.
// Its name has slashes, which no name in the files can have.
func (t *translation) document(f *federated, kind, purpose string, body map[string]any, from source.Derivation) source.Document {
	id := f.template.ID()
	entry := map[string]any{"apiGroup": id.Group, "kind": id.Kind, "name": id.Name}
	body["resources"] = []any{entry}
	if namespace, namespaced := t.namespaceOf(f); namespace != "" {
		entry["namespace"] = namespace
	} else if namespaced {
		var others []any
		for _, namespace := range t.namesakes[id] {
			if namespace != t.namespace {
				others = append(others, map[string]any{"apiGroup": id.Group, "kind": id.Kind, "name": id.Name, "namespace": namespace})
			}
		}
		if others != nil {
			body["except"] = others
		}
	}
	name := strings.Join([]string{f.root.document.GetKind(), f.root.document.GetNamespace(), id.Name, purpose}, "/")
	content := map[string]any{"apiVersion": spec.APIVersion, "kind": kind, "metadata": map[string]any{"name": name}, "spec": body}
	return f.root.document.Derive(content, from)
}
