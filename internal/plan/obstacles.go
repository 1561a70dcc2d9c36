package plan

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
)

// InTheWay explains a refused write if a stale object is its cause, or returns "".
// Nothing is pruned after a failure, so running again would never help.
func InTheWay(op Operation, refusal string, stale []*drift.Object) string {
	for _, other := range stale {
		id := other.ID()
		if other.Live == nil || id.GroupKind() != op.ID().GroupKind() {
			continue
		}
		cause := "is in its way"
		if shared := allocations(op.Manifest()).Intersection(allocations(other.Live.Object)); shared.Len() > 0 && strings.Contains(refusal, "allocated") {
			cause = "still holds " + sets.List(shared)[0]
		} else if !slices.Contains(strings.FieldsFunc(refusal, isDelimiter), id.Namespace+"/"+id.Name) {
			// That is how a webhook names the Ingress that has a host already.
			continue
		}
		return fmt.Sprintf("the stale %s %s, and nothing is pruned after a failure\n"+
			"delete %[1]s with kubectl and apply again; or apply with --prune once, while neither is in the files", id, cause)
	}
	return ""
}

func isDelimiter(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',;:()`, r) }

// allocations returns what only one Service of a cluster can have.
func allocations(service map[string]any) sets.Set[string] {
	held := sets.New[string]()
	for what, paths := range map[string][]manifest.Path{
		"node port": {{"spec", "ports", manifest.EveryItem, "nodePort"}, {"spec", "healthCheckNodePort"}},
		"address":   {{"spec", "clusterIP"}, {"spec", "clusterIPs", manifest.EveryItem}},
	} {
		for _, path := range manifest.ExpandAll(paths, service) {
			if value, _ := path.Get(service); value != nil && value != "None" {
				held.Insert(fmt.Sprint(what, " ", value))
			}
		}
	}
	return held
}

// OtherVersions returns the API versions, besides the live object's own, that its managers used.
func (op Operation) OtherVersions() []string {
	versions := sets.New[string]()
	for _, manager := range op.Managers {
		if manager.APIVersion != op.Live.GetAPIVersion() {
			versions.Insert(manager.APIVersion)
		}
	}
	return sets.List(versions)
}

// RetirePatch returns the merge patch that moves managers from API versions that no
// longer exist to the live one. The server fails every apply while one of them is named.
func (op Operation) RetirePatch(retired []string) (map[string]any, error) {
	var managers fields.Managers
	for _, m := range op.Managers {
		if slices.Contains(retired, m.APIVersion) {
			m.APIVersion = op.Live.GetAPIVersion()
		}
		// Updates are told apart by their version, so two can become one.
		twin := slices.IndexFunc(managers, func(other fields.Manager) bool {
			return other.Manager == m.Manager && other.Operation == m.Operation && other.Subresource == m.Subresource && other.APIVersion == m.APIVersion
		})
		if twin < 0 {
			managers = append(managers, m)
		} else {
			managers[twin].Set = managers[twin].Set.Union(m.Set)
		}
	}
	return ownersPatch(managers, nil)
}
