package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/output"
)

// boolSuffix is what pflag puts after every switch.
const boolSuffix = "[=true|false]"

// The shared flags are listed apart, so that a command's own come first.
var (
	fleetFlagNames = []string{
		"filename", "apps", "only", "kustomize", "recursive", "policy", "name", "namespace", "contexts", "clusters", "cluster-selector",
	}
	connectionFlagNames = []string{"concurrency", "as", "as-group", "as-uid", "as-user-extra", "kuberc", "request-timeout", "cache-dir"}
)

// long formats a command's description: paragraphs, which printHelp fills to the width.
func long(text string) string {
	return strings.ReplaceAll("\n"+templates.Examples(text), "\n"+templates.Indentation, "\n")[1:]
}

func printHelp(command *cobra.Command, _ []string) {
	width := output.HelpWidth(command.OutOrStdout())
	_, _ = fmt.Fprint(command.OutOrStdout(), description(command, width)+usage(command, width))
}

func description(command *cobra.Command, width int) string {
	var text strings.Builder
	for paragraph := range strings.SplitSeq(cmp.Or(command.Long, command.Short), "\n\n") {
		// An indented paragraph is a list or a command, and keeps its lines.
		if !strings.HasPrefix(paragraph, " ") && !strings.Contains(paragraph, "\n ") {
			paragraph = strings.ReplaceAll(paragraph, "\n", " ")
		}
		for line := range strings.SplitSeq(paragraph, "\n") {
			text.WriteString(output.Wrap(line, width, "") + "\n")
		}
		text.WriteString("\n")
	}
	return text.String()
}

func printUsage(command *cobra.Command) error {
	_, err := fmt.Fprint(command.OutOrStderr(), usage(command, output.HelpWidth(command.OutOrStderr())))
	return err
}

// wrapExamples breaks long comments and commands so that a shell still reads them the same.
func wrapExamples(examples string, width int) string {
	const continued = ` \`
	var text strings.Builder
	for line := range strings.SplitSeq(examples, "\n") {
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), "#"):
			line = output.Wrap(line, width, templates.Indentation+"# ")
		case len(line) > width:
			line = strings.ReplaceAll(output.Wrap(line, width-len(continued), templates.Indentation+"  "), "\n", continued+"\n")
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

func usage(command *cobra.Command, width int) string {
	var text strings.Builder
	section := func(title, body string) {
		if strings.TrimSpace(body) != "" {
			fmt.Fprintf(&text, "%s\n%s\n\n", title, strings.TrimRight(body, "\n"))
		}
	}
	section("Examples:", wrapExamples(command.Example, width))
	for _, group := range append(command.Groups(), &cobra.Group{Title: "Other commands:"}) {
		var list strings.Builder
		for _, sub := range command.Commands() {
			if sub.GroupID == group.ID && sub.IsAvailableCommand() {
				list.WriteString(output.Wrap(fmt.Sprintf("  %-12s%s", sub.Name(), sub.Short), width, strings.Repeat(" ", 14)) + "\n")
			}
		}
		section(group.Title, list.String())
	}
	own, fleet, connection := flagSets(command)
	section("Flags:", flagUsages(own, width))
	section("Files and clusters:", flagUsages(fleet, width))
	if !command.HasSubCommands() {
		section("Connections:", flagUsages(connection, width))
		fmt.Fprintf(&text, "Usage:\n%s\n", output.Wrap("  "+command.UseLine(), width, "    "))
	} else {
		fmt.Fprintf(&text, "Use \"%s COMMAND --help\" for more about a command.\n", command.CommandPath())
	}
	return text.String()
}

// flagSets sorts a command's flags into the sections of its help.
func flagSets(command *cobra.Command) (own, fleet, connection *pflag.FlagSet) {
	own, fleet, connection = &pflag.FlagSet{}, &pflag.FlagSet{}, &pflag.FlagSet{}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		switch {
		case slices.Contains(fleetFlagNames, flag.Name):
			fleet.AddFlag(flag)
		case slices.Contains(connectionFlagNames, flag.Name) || flag.Name == "kubeconfig" || flag.Name == "v":
			connection.AddFlag(flag)
		case flag.Name != "help":
			own.AddFlag(flag)
		}
	})
	return own, fleet, connection
}

func flagUsages(flags *pflag.FlagSet, width int) string {
	return strings.ReplaceAll(flags.FlagUsagesWrapped(width), boolSuffix, strings.Repeat(" ", len(boolSuffix)))
}

// hideConnectionFlags is for offline commands. They still accept these, so that
// a script can pass one set of flags to every command.
func hideConnectionFlags(command *cobra.Command) {
	for _, name := range connectionFlagNames {
		_ = command.Flags().MarkHidden(name)
	}
}

func noArgs(hint string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%s takes no arguments, but got %q\n  %s", command.Name(), args[0], hint)
		}
		return nil
	}
}
