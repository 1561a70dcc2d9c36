package apps

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// Claim is an object as one app wants it on a cluster.
type Claim struct {
	App     string
	Cluster *fleet.Cluster
	Object  *manifest.Object
}

// Claims has all that some apps want, on every cluster, chosen or not.
type Claims struct {
	fleets []*fleet.Fleet
	byID   map[manifest.ID][]Claim
	// namespaces are the clusters' default ones.
	namespaces []string
	// unread is set if there are more apps, whose files could not be read.
	unread error
}

// Place is an app on the cluster behind a context.
type Place struct{ App, Context string }

// NewClaims indexes the objects of some apps. Unread says which other apps could not be read, or is nil.
func NewClaims(all []*fleet.Fleet, unread error) Claims {
	claims := Claims{fleets: all, byID: map[manifest.ID][]Claim{}, unread: unread}
	namespaces := sets.New[string]()
	for _, f := range all {
		for _, c := range f.Clusters {
			namespaces.Insert(c.Namespace)
			for _, object := range c.Objects {
				id := object.ID()
				claims.byID[id] = append(claims.byID[id], Claim{f.Name, c, object})
			}
		}
	}
	claims.namespaces = sets.List(namespaces)
	return claims
}

// on returns who wants a live object. If that has no namespace, the files may still give it a cluster's default.
func (c Claims) on(id manifest.ID) []Claim {
	found := slices.Clone(c.byID[id])
	if id.Namespace == "" {
		for _, id.Namespace = range c.namespaces {
			found = append(found, c.byID[id]...)
		}
	}
	return found
}

// Takers returns the other apps' claims to an object that leaves a place: those on the same cluster, if there are any.
// A claim on another cluster counts only if the app has none left itself, since it is otherwise a plain move.
func (c Claims) Takers(from Place, id manifest.ID) []Claim {
	all := c.on(id)
	here := slices.DeleteFunc(slices.Clone(all), func(claim Claim) bool {
		return claim.Cluster.Context != from.Context || claim.App == from.App
	})
	if len(here) > 0 || slices.ContainsFunc(all, func(claim Claim) bool { return claim.App == from.App }) {
		return here
	}
	return all
}

// Doubt holds an object that leaves a place if it cannot be told whether another app wants it.
func (c Claims) Doubt(from Place, id manifest.ID) plan.Stay {
	if c.unread != nil {
		return plan.Stay{Reason: "it stays, because another app may want it: " + c.unread.Error()}
	}
	for _, f := range c.fleets {
		for _, cluster := range f.Clusters {
			for _, unseen := range cluster.Unseen {
				if f.Name != from.App && unseen.MayBe(id, cluster.Objects) {
					return plan.Stay{Reason: fmt.Sprintf("it stays, because %s, which was not decrypted, may move it to the app %s; "+
						"prune in a run that includes both", unseen.File, f.Name)}
				}
			}
		}
	}
	return plan.Stay{}
}

// OfOthers returns what other apps want on the cluster of a place.
func (c Claims) OfOthers(place Place) (ids []manifest.ID) {
	byOther := func(claim Claim) bool { return claim.Cluster.Context == place.Context && claim.App != place.App }
	for id, claims := range c.byID {
		if slices.ContainsFunc(claims, byOther) {
			ids = append(ids, id)
		}
	}
	return ids
}

// GivesUp reports whether a field manager is that of an app which is known not to want an object on a cluster any more.
func (c Claims) GivesUp(manager, context string, id manifest.ID) bool {
	for _, f := range c.fleets {
		for _, cluster := range f.Clusters {
			if cluster.Context != context || !writesAs(f, cluster, manager) {
				continue
			}
			// The objects of a cluster that could not be read for its charts are only a guess.
			mayHideIt := func(u fleet.Unseen) bool { return u.MayBe(id, cluster.Objects) }
			unsure := cluster.Err != nil || slices.ContainsFunc(cluster.Unseen, mayHideIt)
			return !unsure && !slices.ContainsFunc(c.on(id), func(claim Claim) bool { return claim.Cluster == cluster })
		}
	}
	return false
}

// writesAs reports whether a field manager is an app's. Its objects bear a former name until its own run has renamed them.
func writesAs(f *fleet.Fleet, cluster *fleet.Cluster, manager string) bool {
	is := func(id record.FederationID) bool { return id.Manager() == manager }
	return is(record.FederationID{Name: f.Name, Namespace: cluster.Namespace}) || slices.ContainsFunc(cluster.Formerly.Federations, is)
}
