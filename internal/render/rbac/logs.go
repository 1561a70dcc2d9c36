package rbac

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// logs grants what logs and describe read, wherever there is a workload.
func (n *needs) logs(clusters []*fleet.Cluster) {
	for _, c := range clusters {
		for _, object := range c.Objects {
			namespace := object.ID().Namespace
			if namespace == "" || manifest.PodSpecPath(object.Object) == nil {
				continue
			}
			in := func(resource string) right { return right{namespace, schema.GroupResource{Resource: resource}, ""} }
			n.grant(in("pods"), "get", "list", "watch")
			n.grant(in("pods/log"), "get")
			n.grant(in("events"), "list")
		}
	}
}
