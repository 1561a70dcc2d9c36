package workspace

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
)

// namesOnlyReadable reports whether the user has named apps, and each of those could be outlined.
// A mistake in another must not keep them from an app that is down.
func (f Files) namesOnlyReadable(entries []*entry, errs []error) bool {
	readable := new(List).dropUnreadable(entries, errs)
	return f.Only != nil && namesOf(readable).HasAll(f.Only...)
}

// dropUnreadable returns the apps that could be outlined, and notes the others as broken.
func (l *List) dropUnreadable(entries []*entry, errs []error) (readable []*entry) {
	for i, e := range entries {
		if errs[i] != nil {
			l.Broken = append(l.Broken, Broken{File: e.files.Paths[0], Err: errs[i]})
		} else {
			readable = append(readable, e)
		}
	}
	return readable
}

func namesOf(entries []*entry) sets.Set[string] {
	names := sets.New[string]()
	for _, e := range entries {
		names.Insert(e.Name)
	}
	return names
}

// missingDependencies returns an empty app for each that is depended on and is not there, since it may be a broken one.
func missingDependencies(entries []*entry) (missing []*fleet.Fleet) {
	names := namesOf(entries)
	for _, e := range entries {
		for _, needed := range e.DependsOn {
			if !names.Has(needed.Name) {
				names.Insert(needed.Name)
				missing = append(missing, &fleet.Fleet{Name: needed.Name})
			}
		}
	}
	return missing
}

// setAside returns the apps that could be outlined, and whose dependencies could.
func (l *List) setAside(entries []*entry, errs []error) (usable []*entry) {
	usable = l.dropUnreadable(entries, errs)
	names := namesOf(usable)
	isMissing := func(d fleet.Dependency) bool { return !names.Has(d.Name) }
	for {
		i := slices.IndexFunc(usable, func(e *entry) bool { return slices.ContainsFunc(e.DependsOn, isMissing) })
		if i < 0 {
			return usable
		}
		e := usable[i]
		needed := e.DependsOn[slices.IndexFunc(e.DependsOn, isMissing)]
		err := fmt.Errorf("%s: the app %s depends on %q, which is no app here, or a broken one", needed.Origin, e.Name, needed.Name)
		l.Broken = append(l.Broken, Broken{File: e.files.Paths[0], Name: e.Name, Err: err})
		names.Delete(e.Name)
		usable = slices.Delete(usable, i, i+1)
	}
}

// Mistakes returns what is wrong with some apps, or nil if there are none.
func Mistakes(apps []Broken) error {
	var errs []error
	for _, broken := range apps {
		errs = append(errs, broken.Err)
	}
	return JoinDistinct(errs)
}
