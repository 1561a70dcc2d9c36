package plan

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestWhichCRDsAreWaitedFor(t *testing.T) {
	parse := func(text string) *manifest.Object {
		parsed := &manifest.Object{}
		if err := yaml.Unmarshal([]byte(text), &parsed.Object); err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]s.%[1]s}, spec: {group: %[1]s, names: {plural: %[2]s, %[3]s}}}`
	crd := func(group, plural, names string) string { return fmt.Sprintf(definition, group, plural, names) }
	widgets := parse(crd("a.io", "widgets", "kind: Widget, shortNames: [w]"))
	for name, test := range map[string]struct {
		beside string
		served metav1.APIResource
		want   bool
	}{
		"alone":                          {},
		"an object of its kind":          {beside: "{apiVersion: a.io/v1, kind: Widget, metadata: {name: one}}", want: true},
		"a namesake of another group":    {beside: "{apiVersion: b.io/v1, kind: Widget, metadata: {name: one}}"},
		"a CRD with other names":         {beside: crd("a.io", "gadgets", "kind: Gadget")},
		"a CRD with its kind":            {beside: crd("a.io", "gadgets", "kind: Widget"), want: true},
		"a CRD with its short name":      {beside: crd("a.io", "gadgets", "kind: Gadget, shortNames: [w]"), want: true},
		"a CRD with its singular":        {beside: crd("a.io", "gadgets", "kind: Gadget, singular: widget"), want: true},
		"its kind in another group":      {beside: crd("b.io", "widgets", "kind: Widget")},
		"its own resource is served":     {served: metav1.APIResource{Name: "widgets/status", Kind: "Widget"}},
		"an unrelated resource":          {served: metav1.APIResource{Name: "gadgets", Kind: "Gadget"}},
		"a resource with its kind":       {served: metav1.APIResource{Name: "gadgets", Kind: "Widget"}, want: true},
		"a resource with its short name": {served: metav1.APIResource{Name: "gadgets", Kind: "Gadget", ShortNames: []string{"w"}}, want: true},
	} {
		files := []*manifest.Object{widgets}
		if test.beside != "" {
			files = append(files, parse(test.beside))
		}
		equal(t, name, MustSeeServed(widgets, files, []metav1.APIResource{test.served}), test.want)
	}
}
