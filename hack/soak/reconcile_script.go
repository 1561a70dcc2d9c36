package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// totalReplicas is also the sum of the weights, so that each weight is its cluster's share.
const totalReplicas = 6

const failbackAfter = 3 * time.Second

// edition is one version of a reconciler's files.
type edition struct {
	// release is in the image and in a ConfigMap. A second ConfigMap is named for extra, so a change prunes it.
	release, extra int
	shares         [3]int
}

// event is what befalls a reconciler.
type event string

const (
	newRelease event = "release"
	newWeights event = "weights"
	newObject  event = "rename"
	drift      event = "drift"
	shortCut   event = "short cut"
	outage     event = "cut until failover"
	leaderDies event = "killed leader"
	// A short freeze ends by itself, and a long one when it leaves the files.
	shortFreeze event = "short freeze"
	longFreeze  event = "long freeze"
)

// turn is an event, which does not wait for the reconciler to finish with the one before.
type turn struct {
	event   event
	after   time.Duration
	cluster string
	files   edition
}

// plot is a round of the reconcile mode.
type plot struct {
	canary, onFailure string
	// standby is the name of the cluster in the second tier, or "". The others can then take no more than their shares.
	standby string
	first   edition
	turns   []turn
}

func newPlot(seed uint64) plot {
	random := rand.New(rand.NewPCG(seed, 0))
	cluster := func() string { return clusterNames[random.IntN(len(clusterNames))] }
	p := plot{canary: cluster(), onFailure: []string{"Stop", "Rollback"}[random.IntN(2)], standby: []string{"", cluster()}[random.IntN(2)]}
	shares := func() (drawn [3]int) {
		for given := 0; given < totalReplicas; given++ {
			// The first replicas go to one cluster each, so that only a standby has none.
			next := given
			for next >= len(drawn) || clusterNames[next] == p.standby {
				next = random.IntN(len(drawn))
			}
			drawn[next]++
		}
		return drawn
	}
	p.first = edition{1, 1, shares()}
	files := p.first
	changes := []event{newRelease, newRelease, newWeights, newWeights, newObject, shortFreeze, longFreeze}
	faults := []event{drift, shortCut, outage, outage, leaderDies}
	for range 1 + random.IntN(2) {
		for _, events := range [][]event{changes, faults} {
			chosen := events[random.IntN(len(events))]
			switch chosen {
			case newRelease:
				files.release++
			case shortFreeze, longFreeze:
				files.release++
				changes = changes[:len(changes)-2]
			case newWeights:
				files.shares = shares()
			case newObject:
				files.extra++
			}
			p.turns = append(p.turns, turn{chosen, time.Duration(random.IntN(2000)) * time.Millisecond, cluster(), files})
		}
	}
	return p
}

func (e edition) image() string { return fmt.Sprint("registry.example/web:", e.release) }

func (p plot) text(namespace string, e edition) string {
	const ours = "---\n{apiVersion: kubectl-fed.dev/v1alpha1, kind: "
	var text, shares strings.Builder
	fmt.Fprintf(&text, ours+"Federation, metadata: {name: %s, namespace: %s}, "+
		"spec: {rollout: {onFailure: %s, waves: [{name: canary, clusters: {names: [%s]}, soak: 1s}]}}}\n",
		ourName, namespace, p.onFailure, p.canary)
	for i, name := range clusterNames {
		fmt.Fprintf(&text, ours+"Cluster, metadata: {name: %s}}\n", name)
		switch p.standby {
		case "":
			fmt.Fprintf(&shares, "{clusters: {names: [%s]}, weight: %d}, ", name, e.shares[i])
		case name:
			fmt.Fprintf(&shares, "{clusters: {names: [%s]}, tier: 2}, ", name)
		default:
			fmt.Fprintf(&shares, "{clusters: {names: [%s]}, weight: %d, max: %[2]d}, ", name, e.shares[i])
		}
	}
	fmt.Fprintf(&text, ours+"Schedule, metadata: {name: web}, spec: {resources: [{kind: Deployment}], total: %d, mode: Adaptive, "+
		"rebalance: true, failoverAfter: 2s, failbackAfter: %s, shares: [%s]}}\n", totalReplicas, failbackAfter, &shares)
	fmt.Fprintf(&text, reconciledObjects, e.release, e.extra, e.image())
	return text.String()
}

// With maxUnavailable at 0, Kubernetes itself never goes below the replicas that it is given.
// minReadySeconds leaves time to see a move that does not wait.
const reconciledObjects = `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {release: "%d"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: extra-%d}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  minReadySeconds: 1
  strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 100%%}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "%s"}]
`
