package kubefed

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// unlisted is the key that stands for every cluster without an entry of its own.
const unlisted = "*"

// preference is a ReplicaSchedulingPreference.
type preference struct {
	root field
	// clusters takes the place of its target's placement.
	clusters selection
	// entries are by cluster, with the one for unlisted clusters last.
	entries []term[string]
}

func (t *translation) readPreference(root field) {
	body := root.only("apiVersion", "kind", "metadata", "spec", "status").get("spec").
		only("targetKind", "totalReplicas", "rebalance", "intersectWithClusterSelector", "clusters")
	if total := body.get("totalReplicas"); total.value == nil {
		total.fail("", "%s is missing", total.path)
	}
	p := &preference{root: root}
	p.readEntries(body.get("clusters").filled())
	f := t.targetOf(body.get("targetKind"))
	if f == nil {
		return
	}
	if first := f.preference; first != nil {
		if !reflect.DeepEqual(first.root.get("spec").value, body.value) {
			root.fail("remove one of them", "it is already defined, differently, at %s", first.root.document.Origin)
		}
		return
	}
	// The target's own list counts for nothing either way: KubeFed's scheduler overwrote it.
	if intersect := body.get("intersectWithClusterSelector"); intersect.flag() {
		if f.selector == nil {
			intersect.fail("give it one, or remove intersectWithClusterSelector", "%s has no clusterSelector to intersect with", f.root.title())
		} else {
			p.clusters.requirements = f.selector.requirements
			p.clusters.at = intersect
		}
	}
	if root.broken || f.root.broken {
		p.clusters = selection{at: body, listed: true}
	}
	f.preference = p
}

func (p *preference) readEntries(clusters field) {
	p.clusters = selection{at: clusters}
	names := clusters.keys()
	for _, name := range names {
		if entry := clusters.get(name).only("weight", "minReplicas", "maxReplicas"); name != unlisted {
			p.clusters.list(name, entry)
		}
	}
	p.entries = p.clusters.names
	if p.clusters.listed = len(names) > 0 && !slices.Contains(names, unlisted); p.clusters.listed {
		return
	}
	p.clusters.names = nil
	if len(names) > 0 {
		p.entries = append(p.entries, term[string]{unlisted, clusters.get(unlisted)})
	}
}

// targetOf returns the wrapper that has the preference's name and the given kind.
func (t *translation) targetOf(kind field) *federated {
	key := t.keyOf(kind.required(), kind.document)
	f := t.objects[key]
	if f == nil && key.Kind != "" {
		hint := "it schedules the object that has its own name and namespace"
		if !strings.HasPrefix(key.Kind, "Federated") {
			hint = fmt.Sprintf("did you mean %q?", "Federated"+key.Kind)
		}
		kind.fail(hint, "there is no %s %q in the files", key.Kind, key.Name)
	}
	return f
}

// schedule returns the Schedule of a wrapper's object, if it has one.
func (t *translation) schedule(f *federated) []source.Document {
	p := f.preference
	if p == nil || p.root.broken || f.root.broken {
		return nil
	}
	given := p.root.get("spec")
	body := map[string]any{"mode": "Adaptive", "total": given.get("totalReplicas").value, "rebalance": given.get("rebalance").flag()}
	if !manifest.BuiltIn(f.template.ID().GroupKind()) {
		body["replicasPath"] = "/spec/replicas"
	}
	from := places{
		"": p.root, "spec.total": given.get("totalReplicas"), "spec.shares": given.get("clusters"),
		"spec.resources": given.get("targetKind"), "spec.mode": given.get("targetKind"),
	}
	terms := []string{"spec.total", "spec.totalReplicas"}
	var shares []any
	for i, entry := range p.entries {
		at := spec.Field{"spec", "shares"}.Item(i)
		share := map[string]any{"weight": int64(0)}
		if entry.value != unlisted {
			share["clusters"] = map[string]any{"names": []any{entry.value}}
		}
		for ours, theirs := range map[string]string{"weight": "weight", "min": "minReplicas", "max": "maxReplicas"} {
			number := entry.at.get(theirs)
			if number.value != nil {
				share[ours] = number.value
			}
			from[strings.Join(at.Key(ours), ".")] = number
			terms = append(terms, at.Key(ours).String(), number.path.String())
		}
		from[strings.Join(at, ".")] = entry.at
		terms = append(terms, at.String(), entry.at.path.String())
		shares = append(shares, share)
	}
	if shares != nil {
		body["shares"] = shares
	}
	p.root.warn("kubectl fed why "+f.template.ID().String()+" shows the numbers",
		"the split can differ from KubeFed's, which rounded up and added weights on top of minimums")
	derivation := source.Derivation{Title: p.root.title(), Terms: strings.NewReplacer(terms...), Locate: from.locate}
	document := t.document(f, "Schedule", "schedule", body, derivation)
	document.Origin = p.root.document.Origin
	return []source.Document{document}
}
