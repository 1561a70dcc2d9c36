package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/output/starter"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

const startingFile = "fed.yaml"

func (c *cli) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init --contexts A,B",
		Short: "Write a starting fed.yaml",
		Long: long(`
			Write a starting fed.yaml for some kubeconfig contexts. It never overwrites a file.

			Each cluster that answers is pinned by its uid. The sources are those of -f and -k,
			or else the manifests that it finds in this folder.`),
		Example: templates.Examples(`
			# Start with three contexts
			kubectl fed init --contexts us,eu,ap

			# Name everything yourself
			kubectl fed init --contexts 'prod-*' --name shop -n shop -f manifests/`),
		Args: noArgs("name the clusters with --contexts"),
	}
	flags := addFileFlags(command)
	command.Flags().Lookup("filename").Usage = "File or folder of manifests, to name as a source."
	command.RunE = func(command *cobra.Command, _ []string) error { return c.init(command.Context(), flags) }
	return command
}

func (c *cli) init(ctx context.Context, flags *fleetFlags) error {
	if path, found := load.DefaultFile(); found {
		return errors.New(path + " exists already, and is left as it is")
	}
	if len(flags.given.Contexts) == 0 || slices.Contains(flags.given.Paths, "-") {
		return errors.New("init needs --contexts, and files that are not standard input\n  'kubectl config get-contexts' lists the contexts")
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	app, _, err := c.openClusters(ctx, flags, workspace.ToReach)
	if err != nil {
		return err
	}
	file := starter.File{
		Name: cmp.Or(app.Name, starter.NameFor(dir)), Namespace: *flags.kube.Namespace, Paths: flags.given.Paths,
		Clusters: make([]fleet.Cluster, len(app.Targets)),
	}
	if flags.given.Kustomize != "" {
		file.Kustomizations = []string{flags.given.Kustomize}
	}
	if !file.HasSource() {
		file.FindSource()
	}
	parallel.Each(app.Targets, flags.concurrency, func(i int, target live.Target) {
		target.Progress("reading", 0, 0)
		defer target.Finish()
		uid, err := live.UIDOf(ctx, target.Client)
		if err != nil && ctx.Err() == nil {
			c.printer.Warning(fmt.Sprintf("%s: its uid is not pinned: %v", target.Name, err))
		}
		if file.Clusters[i] = (fleet.Cluster{Context: target.Name, UID: uid}); file.Namespace == "" {
			file.Clusters[i].Namespace = target.Federation.Namespace
		}
	})
	c.progress.Stop()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := writeNew(startingFile, file.Text()); err != nil {
		return err
	}
	next := "preview it with 'kubectl fed diff'.\nAdd --create-namespace if a namespace is neither in the files nor there yet"
	if !file.HasSource() {
		next = "name your manifests in its spec.sources"
	}
	c.printer.Line(fmt.Sprintf("Wrote %s. Next, %s.", startingFile, next))
	return nil
}

func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
