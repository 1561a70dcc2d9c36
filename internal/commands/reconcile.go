package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/reconcile"
)

type reconcileFlags struct {
	*planFlags
	interval       time.Duration
	metricsAddress string
	election       electionFlags
}

func (a *app) reconcileCommand() *cobra.Command {
	var flags reconcileFlags
	command := &cobra.Command{
		Use:   "reconcile",
		Short: "Keep the clusters at the files until stopped",
		Long: long(`
			Keep the clusters at the files until stopped.

			It applies every change to the files as apply would, takes drifted fields back by force,
			and moves the replicas of adaptive Schedules. It logs a line for each event.`),
		Example: templates.Examples(`
			# Keep the fleet at ./fed.yaml, and remove what leaves the files
			kubectl fed reconcile --prune

			# As a service, with /metrics and /healthz
			kubectl fed reconcile -f /srv/shop/fed.yaml --metrics-address 127.0.0.1:9090`),
		Args: noArgs("name files with -f"),
		RunE: func(command *cobra.Command, _ []string) error { return a.reconcile(command.Context(), flags) },
	}
	flags.planFlags = addPlanFlags(command)
	flags.fleet.lasting = true
	addExecFlag(command, &flags.options)
	set := command.Flags()
	set.BoolVar(&flags.options.Wait, "wait", false, "Count a change as applied, and prune, only once it is Ready.")
	set.DurationVar(&flags.options.Timeout, "timeout", readiness.DefaultTimeout, "How long to wait for each cluster. If given, it replaces the rollout's.")
	set.DurationVar(&flags.interval, "interval", time.Minute, "Time between resyncs, which catch what a watch has missed.")
	set.StringVar(&flags.metricsAddress, "metrics-address", "", "Serve /metrics and /healthz on this HOST:PORT.")
	flags.election.add(command)
	set.BoolP("yes", "y", true, "It never asks.")
	for _, name := range []string{"yes", "force-conflicts", "until-wave", "wave", "skip-earlier-waves", "failover"} {
		_ = set.MarkHidden(name)
	}
	return command
}

func (flags reconcileFlags) validate() error {
	switch changed := flags.fleet.command.Flags().Changed; {
	case flags.interval <= 0:
		return errors.New("--interval must be more than 0")
	case slices.Contains(flags.fleet.paths, "-"):
		return errors.New("reconcile needs files that it can watch, and standard input is none")
	case changed("failover"):
		return errors.New("reconcile fails over by itself; set failoverAfter in the Schedule")
	case changed("until-wave"):
		return errors.New("reconcile runs every wave; use apply to stop after one")
	case changed("wave"), changed("skip-earlier-waves"):
		return errors.New("reconcile runs every wave; use apply to promote one at a time")
	case changed("force-conflicts") && !flags.options.ForceConflicts:
		return errors.New("reconcile always takes its fields back; list those that others control under ignore")
	}
	for _, path := range slices.Concat(flags.fleet.paths, flags.fleet.policies) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("reconcile needs files that it can watch and read again, and %s is a pipe or a device\n  write it to a file", path)
		}
	}
	return cmp.Or(flags.election.validate(flags.fleet.command), checkTimeout(flags.options.Timeout))
}

func (a *app) reconcile(ctx context.Context, flags reconcileFlags) error {
	if err := flags.validate(); err != nil {
		return err
	}
	limitGarbage(reconcilerGarbage)
	flags.options.ForceConflicts = true
	reader := &revisionReader{app: a, flags: flags.planFlags, runner: runner(flags.fleet.command)}
	config := reconcile.Config{
		OnDelivered: func(app, cluster string) { reader.delivered.Store([2]string{app, cluster}, true) },
		Load:        func(visit func(string)) ([]*reconcile.Revision, error) { return reader.load(ctx, visit) },
		Interval:    flags.interval, Log: slog.New(slog.NewTextHandler(a.streams.ErrOut, nil)), Metrics: reconcile.NewMetrics(),
	}
	if flags.metricsAddress != "" {
		listener, err := net.Listen("tcp", flags.metricsAddress)
		if err != nil {
			return fmt.Errorf("--metrics-address: %w", err)
		}
		server := &http.Server{Handler: config.Metrics.Handler(), ReadHeaderTimeout: 10 * time.Second}
		defer func() { _ = server.Close() }()
		go func() { _ = server.Serve(listener) }()
		config.Log.Info("serving /metrics and /healthz", "address", listener.Addr().String())
	}
	if flags.election.on {
		config.Lead = func(ctx context.Context, run func(context.Context)) error {
			election, err := a.election(flags, reader.name)
			if err != nil {
				return err
			}
			election.Log, election.Metrics = config.Log, config.Metrics
			return election.Lead(ctx, run)
		}
	}
	// A signal while the files are first read is a stop like any other.
	if err := reconcile.Run(ctx, config); errors.Is(err, reconcile.ErrLeadLost) {
		config.Log.Error(err.Error())
		return exitFailed
	} else if err != nil && !errors.Is(err, errInterrupted) {
		return err
	}
	config.Log.Info("stopped")
	// To a service manager, any other exit code is a crash.
	if errors.Is(context.Cause(ctx), errTerminated) {
		return nil
	}
	return exitInterrupted
}
