// Package apply brings one cluster to the files: it compares, orders and writes.
package apply

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// DryRun says how much of a run is real.
type DryRun string

// The kinds of run.
const (
	ForReal DryRun = ""
	// DryRunClient only reads.
	DryRunClient DryRun = "client"
	// DryRunServer has the server check every change, and store none.
	DryRunServer DryRun = "server"
)

// Options are the user's choices for a run.
type Options struct {
	DryRun          DryRun
	ForceConflicts  bool
	CreateNamespace bool
}

// Plan is what one cluster needs, worked out from reads alone.
type Plan struct {
	target  live.Target
	options Options
	steps   []*step
	// err is set if the cluster as a whole failed.
	err error
}

// step is the work on one object. It is done once it has an action.
type step struct {
	*live.Item
	body     map[string]any
	managers fields.Managers
	action   report.Action
	message  string
}

func (s *step) id() manifest.ID { return s.Wanted.ID() }

func (s *step) end(action report.Action, message string) { s.action, s.message = action, message }

func (s *step) fail(err error) { s.end(report.Failed, s.explain(err)) }

// NewPlan reads a cluster and compares it with the files.
func NewPlan(ctx context.Context, target live.Target, options Options) *Plan {
	target.Progress("reading", 0, 0)
	p := &Plan{target: target, options: options}
	items := live.Read(ctx, target.Client, target.Objects, live.Options{Label: target.Holder.Label()})
	p.err = p.interruption(ctx)
	seen := map[manifest.ID]*step{}
	for _, item := range items {
		s := &step{Item: item}
		p.steps = append(p.steps, s)
		if twin := seen[s.id()]; twin != nil {
			s.end(report.Failed, fmt.Sprintf("its kind has no namespaces here, so it is the same object as the one at %s; remove one", twin.Wanted.Origin))
		} else if p.err == nil {
			seen[s.id()] = s
			p.compare(s)
		}
	}
	return p
}

// interruption returns why nothing more can be done on the cluster, or nil.
func (p *Plan) interruption(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return p.target.Client.Lost()
}

func (p *Plan) compare(s *step) {
	err := s.Err
	if err == nil {
		s.body, err = fields.Body(s.Wanted)
	}
	if err == nil {
		s.managers, err = fields.ManagersOf(s.Live)
	}
	if err != nil {
		s.fail(err)
		return
	}
	if key := p.target.Holder.Label(); key != "" {
		body := unstructured.Unstructured{Object: s.body}
		labels := body.GetLabels()
		if labels == nil {
			labels = map[string]string{}
		}
		labels[key] = "owned"
		body.SetLabels(labels)
	}
	if s.Live != nil && s.Served() && fields.Compare(s.body, s.Live, s.managers, p.target.Holder.Manager()).Settled() {
		s.end(report.Unchanged, "")
	}
}

// Report returns what has happened so far, in the order of the files.
func (p *Plan) Report() report.Cluster {
	result := report.Cluster{Name: p.target.Name, Warnings: p.target.Client.Warnings()}
	if p.err != nil {
		result.Error = p.err.Error()
	}
	for _, s := range p.steps {
		object := report.For(s.Wanted)
		if object.Action, object.Message = s.action, s.message; s.action == "" {
			object.Action = report.Skipped
		}
		result.Objects = append(result.Objects, object)
	}
	return result
}
