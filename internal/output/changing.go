package output

import (
	"strings"
	"sync"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// ChangingListing prints get --watch. It is safe for concurrent use.
type ChangingListing struct {
	printer *Printer
	options ListingOptions
	fleet   []string

	mu sync.Mutex
	// columns are fixed by the first rows. Their widths only grow.
	columns []string
	widths  []int
}

// ChangingListing prints the first listing of one type, and returns the way to add to it.
func (p *Printer) ChangingListing(first report.Listing, options ListingOptions) (*ChangingListing, error) {
	options.Singly = true
	c := &ChangingListing{printer: p, options: options, fleet: namesOf(first)}
	defer p.listingProblems(first, false)
	return c, c.print(first)
}

// Add prints what has changed on a cluster.
func (c *ChangingListing) Add(change report.ListedCluster) error {
	for _, warning := range change.Warnings {
		c.printer.Warning(change.Name + ": " + warning)
	}
	if len(change.Objects)+len(change.Tables) == 0 {
		return nil
	}
	return c.print(report.Listing{Clusters: []report.ListedCluster{change}})
}

func (c *ChangingListing) print(listing report.Listing) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.printer
	types, byType := tablesByType(listing)
	switch {
	case c.options.Format == formatYAML:
		p.tell(p.out, "---\n")
		return p.Data(formatYAML, listing)
	case c.options.Format == formatJSON:
		return p.Data(formatJSON, listing)
	case c.options.Format == "jsonpath":
		return p.jsonPaths(listing.Clusters, c.fleet, c.options)
	case len(types) == 0:
		return nil
	}
	var tables []clusterTable
	for _, kind := range types {
		tables = append(tables, byType[kind]...)
	}
	headed := c.columns != nil
	if !headed {
		c.columns = columnsOf(tables, c.options)
	}
	rows := joinTables(tables, c.columns, c.options, false)
	if c.options.Format == "name" {
		return p.print(p.out, rows.names())
	}
	widths := rows.columnWidths()
	for i := range min(len(widths), len(c.widths)) {
		widths[i] = max(widths[i], c.widths[i])
	}
	if c.widths = widths; headed {
		rows = rows[1:]
	}
	var text strings.Builder
	for _, cells := range rows {
		var line strings.Builder
		for i, cell := range cells {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-twwidth.Width(cell)) + gap)
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return p.print(p.out, text.String())
}
