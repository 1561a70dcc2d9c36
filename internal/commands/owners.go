package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/inspect/owners"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (c *cli) ownersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "owners TYPE/NAME",
		Short: "Show who owns which field of an object on each cluster",
		Long: long(`
			Show who owns which field of an object on each cluster, from its managedFields.

			A field stands for everything below it, and clusters that agree are shown together.
			It only reads, and never shows a Secret's values.`),
		Example: templates.Examples(`
			# Find out who else sets fields of a Deployment
			kubectl fed owners deployment/frontend

			# See what was changed by hand
			kubectl fed owners deployment/frontend --manager kubectl-edit`),
	}
	flags := addRenderFlags(command)
	format := addOutputFlag(command)
	manager := command.Flags().String("manager", "", "Print the object cut down to this manager's fields.")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("name one object as TYPE/NAME, as in 'kubectl fed owners deployment/frontend'")
		}
		return c.owners(command.Context(), flags, format.value, args[0], *manager)
	}
	return command
}

func (c *cli) owners(ctx context.Context, flags *fleetFlags, format, object, manager string) error {
	list, err := c.open(ctx, flags, workspace.ToShow, []string{object})
	if err != nil {
		return err
	}
	results := workspace.ReadEach(list, func(app *workspace.App) report.Ownership {
		return owners.Fleet(ctx, app.Targets, flags.concurrency, manager)
	})
	err = printEach(c, list, results, format,
		func(_ *workspace.App, result report.Ownership) error { return c.printer.Owners(result, manager) })
	var all report.Ownership
	for _, result := range results {
		all.Clusters = append(all.Clusters, result.Clusters...)
	}
	if known := all.Managers(); manager != "" && len(known) > 0 && !slices.Contains(known, manager) {
		hint := spec.Suggest(manager, "managers", known)
		err = errors.Join(err, fmt.Errorf("found no field of %s that %q owns\n  %s", object, manager, hint))
	}
	return c.conclude(all.Read(), err)
}
