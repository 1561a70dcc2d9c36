package commands

import (
	"errors"

	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// heading puts an app's name above what is printed of it, if the command is about a folder of apps.
func (c *cli) heading(many bool, app string) {
	if many {
		c.printer.Heading(app)
	}
}

// printEach prints a result for each app of a list: as one document of data, or else as text under the app's name.
func printEach[T any](c *cli, list *workspace.List, results []T, format string, text func(app *workspace.App, result T) error) error {
	c.progress.Stop()
	if format != "" && !list.Many {
		return c.printer.Data(format, results[0])
	}
	var all report.Documents[T]
	var errs []error
	for i, app := range list.Apps {
		all.Federations = append(all.Federations, report.Document[T]{Name: app.Name, Namespace: app.Namespace, Content: results[i]})
		if format == "" {
			c.heading(list.Many, app.Name)
			errs = append(errs, text(app, results[i]))
		}
	}
	if format != "" {
		return c.printer.Data(format, all)
	}
	return errors.Join(errs...)
}
