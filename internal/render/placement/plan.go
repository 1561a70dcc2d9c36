package placement

import (
	"iter"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Plan holds a Decision for every template on every cluster.
type Plan struct {
	// Doubtful is whether a mistake in a Placement, or unread input, makes the plan a guess.
	Doubtful bool

	inventory  *Inventory
	decisions  map[*Destination][]*Decision
	guards     [][]guard // by template
	exclusions map[*Destination][]rule
	passedOver []verdict
	dependencies
	errors, warnings spec.ClusterProblems
	refused          []refusal
}

// Decision returns what was decided for a template on a cluster.
func (p *Plan) Decision(template *Template, cluster *Destination) Decision {
	return *p.decisions[cluster][template.Index]
}

// On yields the templates that go to a cluster, in reading order.
func (p *Plan) On(cluster *Destination) iter.Seq[*Template] {
	return p.where(cluster, func(d *Decision) bool { return d.Placed })
}

// Drained yields the templates that only its drain keeps from a cluster.
func (p *Plan) Drained(cluster *Destination) iter.Seq[*Template] {
	return p.where(cluster, func(d *Decision) bool { return d.Drained })
}

func (p *Plan) where(cluster *Destination, wanted func(*Decision) bool) iter.Seq[*Template] {
	return func(yield func(*Template) bool) {
		for i, decision := range p.decisions[cluster] {
			if wanted(decision) && !yield(p.inventory.Templates[i]) {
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
	plan := &Plan{Doubtful: v.partial, inventory: v, decisions: map[*Destination][]*Decision{}}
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
	plan.markUnproduced()
	plan.addGuards(set.Policies)
	rules := slices.Concat(defaults, explicit)
	plan.findDependencies(rules)
	// A pick allows for drain and Restrict itself, so it can narrow its rule first.
	for _, r := range rules {
		if r.placement.Spec.Pick != nil {
			plan.pick(r, federation, len(set.Clusters) > 0)
		}
	}
	plan.decide(rules, true)
	plan.enterPassedOver()
	plan.releaseDependencies()
	plan.drain()
	left := plan.restrict()
	// Dependencies heed the exclusions too, but must not follow an excluded workload.
	plan.exclude(exclusions)
	plan.addDependencies()
	plan.addPrerequisites()
	plan.reportPolicies(left)
	plan.dropDuplicates()
	plan.Report()
	return plan
}

// Report hands in the mistakes found since the last call, each with its clusters.
func (p *Plan) Report() {
	p.errors.Report(p.inventory.problems)
	var mild manifest.Problems
	p.warnings.Report(&mild)
	for _, warning := range mild.Errors() {
		p.inventory.problems.Warn(warning)
	}
	p.errors, p.warnings = spec.ClusterProblems{}, spec.ClusterProblems{}
}

// governed yields a rule's templates once they are claimed. A default has only
// those that no explicit Placement selects, and that follow no workload.
func (p *Plan) governed(r rule, cluster *Destination) iter.Seq[*Template] {
	return func(yield func(*Template) bool) {
		row := p.decisions[cluster]
		for template := range r.On(cluster) {
			taken := r.placement.Spec.Resources == nil && (row[template.Index].explicit() || p.followers[template] != nil)
			if !taken && !yield(template) {
				return
			}
		}
	}
}

// drain takes everything off the drained clusters.
func (p *Plan) drain() {
	for _, cluster := range p.inventory.Clusters {
		if cluster.Spec.Drain {
			drained := &Decision{Drained: true, drainedAt: cluster.At("spec", "drain")}
			for template := range p.On(cluster) {
				p.decisions[cluster][template.Index] = drained
			}
		}
	}
}

// exclude takes the rules' templates off their clusters, and keeps the rules for excluded.
func (p *Plan) exclude(rules []rule) {
	p.decide(rules, false)
	p.exclusions = map[*Destination][]rule{}
	for _, r := range rules {
		for _, cluster := range r.Clusters {
			p.exclusions[cluster] = append(p.exclusions[cluster], r)
		}
	}
}

func (p *Plan) excluded(template *Template, cluster *Destination) bool {
	return slices.ContainsFunc(p.exclusions[cluster], func(r rule) bool { return r.has(template, cluster) })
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
func (d *Decision) explicit() bool {
	return d.Placement != nil && d.Placement.Spec.Resources != nil && !d.Unreferenced
}

// decide puts each rule's templates on its clusters, or takes them off. A rule
// without resources cannot overturn an explicit one, except to exclude.
func (p *Plan) decide(rules []rule, placed bool) {
	for _, r := range rules {
		decision := &Decision{Placed: placed, Placement: r.placement, Picked: r.placement.Spec.Pick != nil}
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
