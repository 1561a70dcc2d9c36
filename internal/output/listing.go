package output

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// ListingOptions say how get's result is shown.
type ListingOptions struct {
	// Format is "", "wide", "name", "json", "yaml", "custom-columns" or "jsonpath".
	Format     string
	Namespaces bool
	// LabelColumns each get a column, and ShowLabels adds one with all labels.
	LabelColumns []string
	ShowLabels   bool
	// JSONPath is given a List of each cluster's objects, or with Singly each object.
	JSONPath string
	Singly   bool
}

// CheckJSONPath says what is wrong with a template, before any cluster is asked.
func CheckJSONPath(template string) error {
	_, err := printers.NewJSONPathPrinter(template)
	return err
}

// Listing prints a table for each type, with a CLUSTER column in front of the
// servers' own. What clusters lack or could not answer goes to standard error.
func (p *Printer) Listing(listing report.Listing, options ListingOptions) error {
	types, byType := tablesByType(listing)
	switch options.Format {
	case formatJSON, formatYAML:
		defer p.listingProblems(listing, false)
		return p.Data(options.Format, listing)
	case "jsonpath":
		defer p.listingProblems(listing, false)
		return p.jsonPaths(listing.Clusters, namesOf(listing), options)
	}
	defer p.listingProblems(listing, len(types) == 0)
	var texts []string
	for _, kind := range types {
		joined := joinTables(byType[kind], columnsOf(byType[kind], options), options, len(types) > 1)
		if options.Format == "name" {
			texts = append(texts, joined.names())
			continue
		}
		text, err := joined.render()
		if err != nil {
			return err
		}
		texts = append(texts, text)
	}
	if options.Format == "name" {
		return p.print(p.out, strings.Join(texts, ""))
	}
	return p.print(p.out, paragraphs(texts...))
}

func (p *Printer) listingProblems(listing report.Listing, empty bool) {
	var fleet report.Fleet
	for _, cluster := range listing.Clusters {
		fleet.Clusters = append(fleet.Clusters, report.Cluster{Name: cluster.Name, Error: cluster.Error, Warnings: cluster.Warnings})
	}
	if empty && fleet.All(func(c report.Cluster) bool { return c.Error == "" && c.Warnings == nil }) {
		p.Note("No resources found.")
	}
	p.tell(p.err, p.err.clusterWarnings(fleet)+p.err.failures(fleet, nil))
}

func namesOf(listing report.Listing) (names []string) {
	for _, cluster := range listing.Clusters {
		names = append(names, cluster.Name)
	}
	return names
}

type clusterTable struct {
	cluster string
	report.Table
}

func tablesByType(listing report.Listing) (types []string, _ map[string][]clusterTable) {
	byType := map[string][]clusterTable{}
	for _, cluster := range listing.Clusters {
		for _, t := range cluster.Tables {
			if len(t.Rows) == 0 {
				continue
			}
			if byType[t.Type] == nil {
				types = append(types, t.Type)
			}
			byType[t.Type] = append(byType[t.Type], clusterTable{cluster.Name, t})
		}
	}
	return types, byType
}

// columnsOf joins columns by name, since servers of different versions have different ones.
func columnsOf(tables []clusterTable, options ListingOptions) (columns []string) {
	for _, t := range tables {
		for _, column := range t.Columns {
			if (!column.Wide || options.Format == "wide") && !slices.Contains(columns, column.Name) {
				columns = append(columns, column.Name)
			}
		}
	}
	return columns
}

func joinTables(tables []clusterTable, columns []string, options ListingOptions, withType bool) table {
	withNamespace := options.Namespaces && options.Format != "custom-columns" && tables[0].Rows[0].Namespace != ""
	lead := func(cluster, namespace string) []string {
		if withNamespace {
			return []string{cluster, namespace}
		}
		return []string{cluster}
	}
	header := append(lead("CLUSTER", "NAMESPACE"), columns...)
	for _, key := range options.LabelColumns {
		header = append(header, strings.ToUpper(path.Base(key)))
	}
	if options.ShowLabels {
		header = append(header, "LABELS")
	}
	var rows []report.Row
	for _, t := range tables {
		for _, row := range t.Rows {
			row.Cells = append(lead(t.cluster, row.Namespace), cellsOf(t.Table, row, columns, options, withType)...)
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b report.Row) int { return cmp.Compare(a.Rank, b.Rank) })
	joined := table{header}
	for _, row := range rows {
		joined = append(joined, row.Cells)
	}
	for _, cells := range joined {
		for i, cell := range cells {
			cells[i] = escape(cell)
		}
	}
	return joined
}

func cellsOf(t report.Table, row report.Row, columns []string, options ListingOptions, withType bool) (cells []string) {
	switch options.Format {
	case "name":
		return []string{t.Type + "/" + row.Name}
	case "custom-columns":
		return row.Cells
	}
	for _, name := range columns {
		cell := ""
		if i := slices.IndexFunc(t.Columns, func(c report.Column) bool { return c.Name == name }); i >= 0 {
			cell = row.Cells[i]
		}
		if name == "NAME" && withType {
			cell = t.Type + "/" + cell
		}
		cells = append(cells, cmp.Or(cell, "<none>"))
	}
	set := (&unstructured.Unstructured{Object: row.Object}).GetLabels()
	for _, key := range options.LabelColumns {
		cells = append(cells, set[key])
	}
	if options.ShowLabels {
		cells = append(cells, labels.FormatLabels(set))
	}
	return cells
}

// names is the rows with no header and no padding.
func (t table) names() string {
	var text strings.Builder
	for _, cells := range t[1:] {
		text.WriteString(strings.Join(cells, " ") + "\n")
	}
	return text.String()
}
