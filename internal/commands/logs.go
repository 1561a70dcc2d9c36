package commands

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/inspect/logs"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// selectorTail is how many lines kubectl shows of each pod that -l selects.
const selectorTail = 10

func (c *cli) logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "logs (POD | TYPE/NAME | -l SELECTOR)",
		Short: "Print the logs of every pod on every cluster",
		Long: long(`
			Print the logs of every pod on every cluster, each line behind its
			cluster and its pod.

			Here -f names the files, as in every command. Write --follow in full.`),
		Example: templates.Examples(`
			# Follow a Deployment everywhere, new pods included
			kubectl fed logs deployment/web --follow --tail 5

			# Why the pods on one cluster crashed
			kubectl fed logs -l app=web --clusters eu --previous`),
		PreRunE: refuseClashes(
			clash{"container", "all-containers", "they choose different containers"},
			clash{"follow", "previous", "a previous run writes no more"},
		),
	}
	flags := addLookingFlags(command)
	var query logs.Query
	set := command.Flags()
	set.StringVarP(&query.Labels, "selector", "l", "", "The pods whose labels match, as in app=web.")
	set.StringVarP(&query.Container, "container", "c", "", "Container to read. (default: each pod's default one)")
	set.BoolVar(&query.AllContainers, "all-containers", false, "Read every container of each pod.")
	set.BoolVarP(&query.Previous, "previous", "p", false, "Read each container's run before its last restart.")
	set.BoolVar(&query.Follow, "follow", false, "Go on printing, from new pods too, until interrupted.")
	set.BoolVar(&query.Timestamps, "timestamps", false, "Put its time before each line.")
	set.DurationVar(&query.Since, "since", 0, "Only lines newer than this, as in 5m.")
	set.Int64Var(&query.Tail, "tail", -1, "Lines from the end of each log; -1 is all. With -l it is 10 unless given.")
	set.IntVar(&query.MaxStreams, "max-log-requests", 50, "Logs open at once. --follow refuses to start with more.")
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "flag needs an argument: 'f'") {
			return errors.New("-f names the files here; to follow the logs, write --follow")
		}
		return explainFlagError(command, err)
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		if query.Labels != "" && !set.Changed("tail") {
			query.Tail = selectorTail
		}
		if err := completeLogQuery(&query, flags, args); err != nil {
			return err
		}
		return c.logs(command.Context(), flags, query)
	}
	return command
}

func completeLogQuery(query *logs.Query, flags *fleetFlags, args []string) (err error) {
	switch {
	case len(args) == 0 && query.Labels == "" && len(flags.given.Paths) > 0:
		return errors.New("name a pod or TYPE/NAME, or give -l\n  -f names the files here; to follow the logs, write --follow")
	case len(args) > 1, (len(args) == 1) == (query.Labels != ""):
		return errors.New("name one pod or TYPE/NAME, or give -l, as in 'kubectl fed logs deploy/web'")
	case query.Tail < -1:
		return fmt.Errorf("--tail must be at least -1, not %d", query.Tail)
	case query.Since < 0:
		return fmt.Errorf("--since cannot be negative, as %s is", query.Since)
	case query.MaxStreams < 1:
		return fmt.Errorf("--max-log-requests must be at least 1, not %d", query.MaxStreams)
	}
	if len(args) == 1 {
		var paired bool
		if query.Type, query.Name, paired = strings.Cut(args[0], "/"); !paired {
			query.Type, query.Name = "pod", args[0]
		}
		if query.Type == "" || query.Name == "" || strings.Contains(query.Name, "/") {
			return fmt.Errorf("%q does not fit: write POD, or TYPE/NAME", args[0])
		}
	}
	if _, err := labels.Parse(query.Labels); err != nil {
		return err
	}
	flags.lasting = query.Follow
	query.Namespace, err = flags.takeNamespace()
	return err
}

func (c *cli) logs(ctx context.Context, flags *fleetFlags, query logs.Query) error {
	whole, namespaces, err := c.openClusters(ctx, flags, workspace.ToLook)
	if err != nil {
		return err
	}
	query.Defaults = namespaces
	search, err := logs.Find(ctx, whole.Targets, flags.concurrency, query)
	c.progress.Stop()
	if err != nil {
		return err
	}
	printLine := c.printer.LogLines(workspace.Names(whole.Chosen))
	printing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	listener := logs.Listener{Warning: c.printer.Warning, Error: c.printer.Error, Line: func(line report.LogLine) {
		if err := printLine(line); err != nil {
			stop(err)
		}
	}}
	read := search.Read
	if query.Follow {
		read = search.Follow
	}
	return c.concludeStream(ctx, printing, read(printing, listener))
}
