package fields

import (
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func TestAnEmptiedMapEndsAsAFreshOneWould(t *testing.T) {
	const (
		custom, builtIn = "apiVersion: a.io/v1, kind: Widget", "apiVersion: apps/v1, kind: Deployment"
		plain, defaults = "strategy: {type: a}", "strategy: {type: a, rollingUpdate: {maxSurge: 1}}"
		member          = `"f:strategy": {"f:type": {}}`
	)
	for name, c := range map[string]struct{ kind, live, ours, theirs, wanted, want string }{
		"of a custom kind":          {custom, plain, member, "", "{}", "patch"},
		"of a custom kind, to null": {custom, plain, member, "", "null", ""},
		"shared with someone":       {custom, plain, member, member, "{}", ""},
		"never ours":                {custom, plain, "", "", "{}", ""},
		"atomic":                    {custom, plain, `"f:strategy": {}`, "", "{}", ""},
		"of a built-in kind":        {builtIn, plain, member, "", "{}", ""},
		"with defaults inside":      {builtIn, defaults, member, "", "{}", "claim"},
	} {
		live, managers := owned(t, c.kind, c.live, c.ours, c.theirs)
		got := ""
		for _, leftover := range Leftovers(parse(t, "{"+c.kind+", spec: {strategy: "+c.wanted+"}}"), live, managers, "us") {
			got += map[bool]string{true: "patch", false: "claim"}[leftover.ByPatch]
		}
		if got != c.want {
			t.Errorf("%s: it is removed by %q, want %q", name, got, c.want)
		}
	}
}

func TestVanished(t *testing.T) {
	const empty, filled = "selector: {}", "selector: {matchLabels: {a: b}}"
	budget := func(spec string) map[string]any {
		return parse(t, "{apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {"+spec+"}}")
	}
	ours := fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "selector"))
	for name, c := range map[string]struct {
		body, before, after string
		want                bool
	}{
		"emptied, and gone":      {empty, filled, "", true},
		"emptied, and there":     {empty, filled, empty, false},
		"it was never there":     {empty, "", "", false},
		"dropped from the files": {"", filled, "", false},
	} {
		if got := Vanished(budget(c.body), budget(c.before), budget(c.after), ours); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
	unstorable := budget("selector: {matchLabels: {}}")
	if Vanished(unstorable, budget(filled), budget(empty), fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "selector", "matchLabels"))) {
		t.Error("a map that the kind cannot store as empty has vanished")
	}
}
