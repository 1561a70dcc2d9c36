// Package kubefed translates KubeFed's kinds into templates and the plugin's
// own documents. No other package knows of them.
package kubefed

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

const (
	typesGroup      = "types.kubefed.io"
	coreGroup       = "core.kubefed.io"
	schedulingGroup = "scheduling.kubefed.io"
	dnsGroup        = "multiclusterdns.kubefed.io"
)

var (
	clusterKind    = schema.GroupKind{Group: coreGroup, Kind: "KubeFedCluster"}
	typeConfigKind = schema.GroupKind{Group: coreGroup, Kind: "FederatedTypeConfig"}
	preferenceKind = schema.GroupKind{Group: schedulingGroup, Kind: "ReplicaSchedulingPreference"}

	// versions are those of KubeFed's last releases. Earlier ones meant other things.
	versions = map[string]string{typesGroup: "v1beta1", coreGroup: "v1beta1", schedulingGroup: "v1alpha1"}
	// bookkeeping are the kinds in which KubeFed kept its own settings and state.
	bookkeeping = []string{"KubeFedConfig", "PropagatedVersion", "ClusterPropagatedVersion", "FederatedServiceStatus"}
)

// translation is what is known of the whole input.
type translation struct {
	problems *manifest.Problems
	// namespace is the Federation's, which objects without one get.
	namespace string
	targets   map[schema.GroupKind]target // by federated kind
	// objects are by the identity of their wrappers, and namespaces by name.
	objects    map[manifest.ID]*federated
	namespaces map[string]*federated
	// namesakes lists the namespaces in which there is a template of some kind and name.
	namesakes map[manifest.ID][]string
	// plain holds the other templates, and unscoped the custom kinds that have no namespace.
	plain    map[manifest.ID]bool
	unscoped map[schema.GroupKind]bool
	// credentials are the Secrets with which KubeFed logged in to its clusters.
	credentials map[manifest.ID]bool
}

// Translate replaces KubeFed's objects by templates and documents that point
// to the same lines. The other documents keep their order. It needs the whole
// input at once, since KubeFed's objects refer to each other.
func Translate(documents []source.Document, problems *manifest.Problems) []source.Document {
	if !slices.ContainsFunc(documents, func(d source.Document) bool { return groupOf(d.ID().GroupKind()) != "" }) {
		return documents
	}
	t := &translation{
		problems: problems, targets: map[schema.GroupKind]target{},
		objects: map[manifest.ID]*federated{}, namespaces: map[string]*federated{}, namesakes: map[manifest.ID][]string{},
		plain: map[manifest.ID]bool{}, unscoped: map[schema.GroupKind]bool{}, credentials: map[manifest.ID]bool{},
	}
	for _, document := range documents {
		t.survey(document)
	}
	// What a document becomes depends on later ones, so all are read before any is written.
	writers := make([]func() []source.Document, len(documents))
	for i, document := range documents {
		writers[i] = t.read(document)
	}
	for _, document := range documents {
		if kindOf(document) == preferenceKind {
			t.readPreference(t.open(document))
		}
	}
	var translated []source.Document
	for _, write := range writers {
		if write != nil {
			translated = append(translated, write()...)
		}
	}
	return translated
}

// groupOf returns the group of KubeFed's that a kind is in or was meant to be
// in, or "". Taken for a template, a misspelt wrapper would go to every cluster.
func groupOf(kind schema.GroupKind) string {
	group := strings.ToLower(kind.Group)
	if !strings.Contains(group, "fed") && !strings.HasPrefix(kind.Kind, "Federated") && kind.Kind != preferenceKind.Kind {
		return ""
	}
	group = strings.NewReplacer("kubefed.k8s.io", "kubefed.io", "federation.k8s.io", "kubefed.io").Replace(group)
	if near := manifest.Nearest(group, []string{typesGroup, coreGroup, schedulingGroup, dnsGroup}); near != "" {
		return near
	}
	if group == "kubefed.io" {
		return typesGroup
	}
	return ""
}

func kindOf(document source.Document) schema.GroupKind {
	return schema.GroupKind{Group: groupOf(document.ID().GroupKind()), Kind: document.GetKind()}
}

// survey notes what other documents depend on.
func (t *translation) survey(document source.Document) {
	switch kind := kindOf(document); {
	case document.GetAPIVersion() == spec.APIVersion && kind.Kind == "Federation":
		t.namespace = document.GetNamespace()
	case kind == typeConfigKind:
		t.readTypeConfig(t.open(document))
	case kind == clusterKind:
		name, _ := t.open(document).get("spec", "secretRef", "name").value.(string)
		t.credentials[manifest.ID{Kind: "Secret", Namespace: document.GetNamespace(), Name: name}] = true
	}
}

// read returns a function that gives what a document becomes, or nil for nothing.
func (t *translation) read(document source.Document) func() []source.Document {
	kind, root := kindOf(document), t.open(document)
	_, configured := t.targets[document.ID().GroupKind()]
	if slices.Contains(bookkeeping, kind.Kind) && kind.Group != "" {
		return nil
	}
	if want := kind.Group + "/" + versions[kind.Group]; versions[kind.Group] != "" && document.GetAPIVersion() != want {
		root.get("apiVersion").fail("write "+want, "unknown apiVersion %q", document.GetAPIVersion())
	}
	switch {
	case t.credentials[document.ID()]:
		root.warn("", "it holds KubeFed's login to a cluster, and is left out")
	case kind.Group == "" && !configured:
		t.plain[document.ID()] = true
		t.note(document.Object)
		return func() []source.Document { return []source.Document{document} }
	case kind == clusterKind:
		return func() []source.Document { return []source.Document{cluster(root)} }
	case kind == typeConfigKind || kind == preferenceKind:
	case strings.HasSuffix(kind.Kind, "Status") && !root.get("spec").given:
	case kind.Group == dnsGroup:
		root.warn("", "KubeFed's DNS records have no counterpart, and are left out")
	case configured || kind.Group == typesGroup:
		return t.readFederated(root)
	default:
		known := append([]string{clusterKind.Kind, typeConfigKind.Kind, preferenceKind.Kind}, bookkeeping...)
		root.get("kind").fail(manifest.DidYouMean(kind.Kind, known), "there is no such kind in %s", kind.Group)
	}
	return nil
}

// note records a template, so that selectors can tell others from it.
func (t *translation) note(template *manifest.Object) {
	id := template.ID()
	if id.GroupKind() == manifest.CRD {
		kind, namespaced := manifest.Defines(&template.Unstructured)
		t.unscoped[kind] = !namespaced
	}
	if namespace := id.Namespace; namespace != "" {
		id.Namespace = ""
		t.namesakes[id] = append(t.namesakes[id], namespace)
	}
}

// cluster turns a KubeFedCluster into a Cluster. Its address and login are the kubeconfig's business.
func cluster(root field) source.Document {
	name := root.document.GetName()
	return root.document.Derive(map[string]any{
		"apiVersion": spec.APIVersion, "kind": "Cluster",
		"metadata": map[string]any{"name": name, "labels": root.get("metadata", "labels").value},
		"spec":     map[string]any{"context": name},
	}, source.Derivation{Title: root.title(), Locate: places{"": root, "spec": root.get("metadata", "name")}.locate})
}
