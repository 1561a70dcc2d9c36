package commands

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// planFlags decide what an apply does, and so what a diff shows.
type planFlags struct {
	fleet    *fleetFlags
	options  rollout.Options
	forget   []string
	failover bool
}

func addPlanFlags(command *cobra.Command) *planFlags {
	f := &planFlags{fleet: addFleetFlags(command)}
	f.fleet.online = true
	addAppsFlags(command, f.fleet)
	addStrictFlag(f.fleet)
	set := command.Flags()
	set.BoolVar(&f.options.ForceConflicts, "force-conflicts", false, "Take the fields that the files set from other managers.")
	set.BoolVar(&f.options.CreateNamespace, "create-namespace", false, "Create missing namespaces that the files do not define.")
	set.BoolVar(&f.options.Prune, "prune", false, "Delete recorded objects that are no longer in the files. (default: the Federation's spec.prune)")
	set.BoolVar(&f.options.Adopt, "adopt", false, "Take whole objects over from kubectl, Helm or another federation: fields that are not in the files go.")
	set.BoolVar(&f.options.Recreate, "recreate", false, "Delete and create objects whose immutable fields changed.")
	addDataLossFlag(command, &f.options)
	set.StringSliceVar(&f.forget, "forget", nil, "Stop warning of these clusters, which have left the files. Nothing on them is touched.")
	set.StringVar(&f.options.UntilWave, "until-wave", "", "Stop after this wave of the rollout.")
	_ = command.RegisterFlagCompletionFunc("until-wave", completeFrom(f.fleet, waveNames))
	addPromotionFlags(command, f.fleet)
	set.BoolVar(&f.failover, "failover", false, "Start the replicas of unreachable clusters elsewhere, for adaptive Schedules.")
	return f
}

func addDataLossFlag(command *cobra.Command, options *rollout.Options) {
	command.Flags().BoolVar(&options.AllowDataLoss, "allow-data-loss", false,
		"Allow deleting Namespaces, CRDs, PersistentVolumeClaims and PersistentVolumes.")
}

// plan loads the files, and returns all that a run needs.
func (a *app) plan(ctx context.Context, flags *planFlags, args []string) (*loaded, []live.Target, rollout.Options, error) {
	f, err := a.load(ctx, flags.fleet, args)
	if err != nil {
		return nil, nil, rollout.Options{}, err
	}
	targets, options, err := a.prepare(ctx, flags, f)
	return f, targets, options, err
}

// prepare returns the targets and the options for a fleet.
func (a *app) prepare(ctx context.Context, flags *planFlags, f *loaded) ([]live.Target, rollout.Options, error) {
	options, err := flags.resolve(f)
	if err != nil {
		return nil, options, err
	}
	for _, warning := range f.waveWarnings() {
		a.printer.Warning(warning)
	}
	targets, err := a.connect(ctx, f)
	if err == nil {
		options.Unselected = f.unselected()
		err = a.checkEarlierWaves(ctx, f, targets, options)
	}
	return targets, options, err
}

func (flags *planFlags) resolve(f *loaded) (rollout.Options, error) {
	options := flags.options
	options.Concurrency, options.Runner = flags.fleet.concurrency, runner(flags.fleet.command)
	options.History, options.DependsOn = f.History, nil
	for _, needed := range f.DependsOn {
		options.DependsOn = append(options.DependsOn, needed.Name)
	}
	if !flags.fleet.command.Flags().Changed("prune") {
		options.Prune = f.Prune
	}
	if err := flags.resolveRollout(f, &options); err != nil {
		return options, err
	}
	switch {
	case options.Prune && f.Name == "":
		return options, errors.New("--prune needs a record of what was applied\n  add a Federation to the files, or pass --name")
	case options.Prune && f.Templates == 0:
		return options, errors.New("the files hold no template, so pruning would remove everything\n  check -f and the sources; 'kubectl fed delete' removes a federation")
	case len(flags.forget) > 0 && (f.Name == "" || !f.Declared):
		return options, errors.New("--forget needs a named federation with Cluster documents")
	}
	if f.Declared {
		options.Membership = &record.Membership{Declared: sets.New[string](), Occupied: sets.New[string](), Forget: sets.New(flags.forget...)}
		for _, c := range f.Clusters {
			options.Membership.Rename(c.Formerly.Clusters, c.Name)
			if options.Membership.Declared.Insert(c.Name); len(c.Objects) > 0 {
				options.Membership.Occupied.Insert(c.Name)
			}
			if options.Membership.Forget.Has(c.Name) {
				return options, fmt.Errorf("%s: cluster %q is still in the files, so it cannot be forgotten", c.Origin, c.Name)
			}
		}
	}
	return options, nil
}

func (flags *planFlags) resolveRollout(f *loaded, options *rollout.Options) error {
	options.Rollout, options.Workloads = f.Rollout, f.Workloads
	var waves []string
	if f.Rollout != nil {
		for _, wave := range f.Rollout.Waves {
			waves = append(waves, wave.Name)
		}
		if f.Rollout.Timeout > 0 && !flags.fleet.command.Flags().Changed("timeout") {
			options.Timeout = f.Rollout.Timeout
		}
	}
	if flags.fleet.command.Flags().Changed("until-wave") && !slices.Contains(waves, options.UntilWave) {
		return fmt.Errorf("--until-wave: there is no wave %q\n  %s", options.UntilWave, spec.Suggest(options.UntilWave, "waves", waves))
	}
	f.untilWave = options.UntilWave
	if err := flags.resolveWave(f, options); err != nil {
		return err
	}
	if err := flags.resolveChecks(f, options); err != nil {
		return err
	}
	if flags.failover {
		if !slices.ContainsFunc(f.Workloads, func(w *schedule.Workload) bool { return w.Adaptive != nil }) {
			return errors.New("--failover needs a Schedule with mode: Adaptive")
		}
		options.Balance.Failover = func(string, *schedule.Adaptive) bool { return true }
	}
	return nil
}

// runner describes this run to another that finds its lock.
func runner(command *cobra.Command) string {
	host, _ := os.Hostname()
	// A run knows its own locks by this text, and containers can share all of it but the moment.
	return fmt.Sprintf("%s by %s@%s, pid %d, since %s", command.CommandPath(), userName(), host, os.Getpid(), time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"))
}

// confirm shows a plan that removes something, and asks whether to go on.
func (a *app) confirm(ctx context.Context, f *loaded, preview rollout.Result, question string) error {
	if !removesAny(preview) {
		return nil
	}
	return a.ask(ctx, f, preview, question)
}

func removesAny(preview rollout.Result) bool {
	removes := func(o report.Object) bool { return o.Action == report.Deleted || o.Action == report.Released }
	return !preview.All(func(c report.Cluster) bool { return c.Error != "" || !c.Any(removes) })
}

func previewOf(ctx context.Context, targets []live.Target, options rollout.Options) rollout.Result {
	options.DryRun = apply.DryRunClient
	return rollout.Run(ctx, targets, options)
}

func checkWait(options rollout.Options) error {
	if options.Wait && options.DryRun != apply.ForReal {
		return errors.New("--wait cannot be used with --dry-run, which leaves nothing to wait for")
	}
	return checkTimeout(options.Timeout)
}

// ask shows a plan, and asks whether to go on.
func (a *app) ask(ctx context.Context, f *loaded, preview rollout.Result, question string) error {
	defer f.progress.Suspend()()
	a.printer.Plan(preview.Fleet)
	preview.Plan.Confirmed = true
	answered := make(chan error, 1)
	go func() {
		yes, err := a.printer.Confirm(question)
		if err == nil && !yes {
			err = errors.New("not confirmed, so nothing was written")
		}
		answered <- err
	}()
	select {
	case err := <-answered:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
