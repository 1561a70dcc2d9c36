package placement

import (
	"fmt"
	"iter"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/spec"
)

// Plan holds a Decision for every template on every cluster.
type Plan struct {
	// Doubtful is whether a mistake in a Placement, or unread input, makes the plan a guess.
	Doubtful bool

	inventory *Inventory
	decisions map[*Cluster][]*Decision
	problems  spec.ClusterProblems
}

// Decision returns what was decided for a template on a cluster.
func (p *Plan) Decision(template *Template, cluster *Cluster) Decision {
	return *p.decisions[cluster][template.Index]
}

// On yields the templates that go to a cluster, in reading order.
func (p *Plan) On(cluster *Cluster) iter.Seq[*Template] {
	return func(yield func(*Template) bool) {
		for i, decision := range p.decisions[cluster] {
			if decision.Placed && !yield(p.inventory.Templates[i]) {
				return
			}
		}
	}
}

// rule is a Placement with its selectors evaluated.
type rule struct {
	*Selection
	placement *spec.Placement
}

// Place evaluates the Placements. Each step revises the decisions of those before it.
func (v *Inventory) Place(set *spec.Set, federation string) *Plan {
	plan := &Plan{Doubtful: v.partial, inventory: v, decisions: map[*Cluster][]*Decision{}}
	var defaults, explicit, exclusions []rule
	for _, placement := range set.Placements {
		r := rule{v.Select(&placement.Header, &placement.Spec.Scope, Strict), placement}
		plan.Doubtful = plan.Doubtful || placement.Broken() || r.Doubtful
		switch {
		case placement.Spec.Exclude:
			exclusions = append(exclusions, r)
		case placement.Spec.Resources == nil:
			defaults = append(defaults, r)
		default:
			explicit = append(explicit, r)
		}
	}

	plan.claim(defaults, explicit)
	plan.decide(defaults, true)
	plan.decide(explicit, true)
	plan.decide(exclusions, false)
	plan.addPrerequisites()
	plan.dropDuplicates()
	plan.problems.Report(v.problems)
	return plan
}

// claim starts every template off: everywhere if no Placement is about it, and
// else nowhere. Explicit Placements claim last, so they beat the defaults.
func (p *Plan) claim(defaults, explicit []rule) {
	everywhere := &Decision{Placed: true}
	initial := make([]*Decision, len(p.inventory.Templates))
	for i := range initial {
		initial[i] = everywhere
	}
	type conditionalClaim struct {
		match
		decision *Decision
	}
	var conditional []conditionalClaim
	for _, rules := range [][]rule{defaults, explicit} {
		for _, r := range rules {
			elsewhere := &Decision{Placement: r.placement}
			for _, m := range r.matches {
				if m.only == nil && m.except == nil {
					initial[m.template.Index] = elsewhere
				} else {
					conditional = append(conditional, conditionalClaim{m, elsewhere})
				}
			}
		}
	}
	for _, cluster := range p.inventory.Clusters {
		row := append([]*Decision(nil), initial...)
		for _, claim := range conditional {
			if i := claim.template.Index; claim.holdsOn(cluster) && !row[i].explicit() {
				row[i] = claim.decision
			}
		}
		p.decisions[cluster] = row
	}
}

// explicit reports whether the cause is a Placement that has resources.
func (d *Decision) explicit() bool { return d.Placement != nil && d.Placement.Spec.Resources != nil }

// decide puts each rule's templates on its clusters, or takes them off. A rule
// without resources cannot overturn an explicit one, except to exclude.
func (p *Plan) decide(rules []rule, placed bool) {
	for _, r := range rules {
		decision := &Decision{Placed: placed, Placement: r.placement}
		for _, cluster := range r.Clusters {
			row := p.decisions[cluster]
			for template := range r.On(cluster) {
				if before := row[template.Index]; decision.explicit() || !before.explicit() || before.Placed && !placed {
					row[template.Index] = decision
				}
			}
		}
	}
}

// dropDuplicates leaves one template for each identity on a cluster. It runs
// per cluster, since variants may go to different ones, and a default namespace
// can make two templates the same object on just some.
func (p *Plan) dropDuplicates() {
	namesakes := map[manifest.ID][]*Template{}
	for _, template := range p.inventory.Templates {
		id := template.id
		id.Namespace = ""
		namesakes[id] = append(namesakes[id], template)
	}
	for _, templates := range namesakes {
		if len(templates) == 1 {
			continue
		}
		for _, cluster := range p.inventory.Clusters {
			row, taken := p.decisions[cluster], map[string]*Template{}
			for _, template := range templates {
				if !row[template.Index].Placed {
					continue
				}
				namespace := template.IDOn(cluster).Namespace
				first := taken[namespace]
				if first == nil {
					taken[namespace] = template
					continue
				}
				row[template.Index] = &Decision{DuplicateOf: first}
				if !p.Doubtful && !identical(first.Object, template.Object) {
					p.problems.Add(manifest.Problem{
						Origin:  template.Origin,
						Message: fmt.Sprintf("%s is also defined, differently, at %s", template.id, first.Origin),
						Hint:    "keep one, and put the difference in an Override",
					}, cluster.Name())
				}
			}
		}
	}
}
