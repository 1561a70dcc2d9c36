package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-fed/kubectl-fed/internal/inspect/listing"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// addLookingFlags is for the commands that show what clusters have, whatever the templates say.
func addLookingFlags(command *cobra.Command) *fleetFlags {
	flags := addFleetFlags(command)
	command.Flags().Lookup("namespace").Usage = "Namespace to look in. (default: the federation's on each cluster)"
	return flags
}

func addListingFlags(command *cobra.Command, query *listing.Query) *fleetFlags {
	flags, set := addLookingFlags(command), command.Flags()
	set.BoolVarP(&query.AllNamespaces, "all-namespaces", "A", false, "Look in all namespaces.")
	set.StringVarP(&query.Labels, "selector", "l", "", "Only objects whose labels match, as in app=web.")
	set.StringVar(&query.Fields, "field-selector", "", "Only objects whose fields match, as in status.phase=Running.")
	return flags
}

// takeNamespace returns -n and clears it: here it says where to look, and cannot contradict the Federation.
func (f *fleetFlags) takeNamespace() (string, error) {
	namespace := *f.kube.Namespace
	*f.kube.Namespace = ""
	if reasons := spec.CheckNamespace(namespace); reasons != nil {
		return "", fmt.Errorf("-n %q is not a valid namespace\n  %s", namespace, reasons[0])
	}
	return namespace, nil
}

func completeQuery(query *listing.Query, flags *fleetFlags, args []string) (err error) {
	if len(args) == 0 {
		return fmt.Errorf("name a type, as in '%s pods'", flags.command.CommandPath())
	}
	if query.Subjects, err = listing.ParseSubjects(args); err != nil {
		return err
	}
	if query.Namespace, err = flags.takeNamespace(); err != nil {
		return err
	}
	if query.Labels+query.Fields != "" && query.Subjects[0].Name != "" {
		return errors.New("give names or a selector, not both")
	}
	_, labelErr := labels.Parse(query.Labels)
	_, fieldErr := fields.ParseSelector(query.Fields)
	return errors.Join(labelErr, fieldErr)
}

func listedAll(result report.Listing, nowhere []listing.Subject) bool {
	return len(nowhere) == 0 && !slices.ContainsFunc(result.Clusters, func(c report.ListedCluster) bool { return c.Error != "" })
}

// concludeStream ends a command that prints until it is interrupted, or until a failed write ends printing.
func (c *cli) concludeStream(ctx, printing context.Context, succeeded bool) error {
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return c.conclude(succeeded, context.Cause(printing))
}
