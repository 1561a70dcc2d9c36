package render

import (
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// MaxObjects is how many objects a named federation may have on one cluster,
// so that its record fits in a ConfigMap.
const MaxObjects = 15_000

// checkRecordable refuses what the federation's record could not cope with.
func checkRecordable(f *fleet.Fleet, problems *manifest.Problems) {
	if f.Name == "" {
		return
	}
	var found spec.ClusterProblems
	for _, cluster := range f.Clusters {
		if len(cluster.Objects) > MaxObjects {
			found.Add(manifest.Problem{
				Message: fmt.Sprintf("federation %q has %d objects, and a cluster's record holds at most %d", f.Name, len(cluster.Objects), MaxObjects),
				Hint:    "split it into several federations",
			}, cluster.Name)
		}
		record := manifest.RecordID(f.Name, cluster.Namespace)
		for _, object := range cluster.Objects {
			if object.Object["kind"] == record.Kind && object.GetName() == record.Name && object.ID() == record {
				found.Add(manifest.Problem{
					Origin:  object.Origin,
					Message: fmt.Sprintf("%s is where the federation keeps its record", record),
					Hint:    "rename it; if it was exported from a cluster, remove it from the files",
				}, cluster.Name)
			}
		}
	}
	found.Report(problems)
}
