package fields

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Comparison is what a server-side apply would do to a live object. It errs on
// one side only: it may see a change where the server would make none.
type Comparison struct {
	// Changed are the fields that the manifest sets to something else.
	Changed []fieldpath.Path
	// Dropped are the manager's fields that the manifest no longer sets.
	Dropped []fieldpath.Path
	// Unclaimed is set if the manifest sets a field that the manager does not own yet.
	Unclaimed bool
}

// Same reports whether an apply would leave every value as it is.
func (c Comparison) Same() bool { return len(c.Changed)+len(c.Dropped) == 0 }

// Settled reports whether an apply would leave the owners as they are, too.
func (c Comparison) Settled() bool { return c.Same() && !c.Unclaimed }

// Compare works out from a read alone what applying a manifest would do.
func Compare(manifest map[string]any, live *unstructured.Unstructured, managers Managers, manager string) Comparison {
	ours, _ := managers.Applied(manager)
	c := comparer{owned: ours.Set}
	c.Unclaimed = !ours.Set.Empty() && ours.APIVersion != manifest["apiVersion"]
	var stored map[string]any
	stored, c.builtIn = asStored(manifest)
	c.members(nil, withoutIdentity(manifest), stored, live.Object, managers.All())
	for path := range ours.Set.Leaves().All() {
		if _, set := Lookup(manifest, path); !set {
			c.Dropped = append(c.Dropped, path.Copy())
		}
	}
	return c.Comparison
}

// withoutIdentity leaves out the fields that nobody owns.
func withoutIdentity(manifest map[string]any) map[string]any {
	rest := maps.Clone(manifest)
	delete(rest, "apiVersion")
	delete(rest, "kind")
	metadata, _ := rest["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "name")
	delete(metadata, "namespace")
	if rest["metadata"] = metadata; len(metadata) == 0 {
		delete(rest, "metadata")
	}
	return rest
}

// asStored passes a built-in kind through its Go type, as the server does. That
// turns cpu: 0.5 into "500m", and drops most zero values.
func asStored(manifest map[string]any) (_ map[string]any, builtIn bool) {
	typed, err := scheme.Scheme.New((&unstructured.Unstructured{Object: manifest}).GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, typed) != nil {
		return manifest, false
	}
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return manifest, false
	}
	return stored, true
}

// comparer walks three forms of a field together: as written, as the server
// would store that, and as it is live. known holds all owned fields below it.
type comparer struct {
	Comparison
	owned   *fieldpath.Set
	builtIn bool
}

func (c *comparer) members(path fieldpath.Path, written map[string]any, stored, live any, known *fieldpath.Set) {
	for _, name := range slices.Sorted(maps.Keys(written)) {
		element := fieldpath.FieldNameElement(name)
		asStored, kept := child(stored, element)
		if !kept && !isZero(written[name]) {
			// A field that is newer than our Go types, or misspelt.
			asStored = written[name]
		}
		asLive, _ := child(live, element)
		below, granular := known.Children.Get(element)
		if !granular {
			below = fieldpath.NewSet()
		}
		atomic := !granular && known.Members.Has(element)
		c.field(append(path, element), written[name], asStored, asLive, below, atomic)
	}
}

func (c *comparer) field(path fieldpath.Path, written, stored, live any, known *fieldpath.Set, atomic bool) {
	switch written := written.(type) {
	case map[string]any:
		_, exists := live.(map[string]any)
		if len(written) > 0 && !atomic {
			before := len(c.Changed)
			c.members(path, written, stored, live, known)
			// A map whose members are all empty is stored as {}, which can mean more than no map, as a selector does.
			if !exists && stored != nil && len(c.Changed) == before {
				c.Changed = append(c.Changed, path.Copy())
			}
			return
		}
		if len(written) == 0 && exists && (!atomic || c.builtIn && filledWhenEmpty[lastName(path)]) {
			return
		}
	case []any:
		if address := itemAddresser(known); address != nil {
			c.items(path, written, stored, live, known, address)
			return
		}
	}
	if !c.equal(lastName(path), stored, live) {
		c.Changed = append(c.Changed, path.Copy())
	}
	// The server records no owner for some empty values, such as an empty keyed list.
	if !c.owned.Has(path) && !isEmpty(written) {
		c.Unclaimed = true
	}
}

func (c *comparer) items(path fieldpath.Path, written []any, stored, live any, known *fieldpath.Set, address func(any) fieldpath.PathElement) {
	storedItems, _ := stored.([]any)
	liveItems, _ := live.([]any)
	var order []int
	for i, item := range written {
		element := address(item)
		at := indexOf(liveItems, element)
		if at < 0 || i >= len(storedItems) {
			c.Changed = append(c.Changed, append(path, element).Copy())
			continue
		}
		order = append(order, at)
		if members, ok := item.(map[string]any); ok && element.Key != nil {
			_, granular := known.Children.Get(element)
			c.field(append(path, element), members, storedItems[i], liveItems[at], known.WithPrefix(element), !granular && known.Members.Has(element))
		} else if !c.owned.Has(append(path, element)) {
			c.Unclaimed = true
		}
	}
	if !slices.IsSorted(order) {
		c.Changed = append(c.Changed, path.Copy())
	}
}

// atomicDefaults are the defaults that built-in kinds get inside atomic values,
// by "parent.field". Elsewhere a default has no owner and is never compared.
var atomicDefaults = map[string]any{
	"ports.protocol":                        "TCP",
	"fieldRef.apiVersion":                   "v1",
	"subjects.apiGroup":                     "rbac.authorization.k8s.io",
	"roleRef.apiGroup":                      "rbac.authorization.k8s.io",
	"rules.scope":                           "*",
	"resourceRules.scope":                   "*",
	"serviceAccountToken.expirationSeconds": int64(3600),
	"volumeClaimTemplates.apiVersion":       "v1",
	"volumeClaimTemplates.kind":             "PersistentVolumeClaim",
	"spec.volumeMode":                       "Filesystem",
	"status.phase":                          "Pending",
}

// filledWhenEmpty are the structs that kubectl create prints empty and the server fills.
var filledWhenEmpty = map[string]bool{"strategy": true, "updateStrategy": true}

func (c *comparer) equal(name string, stored, live any) bool {
	switch live := live.(type) {
	case map[string]any:
		members, ok := stored.(map[string]any)
		for key, member := range live {
			_, set := members[key]
			isDefault := !set && c.builtIn && reflect.DeepEqual(atomicDefaults[name+"."+key], member)
			ok = ok && (isDefault || c.equal(key, members[key], member))
		}
		for key, member := range members {
			ok = ok && (member == nil || live[key] != nil)
		}
		return ok
	case []any:
		items, ok := stored.([]any)
		return ok && slices.EqualFunc(items, live, func(a, b any) bool { return c.equal(name, a, b) })
	}
	return reflect.DeepEqual(stored, live)
}

func lastName(path fieldpath.Path) string {
	for _, element := range slices.Backward(path) {
		if element.FieldName != nil {
			return *element.FieldName
		}
	}
	return ""
}

func isZero(v any) bool { return isEmpty(v) || reflect.ValueOf(v).IsZero() }

func isEmpty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil
}
