package spec

import (
	"iter"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// MatchName reports whether a name fits a pattern, in which * stands for any
// run of characters. Unlike in path.Match that includes slashes, which the
// names of contexts have.
func MatchName(pattern, name string) bool {
	literal, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return name == literal
	}
	name, ok := strings.CutPrefix(name, literal)
	for ok {
		if literal, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, literal)
		}
		_, name, ok = strings.Cut(name, literal)
	}
	return false
}

// Plain reports whether a pattern is a name with no wildcard.
func Plain(pattern string) bool { return !strings.Contains(pattern, "*") }

// Matches reports whether the labels meet every condition.
func (s *LabelSelector) Matches(labels map[string]string) bool {
	for key, want := range s.MatchLabels {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	for _, requirement := range s.MatchExpressions {
		value, found := labels[requirement.Key]
		if len(requirement.Values) > 0 {
			found = found && slices.Contains(requirement.Values, value)
		}
		if found != (requirement.Operator == "In" || requirement.Operator == "Exists") {
			return false
		}
	}
	return true
}

// Keys yields each label key that the selector mentions, after the way to it.
func (s *LabelSelector) Keys(at Field) iter.Seq2[Field, string] {
	return func(yield func(Field, string) bool) {
		for key := range s.MatchLabels {
			if !yield(at.Key("matchLabels", key), key) {
				return
			}
		}
		for i, requirement := range s.MatchExpressions {
			if !yield(at.Key("matchExpressions").Item(i).Key("key"), requirement.Key) {
				return
			}
		}
	}
}

// Matches reports whether the selector matches a template.
func (s *ResourceSelector) Matches(id manifest.ID, labels map[string]string) bool {
	return (s.APIGroup == nil || *s.APIGroup == id.Group) &&
		(s.Kind == "" || strings.EqualFold(s.Kind, id.Kind)) &&
		(s.Namespace == "" || s.Namespace == id.Namespace) &&
		(s.Name == "" || MatchName(s.Name, id.Name)) &&
		s.LabelSelector.Matches(labels)
}

// Entries yields each entry of resources and of except, after the way to it.
func (s *Subjects) Entries() iter.Seq2[Field, *ResourceSelector] {
	return func(yield func(Field, *ResourceSelector) bool) {
		for i := range s.Resources {
			if !yield(Field{"spec", "resources"}.Item(i), &s.Resources[i]) {
				return
			}
		}
		for i := range s.Except {
			if !yield(Field{"spec", "except"}.Item(i), &s.Except[i]) {
				return
			}
		}
	}
}
