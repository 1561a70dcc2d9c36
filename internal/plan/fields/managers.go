// Package fields reads managedFields: who owns which field of a live object,
// and whether a server-side apply would change it. It never talks to a cluster.
package fields

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Manager is one entry of managedFields.
type Manager struct {
	metav1.ManagedFieldsEntry
	Set *fieldpath.Set
}

// Nobody is the manager to which a server gives all fields of an object that has no managers, when that is first applied.
const Nobody = "before-first-apply"

// handTools are the managers with which a person edits a live object.
var handTools = sets.New("kubectl", "kubectl-set", "kubectl-edit", "kubectl-patch", "kubectl-label", "kubectl-annotate",
	"kubectl-rollout", "kubectl-replace", "kubectl-client-side-apply", "k9s")

// ByHand reports whether the entry comes from a person's edit, which no manifest of theirs keeps up.
func (m Manager) ByHand() bool {
	return handTools.Has(m.Manager) && m.Operation == metav1.ManagedFieldsOperationUpdate && m.Subresource == ""
}

// otherPersonalTools are more managers that act for a person: other clients, and the dashboards in a browser or on a desktop.
var otherPersonalTools = sets.New("oc", "k9s", "curl", "dashboard", "headlamp", "Mozilla", "node-fetch", "Lens", "Freelens")

// ByPerson reports whether a person's tool has made the entry in any way, after the object was created.
func (m Manager) ByPerson() bool {
	isKubectl := strings.HasPrefix(m.Manager, "kubectl") && !strings.HasPrefix(m.Manager, "kubectl-fed") && m.Manager != "kubectl-create"
	return (isKubectl || otherPersonalTools.Has(m.Manager)) && m.Subresource != "status"
}

// Managers are all the entries of one object.
type Managers []Manager

// ManagersOf parses an object's managedFields. A nil object has none.
func ManagersOf(live *unstructured.Unstructured) (Managers, error) {
	if live == nil {
		return nil, nil
	}
	var managers Managers
	for _, entry := range live.GetManagedFields() {
		set := fieldpath.NewSet()
		if entry.FieldsV1 != nil {
			if err := set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
				return nil, fmt.Errorf("cannot read the managedFields of %q: %w", entry.Manager, err)
			}
		}
		managers = append(managers, Manager{ManagedFieldsEntry: entry, Set: set})
	}
	return managers, nil
}

// Applies reports whether the entry is the server-side apply of a manager.
func (m Manager) Applies(name string) bool {
	return m.Manager == name && m.Operation == metav1.ManagedFieldsOperationApply && m.Subresource == ""
}

// Applied returns the entry of a manager's server-side apply. Without one, the
// result owns nothing.
func (m Managers) Applied(name string) (Manager, bool) {
	if i := slices.IndexFunc(m, func(entry Manager) bool { return entry.Applies(name) }); i >= 0 {
		return m[i], true
	}
	return Manager{Set: fieldpath.NewSet()}, false
}

// All returns every field that anyone owns.
func (m Managers) All() *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range m {
		all = all.Union(entry.Set)
	}
	return all
}

// ByHand returns every field that a person's edit has set.
func (m Managers) ByHand() *fieldpath.Set {
	return slices.DeleteFunc(slices.Clone(m), func(entry Manager) bool { return !entry.ByHand() }).All()
}
