package render

import (
	"errors"
	"maps"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// errMisfit stands in for what a patch library said, where that is a panic or
// might quote a Secret.
var errMisfit = errors.New("it does not fit the object's structure")

func (b *binding) addPatch(e *expander) {
	if len(b.Spec.Patch) == 0 {
		return
	}
	at := spec.Field{"spec", "patch"}
	patch, _ := e.value(b.Spec.Patch, at).(map[string]any)
	if _, ok := manifest.PathOf("metadata", "namespace").Get(patch); ok {
		b.seesNamespace = true
	}
	b.actions = append(b.actions, action{at, func(content map[string]any) (map[string]any, error) {
		return mergePatch(content, patch)
	}})
}

// recoverMisfit turns a panic into an error: both libraries panic on some
// well-formed input, such as a map where a list's merge key should be.
func recoverMisfit(err *error) {
	if recover() != nil {
		*err = errMisfit
	}
}

func mergePatch(content, patch map[string]any) (patched map[string]any, err error) {
	defer recoverMisfit(&err)
	gvk := (&unstructured.Unstructured{Object: content}).GroupVersionKind()
	var meta lenientMeta
	if typed, err := scheme.Scheme.New(gvk); err == nil {
		meta.known = strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(typed)}
	} else if !manifest.BuiltIn(gvk.GroupKind()) {
		if directive := findDirective(patch); directive != "" {
			return nil, hinted(directive+" works only on built-in kinds", "remove a field with null, and a list item with jsonPatch")
		}
		return viaJSON(content, patch, jsonpatch.MergePatch)
	}

	// The library modifies both of its arguments.
	content, patch = runtime.DeepCopyJSON(content), runtime.DeepCopyJSON(patch)
	secret := gvk.GroupKind() == manifest.Secret
	if secret {
		dropSuperseded(content, patch)
	}
	patched, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(content, patch, meta)
	if err != nil && secret {
		return nil, errMisfit
	}
	if secret {
		maps.DeleteFunc(patched, func(field string, value any) bool {
			entries, ok := value.(map[string]any)
			return ok && len(entries) == 0 && (field == "data" || field == "stringData")
		})
	}
	return patched, err
}

// dropSuperseded makes a patch reach a Secret's key whether it is in data or in
// stringData. Otherwise the template's stringData would beat the patch's data.
func dropSuperseded(secret, patch map[string]any) {
	for field, other := range map[string]string{"data": "stringData", "stringData": "data"} {
		mentioned, _ := patch[field].(map[string]any)
		entries, _ := secret[other].(map[string]any)
		for key := range mentioned {
			delete(entries, key)
		}
	}
}

// findDirective returns a strategic merge directive in a patch, or "".
func findDirective(value any) string {
	var inside []any
	switch value := value.(type) {
	case []any:
		inside = value
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch name, _, _ := strings.Cut(key, "/"); name {
			case "$patch", "$retainKeys", "$setElementOrder", "$deleteFromPrimitiveList":
				return name
			}
			inside = append(inside, value[key])
		}
	}
	for _, item := range inside {
		if directive := findDirective(item); directive != "" {
			return directive
		}
	}
	return ""
}

// viaJSON runs a library that works on JSON text. Integers stay exact.
func viaJSON(content map[string]any, patch any, apply func(document, patch []byte) ([]byte, error)) (map[string]any, error) {
	document, err := json.Marshal(content)
	if err != nil {
		return nil, errMisfit
	}
	patchText, err := json.Marshal(patch)
	if err != nil {
		return nil, errMisfit
	}
	if document, err = apply(document, patchText); err != nil {
		return nil, errMisfit
	}
	if len(document) > maxObjectBytes {
		return nil, errTooLarge
	}
	var patched map[string]any
	if err := json.Unmarshal(document, &patched); err != nil {
		return nil, errMisfit
	}
	return patched, nil
}

// lenientMeta knows how the lists of a Go type merge, and takes any other field
// as a plain map or list. So a patch can reach fields newer than this program,
// and the built-in kinds that client-go has no types for.
type lenientMeta struct {
	known strategicpatch.LookupPatchMeta
}

func (m lenientMeta) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return m.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct, key)
}

func (m lenientMeta) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return m.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice, key)
}

func (m lenientMeta) Name() string { return "object" }

type metaLookUp func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

func (m lenientMeta) lookUp(in metaLookUp, key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if m.known != nil {
		if inner, meta, err := in(m.known, key); err == nil {
			return lenientMeta{inner}, meta, nil
		}
	}
	return lenientMeta{}, strategicpatch.PatchMeta{}, nil
}
