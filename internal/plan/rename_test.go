package plan

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

var (
	store      = record.FederationID{Name: "store", Namespace: "home"}
	storeLabel = fieldpath.MakePathOrDie("metadata", "labels", store.Label())
)

func labelledByStore(value string) edit {
	return applies(store.Manager(), value, "metadata", "labels", store.Label())
}

func TestARenameChangesOnlyOurMarks(t *testing.T) {
	for name, c := range map[string]struct {
		marks  edit
		labels map[string]any
	}{
		"owned":                       {all(), map[string]any{shop.Label(): nil, store.Label(): record.Owned}},
		"borrowed":                    {labelled(record.Borrowed), map[string]any{shop.Label(): nil, store.Label(): record.Borrowed}},
		"borrowed under the new name": {labelledByStore(record.Borrowed), map[string]any{shop.Label(): nil, store.Label(): record.Owned}},
		"adopted under the new name":  {all(labelled(record.Borrowed), labelledByStore(record.Owned)), map[string]any{shop.Label(): nil}},
	} {
		o := object(config, live("data.key", "x"), shared, c.marks)
		patch := must(RenamePatch(o.Live, shop, store))
		equal(t, name+", labels", text(patch["metadata"].(map[string]any)["labels"]), text(c.labels))
		equal(t, name+", our field", ownersIn(patch, pathOf("data.key")), store.Manager())
		equal(t, name+", the new label", ownersIn(patch, storeLabel), store.Manager())
		equal(t, name+", another's field", ownersIn(patch, pathOf("data.shared")), rival.Manager())
		equal(t, name+", managers", len(managersIn(patch)), 2)
		equal(t, name+", only metadata", len(patch), 1)
		equal(t, name+", precondition", Unchanged(&unstructured.Unstructured{Object: patch}), Unchanged(o.Live))
	}
}

func TestARenameEndsWithTheLabelAsTheApplys(t *testing.T) {
	renamed := madeBy(store.Manager())
	patched := all(applies("patch", record.Owned, "metadata", "labels", store.Label()), lastManager("manager", store.Manager()), lastManager("operation", "Update"))
	managers := managersIn(must(RenamePatch(object(config, renamed, patched).Live, shop, store)))
	equal(t, "only the apply is left, with the label", len(managers) == 1 && managers[0].Applies(store.Manager()) && managers[0].Set.Has(storeLabel), true)
	equal(t, "done", text(must(RenamePatch(object(config, renamed, labelledByStore(record.Owned)).Live, shop, store))), "null")
	equal(t, "never ours", text(must(RenamePatch(object(config, madeBy("helm")).Live, shop, store))), "null")
}

func TestAPlanThatBorrowsFromAFederationHintsAtARename(t *testing.T) {
	rivals, stores := madeBy(rival.Manager()), madeBy(store.Manager())
	for name, c := range map[string]struct {
		things []*thing
		adopt  bool
		holder string
		count  int
	}{
		"one holder":        {[]*thing{object("Namespace/ns", rivals), object(config, rivals)}, false, "rival.home", 2},
		"the larger of two": {[]*thing{object(config, rivals), object(service, stores), object(job, stores)}, false, "store.home", 2},
		"only a Namespace":  {[]*thing{object("Namespace/ns", rivals)}, false, "", 0},
		"Helm's":            {[]*thing{object(config, madeBy("helm"))}, false, "", 0},
		"borrowed earlier":  {[]*thing{object(config, shared, labelled(record.Borrowed))}, false, "", 0},
		"adopted":           {[]*thing{object(config, rivals)}, true, "", 0},
	} {
		request := allowing(Permissions{Adopt: c.adopt})
		got := request.Shared(Make(cluster(c.things...), request))
		equal(t, name, got.Holder, c.holder)
		equal(t, name+", objects", len(got.Objects), c.count)
	}
	cut, _ := record.FederationOf(record.FederationID{Name: "a", Namespace: strings.Repeat("n", 63)}.Manager())
	for holder, way := range map[string]string{
		"shop.shop": "add to the Federation's spec formerly: [{name: shop, namespace: shop}]",
		cut:         "name it in spec.formerly",
	} {
		equal(t, "warning", Shared{holder, sets.New(idOf(config), idOf(job))}.Warning(),
			"the federation "+holder+" holds 2 of these objects, so they are only borrowed; if it was renamed, "+way)
	}
}
