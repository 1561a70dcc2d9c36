package spec

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

func FuzzMatchName(f *testing.F) {
	for _, pattern := range []string{"", "*", "a", "a*", "*a", "a*a", "*a*b*", "a**b", "*/prod", "a?"} {
		for _, name := range []string{"", "a", "aa", "ab", "ba", "xaxbx", "arn:cluster/prod"} {
			f.Add(pattern, name)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		oracle, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err != nil || !utf8.ValidString(name) {
			return
		}
		if got := MatchName(pattern, name); got != oracle.MatchString(name) {
			t.Errorf("MatchName(%q, %q) = %t", pattern, name, got)
		}
	})
}

func TestRequirementsAgreeWithKubernetes(t *testing.T) {
	for text, requirement := range map[string]Requirement{
		"k in (a,b)":    {"k", "In", []string{"a", "b"}},
		"k notin (a,b)": {"k", "NotIn", []string{"a", "b"}},
		"k=":            {"k", "In", []string{""}},
		"k":             {"k", "Exists", nil},
		"!k":            {"k", "DoesNotExist", nil},
	} {
		oracle, err := labels.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		selector := LabelSelector{MatchExpressions: []Requirement{requirement}}
		for _, set := range []labels.Set{nil, {"k": ""}, {"k": "b"}, {"k": "c"}, {"other": "a"}} {
			if got := selector.Matches(set); got != oracle.Matches(set) {
				t.Errorf("%s on %v: got %t", text, set, got)
			}
		}
	}
}

func FuzzLabelSelector(f *testing.F) {
	for _, seed := range []string{"", "a=b", "a=", "a in (b,c),!d", "a notin (b),a", "x.io/a!=b"} {
		f.Add(seed, "a=b")
		f.Add(seed, "a=,d=e")
	}
	operators := map[selection.Operator]string{
		selection.In: "In", selection.NotIn: "NotIn", selection.NotEquals: "NotIn", selection.DoubleEquals: "In", selection.Equals: "In",
		selection.Exists: "Exists", selection.DoesNotExist: "DoesNotExist",
	}
	f.Fuzz(func(t *testing.T, text, labelText string) {
		requirements, err := labels.ParseToRequirements(text)
		set, setErr := labels.ConvertSelectorToLabelsMap(labelText)
		if err != nil || setErr != nil {
			return
		}
		selector := LabelSelector{MatchLabels: map[string]string{}}
		for _, r := range requirements {
			operator, known := operators[r.Operator()]
			if _, taken := selector.MatchLabels[r.Key()]; !known {
				return
			} else if r.Operator() == selection.Equals && !taken {
				selector.MatchLabels[r.Key()] = r.ValuesUnsorted()[0]
			} else {
				selector.MatchExpressions = append(selector.MatchExpressions, Requirement{r.Key(), operator, r.ValuesUnsorted()})
			}
		}
		if got := selector.Matches(set); got != labels.NewSelector().Add(requirements...).Matches(set) {
			t.Errorf("%q on %v: got %t", text, set, got)
		}
	})
}
