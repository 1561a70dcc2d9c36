package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
)

// Claim is the ownership that an object must have before it is applied.
//
// A server-side apply removes only fields that its manager owns. So to remove
// anyone else's, we first claim them by editing managedFields, which changes no
// value. The apply that follows then makes the whole change at once.
type Claim struct {
	// managers are the object's once the claim is made.
	managers fields.Managers
	// taken are the fields that become ours. It is nil if there are none.
	taken *fieldpath.Set
	// embedded are fields to remove inside atomic values, which no claim can reach.
	embedded []manifest.Path
	// leftovers are the fields that go because the files have changed around them.
	leftovers []fields.Leftover
	// emptied are those of them whose content a patch must remove.
	emptied []fieldpath.Path
	// disputes are the conflicts over them.
	disputes []metav1.StatusCause
}

// Needed reports whether an apply alone would not do.
func (c Claim) Needed() bool { return c.taken != nil || len(c.embedded)+len(c.leftovers) > 0 }

// Made returns the claim once it has been made, when nothing more is needed.
func (c Claim) Made() Claim { return Claim{managers: c.managers} }

// stated returns those of a set's fields that the files set.
func stated(o *drift.Object, set *fieldpath.Set) *fieldpath.Set {
	stated := fieldpath.NewSet()
	for path := range set.All() {
		if _, ok := fields.Lookup(o.Manifest(), path); ok {
			stated.Insert(path.Copy())
		}
	}
	return stated
}

func (r Request) claim(o *drift.Object) Claim {
	c := Claim{managers: o.Managers, leftovers: o.Leftovers()}
	c.disputes = r.disputes(o, c.leftovers)
	doomed := fieldpath.NewSet()
	for _, leftover := range c.leftovers {
		if leftover.ByPatch {
			c.emptied = append(c.emptied, leftover.Path)
		} else {
			doomed = doomed.Union(fields.Spread(o.Live.Object, leftover.Path))
		}
	}
	for _, path := range o.FieldsToRemove() {
		located, inside, _ := fields.Locate(o.Live.Object, path, o.Managers.All())
		if inside {
			c.embedded = append(c.embedded, path)
			continue
		}
		doomed.Insert(located)
		if twin := fields.Twin(o.Live, located); twin != nil {
			doomed.Insert(twin)
		}
	}
	yields := r.yields(o)
	hotfixes := r.hotfixes(o)
	nobodys := r.nobodysShare(o)
	if doomed.Empty() && hotfixes.Empty() && nobodys.Empty() && !slices.ContainsFunc(o.Managers, yields) {
		return c
	}
	c.taken = doomed
	c.managers = o.Managers.Give(o.Federation.Manager(), o.Live.GetAPIVersion(), func(m fields.Manager) *fieldpath.Set {
		taken := m.Set.Difference(m.Set.RecursiveDifference(doomed))
		if m.Manager == o.Federation.Manager() {
			taken = taken.Union(stated(o, m.Set))
		} else if yields(m) {
			taken = taken.Union(handedOver(m))
		} else if m.ByHand() {
			taken = taken.Union(m.Set.Intersection(hotfixes))
		} else if m.Manager == fields.Nobody {
			taken = taken.Union(m.Set.Intersection(nobodys))
		}
		c.taken = c.taken.Union(taken)
		return taken
	})
	c.managers[0].Set = c.managers[0].Set.Union(doomed)
	return c
}

// hotfixes returns the fields that the files change or remove, and in which a person's tool has a share
// because it set them first. The server would keep them for that tool, or report a conflict.
func (r Request) hotfixes(o *drift.Object) *fieldpath.Set {
	byHand := o.Managers.ByHand()
	shared := byHand.Intersection(o.Ours())
	found := fieldpath.NewSet()
	if !Owns(o) || r.undoing != nil || shared.Empty() {
		return found
	}
	body, _ := o.Body(o.Label())
	changed := fieldpath.NewSet(o.Compare(o.Label()).Changed...)
	for path := range shared.All() {
		_, stays := fields.Lookup(body, path)
		if (!stays || changed.Has(path)) && fields.Subtree(byHand, path).Difference(shared).Empty() {
			found.Insert(path.Copy())
		}
	}
	return found
}

// nobodysShare returns what fields.Nobody has of our fields. It gets that in the very apply that adopts an object
// without managers, so no claim can come first. The share would keep the files from changing or removing those fields.
func (r Request) nobodysShare(o *drift.Object) *fieldpath.Set {
	share := fieldpath.NewSet()
	i := slices.IndexFunc(o.Managers, func(m fields.Manager) bool { return m.Manager == fields.Nobody })
	if i < 0 || !Owns(o) || r.undoing != nil {
		return share
	}
	nobodys := o.Managers[i].Set
	body, _ := o.Body(o.Label())
	for path := range nobodys.Intersection(o.Ours()).All() {
		share.Insert(path.Copy())
		// An item that leaves a list takes its defaults along.
		if _, stays := fields.Lookup(body, path); !stays && path[len(path)-1].Key != nil {
			share = share.Union(fields.Subtree(nobodys, path))
		}
	}
	return share
}

// EditPatch returns the merge patch that removes what no claim can reach, or nil.
func (op Operation) EditPatch() (map[string]any, error) {
	if len(op.Claim.embedded)+len(op.Claim.emptied) == 0 {
		return nil, nil
	}
	edited := manifest.WithoutPaths(op.Live.Object, op.Claim.embedded...)
	for _, path := range op.Claim.emptied {
		edited = fields.Swapped(edited, path, path, op.Body)
	}
	return fields.MergePatch(op.Live.Object, edited), nil
}

// ClaimPatch returns the merge patch that makes the claim, or nil.
func (op Operation) ClaimPatch() (map[string]any, error) {
	if op.Claim.taken == nil && len(op.Claim.emptied) == 0 {
		return nil, nil
	}
	// What is still in an emptied map has come back as a default, which the apply must not remove.
	managers := slices.Clone(op.Claim.managers)
	for i, m := range managers {
		if m.Applies(op.Federation.Manager()) {
			managers[i].Set = m.Set.RecursiveDifference(fieldpath.NewSet(op.Claim.emptied...))
		}
	}
	return ownersPatch(managers, nil)
}

// Unfinished reports whether the result of an Update needs a second one.
func (op Operation) Unfinished(after *drift.Object) bool {
	return op.Verb == Update && fields.Vanished(op.Body, op.Live.Object, after.Live.Object, after.Ours())
}

// ownersPatch returns a merge patch that sets managedFields and some labels.
func ownersPatch(managers fields.Managers, labels map[string]any) (map[string]any, error) {
	encoded, err := managers.Encode()
	metadata := map[string]any{"managedFields": encoded}
	if labels != nil {
		metadata["labels"] = labels
	}
	return map[string]any{"metadata": metadata}, err
}

// Owned returns the fields that are ours once the claim is made.
func (op Operation) Owned() *fieldpath.Set {
	ours, _ := op.Claim.managers.Applied(op.Federation.Manager())
	return ours.Set
}

// Displacing returns the fields of the body that take the place of leftovers.
func (op Operation) Displacing() *fieldpath.Set {
	set := fieldpath.NewSet()
	for _, leftover := range op.Claim.leftovers {
		if leftover.Instead != nil {
			set = set.Union(fields.Spread(op.Body, leftover.Instead))
		}
	}
	return set
}

// Reach returns the live fields that an Update can change: ours, those that it takes
// over, and those that the files set.
func (op Operation) Reach() *fieldpath.Set {
	present := op.Managers.All().Leaves()
	// The keys of a Secret that was applied as stringData have no owner.
	data, _ := op.Live.Object["data"].(map[string]any)
	for key := range data {
		present.Insert(fieldpath.MakePathOrDie("data", key))
	}
	return op.Owned().Union(stated(op.Object, present))
}
