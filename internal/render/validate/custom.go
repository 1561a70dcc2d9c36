package validate

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// openAPI is a part of a CRD's schema. It is read in place, since decoding a large CRD costs more than all the checks.
type openAPI map[string]any

func (o openAPI) child(key string) openAPI {
	child, _ := o[key].(map[string]any)
	return child
}

func (o openAPI) has(extension string) bool { return o["x-kubernetes-"+extension] == true }

// servedSchemas returns a CRD's schemas by version.
func servedSchemas(crd map[string]any) map[string]openAPI {
	schemas := map[string]openAPI{}
	versions, _ := openAPI(crd).child("spec")["versions"].([]any)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		if name, ok := version["name"].(string); ok && version["served"] != false {
			schemas[name] = openAPI(version).child("schema").child("openAPIV3Schema")
		}
	}
	return schemas
}

// SameSchema reports whether a live CRD says of the object's version what the one in the files says.
func (s Suspect) SameSchema(liveCRD map[string]any) bool {
	version := s.Object.GroupVersionKind().Version
	return reflect.DeepEqual(servedSchemas(s.CRD.Object)[version], servedSchemas(liveCRD)[version])
}

func (w *walker) custom(content map[string]any, kind schema.GroupVersionKind, crd *manifest.Object) {
	schemas := servedSchemas(crd.Object)
	root, served := schemas[kind.Version]
	if !served && len(schemas) > 0 {
		w.unserved("apiVersion", "it serves "+strings.Join(slices.Sorted(maps.Keys(schemas)), ", "),
			"the CRD at %s does not serve version %s", crd.Origin, kind.Version)
		return
	}
	w.metadata(content)
	w.members(content, root, true, false)
}

// described checks a value against a schema. In an open one, fields that it does not name are kept.
func (w *walker) described(value any, s openAPI, open bool) {
	if fitsAnything(value) {
		return
	}
	if s.has("int-or-string") {
		w.expect(value, "integer", "string")
		return
	}
	wanted, _ := s["type"].(string)
	if typeWords[jsonType(wanted)] == "" || !w.expect(value, jsonType(wanted)) {
		return
	}
	switch value := value.(type) {
	case map[string]any:
		w.members(value, s, s.has("embedded-resource"), open)
	case []any:
		for i, item := range value {
			w.enter(strconv.Itoa(i))
			w.described(item, s.child("items"), open || s.has("preserve-unknown-fields"))
			w.leave()
		}
	}
}

// members checks a map. A whole object has an apiVersion, a kind and metadata, whatever its schema says.
func (w *walker) members(members map[string]any, s openAPI, wholeObject, open bool) {
	properties, preserves := s.child("properties"), open || s.has("preserve-unknown-fields")
	// A server-side apply takes an object with no properties for one that may hold anything.
	open = preserves || s["additionalProperties"] == true || len(properties) == 0
	for key, member := range members {
		w.enter(key)
		switch {
		case wholeObject && (key == "apiVersion" || key == "kind" || key == "metadata"):
		case properties[key] != nil:
			w.described(member, properties.child(key), preserves)
		case s.child("additionalProperties") != nil:
			w.described(member, s.child("additionalProperties"), preserves)
		case !open && member != nil:
			w.unknown(slices.Collect(maps.Keys(properties)))
		}
		w.leave()
	}
}
