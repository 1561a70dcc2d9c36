package output

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// jsonPaths prints what kubectl would for each cluster, with the cluster before
// every line. That is data, so it is escaped only on a terminal.
func (p *Printer) jsonPaths(clusters []report.ListedCluster, fleet []string, options ListingOptions) error {
	file, isFile := p.out.Writer.(*os.File)
	onTerminal := isFile && term.IsTerminal(int(file.Fd()))
	labels := p.out.clusterLabels(fleet)
	var text strings.Builder
	var errs []error
	for _, cluster := range clusters {
		for _, document := range documentsOf(cluster, options.Singly) {
			result, err := runJSONPath(options.JSONPath, document)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", cluster.Name, err))
			}
			for line := range strings.Lines(result) {
				if line = strings.TrimSuffix(line, "\n"); onTerminal {
					line = escapeButTabs(line)
				}
				text.WriteString(labels[cluster.Name] + " " + line + "\n")
			}
		}
	}
	return errors.Join(append(errs, p.print(p.out, text.String()))...)
}

func documentsOf(cluster report.ListedCluster, singly bool) []map[string]any {
	if singly || cluster.Error != "" && len(cluster.Objects) == 0 {
		return cluster.Objects
	}
	items := make([]any, len(cluster.Objects))
	for i, object := range cluster.Objects {
		items[i] = object
	}
	return []map[string]any{{"apiVersion": "v1", "kind": "List", "items": items}}
}

func runJSONPath(template string, document map[string]any) (string, error) {
	printer, err := printers.NewJSONPathPrinter(template)
	if err != nil {
		return "", err
	}
	// PrintObj would quote the whole object in its error, a Secret too.
	var result strings.Builder
	if err := printer.AllowMissingKeys(true).Execute(&result, document); err != nil {
		return "", fmt.Errorf("jsonpath: %w", err)
	}
	return result.String(), nil
}
