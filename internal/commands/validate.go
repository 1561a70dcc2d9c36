package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/confirm"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/load/base"
	"github.com/kubectl-fed/kubectl-fed/internal/load/helm"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/render/validate"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate",
		Short: "Find mistakes in the files, offline",
		Long: long(`
			Check every cluster's objects against the built-in kinds and the CRDs in the files,
			without contacting any cluster. It exits with 0, or with 2 if there is a mistake.`),
		Example: templates.Examples(`
			# Check ./fed.yaml
			kubectl fed validate

			# Fail on warnings too, as in a pre-commit hook
			kubectl fed validate --strict`),
		Args: noArgs("name files with -f"),
	}
	flags := addFleetFlags(command)
	hideConnectionFlags(command)
	addStrictFlag(flags)
	addAppsFlags(command, flags)
	flags.noDecryption = true
	command.RunE = func(command *cobra.Command, _ []string) error {
		loads, err := a.loadAll(command.Context(), flags, nil)
		if err != nil {
			return err
		}
		var errs []error
		for _, f := range loads {
			errs = append(errs, a.validateFleet(f, f.providedCRDs()))
		}
		if err := joinDistinct(errs); err != nil {
			return err
		}
		a.printer.Line("no mistakes found")
		return nil
	}
	return command
}

func addStrictFlag(f *fleetFlags) {
	f.strict = f.command.Flags().Bool("strict", false, "Make warnings about the files errors. (default: the Federation's spec.strict)")
}

// strictness returns load.Request's Strict.
func (f *fleetFlags) strictness() *bool {
	switch {
	case f.strict == nil:
		return new(false)
	case f.command.Flags().Changed("strict"):
		return f.strict
	}
	return nil
}

// read renders the files into f.
func (f *loaded) read(ctx context.Context, request load.Request) ([]manifest.Problem, error) {
	result, warnings, err := load.Explained(ctx, request)
	if err != nil {
		return warnings, err
	}
	f.Fleet = result.Fleet
	f.guessed = slices.ContainsFunc(warnings, func(w manifest.Problem) bool { return strings.HasSuffix(w.Message, helm.Guessed) })
	if f.flags.strict != nil {
		f.explained = result
	}
	return warnings, nil
}

// validateFleet checks the chosen clusters' objects offline. extraCRDs come from other apps.
func (a *app) validateFleet(f *loaded, extraCRDs []*manifest.Object) error {
	var problems manifest.Problems
	for found, clusters := range f.locate(f.suspects(f.chosen, extraCRDs)) {
		if len(clusters) < len(f.chosen) {
			found.Message += fmt.Sprintf(" (on %s)", spec.FirstFew(clusters, 5))
		}
		if found.doubtful || found.Notice {
			problems.Warn(found.Problem)
		} else {
			problems.Add(found.Problem)
		}
	}
	if f.explained != nil && f.explained.Strict {
		problems.Harden()
	}
	a.warn(problems.Warnings())
	return problems.Err()
}

// confirmFindings fails if a server agrees with what validateFleet would find. With no finding it sends no request.
func (a *app) confirmFindings(ctx context.Context, f *loaded, targets []live.Target, options rollout.Options, extraCRDs ...*manifest.Object) error {
	defer func() { f.explained = nil }()
	if options.DryRun == apply.DryRunClient {
		return nil
	}
	suspects := f.suspects(f.reached(), extraCRDs)
	if len(suspects) == 0 {
		return nil
	}
	answers := make([][]validate.Suspect, len(targets))
	parallel.Each(targets, options.Concurrency, func(i int, target live.Target) {
		answers[i] = confirm.Findings(ctx, target, suspects[target.Name])
		if len(targets) > options.Concurrency {
			target.Client.Disconnect()
		}
	})
	confirmed := map[string][]validate.Suspect{}
	for i, target := range targets {
		confirmed[target.Name] = answers[i]
	}
	var problems manifest.Problems
	for found, clusters := range f.locate(confirmed) {
		found.Message += fmt.Sprintf(" (on %s)", spec.FirstFew(clusters, 5))
		problems.Add(found.Problem)
	}
	return cmp.Or(context.Cause(ctx), problems.Err())
}

// suspects returns the objects that have findings, by the name of their cluster.
func (f *loaded) suspects(clusters []*fleet.Cluster, extraCRDs []*manifest.Object) map[string][]validate.Suspect {
	var versions map[string]string
	if f.explained != nil {
		versions = f.explained.KubeVersions()
	}
	checker, suspects := validate.NewChecker(extraCRDs), map[string][]validate.Suspect{}
	for _, c := range clusters {
		// The objects of a cluster that could not be read are only a guess.
		if c.Err != nil {
			continue
		}
		objects := slices.Clip(c.Objects)
		for _, release := range c.Releases {
			objects = append(objects, release.Hooks...)
		}
		if found := checker.Cluster(objects, versions[c.Name]); len(found) > 0 {
			suspects[c.Name] = found
		}
	}
	return suspects
}

// located is a finding at its line.
type located struct {
	manifest.Problem
	doubtful bool
}

// locate returns each finding once, with the names of its clusters.
func (f *loaded) locate(suspects map[string][]validate.Suspect) map[located][]string {
	lines := base.Lines()
	originOf := func(_ string, object *manifest.Object, keys []string) manifest.Origin {
		return lines(object.Origin, keys)
	}
	if f.explained != nil {
		originOf = f.explained.Blame(lines).Origin
	}
	clusters := map[located][]string{}
	for _, c := range f.chosen {
		redactor := secret.NewRedactor(c.Masked)
		for _, suspect := range suspects[c.Name] {
			for _, finding := range suspect.Findings {
				found := located{doubtful: finding.Doubtful, Problem: manifest.Problem{
					Origin:  originOf(c.Name, suspect.Object, finding.Keys),
					Message: redactor.Text(fmt.Sprintf("%s: %s", suspect.Object.ID(), finding.Message)),
					Hint:    redactor.Text(finding.Hint),
					// With the cluster's answer, the chart may choose another version. What a tool has built has no line.
					Notice: f.guessed && finding.Class == validate.Unserved && finding.Keys[0] == "apiVersion" && suspect.Object.Origin.Line == 0,
				}}
				clusters[found] = slices.Compact(append(clusters[found], c.Name))
			}
		}
	}
	return clusters
}
