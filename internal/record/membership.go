package record

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Membership is what every record says of the other clusters, so that one that
// leaves the files does not go unnoticed. It is nil where the files declare none.
type Membership struct {
	// Declared are the clusters in the files, and Occupied those that get objects.
	Declared, Occupied sets.Set[string]
	// Forget are departed clusters that the user no longer wants to hear of.
	Forget sets.Set[string]

	// renamed has today's name for each former one.
	renamed map[string]string
	// occupied is Occupied in order, for the records of all clusters to share.
	occupied []string
	sort     sync.Once
}

// Rename notes the former names of a cluster, which have therefore not left the files.
func (m *Membership) Rename(former []string, name string) {
	if m.renamed == nil {
		m.renamed = map[string]string{}
	}
	for _, was := range former {
		m.renamed[was] = name
	}
}

// Next returns a copy of a stored record, brought up to date for a cluster's name and the fleet.
// The membership must not change after the first call.
func (m *Membership) Next(stored *Record, cluster string) *Record {
	next := stored.Clone()
	if m != nil {
		next.Fleet = m.fleetAfter(next)
	}
	next.Cluster = cluster
	return next
}

// fleetAfter returns the occupied clusters, and those on record that may still run objects.
func (m *Membership) fleetAfter(stored *Record) []string {
	if m.listsOnlyOccupied(stored) {
		return m.occupied
	}
	others := sets.New[string]()
	for _, name := range stored.Fleet {
		name = cmp.Or(m.renamed[name], name)
		if m.Occupied.Has(name) || m.Forget.Has(name) || name == stored.Cluster && !m.Declared.Has(name) {
			continue
		}
		others.Insert(name)
	}
	if len(others) == 0 {
		return m.occupied
	}
	return sets.List(others.Insert(m.occupied...))
}

// listsOnlyOccupied is the common case, and far quicker to tell than by looking each name up.
func (m *Membership) listsOnlyOccupied(r *Record) bool {
	m.sort.Do(func() { m.occupied = sets.List(m.Occupied) })
	return slices.Equal(r.Fleet, m.occupied)
}

// Departures returns a warning for each cluster on record that has left the files.
func (m *Membership) Departures(r *Record) (warnings []string) {
	if m == nil || m.listsOnlyOccupied(r) {
		return nil
	}
	for _, name := range r.Fleet {
		if !m.Declared.Has(name) {
			warnings = append(warnings, fmt.Sprintf("cluster %[1]q has left the files, and objects may still run there\n"+
				"to clean it up, put its Cluster back for 'kubectl fed delete --clusters %[1]s'\n"+
				"after that, or to leave it as it is, apply with --forget %[1]s", name))
		}
	}
	return warnings
}
