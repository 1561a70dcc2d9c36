package placement

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// guard is a Policy's allow, as it bears on one template.
type guard struct {
	match
	policy  *spec.Policy
	allowed sets.Set[*Destination]
	refusal *Decision
}

// addGuards evaluates the selectors of the Policies that have allow.
func (p *Plan) addGuards(policies []*spec.Policy) {
	v := p.inventory
	p.guards = make([][]guard, len(v.Templates))
	for _, policy := range policies {
		if policy.Spec.Allow == nil || policy.Broken() {
			continue
		}
		scope := spec.Scope{Subjects: policy.Spec.Subjects}
		scope.Optional = true
		matches := v.Select(&policy.Header, &scope, Waived).matches
		// A misspelt label under NotIn would allow every cluster.
		strictness := Lenient
		if policy.Spec.Optional || len(matches) == 0 {
			strictness = Waived
		}
		allowed := sets.New(v.SelectClusters(&policy.Header, spec.Field{"spec", "allow"}, policy.Spec.Allow, strictness)...)
		refusal := &Decision{RestrictedBy: policy}
		for _, m := range matches {
			p.guards[m.template.Index] = append(p.guards[m.template.Index], guard{m, policy, allowed, refusal})
		}
	}
}

func (g *guard) forbids(cluster *Destination) bool {
	return !g.allowed.Has(cluster) && g.holdsOn(cluster)
}

// forbidding returns a guard that keeps a template from a cluster, or nil. It
// prefers Restrict, which leaves Deny nothing to refuse.
func (p *Plan) forbidding(template *Template, cluster *Destination) (found *guard) {
	guards := p.guards[template.Index]
	for i := range guards {
		if g := &guards[i]; g.forbids(cluster) {
			if !g.policy.Spec.Denies() {
				return g
			} else if found == nil {
				found = g
			}
		}
	}
	return found
}

// restrict takes templates off the clusters that a Restrict does not allow, and
// returns those that have a cluster left.
func (p *Plan) restrict() sets.Set[*Template] {
	left, produced := sets.New[*Template](), sets.New[manifest.ID]()
	for _, cluster := range p.inventory.Clusters {
		for template := range p.On(cluster) {
			if g := p.forbidding(template, cluster); g != nil && !g.policy.Spec.Denies() {
				p.decisions[cluster][template.Index] = g.refusal
			} else if template.PerCluster() {
				produced.Insert(template.anywhere())
			} else if p.guards[template.Index] != nil {
				left.Insert(template)
			}
		}
	}
	// What overlays or values make of one object counts as one.
	for _, template := range p.inventory.Templates {
		if template.PerCluster() && produced.Has(template.anywhere()) {
			left.Insert(template)
		}
	}
	return left
}

// finding is what a Policy has to say about some templates.
type finding struct {
	policy   *spec.Policy
	clusters string
	noneLeft bool
}

// reportPolicies says what Restrict dropped, and what Deny refuses. It goes by
// the final plan, so a cluster that was excluded anyway is not mentioned.
func (p *Plan) reportPolicies(left sets.Set[*Template]) {
	findings := map[finding][]string{}
	for _, template := range p.inventory.Templates {
		for _, g := range p.guards[template.Index] {
			var hit []*Destination
			noneLeft := !left.Has(template) && !p.Doubtful
			for _, cluster := range p.inventory.Clusters {
				d := p.decisions[cluster][template.Index]
				noneLeft = noneLeft && !d.Placed
				dropped := d.RestrictedBy != nil && d.Placement == nil && d.DependencyOf == nil
				if denies := g.policy.Spec.Denies(); g.forbids(cluster) && (denies && d.Placed && !p.Doubtful || !denies && dropped) {
					hit = append(hit, cluster)
				}
			}
			if len(hit) > 0 {
				key := finding{g.policy, listClusters(hit), noneLeft}
				name := template.id.String()
				if g.policy.Spec.Denies() || noneLeft {
					name += " (" + template.Origin.String() + ")"
					p.refused = append(p.refused, refusal{g.policy, template})
				}
				findings[key] = append(findings[key], name)
			}
		}
	}

	at := spec.Field{"spec", "allow"}
	for f, names := range findings {
		objects, message := strings.Join(names, ", "), messageOf(f.policy)
		switch problems := p.inventory.problems; {
		case f.policy.Spec.Denies():
			problems.Add(f.policy.Problem(at, "use a Placement that selects only allowed clusters", " denies %s on %s%s", objects, f.clusters, message))
		case f.noneLeft:
			problems.Add(f.policy.Problem(at, "use a Placement that selects an allowed cluster, one that is not drained",
				" leaves no cluster for %s, since it does not allow %s%s", objects, f.clusters, message))
		default:
			problems.Note(f.policy.Problem(at, "", " keeps %s from %s%s", spec.FirstFew(names, 10), f.clusters, message))
		}
	}
}

// refuse reports that a Policy keeps a template from an object that needs it.
func (p *Plan) refuse(g *guard, dependant *Template, cluster *Destination) {
	if !p.Doubtful {
		p.errors.Add(g.policy.Problem(spec.Field{"spec", "allow"}, "place "+dependant.id.String()+" only on allowed clusters",
			" keeps %s from where %s (%s) needs it%s", g.template.id, dependant.id, dependant.Origin, messageOf(g.policy)), cluster.Name())
	}
}

// listClusters returns a form such as "clusters ap, us".
func listClusters(clusters []*Destination) string {
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		names[i] = cluster.Name()
	}
	slices.Sort(names)
	switch len(names) {
	case 0:
		return "no cluster"
	case 1:
		return "cluster " + names[0]
	default:
		return "clusters " + spec.FirstFew(names, 10)
	}
}

// refusal is a template of which a Policy has made an error.
type refusal struct {
	policy   *spec.Policy
	template *Template
}

// Refused reports whether the plan has already reported that a Policy refuses a template.
func (p *Plan) Refused(policy *spec.Policy, template *Template) bool {
	return slices.Contains(p.refused, refusal{policy, template})
}
