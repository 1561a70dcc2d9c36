package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (a *app) historyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "history [ID]",
		Short: "List who deployed what, or show what one revision changed",
		Long: long(`
			List the revisions that the clusters keep, the newest first.
			With the id or the commit of one, show what it changed.`),
		Example: templates.Examples(`
			# Who deployed what, and when
			kubectl fed history

			# What one revision changed, with no files
			kubectl fed history 3f9a1c --name shop -n shop --contexts us,eu`),
		Args: cobra.MaximumNArgs(1),
	}
	flags, format := addFleetFlags(command), addOutputFlag(command)
	flags.clustersOnly, flags.readOnly = true, true
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.history(command.Context(), flags, format.value, args)
	}
	return command
}

// histories reads the records of the chosen clusters. The files only have to name those.
func (a *app) histories(ctx context.Context, flags *fleetFlags) (*loaded, []history.Cluster, error) {
	f, err := a.load(ctx, flags, nil)
	if err != nil {
		return nil, nil, err
	}
	if f.Name == "" {
		return nil, nil, errors.New("only a named federation has a history\n  add a Federation to the files, or pass --name")
	}
	targets, err := a.connect(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	return f, history.Read(ctx, targets, flags.concurrency, !f.Declared), nil
}

func (a *app) history(ctx context.Context, flags *fleetFlags, format string, args []string) error {
	f, clusters, err := a.histories(ctx, flags)
	if err != nil {
		return err
	}
	f.progress.Stop()
	result := report.History{Revisions: revisions.Table(history.Histories(clusters))}
	for _, c := range clusters {
		if c.Err != nil {
			result.Unread = append(result.Unread, report.Cluster{Name: c.Name, Error: c.Err.Error()})
		}
	}
	if len(args) == 0 && format != "" {
		return a.conclude(result.Unread == nil, a.printer.Data(format, result))
	} else if len(args) == 0 {
		return a.conclude(result.Unread == nil, a.printer.History(result, len(clusters)))
	}
	wanted, err := revisions.Find(history.Histories(clusters), args[0])
	if err != nil {
		return errors.Join(unreadAmong(clusters), err)
	}
	result.Revisions = slices.DeleteFunc(result.Revisions, func(r report.Revision) bool { return r.ID != wanted.ID })
	changes := report.Fleet{Clusters: make([]report.Cluster, len(clusters))}
	parallel.Each(clusters, flags.concurrency, func(i int, c history.Cluster) {
		defer c.Client.Disconnect()
		changes.Clusters[i] = c.Changes(ctx, wanted.ID)
	})
	read := result.Unread == nil && changes.All(func(c report.Cluster) bool { return c.Error == "" })
	if format != "" {
		return a.conclude(read, a.printer.Data(format, struct {
			report.History
			Clusters []report.Cluster `json:"clusters"`
		}{result, changes.Clusters}))
	}
	err = a.printer.History(result, len(clusters))
	a.printer.PastChanges(changes)
	return a.conclude(read, err)
}

func unreadAmong(clusters []history.Cluster) (errs error) {
	for _, c := range clusters {
		if c.Err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s: %w", c.Name, c.Err))
		}
	}
	return errs
}
