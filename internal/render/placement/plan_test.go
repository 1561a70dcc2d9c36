package placement

import (
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// The render package tests where templates go, from files. This tests why.
func TestDecisionsNameTheirCause(t *testing.T) {
	object := func(kind, name string) *manifest.Object {
		o := &manifest.Object{}
		o.SetAPIVersion("v1")
		o.SetKind(kind)
		o.SetName(name)
		return o
	}
	cluster := func(name string) *Destination {
		c := &Destination{Cluster: &spec.Cluster{}, Namespace: "shop"}
		c.Metadata.Name = name
		return c
	}
	placement := func(resources []spec.ResourceSelector, names ...string) *spec.Placement {
		p := &spec.Placement{}
		p.Spec.Resources, p.Spec.Clusters.Names = resources, names
		return p
	}
	us, eu, ap := cluster("us"), cluster("eu"), cluster("ap")
	settings := []spec.ResourceSelector{{Name: "settings"}}
	byDefault, explicit, exclusion := placement(nil, "ap"), placement(settings, "us", "eu"), placement(settings, "eu")
	exclusion.Spec.Exclude = true

	var problems manifest.Problems
	inventory := NewInventory(&spec.Set{Templates: []*manifest.Object{object("Namespace", "shop"), object("ConfigMap", "settings")}}, []*Destination{us, eu, ap}, &problems)
	plan := inventory.Place(&spec.Set{Placements: []*spec.Placement{exclusion, explicit, byDefault}}, "")
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	namespace, configMap := inventory.Templates[0], inventory.Templates[1]
	for _, test := range []struct {
		template *Template
		cluster  *Destination
		want     Decision
	}{
		{configMap, us, Decision{Placed: true, Placement: explicit}},
		{configMap, eu, Decision{Placement: exclusion}},
		{configMap, ap, Decision{Placement: explicit}},
		{namespace, us, Decision{Placed: true, NeededBy: configMap}},
		{namespace, eu, Decision{Placement: byDefault}},
		{namespace, ap, Decision{Placed: true, Placement: byDefault}},
	} {
		if got := plan.Decision(test.template, test.cluster); got != test.want {
			t.Errorf("%s on %s: got %+v, want %+v", test.template.ID(), test.cluster.Name(), got, test.want)
		}
	}
}
