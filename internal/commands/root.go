// Package commands is the command line: a file per verb, which turns flags into
// one call down and hands the result to package output.
package commands

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/output"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

// app is what every command shares.
type app struct {
	streams genericiooptions.IOStreams
	printer *output.Printer
	version string
	// lacksContext is set once a command that reads has gone on without a cluster's context.
	lacksContext bool
}

// Main runs the plugin and returns its exit code.
func Main(args []string, streams genericiooptions.IOStreams, version string) (code int) {
	ctx, stop := interruptible()
	defer stop()
	a := &app{streams: streams, printer: output.New(streams), version: buildVersion(version)}
	defer func() {
		if value := recover(); value != nil {
			code = int(a.reportBug(parallel.Recovered(value)))
		}
	}()
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	var reported exitCode
	if err != nil && !errors.As(err, &reported) {
		a.printer.Error(withoutTabs(err))
	}
	return int(exitCodeOf(ctx, err))
}

// withoutTabs keeps the tabs in cobra's suggestions from being shown as escapes.
func withoutTabs(err error) error {
	if strings.HasPrefix(err.Error(), "unknown command") {
		return errors.New(strings.NewReplacer("\n\n", "\n", "\n\t", " ").Replace(strings.TrimSpace(err.Error())))
	}
	return err
}

// interruptible returns a context that the first signal ends. After that
// Ctrl-C kills, but SIGTERM does not: timeout(1), for one, always sends it twice.
func interruptible() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Reset(os.Interrupt)
		select {
		case received := <-signals:
			if received == syscall.SIGTERM {
				cancel(errTerminated)
			}
			cancel(errInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-fed",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl fed"},
		Short:       "Run one app on many clusters, with no hub",
		Long: long(`
			Run one app on many clusters, with no hub.

			Your files hold plain manifests, and say where each goes and how it differs there.
			kubectl fed works out every cluster's objects and applies them through your kubeconfig.`),
		Example: templates.Examples(`
			# Apply a folder of manifests to three kubeconfig contexts
			kubectl fed apply -f manifests/ --contexts us,eu,ap

			# Apply ./fed.yaml, then see the whole fleet
			kubectl fed apply --wait
			kubectl fed status`),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.streams.In)
	root.SetOut(a.streams.Out)
	root.SetErr(a.streams.ErrOut)
	root.SetFlagErrorFunc(explainFlagError)
	root.SetUsageFunc(printUsage)
	root.SetHelpFunc(printHelp)

	root.PersistentFlags().VarP(newLogLevel(), "v", "v", "Log level; 6 shows every request. Bodies are never logged.")

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Change the fleet:", []*cobra.Command{a.applyCommand(), a.diffCommand(), a.rollbackCommand(), a.deleteCommand(), a.reconcileCommand()}},
		{"Handle an incident:", []*cobra.Command{a.suspendCommand(), a.resumeCommand(), a.restartCommand()}},
		{"Look at the fleet:", []*cobra.Command{a.statusCommand(), a.listCommand(), a.historyCommand(), a.getCommand(), a.describeCommand(), a.logsCommand(), a.ownersCommand(), a.clustersCommand()}},
		{"Work with the files:", []*cobra.Command{a.initCommand(), a.importCommand(), a.renderCommand(), a.validateCommand(), a.whyCommand(), a.rbacCommand(), a.admissionCommand(), a.schemaCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(a.versionCommand(), a.completionCommand())
	return root
}

// highestLogLevel is the last at which client-go logs no bodies, and so no Secrets.
const highestLogLevel = 7

// logLevel is the -v flag. Without it client-go's log is not shown, since its
// lines name no cluster, and what fails is reported anyway.
type logLevel struct{ flag.Value }

func newLogLevel() logLevel {
	logging := flag.NewFlagSet("", flag.ContinueOnError)
	klog.InitFlags(logging)
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	_ = logging.Set("stderrthreshold", "FATAL") // A constant that klog knows.
	return logLevel{logging.Lookup("v").Value}
}

func (logLevel) Type() string { return "Level" }

func (l logLevel) Set(text string) error {
	level, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return err
	}
	klog.LogToStderr(level > 0)
	return l.Value.Set(strconv.FormatInt(min(level, highestLogLevel), 10))
}

func explainFlagError(command *cobra.Command, err error) error {
	switch err.Error() {
	case "unknown flag: --context", "unknown flag: --cluster":
		return fmt.Errorf("%w\n  name the fleet with --contexts, or choose among Cluster documents with --clusters", err)
	case "unknown flag: --server", "unknown flag: --token":
		return fmt.Errorf("%w\n  each cluster's address and credentials come from its kubeconfig context", err)
	}
	return fmt.Errorf("%w\n  see '%s --help'", err, command.CommandPath())
}
