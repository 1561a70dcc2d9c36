package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/listing"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/output"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (c *cli) getCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "get TYPE [NAME...]",
		Short: "List any objects across the fleet, as one table",
		Long: long(`
			List any objects across the fleet, as one table in the servers' columns.

			It shows what is there, whether or not it is in the files. A cluster that
			lacks the type or the object is a warning, unless all do.`),
		Example: templates.Examples(`
			# The pods in the federation's namespace, on every cluster
			kubectl fed get pods

			# The nodes of all production contexts, with no files
			kubectl fed get nodes --contexts 'prod-*' -o wide

			# What is not running, anywhere
			kubectl fed get pods -A --field-selector status.phase!=Running

			# The newest pods of the whole fleet last
			kubectl fed get pods --sort-by .metadata.creationTimestamp`),
	}
	var g getFlags
	g.fleet = addListingFlags(command, &g.query)
	set := command.Flags()
	set.StringVarP(&g.output, "output", "o", "", "One of wide, name, json, yaml, custom-columns=HEADING:PATH,... and jsonpath=TEMPLATE.")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(getFormats, cobra.ShellCompDirectiveNoFileComp))
	set.BoolVarP(&g.query.Watched, "watch", "w", false, "After the list, print each change until interrupted.")
	set.StringSliceVarP(&g.shown.LabelColumns, "label-columns", "L", nil, "Labels to show, each in a column.")
	set.BoolVar(&g.shown.ShowLabels, "show-labels", false, "Show all labels in the last column.")
	set.StringVar(&g.sortBy, "sort-by", "", "Sort the fleet's rows by a field, as in .metadata.name.")
	command.PreRunE = refuseClashes(clash{"watch", "sort-by", "changes come in their own order"})
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := g.complete(args); err != nil {
			return err
		}
		return c.get(command.Context(), g)
	}
	return command
}

var getFormats = []string{"wide", "name", "json", "yaml", "custom-columns=", "jsonpath="}

type getFlags struct {
	fleet          *fleetFlags
	output, sortBy string

	query listing.Query
	shown output.ListingOptions
	order listing.Field
}

func (g *getFlags) complete(args []string) (err error) {
	if err := completeQuery(&g.query, g.fleet, args); err != nil {
		return err
	}
	format, argument, _ := strings.Cut(g.output, "=")
	switch {
	case format == "custom-columns" && argument != "":
		g.query.Columns, err = listing.ParseColumns(argument)
	case format == "jsonpath" && argument != "":
		g.shown.JSONPath, err = argument, output.CheckJSONPath(argument)
	case g.output != "" && !slices.Contains([]string{"wide", "name", "json", "yaml"}, g.output):
		err = errors.New("must be one of wide, name, json, yaml, custom-columns=HEADING:PATH, jsonpath=TEMPLATE")
	}
	if err != nil {
		return fmt.Errorf("-o %s: %w", g.output, err)
	}
	serverColumns := format == "" || format == "wide"
	if !serverColumns && (g.shown.ShowLabels || len(g.shown.LabelColumns) > 0) {
		return fmt.Errorf("-L and --show-labels add to the usual table, so they cannot go with -o %s", format)
	}
	if g.query.Watched && len(g.query.Subjects) > 1 {
		return errors.New("--watch takes one type, and at most one name")
	}
	if g.sortBy != "" {
		if g.order, err = listing.ParseField(g.sortBy); err != nil {
			return fmt.Errorf("--sort-by: %w", err)
		}
	}
	g.query.Whole, g.query.WholeRows = !serverColumns && format != "name", g.order != ""
	g.shown.Format = format
	g.shown.Singly = len(g.query.Subjects) == 1 && g.query.Subjects[0].Name != ""
	g.fleet.lasting = g.query.Watched
	return nil
}

func (c *cli) get(ctx context.Context, g getFlags) error {
	whole, namespaces, err := c.openClusters(ctx, g.fleet, workspace.ToLook)
	if err != nil {
		return err
	}
	targets := whole.Targets
	g.query.Defaults = namespaces
	g.shown.Namespaces = g.query.SpansNamespaces()
	result, nowhere := listing.Fleet(ctx, targets, g.fleet.concurrency, g.query)
	c.progress.Stop()
	anyAnswered := slices.ContainsFunc(result.Clusters, func(listed report.ListedCluster) bool { return listed.Error == "" })
	if g.query.Watched && anyAnswered && len(nowhere) == 0 {
		return c.watchListing(ctx, targets, g, result)
	}
	var unsorted error
	if g.order != "" {
		unsorted = listing.Sort(result, g.order)
	}
	return c.conclude(listedAll(result, nowhere), errors.Join(c.printer.Listing(result, g.shown), unsorted))
}

func (c *cli) watchListing(ctx context.Context, targets []live.Target, g getFlags, first report.Listing) error {
	screen, err := c.printer.ChangingListing(first, g.shown)
	if err != nil {
		return c.conclude(false, err)
	}
	printing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	listing.Watch(printing, targets, g.query, first, func(change report.ListedCluster) {
		if err := screen.Add(change); err != nil {
			stop(err)
		}
	})
	return c.concludeStream(ctx, printing, true)
}
