package commands

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
)

func (c *cli) admissionCommand() *cobra.Command {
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
	flags := addFileFlags(command)
	flags.addFolderFlags()
	flags.addPolicyFlag()
	format := addOutputFlag(command)
	hideConnectionFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if name := firstGiven(command, "name", "namespace"); name != "" {
			return fmt.Errorf("--%s has no effect here, since a Policy holds for every app\n  give it to the apply that follows", name)
		}
		files, err := c.files(flags, workspace.ToReach, nil)
		if err != nil {
			return err
		}
		documents, err := files.Admission(command.Context(), c.connector(flags))
		if err != nil {
			return err
		}
		return c.printer.Documents(format.value, documents)
	}
	return command
}
