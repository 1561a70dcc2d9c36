package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
)

// clash is two flags that cannot be given together, and why.
type clash struct{ one, other, reason string }

func refuseClashes(clashes ...clash) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		for _, c := range clashes {
			if command.Flags().Changed(c.one) && command.Flags().Changed(c.other) {
				return fmt.Errorf("give --%s or --%s, not both: %s", c.one, c.other, c.reason)
			}
		}
		return nil
	}
}

// choice is a flag with a fixed set of values.
type choice struct {
	value   string
	allowed []string
}

func addChoice(command *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{allowed: allowed}
	command.Flags().VarP(c, name, shorthand, usage)
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func addOutputFlag(command *cobra.Command) *choice {
	return addChoice(command, "output", "o", "Print the result as data.", "json", "yaml")
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("must be one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

func addDryRunFlag(command *cobra.Command, usage string, allowed ...string) func() apply.DryRun {
	flag := addChoice(command, "dry-run", "", usage, allowed...)
	return func() apply.DryRun {
		if flag.value == "none" {
			return apply.ForReal
		}
		return apply.DryRun(flag.value)
	}
}

// refuseEmpty fails if one of some flags was given an empty value. An unset shell variable must not widen a command.
func refuseEmpty(command *cobra.Command, names ...string) error {
	for _, name := range names {
		flag := command.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if len(values) == 0 || slices.ContainsFunc(values, func(value string) bool { return strings.TrimSpace(value) == "" }) {
			return fmt.Errorf("--%s has an empty value; give it one, or leave the flag out", name)
		}
	}
	return nil
}

// firstGiven returns the first of some flags that the user has given, or "".
func firstGiven(command *cobra.Command, names ...string) string {
	if i := slices.IndexFunc(names, command.Flags().Changed); i >= 0 {
		return names[i]
	}
	return ""
}
