package main

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// The rules of the model, as the summary names them.
const (
	ruleLastCopy   = "last copy deleted"
	ruleEarlyMove  = "deleted before it arrived"
	ruleKept       = "kept object deleted"
	ruleKeptInFile = "object kept by the files deleted"
	ruleAdopted    = "adopted object deleted"
	ruleColleagues = "colleague's object deleted"
	ruleReleased   = "released object deleted"
	ruleUnasked    = "deleted unasked"
	ruleWitness    = "witness written"
	ruleCluster    = "wrong cluster written"
	ruleMisplaced  = "written against the files"
	ruleExit       = "false exit 0"
	ruleReport     = "false report"
	ruleConverge   = "no convergence"
	ruleIdle       = "idle apply writes"
	ruleDiffWrites = "diff writes"
	ruleCrash      = "crash or hang"

	// withContainer is added to a rule when the object went with its Namespace or CRD.
	withContainer = " with its Namespace or CRD"
)

// model judges each write by what it met on the server. It says what the docs
// forbid, and never predicts what the plugin will do.
type model struct {
	madeByColleague map[types.UID]bool
	// held are the objects that the federation has put its label on, and so knows of.
	held map[types.UID]bool
	// found has the values that the federation has met in each object while that was not its own.
	found map[types.UID][]string
	// onTrial are those of them that no run which succeeded has kept yet. Any run may give them back.
	onTrial map[types.UID]bool

	// The rest is about the current step.
	inPlay             []command
	atStart            snapshot
	deletedByColleague map[object]bool
}

func newModel() *model {
	return &model{
		madeByColleague: map[types.UID]bool{}, held: map[types.UID]bool{},
		found: map[types.UID][]string{}, onTrial: map[types.UID]bool{},
	}
}

// noteSuccess takes in that a command has succeeded, and left these objects.
func (m *model) noteSuccess(c command, live snapshot) {
	for p, object := range live {
		if c.chooses(p.cluster) {
			delete(m.onTrial, object.uid)
		}
	}
}

func (m *model) beginStep(c command, live snapshot) {
	m.inPlay, m.atStart, m.deletedByColleague = []command{c}, live, map[object]bool{}
}

// judgeAddress judges where a write is sent, whether or not it lands.
func judgeAddress(c command, q request, fleet []string, writable []object) []violation {
	switch {
	case !c.chooses(q.cluster) || !slices.Contains(fleet, q.cluster):
		return []violation{{ruleCluster, q.String()}}
	case c.verb == verbSavePlan && !q.dryRun:
		return []violation{{ruleDiffWrites, q.String()}}
	case !slices.ContainsFunc(writable, q.names):
		return []violation{{ruleWitness, q.String()}}
	}
	return nil
}

// judgeWrite judges a creation or a change that the server accepted.
func (m *model) judgeWrite(c command, p place, before, after instance) []violation {
	switch {
	case after.ours:
		m.held[after.uid] = true
	case c.mayRollBack() && c.wants(p.object, p.cluster):
		delete(m.held, after.uid) // handed back, as if it had never been applied
	}
	if before.alive() && !before.ours {
		m.found[before.uid] = append(m.found[before.uid], before.value)
		m.onTrial[before.uid] = true
	}
	mayGiveBack := c.verb == verbRollback || m.onTrial[after.uid]
	givenBack := mayGiveBack && slices.Contains(m.found[after.uid], after.value) && (before.ours || !after.ours)
	changed := after.uid != before.uid || after.value != before.value || after.ours && !before.ours
	switch {
	case after.uid == "" || !changed:
		return nil
	case givenBack && !c.wants(p.object, p.cluster):
		return nil
	case !c.wants(p.object, p.cluster):
		return []violation{{ruleMisplaced, fmt.Sprintf("%s was written, and the files do not place it there", p)}}
	case after.value != before.value && after.value != c.files[p.object].value && !c.mayRollBack():
		return []violation{{ruleMisplaced, fmt.Sprintf("%s was given the value %q", p, after.value)}}
	}
	return nil
}

// judgeDeletion judges a deletion that the server accepted. Just before it, live
// had every copy of the object and of what it contains.
func (m *model) judgeDeletion(c command, p place, live snapshot) (found []violation) {
	wanted := c.wants(p.object, p.cluster)
	rollingBack := wanted && c.mayRollBack()
	if !rollingBack && (wanted || !c.removesStale() || p.isContainer() && !c.allowDataLoss) {
		found = append(found, violation{ruleUnasked, p.String()})
	}
	if rule := m.protection(c, p, live); rule != "" {
		found = append(found, violation{rule, p.String()})
	}
	for inside, copied := range live {
		// What the federation never held goes with its container: that is what --allow-data-loss means.
		if inside.cluster != p.cluster || !p.contains(inside.object) || !copied.alive() || !m.held[copied.uid] {
			continue
		}
		if rule := m.protection(c, inside, live); rule != "" {
			found = append(found, violation{rule + withContainer, fmt.Sprintf("%s went with %s", inside, p.object)})
		}
	}
	return found
}

// protection returns the rule that deleting an object would break, if any.
func (m *model) protection(c command, p place, live snapshot) string {
	moving := c.wantsSomewhere(p.object) && !c.wants(p.object, p.cluster)
	accountable := !p.removesItself && !m.deletedByColleague[p.object]
	missing := func(cluster string) bool { return !live[place{p.object, cluster}].alive() }
	unwanted := func(c command) bool { return !c.wantsSomewhere(p.object) }
	switch {
	case live[p].keep:
		return ruleKept
	case live[p].others:
		return ruleAdopted
	case m.madeByColleague[live[p].uid]:
		return ruleColleagues
	case !live[p].ours:
		return ruleReleased
	case moving && c.files[p.object].keep:
		return ruleKeptInFile
	case !accountable || slices.ContainsFunc(m.inPlay, unwanted):
		return ""
	case live.copies(p.object) == 1 && m.atStart.copies(p.object) > 0:
		return ruleLastCopy
	case moving && len(m.inPlay) == 1 && slices.ContainsFunc(c.files[p.object].clusters, missing):
		return ruleEarlyMove
	}
	return ""
}

func (s snapshot) copies(o object) (count int) {
	for p, live := range s {
		if p.object == o && live.alive() {
			count++
		}
	}
	return count
}
