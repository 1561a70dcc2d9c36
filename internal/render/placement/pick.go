package placement

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// pick narrows a rule to the clusters that it picks. Drained clusters stay in
// it, for drain to empty. A pick that fails is reported, and takes all it can.
func (p *Plan) pick(r rule, federation string, declared bool) {
	var candidates, drained, lacking []*Destination
	restricting := sets.New[string]()
	for _, cluster := range r.Clusters {
		if cluster.Spec.Drain {
			drained = append(drained, cluster)
		} else if p.inventory.perCluster && r.lacks(cluster) {
			lacking = append(lacking, cluster)
			p.passOver(r, cluster, &Decision{Placement: r.placement, NotPicked: true})
		} else if policy := p.restrictsAny(r, cluster); policy != nil {
			restricting.Insert(policy.String())
			p.passOver(r, cluster, &Decision{Placement: r.placement, RestrictedBy: policy})
		} else {
			candidates = append(candidates, cluster)
		}
	}

	placement, pick := r.placement, r.placement.Spec.Pick
	at := spec.Field{"spec", "pick"}
	var unlabelled []*Destination
	for _, cluster := range candidates {
		if _, ok := cluster.Metadata.Labels[pick.SpreadBy]; !ok && pick.SpreadBy != "" {
			unlabelled = append(unlabelled, cluster)
		}
	}
	fail := func(at spec.Field, hint, format string, args ...any) {
		p.Doubtful = true
		p.inventory.problems.Add(placement.Problem(at, hint, format, args...))
	}
	wantsNone := placement.Spec.Clusters.WantsNone()
	switch {
	case placement.Broken() || p.inventory.partial || placement.Spec.Optional && len(r.matches) == 0:
	case !declared:
		fail(at, "declare the clusters in the files, so that the pick does not depend on the command line", ": pick needs Cluster documents")
	case len(r.Clusters) == 0 && !wantsNone: // the selector has been reported, or is optional
	case int64(len(candidates)) < pick.Count:
		hint := []string{"lower the count, or select more clusters"}
		if len(drained) > 0 {
			hint = append(hint, "drained: "+listClusters(drained))
		}
		if len(lacking) > 0 {
			hint = append(hint, "the sources do not give its templates for "+listClusters(lacking))
		}
		if len(restricting) > 0 {
			ruledOut := len(r.Clusters) - len(candidates) - len(drained) - len(lacking)
			hint = append(hint, fmt.Sprintf("%d ruled out by %s", ruledOut, spec.FirstFew(sets.List(restricting), 5)))
		}
		fail(at.Key("count"), strings.Join(hint, "; "), ": too few clusters to pick %d from: it has %s", pick.Count, listClusters(candidates))
	case len(unlabelled) > 0:
		fail(at.Key("spreadBy"), "give every selected Cluster that label, or select fewer",
			": cannot spread by %q: the label is missing on %s", pick.SpreadBy, listClusters(unlabelled))
	default:
		candidates = ranked(candidates, federation, placement.Metadata.Name, pick.SpreadBy)
		notPicked := &Decision{Placement: placement, NotPicked: true}
		for _, cluster := range candidates[pick.Count:] {
			p.passOver(r, cluster, notPicked)
		}
		candidates = candidates[:pick.Count]
	}
	r.Clusters = slices.Concat(candidates, drained)
}

// restrictsAny returns a Policy that drops a cluster for one of a rule's templates.
func (p *Plan) restrictsAny(r rule, cluster *Destination) *spec.Policy {
	for template := range p.governed(r, cluster) {
		if g := p.forbidding(template, cluster); g != nil && !g.policy.Spec.Denies() {
			return g.policy
		}
	}
	return nil
}

// passOver records why a pick leaves a cluster out. Another Placement may yet take it.
func (p *Plan) passOver(r rule, cluster *Destination, decision *Decision) {
	for template := range p.governed(r, cluster) {
		p.passedOver = append(p.passedOver, verdict{template, cluster, decision})
	}
}

// verdict is a Decision that waits to be entered.
type verdict struct {
	template *Template
	cluster  *Destination
	decision *Decision
}

// enterPassedOver explains the clusters that picks left out and nothing else took.
func (p *Plan) enterPassedOver() {
	for _, v := range p.passedOver {
		row, decision := p.decisions[v.cluster], v.decision
		if g := p.forbidding(v.template, v.cluster); g != nil && decision.RestrictedBy != nil && !g.policy.Spec.Denies() {
			decision = g.refusal
		}
		if !row[v.template.Index].Placed {
			row[v.template.Index] = decision
		}
	}
	p.passedOver = nil
}

// ranked orders clusters by their rank within their label's value, then by score.
func ranked(clusters []*Destination, federation, placement, spreadBy string) []*Destination {
	scores := map[*Destination][]byte{}
	for _, cluster := range clusters {
		score := sha256.Sum256([]byte(federation + "\x00" + placement + "\x00" + cluster.FirstName()))
		scores[cluster] = score[:]
	}
	ordered := slices.SortedFunc(slices.Values(clusters), func(a, b *Destination) int { return bytes.Compare(scores[b], scores[a]) })
	ranks, seen := map[*Destination]int{}, map[string]int{}
	for _, cluster := range ordered {
		value := cluster.Metadata.Labels[spreadBy]
		ranks[cluster] = seen[value]
		seen[value]++
	}
	slices.SortStableFunc(ordered, func(a, b *Destination) int { return cmp.Compare(ranks[a], ranks[b]) })
	return ordered
}
