//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

const (
	chartClusters = 1000
	// helmRounds is how often helm runs on every core. A run for each cluster would take minutes.
	helmRounds = 20
)

// podinfo returns the chart's folder. Without a corpus it returns "", and says what is skipped.
func podinfo(skipped string) (string, error) {
	corpus := os.Getenv("FED_CORPUS")
	if corpus == "" {
		fmt.Fprintln(os.Stderr, skipped, "is skipped: set FED_CORPUS to a folder that holds charts/podinfo")
		return "", nil
	}
	return filepath.Abs(filepath.Join(corpus, "charts", "podinfo"))
}

// chart renders podinfo's chart with different values for each cluster, with the plugin and with helm.
func (s *scaler) chart() {
	chart, err := podinfo("the chart")
	if s.err = cmp.Or(s.err, err); s.err != nil || chart == "" {
		return
	}
	var text strings.Builder
	fmt.Fprintf(&text, ownKind+"Federation, metadata: {name: podinfo}, spec: {sources: [{helm: {chart: %q, valuesFiles: [%q]}}]}}\n",
		chart, "values/${cluster.name}.yaml")
	var values []string
	for i := range chartClusters {
		fmt.Fprintf(&text, ownKind+"Cluster, metadata: {name: c%d}}\n", i)
		values = append(values, s.file(fmt.Sprintf("values/c%d.yaml", i), fmt.Sprintf("replicaCount: %d\nui: {message: from c%d}\n", 1+i%5, i)))
	}
	s.fed(fmt.Sprintf("render a chart, %d clusters", chartClusters), "render", "-f", s.file("chart.yaml", text.String()))
	if s.err == nil {
		s.err = s.helmTemplate(chart, values)
	}
}

// helmTemplate times helm on a sample of the values files, and scales that up to all of them.
func (s *scaler) helmTemplate(chart string, values []string) error {
	helm, err := testfleet.Tool("helm")
	if err != nil {
		return err
	}
	var total cost
	runs := 0
	for range helmRounds {
		round := job{Kubeconfig: s.kubeconfig}
		for range runtime.GOMAXPROCS(0) {
			round.Commands = append(round.Commands, []string{helm, "template", "podinfo", chart, "--values", values[runs%len(values)]})
			runs++
		}
		c, err := measure(round)
		if err != nil {
			return err
		}
		total.Wall, total.CPU, total.Memory = total.Wall+c.Wall, total.CPU+c.CPU, max(total.Memory, c.Memory)
	}
	forAll := func(sample time.Duration) time.Duration {
		return sample * time.Duration(len(values)) / time.Duration(runs)
	}
	total.Wall, total.CPU = forAll(total.Wall), forAll(total.CPU)
	s.row(fmt.Sprintf("helm template for each, scaled up from %d runs", runs), total)
	return nil
}
