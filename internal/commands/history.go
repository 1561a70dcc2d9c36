package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/revisions"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (c *cli) historyCommand() *cobra.Command {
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
	flags := addFleetFlags(command)
	format := addOutputFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return errors.New("the revision is empty; give an id or a commit, or leave it out")
		}
		return c.history(command.Context(), flags, format.value, cmp.Or(args...))
	}
	return command
}

func (c *cli) history(ctx context.Context, flags *fleetFlags, format, revision string) error {
	list, err := c.open(ctx, flags, workspace.ToLook, nil)
	if err != nil {
		return err
	}
	if list.Apps[0].Name == "" {
		return errors.New("only a named federation has a history\n  add a Federation to the files, or pass --name")
	}
	type answer struct {
		report.PastChanges
		err error
	}
	answers := workspace.ReadEach(list, func(app *workspace.App) (a answer) {
		clusters := history.Read(ctx, app.Targets, flags.concurrency)
		a.PastChanges, a.err = history.Report(ctx, clusters, flags.concurrency, revision)
		return a
	})
	// A revision is in some of the apps only.
	shown := &workspace.List{Many: list.Many}
	var results []report.PastChanges
	for i, answer := range answers {
		switch {
		case answer.err == nil:
			shown.Apps = append(shown.Apps, list.Apps[i])
			results = append(results, answer.PastChanges)
		case !errors.Is(answer.err, revisions.ErrUnknown) || !answer.Read():
			return answer.err
		}
	}
	if results == nil {
		return answers[0].err
	}
	err = printEach(c, shown, results, format, func(app *workspace.App, result report.PastChanges) error {
		defer c.printer.PastChanges(report.Fleet{Clusters: result.Clusters})
		return c.printer.History(result.History, len(app.Targets))
	})
	return c.conclude(!slices.ContainsFunc(results, func(r report.PastChanges) bool { return !r.Read() }), err)
}
