package commands

import (
	"context"
	"slices"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/status"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (a *app) statusApps(ctx context.Context, flags statusFlags, args []string) error {
	loads, _, err := a.loadApps(ctx, flags.fleet, args)
	if err != nil {
		return err
	}
	defer a.printer.Progress().Stop()
	readers := make([]status.Reader, len(loads))
	for i, f := range loads {
		targets, err := a.connect(ctx, f)
		if err != nil {
			return err
		}
		readers[i] = status.Reader{Targets: a.inGroup(f, targets, rollout.Options{}).Targets, Unselected: f.unselected(), Workloads: f.Workloads, Concurrency: flags.fleet.concurrency}
	}
	apps, deadline := report.Apps{Federations: make([]report.AppResult, len(loads))}, time.Now().Add(flags.timeout)
	parallel.Each(readers, appsLoadedAtOnce, func(i int, reader status.Reader) {
		if flags.wait && !a.lacksContext {
			apps.Federations[i] = loads[i].reportOf(reader.Wait(ctx, time.Until(deadline)))
		} else {
			apps.Federations[i] = loads[i].reportOf(reader.Read(ctx))
		}
	})
	a.printer.Progress().Stop()
	succeeded := !slices.ContainsFunc(apps.Federations, func(app report.AppResult) bool { return !flags.passes(app.Fleet) })
	if flags.output.value != "" {
		return a.conclude(succeeded, a.printer.Data(flags.output.value, apps))
	}
	return a.conclude(succeeded, a.printer.StatusApps(apps, flags.view.value))
}
