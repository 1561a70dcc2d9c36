package revisions

import (
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
)

func TestSameSecrets(t *testing.T) {
	const written, built = 1, 0
	having := func(kind, value string, line int, chartInputs ...string) *fleet.Cluster {
		object := new(manifest.Object).WithContent(map[string]any{"apiVersion": "v1", "kind": kind, "data": map[string]any{"a": value}})
		object.Origin.Line = line
		c := &fleet.Cluster{Objects: []*manifest.Object{object}}
		for _, inputs := range chartInputs {
			c.Releases = append(c.Releases, release.Release{State: release.State{Inputs: inputs}})
		}
		return c
	}
	for name, c := range map[string]struct {
		a, b *fleet.Cluster
		want bool
	}{
		"the same password":       {having("Secret", "x", written), having("Secret", "x", written), true},
		"another password":        {having("Secret", "x", written), having("Secret", "y", written), false},
		"another, from kustomize": {having("Secret", "x", built), having("Secret", "y", built), false},
		"another, beside a chart": {having("Secret", "x", written, "v"), having("Secret", "y", written, "v"), false},
		"a chart's random one":    {having("Secret", "x", built, "v"), having("Secret", "y", built, "v"), true},
		"a chart's other values":  {having("Secret", "x", built, "v"), having("Secret", "x", built, "w"), false},
		"what the id covers":      {having("ConfigMap", "x", written), having("ConfigMap", "y", written), true},
	} {
		if got := SameSecrets(c.a, c.b); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}

func TestARollbackHoldsAcrossARestartUntilTheFilesChange(t *testing.T) {
	for name, c := range map[string]struct {
		tag         string
		sameSecrets bool
		want        Verdict
	}{
		"nothing has changed":             {"new", true, Undone},
		"a password has changed":          {"new", false, Due},
		"it took a chart's variable back": {"old", false, Undone},
	} {
		history := fleetOf("A1 B2 A3<B")[0].History
		history[1].Vars = map[string]string{"tag": "new"}
		r := Release{ID: idOf("B"), Vars: map[string]string{"tag": c.tag}, Since: 3, HasPast: true}
		if got := r.Judge(history, func(record.Revision) bool { return c.sameSecrets }); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
