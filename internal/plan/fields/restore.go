package fields

import "slices"

// Restore returns the managers with one's apply as it was earlier, and with the
// others owning again whatever they have lost since. Fields of the status are left as they are.
func (m Managers) Restore(name string, earlier Managers) (restored Managers, changed bool) {
	restored = slices.DeleteFunc(slices.Clone(m), func(entry Manager) bool { return entry.Applies(name) })
	now, holds := m.Applied(name)
	was, held := earlier.Applied(name)
	changed = holds != held || !now.Set.Equals(was.Set)
	for _, old := range earlier {
		i := slices.IndexFunc(restored, func(entry Manager) bool {
			return entry.Manager == old.Manager && entry.Operation == old.Operation && entry.Subresource == old.Subresource &&
				(entry.APIVersion == old.APIVersion || entry.Applies(old.Manager))
		})
		switch {
		case old.Subresource == "status":
		case i < 0:
			restored, changed = append(restored, old), changed || !old.Applies(name)
		case !old.Set.Difference(restored[i].Set).Empty():
			restored[i].Set, changed = restored[i].Set.Union(old.Set), true
		}
	}
	return restored, changed
}
