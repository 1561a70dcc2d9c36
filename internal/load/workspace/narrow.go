package workspace

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// narrow leaves out the apps that the command is not about, and leaves each of the others the clusters
// and the variables that are its own. While some apps are broken, a name that matches nothing may be theirs.
func (f Files) narrow(entries []*entry, someBroken bool, connector *Connector) error {
	var names []string
	var whole fleet.Fleet
	for _, e := range entries {
		names = append(names, e.Name)
		e.leftOut = f.Only != nil && !slices.Contains(f.Only, e.Name)
		if !e.leftOut {
			whole.Clusters = append(whole.Clusters, e.Clusters...)
			whole.Vars = append(whole.Vars, e.Vars...)
		}
	}
	if err := f.checkNames(names, whole.Vars); err != nil && !someBroken {
		return err
	}
	if len(whole.Clusters) == 0 && someBroken {
		return nil
	}
	chosen, err := whole.Choose(f.Clusters, f.Selector)
	if err != nil {
		return err
	}
	chosenNames := sets.New(Names(chosen)...)
	isChosen := sets.New(chosen...)
	for _, e := range entries {
		e.keepOwnVariables()
		if len(f.Clusters) == 0 && f.Selector == "" {
			e.leftOut = e.leftOut || len(e.Clusters) == 0
			continue
		}
		own := slices.DeleteFunc(slices.Clone(e.Clusters), func(c *fleet.Cluster) bool {
			return !isChosen.Has(c) && (!e.leftOut || !chosenNames.Has(c.Name))
		})
		if len(own) == 0 {
			e.leftOut = true
			continue
		}
		e.files.Clusters = Names(own)
		e.files.Selector = ""
	}
	return f.leaveOutOfWave(entries, connector)
}

// checkNames fails if the command names an app or a variable that does not exist.
func (f Files) checkNames(apps, variables []string) error {
	for _, name := range f.Only {
		if !slices.Contains(apps, name) {
			return fmt.Errorf("--only: there is no app %q under %s\n  %s", name, f.AppsFolder, spec.Suggest(name, "apps", apps))
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(f.Set)), f.Unset) {
		if !slices.Contains(variables, name) {
			return fmt.Errorf("no app declares the variable %q\n  %s", name, spec.Suggest(name, "variables", variables))
		}
	}
	return nil
}

func (e *entry) keepOwnVariables() {
	isForeign := func(name string) bool { return e.leftOut || !slices.Contains(e.Vars, name) }
	e.files.Set = maps.Clone(e.files.Set)
	maps.DeleteFunc(e.files.Set, func(name, _ string) bool { return isForeign(name) })
	e.files.Unset = slices.DeleteFunc(slices.Clone(e.files.Unset), isForeign)
}

// leaveOutOfWave leaves out and names the apps that lack the chosen wave, unless all do.
// To apply such an app everywhere would take it past the wave that the user has asked for.
func (f Files) leaveOutOfWave(entries []*entry, connector *Connector) error {
	var lacking []*entry
	var reasons []error
	remaining := 0
	for _, e := range entries {
		if e.leftOut {
			continue
		}
		chosen, _ := e.Choose(e.files.Clusters, e.files.Selector) // narrow has chosen among its own.
		if err := checkWaves(e.Fleet, chosen, f.Waves); err != nil {
			lacking = append(lacking, e)
			reasons = append(reasons, err)
		} else {
			remaining++
		}
	}
	if remaining == 0 {
		return JoinDistinct(reasons)
	}
	for i, e := range lacking {
		e.leftOut = true
		reason, _, _ := strings.Cut(reasons[i].Error(), "\n")
		connector.Observer.Warning(fmt.Sprintf("the app %s is left out: %s", e.Name, reason))
	}
	return nil
}
