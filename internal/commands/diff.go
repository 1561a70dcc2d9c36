package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/deploy"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/review"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
)

// diff's exit codes are those of kubectl diff.
const (
	exitDiffers    exitCode = 1
	exitDiffFailed exitCode = 2
)

type diffFlags struct {
	*requestFlags
	look                 diffLook
	secrets              *choice
	base, plan, savePlan string
	without              []string
}

func (c *cli) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [TYPE/NAME...]",
		Short: "Show what apply would change",
		Long: long(`
			Show what apply would change with the same flags, as checked by a server-side dry run.
			With --base, compare the files with an earlier version of them, and contact no cluster.

			It exits with 0 if nothing would change, 1 if something would, and 2 on any error.`),
		Example: templates.Examples(`
			# Review a change to the whole fleet, removals included
			kubectl fed diff --prune

			# Write a comment for a pull request, with no credentials
			kubectl fed diff --base origin/main -o markdown

			# See what losing a region would mean
			kubectl fed diff --without 'eu-*'

			# See who changed a ConfigMap on one cluster
			kubectl fed diff configmap/settings --clusters eu`),
	}
	flags := &diffFlags{requestFlags: addChoices(command), look: addDiffLook(command)}
	flags.chosen.Diff = true
	flags.dryRun = addDryRunFlag(command, "client only reads, so a viewer's role is enough. (default server)", "client", "server")
	flags.secrets = addChoice(command, "secrets", "", "Let a saved plan hold secret values without being encrypted.", "include")
	set := command.Flags()
	set.BoolVar(&flags.chosen.ShowSecrets, "show-secrets", false, "Show Secrets' values instead of masking them.")
	set.StringVar(&flags.base, "base", "", "Compare with the files at this git revision, or in this folder, and not with the clusters.")
	set.StringVar(&flags.savePlan, "save-plan", "", "Also write the change to this file, for apply --plan.")
	set.StringVar(&flags.plan, "plan", "", "Show a saved plan, and contact no cluster.")
	set.StringSliceVar(&flags.without, "without", nil, "Say what losing these clusters would mean, and contact none. * is a wildcard.")
	_ = command.RegisterFlagCompletionFunc("without", completeFrom(flags.fleetFlags, workspace.ToReach, clusterNames))
	command.PreRunE = refuseClashes(diffClashes()...)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := flags.look.validate(); err != nil {
			return err
		}
		switch {
		case set.Changed("secrets") && !set.Changed("save-plan"):
			return errors.New("--secrets is about a saved plan, and needs --save-plan; --show-secrets shows the values in the diff")
		case set.Changed("plan"):
			return c.diffPlan(flags, args)
		case set.Changed("without"):
			return c.diffWithout(command.Context(), flags, args)
		case set.Changed("base"):
			return c.diffBase(command.Context(), flags, args)
		}
		return c.diff(command.Context(), flags, args)
	}
	return command
}

func diffClashes() []clash {
	clashes := []clash{
		{"plan", "save-plan", "one reads a plan, and the other writes one"},
		{"plan", "base", "a plan has its own changes"},
		{"plan", "dry-run", "a plan is shown without a look at the clusters"},
		{"base", "save-plan", "a plan is made against the clusters"},
		{"show-secrets", "save-plan", "a plan is shown to others"},
		{"show-secrets", "plan", "a plan's changes are stored masked"},
	}
	for _, flag := range append([]string{"dry-run"}, choiceFlagNames...) {
		// A comparison of files always shows what has left them, as a prune that may lose data would.
		if flag != "prune" && flag != "allow-data-loss" {
			clashes = append(clashes, clash{"base", flag, "--base compares files, and reads no cluster"})
		}
	}
	others := []string{"base", "plan", "save-plan", "dry-run", "stat", "show-secrets", "clusters", "cluster-selector"}
	for _, flag := range append(others, choiceFlagNames...) {
		clashes = append(clashes, clash{"without", flag, "--without judges the files of the whole fleet, and shows no change to them"})
	}
	return clashes
}

func (c *cli) diff(ctx context.Context, flags *diffFlags, args []string) error {
	flags.chosen.SavesPlan = flags.savePlan != ""
	deployment, err := c.prepareFiles(ctx, flags.requestFlags, args)
	if err != nil {
		return err
	}
	if !flags.chosen.SavesPlan {
		result, err := deployment.Run(ctx, nil)
		if err != nil {
			return err
		}
		return c.showDiff(result, flags.look)
	}
	result, saving, err := deployment.Plan(ctx, flags.secrets.value == "include")
	if err != nil {
		return err
	}
	shown := c.showDiff(result, flags.look)
	if shown != nil && !errors.Is(shown, exitDiffers) {
		c.printer.Warning("no plan was saved, because the diff failed")
		return shown
	}
	return cmp.Or(deploy.WritePlan(flags.savePlan, saving), shown)
}

func (c *cli) diffBase(ctx context.Context, flags *diffFlags, args []string) error {
	files, err := c.files(flags.fleetFlags, workspace.ToValidate, args)
	if err != nil {
		return err
	}
	changes, err := review.Against(ctx, flags.base, files, c.connector(flags.fleetFlags), flags.chosen.ShowSecrets)
	if err != nil {
		return err
	}
	return c.showDiff(deploy.Result{Apps: changes, Many: files.AppsFolder != ""}, flags.look)
}

func (c *cli) diffPlan(flags *diffFlags, args []string) error {
	if len(args) > 0 {
		return errors.New("a saved plan is shown whole; leave out the arguments")
	}
	saved, err := readPlan(flags.fleetFlags, flags.plan)
	if err != nil {
		return err
	}
	c.printer.Note(describePlan(saved.Plan))
	return c.showDiff(saved.Changes(time.Now()), flags.look)
}

// describePlan says who saved a plan, and with which flags.
func describePlan(p *revision.Plan) string {
	text := fmt.Sprintf("a plan by %s, saved at %s", p.Run.User, p.Run.Time.Format(time.RFC3339))
	if p.Run.Commit != "" {
		text += ", from commit " + p.Run.Commit
	}
	chosen := p.Choices
	var flags []string
	for name, on := range map[string]bool{
		"--force-conflicts": chosen.ForceConflicts, "--create-namespace": chosen.CreateNamespace, "--adopt": chosen.Adopt,
		"--recreate": chosen.Recreate, "--allow-data-loss": chosen.AllowDataLoss, "--failover": chosen.Failover,
		"--upgrade": chosen.Upgrade, "--no-hooks": chosen.NoHooks,
		"--skip-earlier-waves":                         chosen.SkipEarlierWaves,
		"--prune":                                      chosen.Prune != nil && *chosen.Prune,
		"--prune=false":                                chosen.Prune != nil && !*chosen.Prune,
		"--wave=" + chosen.Wave:                        chosen.Wave != "",
		"--until-wave=" + chosen.UntilWave:             chosen.UntilWave != "",
		"--forget=" + strings.Join(chosen.Forget, ","): len(chosen.Forget) > 0,
	} {
		if on {
			flags = append(flags, name)
		}
	}
	slices.Sort(flags)
	return strings.Join(append([]string{text}, flags...), " ")
}
