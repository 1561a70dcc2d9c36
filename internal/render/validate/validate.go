// Package validate finds the mistakes in rendered objects that an API server would
// refuse. It knows the built-in kinds by their Go types, and custom ones by their CRDs.
// No finding quotes the value of a field.
package validate

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// Class is a sort of mistake.
type Class int

// The classes. Unserved is for a kind or an API version.
const (
	UnknownField Class = iota
	WrongType
	Unserved
	SelectorMismatch
)

// Finding is one mistake in an object.
type Finding struct {
	Class Class
	// Keys lead to the field, with an index for each list item.
	Keys          []string
	Message, Hint string
	// Doubtful is set if it is a mistake only on some versions of Kubernetes, and the cluster's is not known.
	Doubtful bool
}

// Suspect is an object with findings.
type Suspect struct {
	Object *manifest.Object
	// CRD is the one that it was checked against, or nil.
	CRD      *manifest.Object
	Findings []Finding
}

// Checker checks each object once, however many clusters share it. It is not safe for concurrent use.
type Checker struct {
	extraCRDs []*manifest.Object
	checked   map[subject][]Finding
}

type subject struct {
	object, crd *manifest.Object
	kubeVersion string
}

// NewChecker returns a Checker that also knows CRDs which are not among the objects.
func NewChecker(extraCRDs []*manifest.Object) *Checker {
	return &Checker{extraCRDs: extraCRDs, checked: map[subject][]Finding{}}
}

// Cluster checks the objects of one cluster. Its kubeVersion may be "".
func (c *Checker) Cluster(objects []*manifest.Object, kubeVersion string) (suspects []Suspect) {
	crds := map[schema.GroupKind]*manifest.Object{}
	for _, object := range slices.Concat(c.extraCRDs, objects) {
		if object.GetKind() == manifest.CRD.Kind && object.ID().GroupKind() == manifest.CRD {
			kind, _ := manifest.Defines(&object.Unstructured)
			crds[kind] = object
		}
	}
	for _, object := range objects {
		s := subject{object: object, kubeVersion: kubeVersion}
		if len(crds) > 0 {
			s.crd = crds[object.GroupVersionKind().GroupKind()]
		}
		findings, known := c.checked[s]
		if !known {
			findings = s.check()
			c.checked[s] = findings
		}
		if len(findings) > 0 {
			suspects = append(suspects, Suspect{Object: object, CRD: s.crd, Findings: findings})
		}
	}
	return suspects
}

func (s subject) check() []Finding {
	var w walker
	kind, content := s.object.GroupVersionKind(), withoutServerFields(s.object.Object)
	if s.crd != nil {
		w.custom(content, kind, s.crd)
	} else if goType := w.builtIn(kind, s.kubeVersion); goType != nil {
		w.typed(content, goType)
		w.selector(content, kind.GroupKind())
	} else {
		w.metadata(content)
	}
	slices.SortFunc(w.findings, func(a, b Finding) int { return slices.Compare(a.Keys, b.Keys) })
	return w.findings
}

// withoutServerFields drops what a manifest that was saved from a cluster has, and an apply does not send.
func withoutServerFields(content map[string]any) map[string]any {
	content = manifest.ShallowCopy(content)
	delete(content, "status")
	metadata, _ := content["metadata"].(map[string]any)
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		delete(metadata, field)
	}
	return content
}

// walker gathers the findings of one object.
type walker struct {
	// keys lead to the value that is being checked.
	keys     []string
	findings []Finding
}

func (w *walker) enter(key string) { w.keys = append(w.keys, key) }

func (w *walker) leave() { w.keys = w.keys[:len(w.keys)-1] }

func (w *walker) add(class Class, hint, format string, args ...any) {
	w.findings = append(w.findings, Finding{Class: class, Keys: slices.Clone(w.keys), Message: fmt.Sprintf(format, args...), Hint: hint})
}

func (w *walker) place() string { return strings.Join(w.keys, ".") }

func (w *walker) metadata(content map[string]any) {
	w.enter("metadata")
	w.typed(content["metadata"], reflect.TypeFor[metav1.ObjectMeta]())
	w.leave()
}

func (w *walker) unknown(valid []string) {
	hint := manifest.DidYouMean(w.keys[len(w.keys)-1], valid)
	if hint == "" {
		hint = "check its spelling and its indentation"
	}
	w.add(UnknownField, hint, "unknown field %s", w.place())
}

// jsonType is a type as OpenAPI names it.
type jsonType string

var typeWords = map[jsonType]string{
	"object": "a map", "array": "a list", "string": "a string", "boolean": "true or false", "integer": "a whole number", "number": "a number",
}

func typeOf(value any) jsonType {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if value != math.Trunc(value) {
			return "number"
		}
	}
	return "integer"
}

// expect reports whether a value has one of the types, and adds a finding if not.
func (w *walker) expect(value any, wanted ...jsonType) bool {
	found := typeOf(value)
	if slices.Contains(wanted, found) || found == "integer" && slices.Contains(wanted, "number") {
		return true
	}
	words := make([]string, len(wanted))
	for i, one := range wanted {
		words[i] = typeWords[one]
	}
	hint := ""
	switch scalar := found != "object" && found != "array"; {
	case wanted[0] == "array":
		hint = "begin each item with a dash"
	case wanted[0] == "string" && scalar:
		hint = "put it in quotes"
	case wanted[0] != "object" && found == "string":
		hint = "write it without quotes"
	}
	w.add(WrongType, hint, "%s must be %s, not %s", w.place(), strings.Join(words, " or "), typeWords[found])
	return false
}

// fitsAnything holds for a null, and for the placeholder of an encrypted value, also in base64.
func fitsAnything(value any) bool {
	text, _ := value.(string)
	return value == nil || strings.Contains(text, "ENC[") || secret.HasPlaceholder(text)
}
