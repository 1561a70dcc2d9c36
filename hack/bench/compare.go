//go:build unix

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

const (
	clustersPerTool = 3
	// repeats is how often each operation but the first apply runs in a round.
	repeats = 3

	firstApply     = "first apply"
	unchangedApply = "unchanged apply"
	newImage       = "one new image"
)

// contest is a comparison of the plugin with a rival.
type contest struct {
	rival string
	// operations are the table's rows, and turns those of one round, in order.
	operations, turns []string
	// warmUp is a folder that is applied first, and app the one that is measured.
	warmUp, app  string
	ours, theirs func(*tool) jobMaker
}

type jobMaker func(operation, app, namespace string) job

func (b *bench) againstKubectl() contest {
	operations := []string{firstApply, unchangedApply, "diff", "status"}
	if b.app == b.path("shop") {
		operations = slices.Insert(operations, 1, newImage)
	}
	return contest{
		rival: "kubectl", operations: operations, turns: slices.Concat(operations[:1], slices.Repeat(operations[1:], repeats)),
		warmUp: b.path("shop"), app: b.app, ours: b.pluginJob, theirs: b.kubectlJob,
	}
}

// tool is the plugin or its rival, with clusters of its own.
type tool struct {
	kubeconfig string
	clusters   []*testfleet.Cluster
	user       string
	job        jobMaker
}

func (b *bench) compare(match contest) error {
	costs := [2]map[string][]cost{{}, {}}
	for round := range b.rounds {
		fmt.Fprintf(os.Stderr, "round %d of %d\n", round+1, b.rounds)
		if err := b.round(match, round, costs); err != nil {
			return err
		}
	}
	fmt.Printf("%d clusters, %s a round trip. Medians, as plugin / %s:\n", clustersPerTool, b.delay, match.rival)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "OPERATION\tSPEED\tSECONDS\tREQUESTS PER CLUSTER\tCPU SECONDS\tPEAK MB")
	for _, operation := range match.operations {
		ours, theirs := median(costs[0][operation]), median(costs[1][operation])
		fmt.Fprintf(table, "%s\t%.1f×\t%.2f / %.2f\t%d / %d\t%.2f / %.2f\t%d / %d\n", operation,
			theirs.Wall.Seconds()/ours.Wall.Seconds(), ours.Wall.Seconds(), theirs.Wall.Seconds(), ours.requests, theirs.requests,
			ours.CPU.Seconds(), theirs.CPU.Seconds(), ours.megabytes(), theirs.megabytes())
	}
	return table.Flush()
}

func (b *bench) round(match contest, number int, costs [2]map[string][]cost) error {
	fleet, err := b.servers(2 * clustersPerTool)
	if err != nil {
		return err
	}
	defer fleet.Stop()
	tools := []*tool{{clusters: fleet.Clusters[:clustersPerTool]}, {clusters: fleet.Clusters[clustersPerTool:]}}
	tools[0].job, tools[1].job = match.ours(tools[0]), match.theirs(tools[1])
	for i, t := range tools {
		t.kubeconfig = b.path(fmt.Sprint("kubeconfig-", i))
		disconnect, err := b.connect(t)
		defer disconnect()
		if err != nil {
			return err
		}
		// This warms the servers, and the rival's cache of discovery and OpenAPI.
		if _, err := t.measure(match.turns[0], match.warmUp, "kube-public"); err != nil {
			return err
		}
	}
	for turn, operation := range match.turns {
		if operation == newImage {
			if err := b.write("shop/app.yaml", strings.Replace(shop(), ":1.0.0", fmt.Sprint(":1.1.", turn), 1)); err != nil {
				return err
			}
		}
		for offset := range tools {
			i := (number + turn + offset) % len(tools)
			c, err := tools[i].measure(operation, match.app, "default")
			if err != nil {
				return err
			}
			costs[i][operation] = append(costs[i][operation], c)
		}
	}
	return nil
}

// connect writes a kubeconfig that leads to a tool's clusters through the delay.
func (b *bench) connect(t *tool) (disconnect func(), _ error) {
	var contexts []testfleet.Context
	var lines []*testfleet.DelayLine
	disconnect = func() {
		for _, line := range lines {
			line.Close()
		}
	}
	for i, cluster := range t.clusters {
		user := cluster.NewAdmin()
		config := user.Config
		if i == 0 {
			t.user = user.Name
		}
		if b.delay > 0 {
			line, err := testfleet.NewDelayLine(config, b.delay)
			if err != nil {
				return disconnect, err
			}
			lines, config = append(lines, line), line.Config
		}
		contexts = append(contexts, testfleet.Context{Name: cluster.Name, Config: config})
	}
	return disconnect, testfleet.WriteKubeconfig(t.kubeconfig, contexts...)
}

func (t *tool) measure(operation, app, namespace string) (cost, error) {
	before, err := t.clusters[0].Requests(t.user)
	if err != nil {
		return cost{}, err
	}
	c, err := measure(t.job(operation, app, namespace))
	if err != nil {
		return cost{}, err
	}
	after, err := t.clusters[0].Requests(t.user)
	c.requests = len(after) - len(before)
	return c, err
}

func verbOf(operation string) string {
	if operation == "diff" || operation == "status" {
		return operation
	}
	return "apply"
}

func (b *bench) pluginJob(t *tool) jobMaker {
	return func(operation, app, namespace string) job {
		command := []string{b.plugin, verbOf(operation), "-R", "-f", app, "--name", "bench", "-n", namespace, "--contexts", "*"}
		return job{Kubeconfig: t.kubeconfig, Commands: [][]string{command}}
	}
}

func (b *bench) kubectlJob(t *tool) jobMaker {
	return func(operation, app, namespace string) job {
		j := job{Kubeconfig: t.kubeconfig}
		words := map[string][]string{"apply": {"apply", "--server-side"}, "diff": {"diff", "--server-side"}, "status": {"get"}}[verbOf(operation)]
		switch operation {
		case firstApply:
			// kubectl does not wait for Namespaces and CRDs, so some apps need it twice.
			j.Tries = 3
		case "diff":
			j.Accept = 1
		}
		if namespace != "default" {
			words = append(words, "-n", namespace)
		}
		for _, cluster := range t.clusters {
			kubectl := []string{b.kubectl, "--context", cluster.Name, "--cache-dir", b.path("cache")}
			j.Commands = append(j.Commands, slices.Concat(kubectl, words, []string{"-R", "-f", app}))
		}
		return j
	}
}
