// Package probe finds out whether each cluster answers, and what it is.
package probe

import (
	"context"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Fleet asks each chosen cluster for its version. With capabilities, it also asks which APIs it serves.
func Fleet(ctx context.Context, app *workspace.App, concurrency int, capabilities bool) []report.Probe {
	probes := make([]report.Probe, len(app.Targets))
	parallel.Each(app.Targets, concurrency, func(i int, target live.Target) {
		target.Progress("connecting", 0, 0)
		defer target.Finish()
		c := app.Chosen[i]
		probes[i] = report.Probe{Name: c.Name, Context: c.Context, Namespace: c.Namespace, Labels: c.Labels}
		if err := fill(ctx, &probes[i], target.Client, capabilities); err != nil {
			probes[i].Error = err.Error()
		}
	})
	return probes
}

func fill(ctx context.Context, probe *report.Probe, client *cluster.Client, capabilities bool) error {
	version, latency, err := client.Probe(ctx)
	if err != nil {
		return err
	}
	probe.Reachable = true
	probe.Version = version
	probe.LatencyMillis = max(1, latency.Milliseconds())
	if !capabilities {
		return nil
	}
	served, err := client.Capabilities(ctx)
	probe.KubeVersion = served.KubeVersion
	probe.APIVersions = served.APIVersions
	return err
}
