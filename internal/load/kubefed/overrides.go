package kubefed

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

const orphanAnnotation = "kubefed.io/orphan"

var (
	overrideTerms = strings.NewReplacer("spec.jsonPatch[", "clusterOverrides[", "jsonPatch[", "clusterOverrides[")
	// listItem matches a path whose last step can address an item of a list.
	listItem = regexp.MustCompile(`/(-?\d*|[^/]*=[^/]*)$`)
)

func (f *federated) orphaned() bool { return f.root.document.Annotation(orphanAnnotation) == "true" }

// overrides returns an Override for each clusterName, and then one for what the
// wrapper asks of all clusters. Coming last, no patch can undo that.
func (t *translation) overrides(f *federated) []source.Document {
	var documents []source.Document
	add := func(body map[string]any, from places) {
		from[""] = f.root
		documents = append(documents, t.document(f, "Override", strconv.Itoa(len(documents)), body,
			source.Derivation{Title: f.root.title(), Terms: overrideTerms, Locate: from.locate}))
	}
	seen := map[string]bool{}
	for _, override := range f.root.get("spec", "overrides").items() {
		at, patches := override.only("clusterName", "clusterOverrides").get("clusterName"), override.get("clusterOverrides")
		name := at.required()
		if seen[name] && name != "" {
			at.fail("merge the two entries", "cluster %q has overrides twice", name)
		}
		seen[name] = true
		var operations []any
		for _, patch := range patches.items() {
			operations = append(operations, operation(patch))
		}
		if operations != nil && !f.root.broken && exact(name, at) {
			add(map[string]any{"clusters": map[string]any{"names": []any{name}}, "jsonPatch": operations},
				places{"spec.clusters": at, "spec.jsonPatch": patches})
		}
	}

	body, retain := map[string]any{}, f.root.get("spec", "retainReplicas")
	if retain.flag() {
		body["ignore"] = []any{"/spec/replicas"}
	}
	if f.orphaned() {
		body["annotations"] = map[string]any{manifest.KeepAnnotation: "true"}
	}
	if len(body) > 0 {
		add(body, places{"spec.ignore": retain, "spec.annotations": f.root.get("metadata", "annotations", orphanAnnotation)})
	}
	return documents
}

func operation(patch field) map[string]any {
	patch.only("op", "path", "value")
	op, path, value := cmp.Or(patch.get("op").text(), "replace"), patch.get("path").required(), patch.get("value")
	switch {
	case op == "remove":
		return map[string]any{"op": op, "path": spec.Literal(path)}
	case op != "add" && op != "replace":
		patch.get("op").fail("write add, remove or replace", "%s cannot be %q", patch.path.Key("op"), op)
	case !value.given:
		patch.fail("", "%s is missing", value.path)
	case !listItem.MatchString(path):
		// KubeFed's replace also set a key that was not there, which is what add does.
		op = "add"
	}
	return map[string]any{"op": op, "path": spec.Literal(path), "value": spec.Literal(value.value)}
}
