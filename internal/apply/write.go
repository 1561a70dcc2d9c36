package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Apply carries the plan out, a phase at a time.
func (p *Plan) Apply(ctx context.Context) {
	pending := slices.DeleteFunc(slices.Clone(p.steps), func(s *step) bool { return s.action != "" })
	if p.err != nil || len(pending) == 0 {
		return
	}
	if p.options.CreateNamespace {
		p.err = p.createNamespaces(ctx, pending)
	}
	var done atomic.Int64
	for _, steps := range inPhases(pending) {
		if p.err != nil {
			return
		}
		before := p.groundwork()
		cluster.Together(steps, func(s *step) {
			if p.interruption(ctx) == nil && !before.blocks(s) {
				p.write(ctx, s, before)
			}
			p.target.Progress("applying", int(done.Add(1)), len(pending))
		})
		p.err = p.interruption(ctx)
	}
}

func (p *Plan) write(ctx context.Context, s *step, before groundwork) {
	err := p.serve(ctx, s, before)
	if err == nil {
		err = p.send(ctx, s)
	}
	switch {
	case err == nil:
	case p.interruption(ctx) != nil && p.options.DryRun == ForReal:
		s.end(report.Failed, "the request got no answer, so it may or may not have been applied")
	case p.options.DryRun != ForReal && errors.Is(err, cluster.ErrNotServed) && before.defines(s):
		s.end(s.expectedAction(), "not checked by the server, because its CRD is still to be applied")
	case p.options.DryRun != ForReal && before.willCreate(missingNamespace(err)):
		s.end(report.Created, "not checked by the server, because its Namespace is still to be created")
	case errors.Is(err, cluster.ErrNotServed):
		s.end(report.Failed, fmt.Sprintf("%v; check its apiVersion and kind, or add its CRD to the files", err))
	default:
		s.fail(err)
	}
}

func (s *step) expectedAction() report.Action {
	if s.Live == nil {
		return report.Created
	}
	return report.Configured
}

func (p *Plan) send(ctx context.Context, s *step) error {
	manager := p.target.Holder.Manager()
	if p.options.DryRun == DryRunClient {
		if s.end(s.expectedAction(), ""); s.Live != nil && fields.Compare(s.body, s.Live, s.managers, manager).Same() {
			s.end(report.Unchanged, "")
		}
		return nil
	}
	options := cluster.WriteOptions{Manager: manager, Force: p.options.ForceConflicts, DryRun: p.options.DryRun != ForReal}
	after, err := p.target.Client.In(s.Resource, s.id().Namespace).Apply(ctx, s.id().Name, s.body, options)
	if err != nil {
		return err
	}
	managers, err := fields.ManagersOf(after)
	if err != nil {
		return err
	}
	// Controllers move the resourceVersion too, and a dry run never does: compare our fields.
	was, _ := s.managers.Applied(manager)
	is, _ := managers.Applied(manager)
	if s.end(s.expectedAction(), ""); s.Live != nil && len(fields.Differing(was.Set.Union(is.Set), s.Live.Object, after.Object)) == 0 {
		s.end(report.Unchanged, "")
	}
	if p.options.DryRun == ForReal {
		return p.awaitEstablished(ctx, s, after)
	}
	return nil
}
