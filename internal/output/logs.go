package output

import (
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// clusterColours leaves out red, which means a failure.
var clusterColours = []colour{cyan, green, "35", yellow, "34", "96", "92", "95", "93", "94"}

// clusterLabels returns each cluster's name, padded to the longest and in a colour of its own.
func (s stream) clusterLabels(clusters []string) map[string]string {
	width := 0
	for _, name := range clusters {
		width = max(width, twwidth.Width(escape(name)))
	}
	labels := map[string]string{}
	for i, name := range clusters {
		shown := escape(name)
		labels[name] = s.paint(clusterColours[i%len(clusterColours)], shown) + strings.Repeat(" ", width-twwidth.Width(shown))
	}
	return labels
}

// LogLines returns a function that prints a line of a log behind its cluster and its pod.
func (p *Printer) LogLines(clusters []string) func(report.LogLine) error {
	labels := p.out.clusterLabels(clusters)
	return func(line report.LogLine) error {
		return p.print(p.out, labels[line.Cluster]+" "+escape(line.Name())+" "+escapeButTabs(line.Text)+"\n")
	}
}

// escapeButTabs keeps the tabs that indent a stack trace, which can overwrite nothing.
func escapeButTabs(line string) string {
	parts := strings.Split(line, "\t")
	for i, part := range parts {
		parts[i] = escape(part)
	}
	return strings.Join(parts, "\t")
}

// Descriptions prints each description under a heading with its cluster.
func (p *Printer) Descriptions(listing report.Listing) error {
	var texts []string
	for i, cluster := range listing.Clusters {
		for _, d := range cluster.Descriptions {
			heading := p.out.paint(clusterColours[i%len(clusterColours)], "=== "+escape(cluster.Name+": "+d.Name))
			texts = append(texts, heading+"\n"+escapeLines(d.Text)+"\n")
		}
	}
	defer p.listingProblems(listing, len(texts) == 0)
	return p.print(p.out, paragraphs(texts...))
}
