package revisions

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Choice is where a rollback takes one cluster.
type Choice struct {
	record.Revision
	// StandsIn is set if the wanted revision did not change this cluster, so that it goes to what it ran at that time.
	StandsIn bool
	// SharesID is set if the cluster has that id now, so that only the key tells where it goes.
	SharesID bool
}

// Stay is a cluster that a rollback does not write.
type Stay struct {
	// Revision is the one that the cluster is meant to run.
	record.Revision
	Reason string
}

// Choices is where a rollback takes one app.
type Choices struct {
	// On has the clusters that go back, and Left the others, by name.
	On   map[string]Choice
	Left map[string]Stay
	// Untouched says why the whole app is left as it is, or is "".
	Untouched string

	// order has the names of the app's clusters, as the files list them.
	order []string
	// labels has what the history calls each release of the app.
	labels map[string]string
}

func newChoices() Choices { return Choices{On: map[string]Choice{}, Left: map[string]Stay{}} }

func (c Choices) leave(cluster Cluster, reason string) {
	c.Left[cluster.Name] = Stay{cluster.History.Wanted(), reason}
}

// IDs returns those of the chosen revisions, sorted.
func (c Choices) IDs() []string {
	ids := sets.New[string]()
	for _, choice := range c.On {
		ids.Insert(c.labels[choice.ReleaseID()])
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

// Describe returns a line for each revision that some clusters go to, and for each reason why others stay.
func (c Choices) Describe() (lines []string) {
	if c.Untouched != "" {
		return []string{"left as it is, because " + c.Untouched}
	}
	askedFor := sets.New[string]()
	for _, choice := range c.On {
		if !choice.StandsIn {
			askedFor.Insert(c.labels[choice.ReleaseID()])
		}
	}
	clusters := map[string][]string{}
	for _, name := range c.order {
		text := "left as it is, because " + c.Left[name].Reason
		if choice, goesBack := c.On[name]; goesBack {
			label := c.labels[choice.ReleaseID()]
			text = "back to revision " + label
			if choice.SharesID {
				text += " with the key " + choice.Identity()
			}
			if !askedFor.Has(label) {
				text += ", as it was at that time"
			}
		}
		clusters[text] = append(clusters[text], name)
	}
	for _, text := range slices.Sorted(maps.Keys(clusters)) {
		lines = append(lines, spec.FirstFew(clusters[text], 6)+": "+text)
	}
	return lines
}
