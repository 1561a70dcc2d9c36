package drift

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// maxLines is how many fields a message names.
const maxLines = 8

// Compare works out what applying the object with a label value would do.
func (o *Object) Compare(label string) fields.Comparison {
	body, _ := o.Body(label)
	// Whoever edits an ignored field takes it, with any atomic value around it.
	// That is expected, and no reason to claim it back.
	lent := fieldpath.NewSet()
	for _, path := range o.ignore {
		known := o.Managers.All()
		located, _, found := fields.Locate(o.Live.Object, path, known)
		if !found {
			continue
		}
		for field := range fields.Subtree(known, located).All() {
			if _, sent := fields.Lookup(body, field); sent {
				lent.Insert(field.Copy())
			}
		}
	}
	managers := slices.Clone(o.Managers)
	for i, manager := range managers {
		if manager.Applies(o.Federation.Manager()) {
			managers[i].Set = manager.Set.Union(lent)
		}
	}
	return fields.Compare(body, o.Live, managers, o.Federation.Manager())
}

// Sync says whether an apply would change any of the user's values, and if so
// on whose account. The message has a line for each field.
func (o *Object) Sync() (report.Sync, string) {
	applied := o.Entry != nil && o.Entry.UID != ""
	switch {
	case o.InstalledByOthers():
		return report.InSync, InstalledByOthersMessage
	case !o.Finished() && len(o.Lingering()) > 0:
		return report.Outdated, "the files no longer set " + o.Lingering()[0].Path.String()
	case len(o.PutBack()) > 0:
		path := o.PutBack()[0].Path
		return report.Drifted, fmt.Sprintf("%s was put back by %s, after the files removed it", path, o.othersAt(path))
	case o.Finished(), o.HashesMatch():
		return report.InSync, ""
	case o.Live == nil && applied && !RemovesItself(o.Wanted):
		return report.Drifted, "it was deleted from the cluster"
	case o.Live == nil:
		return report.Outdated, "it has not been applied yet"
	}
	comparison := o.Compare(o.Label())
	changed := slices.DeleteFunc(comparison.Changed, o.isBookkeeping)
	comparison.Dropped = slices.DeleteFunc(comparison.Dropped, o.isBookkeeping)
	if len(changed)+len(comparison.Dropped)+len(o.FieldsToRemove()) == 0 {
		return report.InSync, ""
	}
	sameFiles := applied && o.WasApplied()
	// The hashes do not see a secret field change, in the files or on the cluster.
	if touched := !o.Untouched(); o.Entry != nil && (touched || o.Entry.Secret != "") {
		if lines := o.edits(changed, sameFiles && touched); len(lines) > 0 {
			return report.Drifted, firstLines(lines)
		}
	}
	var lines []string
	for _, path := range slices.Concat(changed, comparison.Dropped) {
		lines = append(lines, path.String())
	}
	for _, path := range o.FieldsToRemove() {
		lines = append(lines, path.String())
	}
	if len(lines) > 3 {
		lines = append(lines[:2], fmt.Sprintf("and %d more fields", len(lines)-2))
	}
	return report.Outdated, "the files changed: " + strings.Join(lines, ", ")
}

// edits describes the changed fields that someone else is behind.
func (o *Object) edits(changed []fieldpath.Path, sameFiles bool) []string {
	var attributed, anonymous []string
	for _, path := range changed {
		_, exists := fields.Lookup(o.Live.Object, path)
		switch who := o.othersAt(path); {
		case who != "":
			attributed = append(attributed, fmt.Sprintf("%s was changed by %s", path, who))
		case sameFiles && !exists:
			attributed = append(attributed, fmt.Sprintf("%s was removed", path))
		case sameFiles:
			// Still ours: a webhook's work, unless nothing else explains the drift.
			anonymous = append(anonymous, fmt.Sprintf("%s was changed", path))
		}
	}
	for _, path := range o.FieldsToRemove() {
		located, _, _ := fields.Locate(o.Live.Object, path, o.Managers.All())
		if who := o.othersAt(located); who != "" && sameFiles {
			attributed = append(attributed, fmt.Sprintf("%s was set by %s, and should be absent", path, who))
		}
	}
	if len(attributed) == 0 {
		return anonymous
	}
	return attributed
}

// othersAt names the other managers of a field that is not ours.
func (o *Object) othersAt(path fieldpath.Path) string {
	return strings.Join(o.otherManagersAt(path), ", ")
}

func (o *Object) otherManagersAt(path fieldpath.Path) []string {
	if !fields.Subtree(o.Ours(), path).Empty() {
		return nil
	}
	names := sets.New[string]()
	for _, manager := range o.Managers {
		if !fields.Subtree(manager.Set, path).Empty() {
			names.Insert(manager.Manager)
		}
	}
	return sets.List(names)
}

// routine are the managers whose fields are no news: Kubernetes' own, and those
// that own every default of an object that they created.
var routine = sets.New("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "k3s", "kwok",
	"kubectl-create", "kubectl-client-side-apply", "kubectl-rollout", "helm", fields.Nobody)

// Additions describes the fields that others have set and the files do not mention.
func (o *Object) Additions() string {
	var lines []string
	for _, manager := range o.Managers {
		if manager.Manager == o.Federation.Manager() || manager.Subresource != "" || routine.Has(manager.Manager) {
			continue
		}
		named := fieldpath.NewSet()
		theirLabel := fieldpath.MakePathOrDie("metadata", "labels", record.LabelOf(manager.Manager))
		for path := range manager.Set.Difference(o.Ours()).All() {
			_, inFiles := fields.Lookup(o.body, path)
			// Name a list item once, and anything else by its leaves.
			container := path[len(path)-1].FieldName != nil && fields.Subtree(manager.Set, path).Size() > 1
			if inFiles || container || isStatus(path) || path.Equals(theirLabel) || o.isBookkeeping(path) || o.tombstoned(path) {
				continue
			}
			if !fieldpath.NewSet(path).RecursiveDifference(named).Empty() {
				named.Insert(path.Copy())
				lines = append(lines, fmt.Sprintf("%s was added by %s, and stays", path, manager.Manager))
			}
		}
	}
	return firstLines(lines)
}

func (o *Object) tombstoned(field fieldpath.Path) bool {
	return slices.ContainsFunc(o.FieldsToRemove(), func(path manifest.Path) bool {
		located, _, _ := fields.Locate(o.Live.Object, path, o.Managers.All())
		return len(located) <= len(field) && located.Equals(field[:len(located)])
	})
}

func isStatus(path fieldpath.Path) bool { return path[:1].Equals(fieldpath.MakePathOrDie("status")) }

func firstLines(lines []string) string {
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1], fmt.Sprintf("and %d more fields", len(lines)-maxLines+1))
	}
	return strings.Join(lines, "\n")
}
