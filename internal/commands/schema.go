package commands

import (
	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

func (c *cli) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of the plugin's kinds, for editors",
		Example: templates.Examples(`
			# Save it, then start fed.yaml with: # yaml-language-server: $schema=.fed.schema.json
			kubectl fed schema > .fed.schema.json`),
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return c.printer.Data("json", spec.JSONSchema()) },
	}
}
