package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// BorrowedNote is said of an object when the federation first borrows it.
const BorrowedNote = "it was there already, so prune and delete will leave it running; --adopt takes it over"

// RenamePatch returns the merge patch that gives an object today's field manager and label in
// place of the former ones, or nil if that is done. It changes no other value. A server counts a
// patched label as the patch's, so a second patch gives it to the apply.
func RenamePatch(live *unstructured.Unstructured, former, today record.FederationID) (map[string]any, error) {
	managers, err := fields.ManagersOf(live)
	was := live.GetLabels()[former.Label()]
	if err != nil {
		return nil, err
	}
	labelPath := func(id record.FederationID) *fieldpath.Set {
		return fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "labels", id.Label()))
	}
	// Another app is taking the object over, and its apply is about to remove the former label.
	if slices.ContainsFunc(managers, func(m fields.Manager) bool {
		heir := record.LabelOf(m.Manager) != "" && m.Manager != former.Manager() && m.Manager != today.Manager()
		return heir && !m.Set.Intersection(labelPath(former)).Empty()
	}) {
		return nil, nil
	}
	if was == "" && !slices.ContainsFunc(managers, func(m fields.Manager) bool { return m.Manager == former.Manager() }) {
		// If the label was all that the apply had, the server has dropped its entry.
		patched := func(m fields.Manager) *fieldpath.Set {
			if m.Manager != today.Manager() || m.Applies(m.Manager) {
				return fieldpath.NewSet()
			}
			return m.Set.Intersection(labelPath(today))
		}
		if !slices.ContainsFunc(managers, func(m fields.Manager) bool { return !patched(m).Empty() }) {
			return nil, nil
		}
		patch, err := ownersPatch(managers.Give(today.Manager(), live.GetAPIVersion(), patched), nil)
		return Unchanged(live).On(patch), err
	}
	var renamed fields.Managers
	for _, m := range managers {
		if m.Applies(former.Manager()) && was != "" {
			m.Set = m.Set.Difference(labelPath(former)).Union(labelPath(today))
		}
		if m.Manager == former.Manager() {
			m.Manager = today.Manager()
		}
		twin := slices.IndexFunc(renamed, func(other fields.Manager) bool {
			return other.Manager == m.Manager && other.Operation == m.Operation && other.Subresource == m.Subresource &&
				(other.APIVersion == m.APIVersion || m.Applies(m.Manager))
		})
		if twin >= 0 {
			renamed[twin].Set = renamed[twin].Set.Union(m.Set)
		} else {
			renamed = append(renamed, m)
		}
	}
	labels := map[string]any{former.Label(): nil}
	if was != "" && live.GetLabels()[today.Label()] != record.Owned {
		labels[today.Label()] = was
	}
	patch, err := ownersPatch(renamed, labels)
	return Unchanged(live).On(patch), err
}

// Shared is what a plan borrows, for the first time, from another federation.
type Shared struct {
	// Holder is NAME.NAMESPACE, or "" if there is none to speak of.
	Holder  string
	Objects sets.Set[manifest.ID]
}

// Shared returns the federation that a plan borrows most from. Apps often share a Namespace, so that alone does not count.
func (r Request) Shared(planned Plan) (most Shared) {
	byHolder := map[string]sets.Set[manifest.ID]{}
	for _, op := range planned.Writes {
		if holder := otherFederation(op.Object); holder != "" && op.Borrowed && !known(op.Object) {
			if byHolder[holder] == nil {
				byHolder[holder] = sets.New[manifest.ID]()
			}
			byHolder[holder].Insert(op.ID())
		}
	}
	for _, holder := range slices.Sorted(maps.Keys(byHolder)) {
		ids := byHolder[holder]
		isContent := func(id manifest.ID) bool { return id.GroupKind() != manifest.Namespace }
		if len(ids) > len(most.Objects) && slices.ContainsFunc(ids.UnsortedList(), isContent) {
			most = Shared{holder, ids}
		}
	}
	return most
}

// Warning names the holder, and the way to succeed it.
func (s Shared) Warning() string {
	way := "name it in spec.formerly"
	// A key that was cut to fit a label may have lost its namespace.
	if dot := strings.LastIndex(s.Holder, "."); dot > 0 && len(s.Holder) < validation.LabelValueMaxLength {
		way = "add to the Federation's spec " + record.FederationID{Name: s.Holder[:dot], Namespace: s.Holder[dot+1:]}.AsFormerly()
	}
	return fmt.Sprintf("the federation %s holds %d of these objects, so they are only borrowed; if it was renamed, %s", s.Holder, len(s.Objects), way)
}
