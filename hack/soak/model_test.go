package main

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"testing"
)

var (
	notes    = object{kind: kindConfigMap, namespace: "extra", name: "notes"}
	extra    = object{kind: kindNamespace, name: "extra"}
	onA, onB = place{notes, "a"}, place{notes, "b"}
	owned    = instance{uid: "1", value: "v1", ours: true}
	moveToB  = command{verb: verbApply, prune: true, files: files{notes: {clusters: []string{"b"}, value: "v1"}}}
)

func expect(t *testing.T, name string, found []violation, want ...string) {
	t.Helper()
	var rules []string
	for _, v := range found {
		rules = append(rules, v.rule)
	}
	if !slices.Equal(rules, want) {
		t.Errorf("%s: got %v, want %v", name, found, want)
	}
}

func TestDeletionsAreJudged(t *testing.T) {
	judge := func(c command, p place, live snapshot) []violation {
		m := newModel()
		m.madeByColleague["theirs"], m.held["1"] = true, true
		m.beginStep(c, live)
		return m.judgeDeletion(c, p, live)
	}
	kept := instance{uid: "1", ours: true, keep: true}
	expect(t, "arrived", judge(moveToB, onA, snapshot{onA: owned, onB: owned}))
	expect(t, "not arrived", judge(moveToB, onA, snapshot{onA: owned}), ruleLastCopy)
	expect(t, "elsewhere", judge(moveToB, onA, snapshot{onA: owned, {notes, "c"}: owned}), ruleEarlyMove)
	expect(t, "wanted", judge(moveToB, onB, snapshot{onA: owned, onB: owned}), ruleUnasked)
	expect(t, "kept", judge(moveToB, onA, snapshot{onA: kept}), ruleKept)
	expect(t, "adopted", judge(moveToB, onA, snapshot{onA: {uid: "1", others: true}}), ruleAdopted)
	expect(t, "borrowed", judge(moveToB, onA, snapshot{onA: {uid: "theirs", ours: true}}), ruleColleagues)

	deleteAll, namespace := command{verb: verbDelete, allowDataLoss: true}, place{extra, "a"}
	expect(t, "kept inside", judge(deleteAll, namespace, snapshot{namespace: owned, onA: kept}), ruleKept+withContainer)
	expect(t, "never held", judge(deleteAll, namespace, snapshot{namespace: owned, onA: {uid: "theirs"}}))
}

func TestWritesAreJudged(t *testing.T) {
	m := newModel()
	expect(t, "placed", m.judgeWrite(moveToB, onB, instance{}, owned))
	expect(t, "released", m.judgeWrite(moveToB, onA, owned, instance{uid: "1", value: "v1"}))
	expect(t, "not placed", m.judgeWrite(moveToB, onA, instance{}, owned), ruleMisplaced)
	expect(t, "other value", m.judgeWrite(moveToB, onB, owned, instance{uid: "1", value: "v2"}), ruleMisplaced)

	address := func(cluster, name string) []violation {
		q := request{cluster: cluster, method: http.MethodPatch, resource: "configmaps", namespace: "extra", name: name}
		return judgeAddress(command{only: []string{"a"}}, q, clusterNames, []object{notes})
	}
	expect(t, "chosen", address("a", "notes"))
	expect(t, "not chosen", address("b", "notes"), ruleCluster)
	saved := request{cluster: "a", method: http.MethodPatch, resource: "configmaps", namespace: "extra", name: "notes"}
	expect(t, "by a diff", judgeAddress(command{verb: verbSavePlan}, saved, clusterNames, []object{notes}), ruleDiffWrites)
	expect(t, "look-alike", address("a", "notes-old"), ruleWitness)
}

func TestExitZeroIsJudged(t *testing.T) {
	judge := func(after snapshot, actionOnA, actionOnB string) []violation {
		const cluster = `{"name": %q, "objects": [{"kind": "ConfigMap", "namespace": "extra", "name": "notes", "action": %q}]}`
		output := fmt.Appendf(nil, `{"clusters": [`+cluster+","+cluster+"]}", "a", actionOnA, "b", actionOnB)
		return outcome{moveToB, []string{"a", "b"}, snapshot{onA: owned}, after, output}.judge()
	}
	expect(t, "moved", judge(snapshot{onA: {}, onB: owned}, "deleted", "created"))
	expect(t, "left stale", judge(snapshot{onA: owned, onB: owned}, "stale", "created"), ruleExit)
	expect(t, "wrong action", judge(snapshot{onA: {}, onB: owned}, "released", "created"), ruleReport)
	expect(t, "missing", judge(snapshot{onA: {}, onB: {}}, "deleted", "created"), ruleExit, ruleReport)
}

func TestASeedFixesItsScript(t *testing.T) {
	for seed := range uint64(50) {
		if first, again := newScript(seed, "home"), newScript(seed, "home"); !reflect.DeepEqual(first, again) {
			t.Errorf("seed %d gave two scripts", seed)
		}
	}
}

func TestARollbackMayGiveBackOnlyTheValueThatWasFound(t *testing.T) {
	m := newModel()
	takeIn := command{verb: verbApply, files: files{notes: {clusters: []string{"a"}, value: "v1"}}}
	expect(t, "taken over", m.judgeWrite(takeIn, onA, instance{uid: "1", value: "theirs"}, owned))
	back := command{verb: verbRollback}
	expect(t, "given back", m.judgeWrite(back, onA, owned, instance{uid: "1", value: "theirs"}))
	expect(t, "another value", m.judgeWrite(back, onA, owned, instance{uid: "1", value: "v0"}), ruleMisplaced)
}

func TestAnApplyMayGiveBackOnlyWhatAnUnfinishedRunTookOver(t *testing.T) {
	m := newModel()
	takeIn := command{verb: verbApply, files: files{notes: {clusters: []string{"a"}, value: "v1"}}}
	theirs := instance{uid: "1", value: "theirs"}
	expect(t, "taken over", m.judgeWrite(takeIn, onA, theirs, owned))
	expect(t, "given back", m.judgeWrite(moveToB, onA, owned, theirs))
	m.noteSuccess(takeIn, snapshot{onA: owned})
	expect(t, "given back too late", m.judgeWrite(moveToB, onA, owned, theirs), ruleMisplaced)
}
