package revisions

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Choices is where a rollback takes one app.
type Choices struct {
	// On has the clusters that go back, by name.
	On map[string]Choice
	// Untouched says why the app is left as it is, or is "".
	Untouched string
	// order has the names of the app's clusters, as the files list them.
	order []string
}

// IDs returns those of the chosen revisions, sorted.
func (c Choices) IDs() []string {
	ids := sets.New[string]()
	for _, choice := range c.On {
		ids.Insert(choice.ID)
	}
	return sets.List(ids)
}

// Commit returns that of the revision which was asked for, or "".
func (c Choices) Commit() (commit string) {
	for _, name := range slices.Sorted(maps.Keys(c.On)) {
		if !c.On[name].StandsIn {
			commit = c.On[name].Commit
		}
	}
	return commit
}

// Describe returns a line for each revision that some clusters go to.
func (c Choices) Describe() (lines []string) {
	if c.Untouched != "" {
		return []string{"left as it is, because " + c.Untouched}
	}
	askedFor := sets.New[string]()
	for _, choice := range c.On {
		if !choice.StandsIn {
			askedFor.Insert(choice.ID)
		}
	}
	clusters := map[string][]string{}
	for _, name := range c.order {
		if _, goesBack := c.On[name]; !goesBack {
			continue
		}
		text := "revision " + c.On[name].ID
		if !askedFor.Has(c.On[name].ID) {
			text += ", as it was at that time"
		}
		clusters[text] = append(clusters[text], name)
	}
	for _, text := range slices.Sorted(maps.Keys(clusters)) {
		lines = append(lines, spec.FirstFew(clusters[text], 6)+": back to "+text)
	}
	return lines
}
