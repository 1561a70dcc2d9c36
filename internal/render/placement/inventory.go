// Package placement decides which templates go to which clusters, and why.
package placement

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Inventory is what selectors choose from. Every kind of document selects
// through it, so all of them follow the same rules about typos.
type Inventory struct {
	// Templates are in reading order, without identical duplicates.
	Templates []*Template
	// Clusters are the fleet, as bounded by the Federation.
	Clusters []*Destination

	declared   *clusterIndex
	outside    sets.Set[*Destination]
	namespaces sets.Set[string] // the clusters' defaults
	byName     map[string][]*Template
	byLabel    map[[2]string][]*Template
	kinds      map[schema.GroupKind]manifest.Declaration
	partial    bool
	perCluster bool // some templates exist only for some clusters
	problems   *manifest.Problems
}

// NewInventory indexes the input and bounds the fleet by the Federation, if
// there is one. Mistakes, now and in later calls, go to problems.
func NewInventory(set *spec.Set, clusters []*Destination, problems *manifest.Problems) *Inventory {
	v := &Inventory{
		Clusters: clusters,
		declared: newClusterIndex(clusters), namespaces: sets.New[string](),
		kinds: set.Federation.Declarations(), partial: set.Partial, problems: problems,
	}
	v.index(newTemplates([]Product{{Objects: set.Templates}}, v.kinds))
	if federation := set.Federation; federation != nil {
		strictness := Strict
		if federation.Spec.Optional {
			strictness = Waived
		}
		v.Clusters = v.SelectClusters(&federation.Header, spec.Field{"spec", "clusters"}, &federation.Spec.Clusters, strictness)
		v.outside = sets.New(clusters...).Delete(v.Clusters...)
	}
	for _, cluster := range v.Clusters {
		v.namespaces.Insert(cluster.Namespace)
	}
	if len(v.Clusters) == 0 {
		for _, cluster := range clusters {
			v.namespaces.Insert(cluster.Namespace)
		}
	}
	return v
}

func (v *Inventory) index(templates []*Template) {
	v.Templates, v.byName, v.byLabel = templates, map[string][]*Template{}, map[[2]string][]*Template{}
	for _, template := range v.Templates {
		v.byName[template.id.Name] = append(v.byName[template.id.Name], template)
		for key, value := range template.labels {
			label := [2]string{key, value}
			v.byLabel[label] = append(v.byLabel[label], template)
		}
	}
}

func (v *Inventory) inFleet(cluster *Destination) bool { return !v.outside.Has(cluster) }
