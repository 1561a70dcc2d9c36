package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/rollout"
	"github.com/kubectl-fed/kubectl-fed/internal/deploy/saved"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/inspect/history"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
)

// savedFlags decide what an apply does, so a plan keeps them. inputFlags are what it stands in for.
var (
	savedFlags = []string{
		"force-conflicts", "create-namespace", "prune", "adopt", "recreate", "allow-data-loss", "forget", "until-wave", "wave", "skip-earlier-waves", "failover",
	}
	inputFlags = []string{"filename", "kustomize", "recursive", "policy", "name", "namespace", "contexts", "clusters", "cluster-selector", "set", "unset", "apps", "only", "strict"}
)

func (f *loaded) savedCluster(target live.Target) saved.Cluster {
	kubeconfig, _ := f.kubeconfig() // connect has checked both
	i := slices.IndexFunc(f.Clusters, func(c *fleet.Cluster) bool { return c.Name == target.Name })
	server, _ := kubeconfig.Server(f.Clusters[i].Context)
	return saved.Cluster{Target: target, Server: server, Workloads: f.Workloads}
}

// eachTouched works on the targets that the run will reach, and returns the errors with their clusters' names.
func (f *loaded) eachTouched(targets []live.Target, work func(i int) error) error {
	touched, errs := sets.New[string](), make([]error, len(targets))
	for _, c := range f.touched() {
		touched.Insert(c.Name)
	}
	parallel.Each(targets, f.flags.concurrency, func(i int, target live.Target) {
		if !touched.Has(target.Name) {
			return
		}
		if err := work(i); err != nil {
			errs[i] = fmt.Errorf("%s: %w", target.Name, err)
		}
		if len(targets) > f.flags.concurrency {
			target.Client.Disconnect()
		}
	})
	return errors.Join(errs...)
}

// beginPlan reads the clusters before the diff does, so that whatever changes in between makes the plan stale.
func (f *loaded) beginPlan(ctx context.Context, targets []live.Target, includeSecrets bool) (*revision.Plan, error) {
	switch secret := revision.SecretIn(f.Fleet); {
	case f.partial:
		return nil, errors.New("a saved plan covers all objects; leave out the arguments")
	case secret != "" && !includeSecrets && os.Getenv(revision.KeyVariable) == "":
		return nil, fmt.Errorf("the plan would hold %s in the clear\n  set %s to encrypt it, or pass --secrets include", secret, revision.KeyVariable)
	}
	p := &revision.Plan{Fleet: f.Fleet, Flags: map[string]string{}, Found: map[string]revision.Found{}}
	f.flags.command.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains(savedFlags, flag.Name) {
			p.Flags[flag.Name] = flag.Value.String()
			if list, ok := flag.Value.(pflag.SliceValue); ok {
				p.Flags[flag.Name] = strings.Join(list.GetSlice(), ",")
			}
		}
	})
	found := make([]revision.Found, len(targets))
	err := f.eachTouched(targets, func(i int) (err error) {
		found[i], err = f.savedCluster(targets[i]).Find(ctx, f.flags.adopts())
		return err
	})
	for i, target := range targets {
		p.Found[target.Name] = found[i]
	}
	return p, cmp.Or(err, describeRun(ctx, &p.Run, f.flags.folder()))
}

// completePlan adds the diff.
func completePlan(p *revision.Plan, diffed rollout.Result) {
	p.Changes = diffed.Fleet
	for _, c := range diffed.Clusters {
		found, actions := p.Found[c.Name], map[manifest.ID]report.Object{}
		for _, object := range c.Objects {
			if actions[object.ID()] = object; object.Leaving() {
				found.Removals = append(found.Removals, revision.Removal{ID: object.ID(), Approved: diffed.Plan.On(c.Name)[object.ID()]})
			}
		}
		for i := range found.Objects {
			found.Objects[i].Recreated = actions[found.Objects[i].ID].Action == report.Recreated
		}
		p.Found[c.Name] = found
	}
}

// savePlan writes a plan unless its diff has failed, and returns the command's outcome.
func (a *app) savePlan(path string, p *revision.Plan, shown error) error {
	if shown != nil && !errors.Is(shown, exitDiffers) {
		a.printer.Warning("no plan was saved, because the diff failed")
		return shown
	}
	content, err := p.Encode(os.Getenv(revision.KeyVariable))
	if err == nil {
		err = os.WriteFile(path, content, 0o600)
	}
	return cmp.Or(err, shown)
}

// readPlan opens a plan, and gives the command the flags that it was made with.
func readPlan(command *cobra.Command, path string) (*revision.Plan, error) {
	for _, name := range slices.Concat(savedFlags, inputFlags) {
		if command.Flags().Changed(name) {
			return nil, fmt.Errorf("--%s cannot be used with --plan, which says all that is to be done\n  give it to the diff that saves the plan", name)
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--plan: %w", err)
	}
	p, err := revision.DecodePlan(content, os.Getenv(revision.KeyVariable))
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	for name, value := range p.Flags {
		if !slices.Contains(savedFlags, name) || command.Flags().Set(name, value) != nil {
			return nil, fmt.Errorf("%s was saved with --%s, which this version of the plugin cannot carry out; upgrade it", path, name)
		}
	}
	return p, nil
}

// openPlan is plan for a saved one. It fails unless that still holds on every cluster.
func (a *app) openPlan(ctx context.Context, flags *planFlags, p *revision.Plan) (*loaded, []live.Target, rollout.Options, error) {
	f, _, err := a.request(flags.fleet)
	if err != nil {
		return nil, nil, rollout.Options{}, err
	}
	f.Fleet = p.Fleet
	approvals := map[string]plan.Approval{}
	for _, c := range f.Clusters {
		if found, chosen := p.Found[c.Name]; chosen {
			f.chosen, approvals[c.Name] = append(f.chosen, c), plan.Approval{}
			for _, removal := range found.Removals {
				approvals[c.Name][removal.ID] = removal.Approved
			}
		}
	}
	targets, options, err := a.prepare(ctx, flags, f)
	if err != nil {
		return nil, nil, options, err
	}
	options.Approved, options.Run.Commit = rollout.NewApproval(approvals), p.Run.Commit
	err = f.eachTouched(targets, func(i int) error {
		found := p.Found[targets[i].Name]
		if err := f.savedCluster(targets[i]).Check(ctx, found, options.Adopt); err != nil {
			return err
		}
		err := history.RestoreReleases(ctx, targets[i], f.chosen[i], func(past release.Past, state release.State) (release.State, error) {
			if next, holds := past.Planned(state); holds {
				return next, nil
			}
			return state, saved.Stale("another run has upgraded the Helm release " + state.Name)
		})
		targets[i].Want(f.chosen[i])
		targets[i].Expect = f.savedCluster(targets[i]).Holds(found)
		return err
	})
	if err != nil {
		f.progress.Stop()
	}
	return f, targets, options, err
}

func describePlan(p *revision.Plan) string {
	text := fmt.Sprintf("a plan by %s, saved at %s", p.Run.User, p.Run.Time.Format(time.RFC3339))
	if p.Run.Commit != "" {
		text += ", from commit " + p.Run.Commit
	}
	for _, name := range slices.Sorted(maps.Keys(p.Flags)) {
		text += strings.TrimSuffix(fmt.Sprintf(" --%s=%s", name, p.Flags[name]), "=true")
	}
	return text
}
