package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/placement"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Builds are the readings of the sources that depend on the cluster.
type Builds struct {
	// All are for the caller to fill in. They are independent of each other.
	All []*Build

	federation *spec.Federation
	found      spec.ClusterProblems
	// partial is whether some source could not be worked out for some cluster.
	partial bool
}

// LeaveIncomplete says that some build lacks objects, so a selector that matches none is no mistake.
func (b *Builds) LeaveIncomplete() { b.partial = true }

// Build is one reading of a source, for all the clusters that expand it alike.
type Build struct {
	Source   Source
	Clusters []*placement.Destination
	// Objects and Problems are what reading the source gave.
	Objects  []*manifest.Object
	Problems manifest.Problems
}

// Builds returns a build for each distinct expansion of a per-cluster source.
func (e *Evaluation) Builds() *Builds {
	builds := &Builds{federation: e.set.Federation}
	e.readers = map[int][]*placement.Destination{}
	federation, strictness := e.set.Federation, placement.Strict
	if federation == nil {
		return builds
	}
	if federation.Spec.Optional {
		strictness = placement.Waived
	}
	for i, entry := range federation.Spec.Sources {
		if federation.Broken(sourceField(i)...) || !perCluster(federation, i) {
			continue
		}
		clusters := e.inventory.Clusters
		if entry.Clusters != nil {
			clusters = e.inventory.SelectClusters(&federation.Header, sourceField(i).Key("clusters"), entry.Clusters, strictness)
		}
		builds.partial = builds.partial || len(clusters) == 0 && e.problems.Err() != nil
		e.readers[i] = clusters
		distinct, leftOut := map[string]*Build{}, false
		for _, cluster := range clusters {
			in, expander := expandSource(federation, i, cluster)
			if expander.standIns > 0 {
				builds.partial, leftOut = true, true
				continue
			}
			key, err := json.Marshal(in)
			if err != nil {
				expander.fail(sourceField(i), "", "%v", err)
			}
			for _, problem := range expander.problems {
				builds.found.Add(problem, cluster.Name())
			}
			if len(expander.problems) > 0 {
				builds.partial = true
				continue
			}
			b := distinct[string(key)]
			if b == nil {
				b = &Build{Source: in}
				distinct[string(key)], builds.All = b, append(builds.All, b)
			}
			b.Clusters = append(b.Clusters, cluster)
		}
		if leftOut && e.lenient {
			e.problems.Note(federation.Problem(sourceField(i), "to include it, pass --set NAME=VALUE",
				": %s is left out, since it needs a required variable that has no value", sourceField(i)))
		}
	}
	return builds
}

// HasPerClusterSources reports whether Builds has found any.
func (e *Evaluation) HasPerClusterSources() bool { return len(e.readers) > 0 }

// SourcesLike returns the per-cluster sources as they would be if all clusters had the variables of one, once
// Builds has run. A fleet without Cluster documents differs from run to run, so there they are only that cluster's.
func (e *Evaluation) SourcesLike(cluster int) (sources []Source) {
	model := e.inventory.Clusters[cluster]
	for _, i := range slices.Sorted(maps.Keys(e.readers)) {
		for _, reader := range e.readers[i] {
			if len(e.set.Clusters) == 0 && reader != model {
				continue
			}
			alike := *reader
			alike.Vars = model.Vars
			in, _ := expandSource(e.set.Federation, i, &alike)
			sources = append(sources, in)
		}
	}
	return sources
}

// addProducts adds the templates that the builds gave, and reports their mistakes.
func (e *Evaluation) addProducts(builds *Builds) {
	if e.set.Federation == nil {
		return
	}
	var products []placement.Product
	for _, b := range builds.All {
		products = append(products, b.product())
		for _, warning := range b.Problems.Warnings() {
			e.problems.Warn(warning)
		}
		for _, problem := range b.Problems.Errors() {
			builds.partial = true
			for _, cluster := range b.Clusters {
				builds.found.Add(problem, cluster.Name())
			}
		}
	}
	builds.found.Report(e.problems)
	e.inventory.AddProducts(products, builds.partial)
}

// product returns the build's templates, and adds a problem for each object that is none.
func (b *Build) product() placement.Product {
	product := placement.Product{Source: b.Source.From, Clusters: b.Clusters}
	for _, object := range b.Objects {
		// KubeFed's kinds stand for Placements and Overrides.
		if group := object.ID().Group; spec.Claims(object) || strings.HasSuffix(group, ".kubefed.io") {
			b.Problems.Add(manifest.Problem{
				Origin: object.Origin,
				Message: fmt.Sprintf("%s %q cannot come from the source at %s, which is read for each cluster",
					object.GetKind(), object.GetName(), b.Source.From),
				Hint: "it is about the whole fleet: move it beside the Federation",
			})
		} else {
			product.Objects = append(product.Objects, object)
		}
	}
	return product
}
