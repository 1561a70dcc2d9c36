package validate

import (
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Trial returns the body of a dry run that puts the findings to a server.
func (s Suspect) Trial() map[string]any { return withoutServerFields(s.Object.Object) }

// TrialOf is Trial for one finding. It lacks the other faulty fields, since a server stops at the first.
func (s Suspect) TrialOf(index int) map[string]any {
	var others []manifest.Path
	for i, other := range s.Findings {
		if i != index && (other.Class == UnknownField || other.Class == WrongType) {
			others = append(others, manifest.PathOf(other.Keys...))
		}
	}
	return manifest.WithoutPaths(s.Trial(), others...)
}

// typeRefusals are the server's words for a value of the wrong type. It gives them no reason code.
var typeRefusals = []string{
	": expected ", "cannot unmarshal", "must be of type", "quantities must match",
	"unable to parse quantity", "unable to parse numeric part", "unrecognized type",
}

// ConfirmedBy reports whether the text of a server's refusal is about a finding on a field.
func (f Finding) ConfirmedBy(refusal string) bool {
	switch f.Class {
	case UnknownField:
		return strings.Contains(refusal, "."+f.Keys[len(f.Keys)-1]+": field not declared in schema")
	case WrongType:
		return slices.ContainsFunc(typeRefusals, func(words string) bool { return strings.Contains(refusal, words) })
	case SelectorMismatch:
		return strings.Contains(refusal, "`selector` does not match template `labels`")
	default:
		return false
	}
}
