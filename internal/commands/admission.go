package commands

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
)

func (a *app) admissionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "admission",
		Short: "Print Policies in a form that API servers enforce",
		Long: long(`
			Print each Policy that has resources and allow as a ValidatingAdmissionPolicy, its
			binding, and a Placement on the clusters outside allow. No cluster is contacted.

			Apply the output as a federation of its own, with the same Cluster documents. Those
			API servers then refuse the objects from any client. Do so again when the clusters change.`),
		Example: templates.Examples(`
			# Have the API servers enforce the Policies
			kubectl fed admission -f clusters.yaml --policy policy/ > admission.yaml
			kubectl fed apply --name admission -f clusters.yaml -f admission.yaml --prune`),
		Args: cobra.NoArgs,
	}
	flags, format := addFleetFlags(command), addOutputFlag(command)
	hideConnectionFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.admission(command.Context(), flags, format.value)
	}
	return command
}

func (a *app) admission(ctx context.Context, flags *fleetFlags, format string) error {
	_, request, err := a.request(flags)
	if err != nil {
		return err
	}
	if len(flags.clusters) > 0 || flags.selector != "" {
		return errors.New("admission covers the whole fleet; give --clusters or --cluster-selector to the apply that follows")
	}
	request.ClustersOnly = true
	documents, warnings, err := load.Admission(ctx, request)
	a.warn(warnings)
	if err != nil {
		return err
	}
	return a.printer.Documents(format, documents)
}
