package commands

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"
)

func (a *app) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "why TYPE/NAME",
		Short: "Explain where an object goes, and how it differs there",
		Long: long(`
			Explain why an object is or is not on each cluster, how its replica count came about,
			and which file and line set each field that differs from the template. It works offline.`),
		Example: templates.Examples(`
			# Why does eu get four replicas?
			kubectl fed why deployment/frontend

			# As data, for one cluster
			kubectl fed why configmap/settings --clusters eu -o json`),
	}
	flags, format := addFleetFlags(command), addOutputFlag(command)
	hideConnectionFlags(command)
	flags.explain = true
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("why takes one TYPE/NAME, such as deployment/frontend")
		}
		f, err := a.load(flags, nil)
		if err != nil {
			return err
		}
		why, err := f.Why(f.chosen, args[0])
		if err != nil {
			return err
		}
		if format.value != "" {
			return a.printer.Data(format.value, why)
		}
		return a.printer.Why(why)
	}
	return command
}
