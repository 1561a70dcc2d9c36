package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

type rollbackFlags struct {
	fleet          *fleetFlags
	output, dryRun *choice
	options        rollout.Options
	to             string
	yes            bool
}

func (a *app) rollbackCommand() *cobra.Command {
	var flags rollbackFlags
	command := &cobra.Command{
		Use:   "rollback",
		Short: "Take the clusters back to an earlier revision",
		Long: long(`
			Take the clusters back to a revision that they keep, all at once.

			It needs no manifests and no chart repository. By default it goes to the last
			earlier revision that succeeded.`),
		Example: templates.Examples(`
			# Undo the last release, and remove what it added
			kubectl fed rollback --prune --wait

			# Go to a revision by its id or its commit, with no files
			kubectl fed rollback --to 3f9a1c --name shop -n shop --contexts us,eu`),
		Args: noArgs("name a revision with --to"),
		RunE: func(command *cobra.Command, _ []string) error { return a.rollback(command.Context(), flags) },
	}
	flags.fleet, flags.output = addFleetFlags(command), addOutputFlag(command)
	flags.fleet.clustersOnly = true
	flags.dryRun = addChoice(command, "dry-run", "", "Store nothing: client only reads, server has each change checked too.", "none", "client", "server")
	addDataLossFlag(command, &flags.options)
	addMessageFlag(command, &flags.options.Run)
	set := command.Flags()
	set.StringVar(&flags.to, "to", "", "The revision, by the start of its id or of its commit.")
	_ = command.RegisterFlagCompletionFunc("to", cobra.NoFileCompletions)
	set.BoolVarP(&flags.yes, "yes", "y", false, "Do not ask for confirmation.")
	set.BoolVar(&flags.options.Prune, "prune", false, "Delete recorded objects that the revision does not have. (default: the Federation's spec.prune)")
	set.BoolVar(&flags.options.ForceConflicts, "force-conflicts", false, "Take the revision's fields from other managers.")
	set.BoolVar(&flags.options.Recreate, "recreate", false, "Delete and create objects whose immutable fields changed.")
	set.BoolVar(&flags.options.Wait, "wait", false, "Wait until every object is Ready.")
	set.DurationVar(&flags.options.Timeout, "timeout", readiness.DefaultTimeout, "How long to wait for each cluster.")
	return command
}

func (a *app) rollback(ctx context.Context, flags rollbackFlags) error {
	options, changed := flags.options, flags.fleet.command.Flags().Changed
	options.DryRun, options.Concurrency, options.Runner = dryRunOf(flags.dryRun), flags.fleet.concurrency, runner(flags.fleet.command)
	options.DespiteSuspension = true
	if flags.to == "" && changed("to") {
		return errors.New("--to has an empty value; give it one, or leave the flag out")
	}
	if err := cmp.Or(checkWait(options), describeRun(ctx, &options.Run, "")); err != nil {
		return err
	}
	f, clusters, err := a.histories(ctx, flags.fleet)
	if err != nil {
		return err
	}
	defer f.progress.Stop()
	targets, err := a.wayBack(ctx, clusters, flags.to, &options)
	if err != nil {
		return err
	}
	if !changed("prune") {
		options.Prune = f.Prune
	}
	if options.DryRun == apply.ForReal && !flags.yes && a.terminal() != nil {
		preview := previewOf(ctx, targets, options)
		if err := a.ask(ctx, f, preview, "Roll back?"); err != nil {
			return err
		}
		options.Approved = preview.Plan
	}
	result := rollout.Run(ctx, targets, options)
	f.progress.Stop()
	return a.concludeRun(result, flags.output.value, options.DryRun)
}

// wayBack chooses and opens each cluster's revision, and completes the options. A cluster that cannot
// be read fails alone, since an outage is when a rollback is needed.
func (a *app) wayBack(ctx context.Context, clusters []history.Cluster, to string, options *rollout.Options) (targets []live.Target, _ error) {
	var known []history.Cluster
	var unread []live.Target
	for _, c := range clusters {
		switch {
		case c.Err != nil:
			c.Client.Fail(c.Err)
			c.Want(&fleet.Cluster{})
			unread = append(unread, c.Target)
		case len(c.Record.History) == 0:
			a.printer.Warning(fmt.Sprintf("%s: there is no history of %q in namespace %s, so it is left as it is", c.Name, c.Federation.Name, c.Federation.Namespace))
		default:
			known = append(known, c)
		}
	}
	if len(known) == 0 {
		return nil, errors.Join(unreadAmong(clusters), errors.New("there is no revision to go back to"))
	}
	choices, err := revisions.Choose(history.Histories(known), to)
	if err != nil {
		return nil, err
	}
	targets, errs := make([]live.Target, len(known)), make([]error, len(known))
	parallel.Each(known, options.Concurrency, func(i int, c history.Cluster) {
		defer c.Client.Disconnect()
		if targets[i], errs[i] = c.Back(ctx, choices[i].Revision); errs[i] != nil {
			errs[i] = fmt.Errorf("%s: %w\nname another revision with --to, or leave the cluster out with --clusters", c.Name, errs[i])
		}
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	var parts []*fleet.Fleet
	destinations := map[string][]string{}
	for i, choice := range choices {
		parts, options.History = append(parts, targets[i].Part()), max(options.History, targets[i].Part().History)
		text := "revision " + choice.ID
		if !choice.StandsIn {
			options.Run.Commit = choice.Commit
		} else if !slices.ContainsFunc(choices, func(other revisions.Choice) bool { return !other.StandsIn && other.ID == choice.ID }) {
			text += ", as it was at that time"
		}
		destinations[text] = append(destinations[text], known[i].Name)
	}
	for _, text := range slices.Sorted(maps.Keys(destinations)) {
		a.printer.Note(spec.FirstFew(destinations[text], 6) + ": back to " + text)
	}
	options.Workloads = fleet.JoinWorkloads(parts)
	return append(targets, unread...), nil
}
