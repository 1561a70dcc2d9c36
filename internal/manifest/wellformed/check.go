// Package wellformed finds the mistakes that can be seen in one object alone.
package wellformed

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	validation "k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// OwnGroup is the API group of the plugin's own kinds.
const OwnGroup = "kubectl-fed.dev"

var (
	versionPattern = regexp.MustCompile(`^([a-z0-9.-]+/)?[a-z0-9-]+$`)
	kindPattern    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
)

// Fault is a mistake in an object. Path leads to the field, as Document.At takes it.
type Fault struct {
	Path          []string
	Message, Hint string
}

// Check finds the mistakes in an object that an API server would misread, or
// would refuse only once other objects had been written.
func Check(content map[string]any) []Fault {
	var c checker
	root := field{value: content}
	c.identity(root)
	c.metadata(root)

	kind := (&unstructured.Unstructured{Object: content}).GroupVersionKind().GroupKind()
	if kind.Group == OwnGroup {
		return c.faults
	}
	spec := root.get("spec")
	if manifest.BuiltIn(kind) && kind != manifest.CRD {
		c.selectors(root)
	}
	if kind == manifest.Service {
		c.ports(spec.get("ports"), "port")
	}
	if kind == manifest.Service || kind == (schema.GroupKind{Kind: "ReplicationController"}) {
		c.textMap(spec.get("selector"), "selector")
	}
	if path := manifest.PodSpecPath(content); path != nil {
		for i := 1; i < len(path); i++ {
			c.metadata(root.get(path[:i]...))
		}
		if !manifest.BuiltIn(kind) {
			c.selectors(spec.get("selector"))
		}
		c.pod(root.get(path...))
	}
	return c.faults
}

// field is a value, nil if absent, and the way to it.
type field struct {
	path  []string
	value any
}

func (f field) get(names ...string) field {
	value := f.value
	for _, name := range names {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	return field{slices.Concat(f.path, names), value}
}

func (f field) items() []field {
	list, _ := f.value.([]any)
	items := make([]field, len(list))
	for i, item := range list {
		items[i] = field{append(slices.Clip(f.path), strconv.Itoa(i)), item}
	}
	return items
}

func (f field) keys() []string {
	fields, _ := f.value.(map[string]any)
	return slices.Sorted(maps.Keys(fields))
}

func (f field) name() string { return strings.Join(f.path, ".") }

type checker struct{ faults []Fault }

func (c *checker) fault(at field, hint, format string, args ...any) {
	c.faults = append(c.faults, Fault{Path: at.path, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func (c *checker) identity(root field) {
	metadata := root.get("metadata")
	version := c.required(root, "apiVersion")
	parsed, _ := schema.ParseGroupVersion(version) // fails only where the pattern does
	if version != "" && !versionPattern.MatchString(version) {
		c.fault(root.get("apiVersion"), `write it like "v1" or "apps/v1"`, "apiVersion %q is not valid", version)
	}
	c.kind(root, parsed.Group)
	if generate := metadata.get("generateName"); generate.value != nil && metadata.get("name").value == nil {
		c.fault(generate, "set metadata.name", "generateName cannot be applied: each run would make another object")
	} else {
		c.required(metadata, "name")
	}
	c.text(metadata.get("namespace"), "metadata.namespace")
	for _, f := range []field{metadata.get("name"), metadata.get("namespace")} {
		name, _ := f.value.(string)
		for _, reason := range validation.IsPathSegmentName(name) {
			c.fault(f, "", "%s %q %s", f.name(), name, reason)
		}
	}
}

// kind refuses near misses: "secret" would not get the care that a Secret gets.
func (c *checker) kind(root field, group string) {
	kind := c.required(root, "kind")
	if kind == "" {
		return
	}
	if !kindPattern.MatchString(kind) {
		c.fault(root.get("kind"), "", "kind %q is not valid", kind)
		return
	}
	for _, rest := range []string{kind[1:], strings.ToLower(kind[1:])} {
		if meant := strings.ToUpper(kind[:1]) + rest; meant != kind && manifest.BuiltIn(schema.GroupKind{Group: group, Kind: meant}) {
			c.fault(root.get("kind"), fmt.Sprintf("did you mean %q?", meant), "kind %q is not valid", kind)
			return
		}
	}
}

func (c *checker) required(parent field, key string) string {
	f := parent.get(key)
	if f.value == nil || f.value == "" {
		hint := ""
		if near := manifest.Nearest(key, parent.keys()); near != "" && near != key && near != "namespace" {
			hint = fmt.Sprintf("is %q a misspelling of it?", near)
		}
		c.fault(f, hint, "%s is missing", f.name())
	}
	c.text(f, f.name())
	value, _ := f.value.(string)
	return value
}

func (c *checker) text(f field, what string) {
	if _, ok := f.value.(string); !ok && f.value != nil {
		c.fault(f, "put the value in quotes", "%s must be a string, but is %s", what, TypeName(f.value))
	}
}

func (c *checker) textMap(f field, what string) {
	if _, ok := f.value.(map[string]any); !ok && f.value != nil {
		c.fault(f, `write each entry as "key: value"`, "%s must be a map, but is %s", f.name(), TypeName(f.value))
	}
	for _, key := range f.keys() {
		c.text(f.get(key), what+" "+strconv.Quote(key))
	}
}

func (c *checker) metadata(owner field) {
	c.textMap(owner.get("metadata", "labels"), "label")
	c.textMap(owner.get("metadata", "annotations"), "annotation")
}

// selectors checks every label selector under a field.
func (c *checker) selectors(f field) {
	for _, item := range f.items() {
		c.selectors(item)
	}
	for _, key := range f.keys() {
		switch inner := f.get(key); key {
		case "data", "stringData", "binaryData", "labels", "annotations": // the keys in these are the user's
		case "matchLabels":
			c.textMap(inner, "selector")
		case "matchExpressions":
			for _, expression := range inner.items() {
				for _, value := range expression.get("values").items() {
					c.text(value, "a selector's value")
				}
			}
		default:
			c.selectors(inner)
		}
	}
}

func (c *checker) pod(spec field) {
	c.textMap(spec.get("nodeSelector"), "nodeSelector")
	for _, container := range slices.Concat(spec.get("initContainers").items(), spec.get("containers").items()) {
		c.ports(container.get("ports"), "containerPort")
		seen := map[string]bool{}
		for _, variable := range container.get("env").items() {
			name, _ := variable.get("name").value.(string)
			if seen[name] && name != "" {
				owner, _ := container.get("name").value.(string)
				c.fault(variable, "remove one of them", "duplicate env name %q in container %q", name, owner)
			}
			seen[name] = true
			c.text(variable.get("value"), "the value of env "+strconv.Quote(name))
		}
	}
}

func (c *checker) ports(list field, numberKey string) {
	seen := map[string]bool{}
	for _, port := range list.items() {
		if _, quoted := port.get(numberKey).value.(string); quoted && !secret.HasPlaceholder(port.get(numberKey).value) {
			c.fault(port.get(numberKey), "write it without quotes", "%s must be a number, but is a string", numberKey)
		}
		number, ok := port.get(numberKey).value.(int64)
		if !ok {
			continue
		}
		protocol, _ := port.get("protocol").value.(string)
		if protocol == "" {
			protocol = "TCP"
		}
		key := fmt.Sprintf("%d/%s", number, protocol)
		if seen[key] {
			c.fault(port, "remove one of them", "duplicate port %s", key)
		}
		seen[key] = true
	}
}

// TypeName says what a YAML value is, as in "a list".
func TypeName(value any) string {
	switch value.(type) {
	case nil:
		return "nothing"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	}
	return "a number"
}
