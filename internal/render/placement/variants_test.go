package placement

import (
	"slices"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestClustersThatProduceTheSameObjectShareATemplate(t *testing.T) {
	products := []Product{{}}
	for _, text := range []string{"a", "b", "c", "b", "a", "c", "b"} {
		object := &manifest.Object{}
		object.Object = map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "one"}, "data": map[string]any{"text": text},
		}
		products = append(products, Product{Objects: []*manifest.Object{object}, Clusters: []*Destination{{}}})
	}
	var producers []int
	for _, template := range newTemplates(products, nil) {
		producers = append(producers, template.producers.Len())
	}
	if want := []int{2, 3, 2}; !slices.Equal(producers, want) {
		t.Errorf("the templates have %v producers, want %v", producers, want)
	}
}
