package render

import (
	"cmp"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render/placement"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// formerly returns the earlier names of a cluster, and of the federation on it.
func (e *Evaluation) formerly(cluster *placement.Destination) record.Formerly {
	names := record.Formerly{Clusters: cluster.Spec.Formerly}
	if e.set.Federation == nil {
		return names
	}
	today := record.FederationID{Name: e.name, Namespace: cluster.Namespace}
	for _, former := range e.set.Federation.Spec.Formerly {
		id := record.FederationID{Name: cmp.Or(former.Name, today.Name), Namespace: cmp.Or(former.Namespace, today.Namespace)}
		if id != today && !slices.Contains(names.Federations, id) {
			names.Federations = append(names.Federations, id)
		}
	}
	return names
}

// checkFormerNames refuses a name that two Clusters claim, since it could no longer catch a context that leads to the other.
func checkFormerNames(clusters []*spec.Cluster, problems *manifest.Problems) {
	claimed := map[string]*spec.Cluster{}
	for _, cluster := range clusters {
		claimed[cluster.Metadata.Name] = cluster
	}
	for _, cluster := range clusters {
		for i, name := range cluster.Spec.Formerly {
			switch at, other := (spec.Field{"spec", "formerly"}).Item(i), claimed[name]; {
			case other == nil:
				claimed[name] = cluster
			case other.Metadata.Name == name:
				problems.Add(cluster.Problem(at, "a former name must have left the files", ": %q is still the name of the Cluster at %s", name, other.At()))
			default:
				problems.Add(cluster.Problem(at, "remove one of the two", ": %q is already a former name of %s at %s", name, other, other.At()))
			}
		}
	}
}
