package output

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Probes prints a row for each cluster, then why any could not be reached.
func (p *Printer) Probes(probes []report.Probe) error {
	t := table{{"NAME", "CONTEXT", "NAMESPACE", "STATUS", "VERSION", "LATENCY", "LABELS"}}
	var failures findings[string]
	for _, probe := range probes {
		status, latency := p.out.paint(red, "Unreachable"), none
		if probe.Reachable {
			status, latency = p.out.paint(green, "Reachable"), "<1ms"
			if probe.LatencyMillis > 0 {
				latency = fmt.Sprintf("%dms", probe.LatencyMillis)
			}
		}
		if probe.Error != "" {
			failures.add(probe.Error, probe.Name)
		}
		t = append(t, []string{
			escape(probe.Name), escape(probe.Context), cmp.Or(escape(probe.Namespace), none), status,
			cmp.Or(escape(probe.Version), none), latency, escape(labels.FormatLabels(probe.Labels)),
		})
	}
	overview, err := p.out.layOut(t)
	if err != nil {
		return err
	}
	var rows [][]string
	for failure, clusters := range failures.all(len(probes)) {
		rows = append(rows, []string{clusters, escapeLines(failure)})
	}
	return p.print(p.out, paragraphs(overview, p.out.list(rows)))
}

// Capabilities prints a YAML document for each cluster, indented to go under a
// Cluster's spec. A cluster that could not be read gets an error in its place.
func (p *Printer) Capabilities(probes []report.Probe) error {
	var documents []string
	for _, probe := range probes {
		if probe.Error != "" {
			p.Error(fmt.Errorf("cluster %s: %s", probe.Name, probe.Error))
			continue
		}
		document := "  # Cluster " + escape(probe.Name) + "\n"
		for _, field := range []map[string]any{{"kubeVersion": probe.KubeVersion}, {"apiVersions": probe.APIVersions}} {
			text, err := yamlByJSONNames(field)
			if err != nil {
				return err
			}
			for line := range strings.Lines(string(text)) {
				document += "  " + line
			}
		}
		documents = append(documents, document)
	}
	return p.print(p.out, strings.Join(documents, "---\n"))
}
