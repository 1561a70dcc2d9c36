package commands

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/status"
	"github.com/kubectl-fed/kubectl-fed/internal/output"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

type statusFlags struct {
	fleet              *fleetFlags
	output, view       *choice
	check, wait, watch bool
	problems           bool
	timeout            time.Duration
}

func (a *app) statusCommand() *cobra.Command {
	var flags statusFlags
	command := &cobra.Command{
		Use:   "status [TYPE/NAME...]",
		Short: "Show the health and sync of every object on every cluster",
		Long: long(`
			Show the health of every object on every cluster, and the cause of each problem.

			It only reads, and works whatever applied the objects.`),
		Example: templates.Examples(`
			# See the whole fleet
			kubectl fed status

			# See only what is wrong
			kubectl fed status --problems

			# Follow one Deployment
			kubectl fed status deployment/frontend --watch

			# In CI: fail unless everything is Ready within two minutes
			kubectl fed status --wait --timeout 2m`),
		RunE: func(command *cobra.Command, args []string) error { return a.status(command.Context(), flags, args) },
	}
	flags.fleet, flags.output = addFleetFlags(command), addOutputFlag(command)
	flags.fleet.readOnly, flags.fleet.online = true, true
	addAppsFlags(command, flags.fleet)
	flags.view = addChoice(command, "view", "", "Table to show. (default matrix if it fits, else objects)", "matrix", "objects", "clusters", "detail")
	set := command.Flags()
	set.BoolVar(&flags.check, "check", false, "Exit with 1 unless everything is Ready and in sync.")
	set.BoolVar(&flags.problems, "problems", false, "Show only what is not Ready, out of sync or suspended.")
	set.BoolVar(&flags.wait, "wait", false, "Wait until everything is Ready and in sync, and exit with 1 if it does not get there.")
	set.BoolVarP(&flags.watch, "watch", "w", false, "Show the status again whenever it changes, until interrupted.")
	set.DurationVar(&flags.timeout, "timeout", readiness.DefaultTimeout, "How long --wait waits. If given, it ends --watch too.")
	command.PreRunE = refuseClashes(
		clash{"problems", "view", "--problems shows no table"},
		clash{"problems", "output", "data always has every object"},
		clash{"watch", "wait", "a watch goes on after everything is Ready"},
		clash{"watch", "apps", "a watch follows one app"},
		clash{"watch", "check", "a watch gives no verdict"})
	return command
}

func (a *app) status(ctx context.Context, flags statusFlags, args []string) error {
	if err := checkTimeout(flags.timeout); err != nil {
		return err
	}
	if flags.problems {
		flags.view.value = output.ProblemsView
	}
	if flags.fleet.manyApps() {
		return a.statusApps(ctx, flags, args)
	}
	if flags.fleet.namesAppWithoutFiles() {
		flags.fleet.clustersOnly = true
	}
	f, targets, err := a.open(ctx, flags.fleet, args)
	if err != nil {
		return err
	}
	fromRecord := f.Templates == 0 && f.Name != ""
	if f.Templates == 0 && f.Name == "" && (flags.check || flags.wait) {
		f.progress.Stop()
		return errors.New("the files hold no template, so there is nothing to check\n  add the app's files with -f, or pass --name to go by its record")
	}
	for i := range targets {
		targets[i].FromRecord = fromRecord
	}
	reader := status.Reader{Targets: targets, Unselected: f.unselected(), Workloads: f.Workloads, Concurrency: flags.fleet.concurrency}
	var result report.Fleet
	switch {
	case flags.watch:
		f.progress.Stop()
		return a.watchStatus(ctx, flags, reader)
	case flags.wait && !a.lacksContext: // No wait brings a context.
		result = reader.Wait(ctx, flags.timeout)
	default:
		result = reader.Read(ctx)
	}
	f.progress.Stop()

	if fromRecord && result.All(func(c report.Cluster) bool { return c.Read() && len(c.Objects) == 0 }) {
		missing := fmt.Sprintf("the files hold no template, and no cluster has a record of %q\n  check the name and -n; 'kubectl fed list' shows what the clusters have", f.Name)
		if flags.check || flags.wait {
			return errors.New(missing)
		}
		a.printer.Warning(missing)
	}

	succeeded := flags.passes(result)
	if flags.output.value != "" {
		return a.conclude(succeeded, a.printer.Data(flags.output.value, result))
	}
	return a.conclude(succeeded, a.printer.Status(result, flags.view.value))
}

// namesAppWithoutFiles reports whether --name and --contexts are all that there is to go by.
func (f *fleetFlags) namesAppWithoutFiles() bool {
	_, err := os.Stat(startingFile)
	return f.name != "" && len(f.contexts) > 0 && len(f.paths) == 0 && f.kustomize == "" && errors.Is(err, fs.ErrNotExist)
}

func (flags statusFlags) passes(result report.Fleet) bool {
	if flags.check || flags.wait {
		return result.All(report.Cluster.Healthy)
	}
	return result.All(report.Cluster.Read)
}

func (a *app) watchStatus(ctx context.Context, flags statusFlags, reader status.Reader) error {
	watching := ctx
	if flags.fleet.command.Flags().Changed("timeout") {
		var cancel func()
		watching, cancel = context.WithTimeout(ctx, flags.timeout)
		defer cancel()
	}
	var shown report.Fleet
	err := reader.Watch(watching, func(fleet report.Fleet) error {
		if flags.output.value == "" {
			fleet = fleet.WithoutStatus()
		}
		if reflect.DeepEqual(fleet, shown) {
			return nil
		}
		if flags.output.value == "yaml" && shown.Clusters != nil {
			a.printer.Line("---")
		}
		if shown = fleet; flags.output.value != "" {
			return a.printer.Data(flags.output.value, fleet)
		}
		return a.printer.StatusFrame(fleet, flags.view.value)
	})
	return a.conclude(ctx.Err() == nil && shown.All(report.Cluster.Read), err)
}
