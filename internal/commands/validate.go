package commands

import (
	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
)

func (c *cli) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate",
		Short: "Find mistakes in the files, offline",
		Long: long(`
			Check every cluster's objects against the built-in kinds and the CRDs in the files,
			without contacting any cluster. It exits with 0, or with 2 if there is a mistake.`),
		Example: templates.Examples(`
			# Check ./fed.yaml
			kubectl fed validate

			# Fail on warnings too, as in a pre-commit hook
			kubectl fed validate --strict`),
		Args: noArgs("name files with -f"),
	}
	flags := addRenderFlags(command)
	flags.addStrictFlag()
	hideConnectionFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		list, err := c.load(command.Context(), flags, workspace.ToValidate, nil)
		if err != nil {
			return err
		}
		if err := list.Each((*workspace.App).Validate); err != nil {
			return err
		}
		c.printer.Line("no mistakes found")
		return nil
	}
	return command
}
