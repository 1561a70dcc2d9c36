package main

import (
	"fmt"
	"slices"
)

func (r *releaseRound) playInstall() {
	r.tell("the clusters are %v, waves: %t, onFailure Rollback: %t", r.files.clusters, r.files.waves, r.files.undoes)
	for _, a := range r.files.apps {
		r.tell("%s: chart: %t, staged: %t, encrypted: %t, depends on %q", a.id, a.chart > 0, a.staged, a.encrypted, a.dependsOn)
	}
	r.createCommonNamespace()
	if r.chance(70) {
		r.changeTag()
	}
	r.commit()
	r.finish(r.apply())
	r.tag = ""
}

// playEnd checks that a fleet which runs the files is green and left alone, and sometimes deletes the apps.
func (r *releaseRound) playEnd() {
	if writes := r.insist(r.apply()).writes.Load(); writes > 0 {
		r.accuse(violation{ruleIdle, fmt.Sprintf("the second clean apply sent %d writes", writes)})
	}
	r.insist(order{verb: verbStatus}.with("--wait", longTimeout))
	if r.chance(70) {
		return
	}
	r.insist(order{verb: verbDelete}.with("--yes", longTimeout))
	r.consult(func(l *ledger) {
		if problem := l.undeleted(); problem != "" {
			r.accuse(violation{ruleExit + " of " + verbDelete, problem})
		}
	})
}

// playRelease ships a change in one run or wave by wave, from the files or from a saved plan.
func (r *releaseRound) playRelease() {
	r.change()
	byWave := r.files.waves && r.chance(60)
	planned := r.chance(50)
	last := r.apply()
	if byWave {
		last = r.inWave(last, lastWave)
	}
	if planned {
		flags := slices.DeleteFunc(slices.Clone(last.flags), func(flag string) bool { return flag == "--yes" || flag == longTimeout })
		r.insist(order{verb: verbSavePlan, prune: true, flags: flags})
		last.verb = verbApplyPlan
		last.flags = []string{longTimeout}
	}
	if byWave {
		r.finish(r.inWave(r.apply(), firstWave))
		last.means = r.apply().means
	}
	r.finish(last)
	r.tag = ""
}

// playMissedRelease keeps a release from one cluster, which must show as behind and then catch up.
func (r *releaseRound) playMissedRelease() {
	if r.chance(40) {
		r.changeTag()
		r.commit()
	} else {
		r.change()
	}
	r.miss()
	r.tag = ""
	r.checkStatus()
	if r.chance(35) {
		r.startReconciler()
		r.awaitReconciler()
		return
	}
	r.finish(r.apply())
}

// miss applies the files while one cluster is down, suspended, frozen or not chosen.
func (r *releaseRound) miss() {
	cluster := r.drawLateCluster()
	switch roll := r.IntN(100); {
	case roll < 35:
		r.whileDown(cluster, func() { r.refuse(cluster+" is down", r.apply()) })
	case roll < 55:
		r.whileSuspended(cluster, func() { r.refuse(cluster+" is suspended", r.apply()) })
	case roll < 75:
		r.missInFreeze(cluster)
	case r.files.waves:
		r.insist(r.inWave(r.apply(), firstWave))
	default:
		r.insist(r.onlyOn(r.apply(), r.without(cluster)...))
	}
}

func (r *releaseRound) missInFreeze(cluster string) {
	whole := r.apply()
	release := r.amidFreeze(whole, cluster)
	if r.refuse(cluster+" is frozen", release, r.drawFaults(stoppers...)...).met(stoppers...) {
		r.refuse(cluster+" is frozen", release)
	}
	// A variable that the run set is meant for the frozen cluster too, once the window has closed.
	r.mean(whole.means)
}

// playFailedRelease ships a release that cannot succeed, and gets out of it.
func (r *releaseRound) playFailedRelease() {
	before := r.mark()
	index := r.drawApp()
	switch roll := r.IntN(100); {
	case roll < 45:
		r.takeOver(index)
	case roll < 60:
		r.handOver(index)
	}
	r.spoil(index)
	r.commit()
	defect := r.files.apps[index].defect
	release := r.apply().with("--wait")
	release.prune = r.chance(50)
	byWave := r.files.waves && r.chance(40)
	if byWave {
		release = r.inWave(release, firstWave)
	}
	cutShort := r.refuse(string(defect), release, r.drawFaults(stoppers...)...).met(stoppers...)
	if cutShort && r.chance(70) {
		r.refuse(string(defect), release)
		cutShort = false
	}
	undone := r.files.undoes && !cutShort
	r.checkStatus()
	if defect != neverReady && !r.files.undoes {
		r.checkList(index)
	}
	if byWave {
		r.refuse("the canary has failed", r.inWave(r.apply(), lastWave))
	}
	switch {
	case undone && r.chance(60):
		r.revert(before.files)
	case !undone && r.shows(before) && r.chance(70):
		r.leaveRollback(before, r.goBack(before, r.rollback(before)))
	default:
		r.mend()
		r.finish(r.apply())
	}
}

func (r *releaseRound) playRename() {
	index := r.IntN(len(r.files.apps))
	a := &r.files.apps[index]
	a.renames++
	r.noteChange("name", "%s is now %s", a.id, a.name())
	if r.chance(40) {
		r.changeApp(index)
	}
	r.commit()
	if r.chance(50) {
		// A rename lasts longer than most faults wait. Its carry-over ends with the deletion of the old record.
		late := fault{what: killAfter, at: anyWrite, number: 1 + r.IntN(20*len(r.files.clusters))}
		carriedOver := fault{what: killAfter, at: deletion, number: 1 + r.IntN(len(r.files.clusters))}
		r.try(r.apply(), pick(r, late, carriedOver))
	}
	r.finish(r.apply())
}

// playNewCluster has a cluster come without a record: it joins, is rebuilt, or loses the record. It must get the fleet's tag.
func (r *releaseRound) playNewCluster() {
	cluster := r.drawLateCluster()
	index := r.IntN(len(r.files.apps))
	switch {
	case len(r.files.clusters) < len(clusterNames) && r.chance(70):
		r.playJoin()
	case len(r.files.clusters) == len(clusterNames) && !r.files.waves && r.chance(30):
		r.playRebuildAmidTags()
	case r.chance(40):
		a := r.files.apps[index]
		r.tell("the record of %s is deleted on %s", a.id, cluster)
		r.fail(r.remove(r.ctx, place{federation{name: a.name(), namespace: a.id}.record(), cluster}))
		r.applyToNewcomer()
	default:
		r.rebuild(cluster)
		r.checkStatus()
		r.applyToNewcomer()
	}
}

func (r *releaseRound) rebuild(cluster string) {
	r.tell("%s is rebuilt", cluster)
	r.emptyCluster(cluster)
}

// applyToNewcomer allows a cluster that is alone in its wave to ask for --set.
func (r *releaseRound) applyToNewcomer() {
	if r.files.waves && len(r.files.clusters) == 2 {
		if r.try(r.apply()).exit == 0 {
			return
		}
		r.changeTag()
		r.commit()
	}
	r.finish(r.apply())
}

// playJoin adds a cluster. A rollback of that release leaves it as it is, since it has nothing earlier.
func (r *releaseRound) playJoin() {
	before := r.mark()
	r.files.clusters = clusterNames
	r.noteChange("fleet", "%s joins", clusterNames[2])
	if r.chance(50) {
		r.commit()
		r.finish(r.apply())
		return
	}
	r.changeApp(r.drawApp())
	r.commit()
	r.insist(r.apply())
	back := r.rollback(before)
	back.means = r.meant().with(before.state, everySlot)
	r.insist(back)
}

// playRebuildAmidTags rebuilds a cluster whose neighbours disagree on the tag, so that only --set can tell.
func (r *releaseRound) playRebuildAmidTags() {
	r.changeTag()
	r.commit()
	r.insist(r.onlyOn(r.apply(), clusterNames[0]))
	r.tag = ""
	lost := clusterNames[2]
	r.rebuild(lost)
	guess := r.apply()
	for at, d := range guess.means {
		if at.cluster == lost && d.tagged {
			d.tag = "(none without --set)"
			guess.means[at] = d
		}
	}
	r.refuse("the clusters disagree on the tag", guess)
}

// playFullQuota releases and rolls back in a namespace where old revisions have all the room for Secrets.
func (r *releaseRound) playFullQuota() {
	index := r.drawApp()
	// Three revisions leave room for a new Secret, the new revision and the one before it.
	for range 2 {
		r.changePassword(index)
		r.commit()
		r.insist(r.apply())
	}
	quota := r.fillQuota(r.files.apps[index], pick(r, r.files.clusters...))
	before := r.mark()
	r.changeExtra(index)
	r.commit()
	r.insist(r.apply())
	if r.chance(60) {
		r.insist(r.rollback(before))
	}
	r.fail(r.remove(r.ctx, quota))
}

// playColleague has someone work with kubectl between two runs.
func (r *releaseRound) playColleague() {
	index := r.drawApp()
	cluster := pick(r, r.files.clusters...)
	if r.chance(65) {
		r.disturb(index, cluster)
		r.checkStatus()
		r.finish(r.apply())
		return
	}
	// A field that was set by hand goes into the files, and later out of them.
	r.kubectlSets(place{r.files.apps[index].object(kindConfigMap, nameTuning), cluster}, "high")
	r.edited.Store(false)
	for _, value := range []string{"high", ""} {
		r.tune(index, value, false)
		r.commit()
		r.insist(r.apply())
	}
}

func (r *releaseRound) tune(index int, value string, ignore bool) {
	a := &r.files.apps[index]
	a.tuning = value
	a.ignoresTuning = ignore
	r.noteChange("tuning", "%s gets %q, ignored: %t", a.id, value, ignore)
}

// disturb edits or deletes one of an app's objects.
func (r *releaseRound) disturb(index int, cluster string) {
	a := r.files.apps[index]
	objects := []object{a.object(kindConfigMap, nameSettings), a.object(kindConfigMap, nameTag), a.object(kindSecret, namePassword)}
	if a.chart > 0 {
		objects = append(objects, a.object(kindSecret, nameRandom), a.object(kindConfigMap, nameChart))
	}
	r.colleagueActs(pick(r, actEdit, actDelete), place{pick(r, objects...), cluster})
}
