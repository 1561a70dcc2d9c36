package plan

import (
	"encoding/json"
	"flag"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

var (
	shop  = record.FederationID{Name: "shop", Namespace: "home"}
	rival = record.FederationID{Name: "rival", Namespace: "home"}
	run   = Request{Federation: shop}

	versions = map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "Widget": "example.com/v1",
		"CustomResourceDefinition": "apiextensions.k8s.io/v1", "Role": "rbac.authorization.k8s.io/v1",
		"ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1", "APIService": "apiregistration.k8s.io/v1",
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// check runs a property with a fixed seed, unless one is given.
func check(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// thing is one object in the files, in the cluster and in the record.
type thing struct {
	snapshot.Item
	entry *record.Entry
}

// An edit changes a thing.
type edit func(*thing)

// object returns a thing that the federation has applied and recorded. Its name is "Kind/name" or "Kind/namespace/name".
func object(name string, edits ...edit) *thing {
	parts := strings.Split(name, "/")
	wanted := &manifest.Object{}
	wanted.SetAPIVersion("v1")
	if version, ok := versions[parts[0]]; ok {
		wanted.SetAPIVersion(version)
	}
	wanted.SetKind(parts[0])
	wanted.SetName(parts[len(parts)-1])
	if len(parts) == 3 {
		wanted.SetNamespace(parts[1])
	}
	o := &thing{Item: snapshot.Item{Wanted: wanted, Live: wanted.DeepCopy()}, entry: &record.Entry{UID: types.UID(name)}}
	o.Resource.GroupVersionKind = wanted.GroupVersionKind()
	o.Live.SetUID(types.UID(name))
	o.Live.SetResourceVersion("7")
	labelled(record.Owned)(o)
	if parts[0] == "CustomResourceDefinition" {
		both("spec.group", "example.com")(o)
		both("spec.names.kind", "Widget")(o)
	}
	all(edits...)(o)
	return o
}

func all(edits ...edit) edit {
	return func(o *thing) {
		for _, change := range edits {
			change(o)
		}
	}
}

func put(content map[string]any, value any, path ...string) {
	must(0, unstructured.SetNestedField(content, value, path...))
}

// applies has a manager apply a value to the live object.
func applies(manager string, value any, path ...string) edit {
	return func(o *thing) {
		put(o.Live.Object, value, path...)
		metadata := o.Live.Object["metadata"].(map[string]any)
		entries, _ := metadata["managedFields"].([]any)
		var entry map[string]any
		for _, candidate := range entries {
			if candidate.(map[string]any)["manager"] == manager {
				entry = candidate.(map[string]any)
			}
		}
		if entry == nil {
			entry = map[string]any{"manager": manager, "operation": "Apply", "apiVersion": o.Live.GetAPIVersion(), "fieldsType": "FieldsV1"}
			metadata["managedFields"] = append(entries, entry)
		}
		owned := []string{"fieldsV1"}
		for _, name := range path {
			owned = append(owned, "f:"+name)
		}
		put(entry, map[string]any{}, owned...)
	}
}

func theirs(manager, path string, value any) edit {
	return applies(manager, value, strings.Split(path, ".")...)
}
func live(path string, value any) edit { return theirs(shop.Manager(), path, value) }
func both(path string, value any) edit { return all(files(path, value), live(path, value)) }
func labelled(value string) edit {
	return applies(shop.Manager(), value, "metadata", "labels", shop.Label())
}
func uid(id types.UID) edit { return func(o *thing) { o.Live.SetUID(id) } }

func files(path string, value any) edit {
	return func(o *thing) { put(o.Wanted.Object, value, strings.Split(path, ".")...) }
}

func annotated(key, value string) edit {
	return func(o *thing) {
		put(o.Wanted.Object, value, "metadata", "annotations", key)
		applies(shop.Manager(), value, "metadata", "annotations", key)(o)
	}
}

func stage(n string) edit { return annotated("kubectl-fed.dev/stage", n) }
func gone(o *thing)       { o.Live = nil }
func unrecorded(o *thing) { o.entry = nil }
func unmanaged(o *thing)  { o.Live.SetManagedFields(nil) }
func unlabelled(o *thing) { o.Live.SetLabels(nil) }

// settled records the object as it is now.
func settled(o *thing) { o.entry = new(o.read().NewEntry(false)) }

// madeBy turns the object into one that the federation has never touched.
func madeBy(manager string) edit {
	return all(unrecorded, unmanaged, unlabelled, theirs(manager, "data.theirs", "x"))
}

var (
	keep    = annotated("kubectl-fed.dev/keep", "true")
	shared  = theirs(rival.Manager(), "data.shared", "x")
	changed = all(live("data.key", "old"), files("data.key", "new"))
	ttl     = both("spec.ttlSecondsAfterFinished", int64(0))
)

const workload, service = "Deployment/ns/a", "Service/ns/a"

var containers = both("spec.template.spec.containers", []any{map[string]any{"name": "app"}})

// unowned gives the live object a value without a manager, as a default has.
func unowned(path string, value any) edit {
	return func(o *thing) { put(o.Live.Object, value, strings.Split(path, ".")...) }
}

func absent(path string) edit {
	return func(o *thing) {
		o.Wanted.Absent = append(o.Wanted.Absent, manifest.PathOf(strings.Split(path, ".")...))
	}
}

// lastManager changes the newest entry of managedFields.
func lastManager(key, value string) edit {
	return func(o *thing) {
		entries := o.Live.Object["metadata"].(map[string]any)["managedFields"].([]any)
		entries[len(entries)-1].(map[string]any)[key] = value
	}
}

// toRecreate has the files switch from the RollingUpdate that a manager chose, with its default.
func toRecreate(manager string) edit {
	return all(theirs(manager, "spec.strategy.type", "RollingUpdate"), unowned("spec.strategy.rollingUpdate.maxSurge", "25%"), files("spec.strategy.type", "Recreate"))
}

func pathOf(dotted string) (path fieldpath.Path) {
	for name := range strings.SplitSeq(dotted, ".") {
		path = append(path, fieldpath.FieldNameElement(name))
	}
	return path
}

// managersIn returns the managedFields that a patch sets.
func managersIn(patch map[string]any) fields.Managers {
	var patched unstructured.Unstructured
	must(0, json.Unmarshal([]byte(text(patch)), &patched.Object))
	return must(fields.ManagersOf(&patched))
}

// ownersIn names the managers that a patch gives a field to.
func ownersIn(patch map[string]any, path fieldpath.Path) string {
	var names []string
	for _, m := range managersIn(patch) {
		if m.Set.Has(path) {
			names = append(names, m.Manager)
		}
	}
	return strings.Join(names, " ")
}

func cluster(things ...*thing) *snapshot.Snapshot {
	seen := &snapshot.Snapshot{Record: recordOf(things...)}
	for _, o := range things {
		seen.Items = append(seen.Items, &o.Item)
	}
	return seen
}

func recordOf(things ...*thing) *record.Record {
	r := &record.Record{Entries: map[manifest.ID]record.Entry{}, Released: map[manifest.ID]record.Entry{}}
	for _, o := range things {
		if o.entry != nil {
			r.Entries[o.Wanted.ID()] = *o.entry
		}
	}
	return r
}

func (o *thing) read() *drift.Object         { return must(drift.New(&o.Item, shop, cluster(o))) }
func (o *thing) planned(r Request) Operation { return Make(cluster(o), r).Writes[0] }
func idOf(name string) manifest.ID           { return object(name).Wanted.ID() }
func text(value any) string                  { return string(must(json.Marshal(value))) }

func removed(r Removal, around Surroundings, things ...*thing) []Operation {
	var stale []*drift.Object
	for _, o := range things {
		stale = append(stale, o.read())
	}
	return r.Plan(stale, around)
}

func verbsByName(operations []Operation) map[string]Verb {
	return maps.Collect(func(yield func(string, Verb) bool) {
		for _, op := range operations {
			yield(op.ID().Name, op.Verb)
		}
	})
}

// sequence names the objects in order, with a bar between batches.
func sequence(operations []Operation) string {
	var batches []string
	for _, batch := range Batches(operations) {
		var names []string
		for _, op := range batch {
			names = append(names, op.ID().Name)
		}
		batches = append(batches, strings.Join(names, " "))
	}
	return strings.Join(batches, " | ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
