package policy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

const admissionGroup = "admissionregistration.k8s.io"

// Admission returns a ValidatingAdmissionPolicy that refuses what a Policy
// selects, its binding, and a Placement of the two on the forbidden clusters.
func Admission(document *spec.Policy, name string, forbidden []string) []*manifest.Object {
	type fields = map[string]any
	object := func(apiVersion, kind string, body fields) *manifest.Object {
		content := fields{"apiVersion": apiVersion, "kind": kind, "metadata": fields{"name": name}, "spec": body}
		return &manifest.Object{Unstructured: unstructured.Unstructured{Object: content}, Origin: document.At()}
	}
	selected := anyOf(document.Spec.Resources)
	if document.Spec.Except != nil {
		selected = fmt.Sprintf("(%s) && !(%s)", selected, anyOf(document.Spec.Except))
	}
	// The server takes no line breaks in a message.
	message := strings.Join(strings.Fields(fmt.Sprintf("%s does not allow this object on this cluster. %s", document, document.Spec.Message)), " ")
	names := []any{}
	for _, cluster := range forbidden {
		names = append(names, cluster)
	}
	return []*manifest.Object{
		object(admissionGroup+"/v1", "ValidatingAdmissionPolicy", fields{
			"failurePolicy": "Fail",
			// "*" leaves out subresources, so status can still be written.
			"matchConstraints": fields{"resourceRules": []any{fields{
				"apiGroups": []any{"*"}, "apiVersions": []any{"*"}, "resources": []any{"*"}, "operations": []any{"CREATE", "UPDATE"},
			}}},
			"variables": []any{
				fields{"name": "labels", "expression": "has(object.metadata.labels) ? object.metadata.labels : {}"},
				fields{"name": "selected", "expression": selected},
				// Finalizers are removed by updates.
				fields{"name": "leaving", "expression": "oldObject != null && has(oldObject.metadata.deletionTimestamp)"},
			},
			"validations": []any{fields{"expression": "variables.leaving || !variables.selected", "message": message, "reason": "Forbidden"}},
		}),
		object(admissionGroup+"/v1", "ValidatingAdmissionPolicyBinding", fields{"policyName": name, "validationActions": []any{"Deny"}}),
		object(spec.APIVersion, "Placement", fields{
			"resources": []any{fields{"apiGroup": admissionGroup, "name": name}},
			"clusters":  fields{"names": names},
		}),
	}
}

func anyOf(entries []spec.ResourceSelector) string {
	var alternatives []string
	for _, entry := range entries {
		alternatives = append(alternatives, "("+strings.Join(conditions(entry), " && ")+")")
	}
	return strings.Join(alternatives, " || ")
}

// conditions is ResourceSelector.Matches in CEL, whose strings take Go's escapes.
func conditions(entry spec.ResourceSelector) (all []string) {
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if entry.APIGroup != nil {
		add("request.kind.group == %q", *entry.APIGroup)
	}
	if entry.Kind != "" {
		add("request.kind.kind.lowerAscii() == %q", strings.ToLower(entry.Kind))
	}
	if entry.Namespace != "" {
		// Not request.namespace, which for a Namespace is its own name.
		add("has(object.metadata.namespace) && object.metadata.namespace == %q", entry.Namespace)
	}
	if entry.Name != "" {
		pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(entry.Name), `\*`, ".*") + "$"
		add("has(object.metadata.name) && object.metadata.name.matches(%q)", pattern)
	}
	for _, key := range slices.Sorted(maps.Keys(entry.MatchLabels)) {
		add("%[1]q in variables.labels && variables.labels[%[1]q] == %q", key, entry.MatchLabels[key])
	}
	for _, requirement := range entry.MatchExpressions {
		found := fmt.Sprintf("%q in variables.labels", requirement.Key)
		if len(requirement.Values) > 0 {
			var values []string
			for _, value := range requirement.Values {
				values = append(values, strconv.Quote(value))
			}
			found += fmt.Sprintf(" && variables.labels[%q] in [%s]", requirement.Key, strings.Join(values, ", "))
		}
		if Negative(requirement) {
			found = "!(" + found + ")"
		}
		all = append(all, found)
	}
	if all == nil {
		return []string{"true"}
	}
	return all
}

// Negative reports whether a requirement holds for whatever lacks its label.
func Negative(requirement spec.Requirement) bool {
	return requirement.Operator == "NotIn" || requirement.Operator == "DoesNotExist"
}
