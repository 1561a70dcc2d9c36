package commands

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

func (a *app) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "why TYPE/NAME",
		Short: "Explain where an object goes, and how it differs there",
		Long: long(`
			Explain why an object is or is not on each cluster, how its replica count came about,
			and which file and line set each field that differs from the template. It works offline,
			but asks the clusters for their variables if the Federation declares any.`),
		Example: templates.Examples(`
			# Why does eu get four replicas?
			kubectl fed why deployment/frontend

			# As data, for one cluster
			kubectl fed why configmap/settings --clusters eu -o json`),
	}
	flags, format := addFleetFlags(command), addOutputFlag(command)
	hideConnectionFlags(command)
	flags.vars.stored, flags.vars.orDefaults = true, true
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("why takes one TYPE/NAME, such as deployment/frontend")
		}
		_, request, err := a.request(flags)
		if err != nil {
			return err
		}
		result, warnings, err := load.Explained(command.Context(), request)
		a.warn(warnings)
		if err != nil {
			return err
		}
		chosen, err := result.Choose(flags.clusters, flags.selector)
		if err != nil {
			return err
		}
		why, err := result.Why(chosen, args[0])
		if err != nil {
			return err
		}
		for i, c := range chosen {
			redactor := secret.NewRedactor(c.Masked)
			for n, reason := range why.Clusters[i].Reasons {
				why.Clusters[i].Reasons[n] = redactor.Text(reason)
			}
		}
		if format.value != "" {
			return a.printer.Data(format.value, why)
		}
		return a.printer.Why(why)
	}
	return command
}
