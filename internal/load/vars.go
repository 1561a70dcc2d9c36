package load

import (
	"context"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Vars is what a command says about the Federation's variables.
type Vars struct {
	Set   map[string]string // --set
	Unset []string          // --unset
	// Access, if set, is the way to the values that the clusters have stored.
	Access *Access
	// Lenient does without required variables.
	Lenient bool
	// ForOtherFiles says that Set and Unset are meant for another version of the files, so what does not fit these is ignored.
	ForOtherFiles bool
	// Elsewhere is as in [render.Settings].
	Elsewhere map[string]string
	// OrDefaults gives a cluster that cannot be read the defaults and a warning, where it would otherwise fail.
	OrDefaults bool
	// Delivered, if set, reports whether Set and Unset have reached a cluster before, and are not to be repeated there.
	Delivered func(app, cluster string) bool
}

// variables gives an evaluation its variables, and reads each cluster's once.
type variables struct {
	Vars
	federation *spec.Federation
	stored     map[string]render.Stored
	// unread says why clusters could not be read, by name.
	unread map[string]error
}

func (v *variables) assign(ctx context.Context, evaluation *render.Evaluation, problems *manifest.Problems) error {
	settings := render.Settings{Set: v.Set, Unset: v.Unset, Elsewhere: v.Elsewhere, Lenient: v.Lenient}
	if v.ForOtherFiles {
		settings = settings.AllowedBy(v.federation)
	}
	render.CheckSettings(v.federation, settings, problems)
	if v.federation == nil || len(v.federation.Vars()) == 0 {
		return nil
	}
	if v.Access != nil && v.stored == nil {
		v.stored, v.unread = map[string]render.Stored{}, map[string]error{}
		// Files that are not sound are no reason to contact a cluster.
		if problems.Err() == nil {
			if err := v.read(ctx, evaluation.Outline(), problems); err != nil {
				return err
			}
		}
	}
	settings.Stored = v.stored
	evaluation.Assign(settings)
	return nil
}

func (v *variables) read(ctx context.Context, outline *fleet.Fleet, problems *manifest.Problems) error {
	const showsDefaults = "the variables stored on %s cannot be read, so this shows their defaults: %v"
	origin := v.federation.At("spec", "vars")
	targets, err := v.Access.Targets(outline)
	if err != nil && v.OrDefaults {
		problems.Notef(origin, showsDefaults, "the clusters", err)
		return nil
	} else if err != nil {
		return err
	}
	// Without the record the values are unknown, even to a command that only reads.
	found, errs := make([]*facts.Cluster, len(targets)), make([]error, len(targets))
	parallel.Each(targets, v.Access.Concurrency, func(i int, target live.Target) {
		found[i], errs[i] = facts.Read(ctx, target, nil, facts.Options{})
		if len(targets) > v.Access.Concurrency {
			// A connection for each of a large fleet's clusters would use up the open files.
			target.Client.Disconnect()
		}
	})
	for i, target := range targets {
		switch {
		case errs[i] != nil && v.OrDefaults:
			problems.Notef(origin, showsDefaults, "cluster "+target.Name, errs[i])
			v.stored[target.Name] = render.Stored{Unknown: true}
		case errs[i] != nil:
			v.unread[target.Name] = errs[i]
		case found[i].Record == nil:
			v.stored[target.Name] = render.Stored{Vacant: true}
		default:
			delivered := v.Delivered != nil && v.Delivered(outline.Name, target.Name)
			v.stored[target.Name] = render.Stored{Values: found[i].Record.Vars, Final: delivered}
		}
	}
	return context.Cause(ctx)
}

// attach fails the clusters whose variables are only a guess.
func (v *variables) attach(rendered *fleet.Fleet) {
	for _, cluster := range rendered.Clusters {
		if err := v.unread[cluster.Name]; err != nil {
			cluster.Err = err
		}
	}
}
