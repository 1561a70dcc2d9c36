package owners

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// node is a field that is owned, or that has owned fields below it.
type node struct {
	managers []report.FieldManager
	below    map[string]*node
}

func (n *node) child(step string) *node {
	if n.below == nil {
		n.below = map[string]*node{}
	}
	if n.below[step] == nil {
		n.below[step] = &node{}
	}
	return n.below[step]
}

// collapse lists the highest paths that one set of managers owns whole. Status
// is one entry, whoever shares it.
func collapse(managers fields.Managers) []report.OwnedField {
	root := &node{}
	for _, entry := range managers {
		for path := range entry.Set.All() {
			at := root
			for _, element := range path {
				if at = at.child(element.String()); at == root.below[".status"] {
					break
				}
			}
			at.managers = append(at.managers, report.FieldManager{Name: entry.Manager, Subresource: entry.Subresource})
		}
	}
	return root.fields("")
}

func (n *node) fields(path string) []report.OwnedField {
	var found []report.OwnedField
	for _, step := range slices.Sorted(maps.Keys(n.below)) {
		found = append(found, n.below[step].fields(path+step)...)
	}
	// Whoever made a map or an item owns it too, which is news only if they own nothing in it.
	own := slices.DeleteFunc(n.managers, func(manager report.FieldManager) bool {
		return slices.ContainsFunc(found, func(field report.OwnedField) bool { return slices.Contains(field.Managers, manager) })
	})
	if len(own) > 0 {
		slices.SortFunc(own, func(a, b report.FieldManager) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Subresource, b.Subresource))
		})
		return slices.Insert(found, 0, report.OwnedField{Path: path, Managers: slices.Compact(own)})
	}
	mixed := slices.ContainsFunc(found, func(field report.OwnedField) bool { return !slices.Equal(field.Managers, found[0].Managers) })
	// Most of metadata is the server's, so nobody owns that whole.
	if mixed || path == "" || path == ".metadata" {
		return found
	}
	return []report.OwnedField{{Path: path, Managers: found[0].Managers}}
}
