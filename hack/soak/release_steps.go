package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A healthy release may be slow on a busy machine. One that never gets Ready uses up its time.
const (
	longTimeout  = "--timeout=30s"
	shortTimeout = "--timeout=2s"
)

func (r *releaseRound) timeout() string {
	if slices.ContainsFunc(r.files.apps, func(a app) bool { return a.defect == neverReady }) {
		return shortTimeout
	}
	return longTimeout
}

func (r *releaseRound) setFlags() []string {
	if r.tag == "" {
		return nil
	}
	return []string{"--set=tag=" + r.tag}
}

// apply returns the order that gives every cluster the files.
func (r *releaseRound) apply() order {
	o := order{verb: verbApply, prune: true, means: r.meant().after(r.files, r.tag), chosen: everySlot}
	return o.with("--yes", r.timeout()).with(r.setFlags()...)
}

// narrow makes an order mean only some clusters. flag is what tells the plugin.
func (r *releaseRound) narrow(o order, flag string, clusters ...string) order {
	o.chosen = onClusters(clusters...)
	o.means = r.meant().with(o.means, o.chosen)
	o.spared = slices.DeleteFunc(slices.Clone(clusterNames), func(cluster string) bool { return slices.Contains(clusters, cluster) })
	return o.with(flag)
}

func (r *releaseRound) onlyOn(o order, clusters ...string) order {
	return r.narrow(o, "--clusters="+strings.Join(clusters, ","), clusters...)
}

// amidFreeze gives an order a file that freezes a cluster. That may still be repaired, but is meant to stay at what it has.
func (r *releaseRound) amidFreeze(o order, cluster string) order {
	const file = "freeze.yaml"
	text := ownDocument("Freeze", "name: soak", "clusters: {names: ["+cluster+"]}", "reason: soak", "windows: [{cron: '@daily', duration: 24h}]")
	r.fail(os.WriteFile(filepath.Join(r.dir, file), []byte(text), 0o600))
	o.means = r.meant().with(o.means, onClusters(r.without(cluster)...))
	return o.with("--filename=" + file)
}

// byName makes an order go to one app, without the files.
func (r *releaseRound) byName(o order, index int) order {
	a := r.files.apps[index]
	o.address = []string{"--name=" + a.name(), "--namespace=" + a.id, "--contexts=" + strings.Join(r.files.clusters, ",")}
	return o
}

func (r *releaseRound) inWave(o order, wave string) order {
	if wave == firstWave {
		return r.narrow(o, "--wave="+wave, canaryCluster)
	}
	return r.narrow(o, "--wave="+wave, r.files.clusters[1:]...)
}

// try runs an order to its end, and holds it to its promise if it exits with 0.
func (r *releaseRound) try(o order, faults ...fault) *releaseRun {
	if o.means != nil {
		r.mean(o.means)
	}
	if o.verb == verbRollback {
		r.consult((*ledger).beginRollback)
	}
	if r.edited.Load() && (o.verb == verbApply || o.verb == verbRollback) {
		o = o.with("--force-conflicts")
	}
	run := r.start(o, faults...)
	<-run.done
	if run.met(killBefore, killAfter, cutRequest, cutAnswer, cutConnections, interrupt) {
		r.unlockAll()
	}
	if run.succeeded() && o.means != nil {
		r.consult(run.judgeSuccess)
	}
	return run
}

// succeeded reports whether the run exited with 0 while nobody else was writing.
func (run *releaseRun) succeeded() bool { return run.exit == 0 && !run.met(actEdit, actDelete) }

func (run *releaseRun) judgeSuccess(l *ledger) {
	problems := []string{l.shortfall(l.meant, run.chosen), l.unrestored(run.restores, run.chosen)}
	if run.prune {
		problems = append(problems, l.leftovers(run.chosen))
	}
	for _, problem := range problems {
		if problem != "" {
			run.round.accuse(violation{ruleExit + " of " + run.verb, problem})
		}
	}
	l.settle(run.chosen)
}

// insist runs an order that nothing excuses from succeeding.
func (r *releaseRound) insist(o order) *releaseRun {
	run := r.try(o)
	if run.exit != 0 && (o.verb != verbSavePlan || run.exit != 1) {
		_, errors, _ := strings.Cut(run.stderr.String(), "error: ")
		cause, _, _ := strings.Cut(errors, "\n")
		r.accuse(violation{"clean " + o.verb + " fails", fmt.Sprintf("%s exited with %d: %s", run.name, run.exit, cause)})
	}
	return run
}

// refuse runs an order that cannot succeed.
func (r *releaseRound) refuse(why string, o order, faults ...fault) *releaseRun {
	run := r.try(o, faults...)
	if run.exit == 0 {
		r.accuse(violation{ruleExit + " of " + o.verb, run.name + " succeeded, though " + why})
	}
	return run
}

// finish lets a fault strike an order, and has a second try finish the first.
func (r *releaseRound) finish(o order) {
	mishaps := slices.Clone(stoppers)
	if o.verb == verbApply {
		mishaps = append(mishaps, actEdit, actDelete)
	}
	if r.try(o, r.drawFaults(mishaps...)...).succeeded() {
		return
	}
	if r.chance(40) {
		r.checkStatus()
	}
	r.insist(o)
}

// stoppers are the mishaps that can end a run early.
var stoppers = []mishap{killBefore, killAfter, killAfter, interrupt, interrupt, cutRequest, cutAnswer, cutConnections}

// drawFaults returns one fault, or less often none.
func (r *releaseRound) drawFaults(mishaps ...mishap) []fault {
	switch roll := r.IntN(100); {
	case roll < 25:
		return nil
	case roll < 60:
		return []fault{{what: pick(r, mishaps...), at: objectWrite, number: 1 + r.IntN(1+r.IntN(10))}}
	}
	return []fault{{what: pick(r, mishaps...), at: anyWrite, number: 1 + r.IntN(1+r.IntN(30))}}
}

// catchUp brings every cluster to the files and to one tag, with a clean apply.
func (r *releaseRound) catchUp() {
	if r.meant().after(r.files, r.tag).tagsDiffer() {
		r.changeTag()
		r.commit()
	}
	r.insist(r.apply())
	r.tag = ""
	r.edited.Store(false)
}

// checkStatus lets status be green only if every cluster runs the files.
func (r *releaseRound) checkStatus() {
	run := r.try(order{verb: verbStatus}.with(r.setFlags()...))
	if run.exit != 0 {
		return
	}
	problem := r.shortfall(r.meant().after(r.files, r.tag))
	for _, a := range r.files.apps {
		if problem == "" && a.defect != "" {
			problem = fmt.Sprintf("%s cannot succeed: %s", a.id, a.defect)
		}
	}
	if problem != "" {
		r.complain(violation{ruleStatus, problem})
	}
}

// checkList is for an app whose failing hook may have run, and has not been undone.
func (r *releaseRound) checkList(index int) {
	run := r.try(order{verb: verbList}.with("-o=json"))
	var listing struct {
		Clusters []struct {
			Name        string
			Federations []struct{ Namespace, State string }
		}
	}
	if err := json.Unmarshal(run.stdout.Bytes(), &listing); err != nil {
		r.complain(violation{ruleReport, "the output of list is not JSON: " + err.Error()})
	}
	a := r.files.apps[index]
	for _, cluster := range listing.Clusters {
		for _, listed := range cluster.Federations {
			if listed.Namespace == a.id && strings.EqualFold(listed.State, "ready") && r.hasMetDefect(slot{index, cluster.Name}) {
				r.complain(violation{ruleList, fmt.Sprintf("%s on %s, though %s", a.id, cluster.Name, a.defect)})
			}
		}
	}
}

// hasMetDefect reports whether the hook or the Deployment that fails its release has been written to a slot.
func (r *releaseRound) hasMetDefect(at slot) (met bool) {
	a := r.files.apps[at.app]
	r.consult(func(l *ledger) {
		web := place{a.object(kindDeployment, nameWeb), at.cluster}
		switch a.defect {
		case neverReady:
			met = l.live[web].shown() == unschedulable || slices.Contains(l.had[web], unschedulable)
		default:
			met = slices.Contains(l.chart(at).started, hook{a.defect.hook(), chartValue(a.chart)})
		}
	})
	return met
}
