package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/inspect/owners"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

type ownersFlags struct {
	fleet   *fleetFlags
	output  *choice
	manager string
}

func (a *app) ownersCommand() *cobra.Command {
	var flags ownersFlags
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
		RunE: func(command *cobra.Command, args []string) error { return a.owners(command.Context(), flags, args) },
	}
	flags.fleet, flags.output = addFleetFlags(command), addOutputFlag(command)
	flags.fleet.readOnly, flags.fleet.online = true, true
	command.Flags().StringVar(&flags.manager, "manager", "", "Print the object cut down to this manager's fields.")
	return command
}

func (a *app) owners(ctx context.Context, flags ownersFlags, args []string) error {
	if len(args) != 1 {
		return errors.New("name one object as TYPE/NAME, as in 'kubectl fed owners deployment/frontend'")
	}
	f, targets, err := a.open(ctx, flags.fleet, args)
	if err != nil {
		return err
	}
	result := owners.Fleet(ctx, targets, flags.fleet.concurrency, flags.manager)
	f.progress.Stop()

	if flags.output.value != "" {
		err = a.printer.Data(flags.output.value, result)
	} else {
		err = a.printer.Owners(result, flags.manager)
	}
	if known := result.Managers(); flags.manager != "" && len(known) > 0 && !slices.Contains(known, flags.manager) {
		err = errors.Join(err, fmt.Errorf("found no field of %s that %q owns\n  %s", args[0], flags.manager, spec.Suggest(flags.manager, "managers", known)))
	}
	return a.conclude(result.Read(), err)
}
