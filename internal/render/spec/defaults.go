package spec

import (
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Defaults says once what many Clusters and Federations would repeat.
type Defaults struct {
	Header
	Spec DefaultsSpec `json:"spec" is:"required"`
}

// DefaultsSpec is the body of a Defaults.
type DefaultsSpec struct {
	Clusters   ClusterSelector    `json:"clusters" doc:"The Clusters that get the values. Default: all."`
	Optional   bool               `json:"optional" doc:"Lets the selector match nothing."`
	Values     Values             `json:"values" is:"filled" doc:"Values that lie under those of the Clusters."`
	Federation FederationDefaults `json:"federation" doc:"What a Federation gets unless it states the field."`
}

// FederationDefaults are the fields that a Federation can inherit.
type FederationDefaults struct {
	Rollout *Rollout `json:"rollout" doc:"Applies changes in waves, each Ready before the next."`
	Prune   *bool    `json:"prune" doc:"Makes --prune the default."`
	History *int64   `json:"history" doc:"How many revisions each cluster keeps."`
	Strict  *bool    `json:"strict" doc:"Makes warnings about the files errors."`
}

func (d *Defaults) validate(c *checker) {
	at := Field{"spec", "federation"}
	d.Spec.Clusters.validate(c, Field{"spec", "clusters"})
	validateHistory(c, d.Spec.Federation.History, at.Key("history"))
	if d.Spec.Federation.Rollout != nil {
		d.Spec.Federation.Rollout.validate(c, at.Key("rollout"))
	}
	selects := d.Spec.Clusters.Names != nil || d.Spec.Clusters.Decision != "" ||
		len(d.Spec.Clusters.MatchLabels)+len(d.Spec.Clusters.MatchExpressions) > 0
	switch {
	case c.Broken():
	case d.Spec.Values == nil && d.Spec.Federation == FederationDefaults{}:
		c.fail(Field{"spec"}, "give it values or federation", "spec says nothing")
	case d.Spec.Values == nil && selects:
		c.fail(Field{"spec", "clusters"}, "spec.federation holds for the whole fleet", "spec.clusters only says who gets spec.values")
	}
}

// GiveDefaults lays the values of the Defaults under those of some clusters, and completes the Federation.
// Of two Defaults, the later one wins. A second call changes nothing.
func (s *Set) GiveDefaults(clusters []*Cluster) {
	for _, cluster := range clusters {
		if cluster.layers == nil {
			cluster.inherit(s.Defaults)
		}
	}
	for _, d := range slices.Backward(s.Defaults) {
		if s.Federation != nil && !d.Broken() {
			s.Federation.inherit(d)
		}
	}
}

func (c *Cluster) inherit(all []*Defaults) {
	c.layers = []layer{{&c.Header, c.Spec.Values}}
	var inherited Values
	for _, d := range all {
		if d.Spec.Values != nil && d.Spec.Clusters.Selects(c) {
			inherited = d.Spec.Values.Over(inherited)
			c.layers = slices.Insert(c.layers, 1, layer{&d.Header, d.Spec.Values})
		}
	}
	if inherited != nil {
		c.Spec.Values = c.Spec.Values.Over(inherited)
	}
}

// Selects reports whether the selector matches a Cluster.
func (s *ClusterSelector) Selects(c *Cluster) bool {
	named := slices.ContainsFunc(s.Names, func(pattern string) bool { return MatchName(pattern, c.Metadata.Name) })
	return (s.Names == nil || named) && s.Matches(c.Metadata.Labels)
}

func (f *Federation) inherit(d *Defaults) {
	takes := func(field string, given bool) bool {
		if !given || f.stated.Has(field) {
			return false
		}
		f.stated.Insert(field)
		return true
	}
	given := d.Spec.Federation
	if takes("rollout", given.Rollout != nil) {
		f.Spec.Rollout = given.Rollout
		f.locator = inheritedRollout{own: f.locator, defaults: d}
	}
	if takes("prune", given.Prune != nil) {
		f.Spec.Prune = *given.Prune
	}
	if takes("history", given.History != nil) {
		f.Spec.History = given.History
	}
	if takes("strict", given.Strict != nil) {
		f.Spec.Strict = *given.Strict
	}
}

// InheritsRollout reports whether its rollout is that of a Defaults.
func (f *Federation) InheritsRollout() bool {
	_, inherits := f.locator.(inheritedRollout)
	return inherits
}

// inheritedRollout finds the lines of a Federation whose rollout is written in a Defaults.
type inheritedRollout struct {
	own      Locator
	defaults *Defaults
}

func (l inheritedRollout) At(path ...string) manifest.Origin {
	if len(path) > 1 && path[0] == "spec" && path[1] == "rollout" {
		return l.defaults.At(Field{"spec", "federation"}.Key(path[1:]...)...)
	}
	return l.own.At(path...)
}
