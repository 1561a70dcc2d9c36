package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/placement"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

const (
	opening        = "${cluster."
	escapedOpening = "$" + opening
	varsOpening    = "${vars."
)

// mention matches an escape, a variable, or the start of what only looks like one.
var mention = regexp.MustCompile(`\$\$\{cluster\.|\$\{cluster\.(?:(?:name|(?:labels|values)\.[^}]*)\})?`)

// mentionWithVars is mention for a Federation that declares variables.
var mentionWithVars = regexp.MustCompile(mention.String() + `|\$\$\{vars\.|\$\{vars\.(?:[^}]*\})?`)

// variableOf returns the variable in a match of mention, as in "values.domain" or "vars.tag".
func variableOf(match string) (string, bool) {
	if strings.HasPrefix(match, varsOpening) {
		return strings.CutSuffix(strings.TrimPrefix(match, "${"), "}")
	}
	return strings.CutSuffix(strings.TrimPrefix(match, opening), "}")
}

// lookUp returns a variable's value on a cluster, or nil if it has none.
func lookUp(cluster *placement.Destination, variable string) any {
	switch section, key, _ := strings.Cut(variable, "."); section {
	case "labels":
		if value, ok := cluster.Metadata.Labels[key]; ok {
			return value
		}
		return nil
	case "values":
		return cluster.Spec.Values[key]
	case "vars":
		return cluster.Vars[key].Value
	default:
		return cluster.Name()
	}
}

// textOn returns the value that lookUp has found as it stands within a text.
func textOn(cluster *placement.Destination, variable string) string {
	if name, ok := strings.CutPrefix(variable, "vars."); ok {
		return cluster.Vars[name].Text
	}
	return textOf(lookUp(cluster, variable))
}

func textOf(value any) string {
	if fraction, ok := value.(float64); ok {
		return strconv.FormatFloat(fraction, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// expander fills one cluster's variables, and the Federation's, into an Override's values, or a
// source's. With no cluster it only takes note of them.
type expander struct {
	doc     *spec.Header
	cluster *placement.Destination

	used               []string
	problems, warnings []manifest.Problem
	// standIns counts the uses of required variables that have no value.
	standIns int
}

func (e *expander) mention() *regexp.Regexp {
	if len(e.doc.Vars()) > 0 {
		return mentionWithVars
	}
	return mention
}

func (e *expander) fail(at spec.Field, hint, format string, args ...any) {
	e.problems = append(e.problems, e.doc.Problem(at, hint, ": "+format, args...))
}

func (e *expander) resolve(variable string, at spec.Field) any {
	e.used = append(e.used, variable)
	if name, ok := strings.CutPrefix(variable, "vars."); ok {
		if _, declared := e.doc.Vars()[name]; !declared {
			e.fail(at, undeclaredHint(name, e.doc.Vars()), "%s%s} is not declared", varsOpening, name)
			return nil
		}
		if e.cluster == nil {
			return nil
		}
		if e.cluster.Vars[name].Missing {
			e.standIns++
		}
		return e.cluster.Vars[name].Value
	}
	if e.cluster == nil {
		return nil
	}
	value := lookUp(e.cluster, variable)
	if value == nil {
		section, key, _ := strings.Cut(variable, ".")
		field, keys := "spec.values", maps.Keys(e.cluster.Spec.Values)
		if section == "labels" {
			field, keys = "metadata.labels", maps.Keys(e.cluster.Metadata.Labels)
		}
		hint := manifest.DidYouMean(key, slices.Collect(keys))
		if hint == "" {
			owner := e.doc.Kind
			if owner == "Federation" {
				owner = "source"
			}
			hint = fmt.Sprintf("add %q to the Cluster's %s, or narrow the %s's clusters", key, field, owner)
		}
		e.fail(at, hint, "%s%s} has no value", opening, variable)
	}
	return value
}

// text replaces the variables in a string. It is complete if all had values.
func (e *expander) text(text string, at spec.Field) (expanded string, complete bool) {
	return e.quoted(text, at, func(value string) string { return value })
}

// quoted is like text, but passes each variable's value through quote.
func (e *expander) quoted(text string, at spec.Field, quote func(string) string) (expanded string, complete bool) {
	complete = !e.doc.Broken(at...)
	expanded = e.mention().ReplaceAllStringFunc(text, func(match string) string {
		variable, ok := variableOf(match)
		if match == varsOpening {
			e.warnings = append(e.warnings, e.doc.Problem(at, "write ${vars.NAME}; for the text itself, write $"+varsOpening,
				": %s has a %s that is no variable, and is left as it is", at, varsOpening))
		}
		if !ok && strings.HasSuffix(match, varsOpening) {
			return varsOpening
		}
		if !ok {
			if match != escapedOpening {
				e.warnings = append(e.warnings, e.doc.Problem(at,
					"the variables are ${cluster.name}, ${cluster.labels.KEY} and ${cluster.values.KEY}; for the text itself, write "+escapedOpening,
					": %s has a %s that is no variable, and is left as it is", at, opening))
			}
			return opening
		}
		if e.resolve(variable, at) == nil {
			complete = false
			return match
		}
		return quote(textOn(e.cluster, variable))
	})
	return expanded, complete
}

// value returns a copy of a parsed value with its variables replaced. A string
// that is exactly one variable takes that variable's type.
func (e *expander) value(value any, at spec.Field) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if strings.Contains(key, opening) || len(e.doc.Vars()) > 0 && strings.Contains(key, varsOpening) {
				e.warnings = append(e.warnings, e.doc.Problem(at.Key(key), "variables work in values, and in the path of a jsonPatch",
					": the key %q is left as it is", key))
			}
			fields[key] = e.value(value[key], at.Key(key))
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = e.value(item, at.Item(i))
		}
		return items
	case string:
		if variable, ok := variableOf(value); ok && e.mention().FindString(value) == value {
			return e.resolve(variable, at)
		}
		expanded, _ := e.text(value, at)
		return expanded
	default:
		return value
	}
}
