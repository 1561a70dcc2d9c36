package rollout

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// Siblings are the other federations that are deployed together with a run's own.
type Siblings interface {
	// Admit waits until the run may start on a cluster, and says why it may not. The run calls leave when its turn is over.
	Admit(ctx context.Context, cluster string) (leave func(), _ error)
	// Covers reports whether Admit takes care of a federation on a cluster.
	Covers(federation, cluster string) bool
	// Finished tells them how the run went on a cluster. Only the first call counts.
	Finished(cluster string, succeeded bool)
	// Wanted reports whether one of them wants an object that leaves a cluster.
	Wanted(cluster string, id manifest.ID) bool
	// AwaitHeir waits for the one that does. It returns its name if that is on the same cluster, and why the object has to stay.
	AwaitHeir(ctx context.Context, cluster string, id manifest.ID) (heir, hold string)
	// Needed returns what they want on a cluster.
	Needed(cluster string) []manifest.ID
}

// admit waits for the cluster's turn. If the run must not act there, the cluster fails as a whole.
func (m *member) admit(ctx context.Context) (leave func()) {
	r, leave := m.run, func() {}
	var err error
	if r.Siblings != nil {
		leave, err = r.Siblings.Admit(ctx, m.Name)
	}
	for _, name := range r.DependsOn {
		if len(m.Objects) > 0 && err == nil {
			err = m.checkOther(ctx, name, gate.DependencyMissing)
		}
	}
	for _, name := range r.Dependants {
		if err == nil {
			err = m.checkOther(ctx, name, gate.DependantRemains)
		}
	}
	if err != nil {
		m.Client.Fail(err)
	}
	return leave
}

// checkOther has the records of a federation judged that this run does not deploy.
func (m *member) checkOther(ctx context.Context, name string, judge func(string, []*record.Record) error) error {
	if siblings := m.run.Siblings; siblings != nil && siblings.Covers(name, m.Name) {
		return nil
	}
	records, err := facts.Records(ctx, m.Target, name)
	switch {
	case errors.Is(err, facts.ErrCannotTell):
		m.warnings = append(m.warnings, fmt.Sprintf("it is not checked whether the app %s is here: %v", name, err))
		return nil
	case err != nil:
		return fmt.Errorf("cannot tell whether the app %s is here: %w", name, err)
	}
	if err = judge(name, records); err != nil && m.run.Diff {
		m.warnings, err = append(m.warnings, err.Error()), nil
	}
	return err
}

func (m *member) tellSiblings() {
	if siblings := m.run.Siblings; siblings != nil {
		siblings.Finished(m.Name, m.started() && !m.suspended() && m.Problem() == "" && (m.wave == nil || m.passed || !m.run.real()))
	}
}

// bequests returns the stale objects that another app wants.
func (m *member) bequests() []manifest.ID {
	if m.run.Siblings == nil || !m.started() || m.closed {
		return nil
	}
	return where(m.session.Stale(), func(id manifest.ID) bool { return m.run.Siblings.Wanted(m.Name, id) })
}

// handOver lets go of what other apps have taken, and holds what they have yet to. That needs no --prune.
func (r *run) handOver(ctx context.Context) {
	for _, m := range r.members {
		m.tellSiblings()
	}
	r.each(where(r.members, func(m *member) bool { return len(m.bequests()) > 0 }), func(m *member) {
		heirs, holds := map[manifest.ID]string{}, map[manifest.ID]string{}
		for _, id := range m.bequests() {
			if heir, hold := r.Siblings.AwaitHeir(ctx, m.Name, id); hold != "" {
				holds[id] = hold
			} else if heir != "" {
				heirs[id] = heir
			}
		}
		defer m.turn()()
		m.session.HandOver(ctx, heirs, holds)
	})
}
