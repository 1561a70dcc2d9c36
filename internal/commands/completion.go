package commands

import (
	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"
)

func (c *cli) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print a shell completion script for kubectl-fed",
		Example: templates.Examples(`
			# Complete kubectl-fed in this bash session
			source <(kubectl fed completion bash)

			# To complete "kubectl fed", put kubectl_complete-fed on your PATH instead. After a krew install:
			ln -s ~/.krew/store/fed/*/kubectl_complete-fed ~/.krew/bin/`),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			switch root := command.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(c.streams.Out, true)
			case "zsh":
				return root.GenZshCompletion(c.streams.Out)
			case "fish":
				return root.GenFishCompletion(c.streams.Out, true)
			default:
				return root.GenPowerShellCompletionWithDesc(c.streams.Out)
			}
		},
	}
}
