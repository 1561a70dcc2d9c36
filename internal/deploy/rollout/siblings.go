package rollout

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// Siblings are the other apps of a folder, as one of them sees them.
type Siblings interface {
	// Admit waits until the run may start on a cluster, and says why it may not. The run calls leave when its turn is over.
	Admit(ctx context.Context, cluster string) (leave func(), _ error)
	// Covers reports whether Admit takes care of an app on a cluster.
	Covers(app, cluster string) bool
	// Finished tells them how the run went on a cluster. Only the first call counts.
	Finished(cluster string, result outcome.Outcome)
	// Wanted reports whether one of them may want an object that leaves a cluster.
	Wanted(cluster string, id manifest.ID) bool
	// Takers names those that are known to want it.
	Takers(cluster string, id manifest.ID) []string
	// AwaitHandOver waits for the one that does, and says what becomes of the object.
	AwaitHandOver(ctx context.Context, cluster string, id manifest.ID) apply.HandOver
	// Needed returns what they want on a cluster.
	Needed(cluster string) []manifest.ID
}

// admit waits for the cluster's turn, and then checks it. If the run must not act there, the cluster fails as a whole.
func (m *member) admit(ctx context.Context, check func() error) (leave func()) {
	leave = func() {}
	var err error
	if m.run.Siblings != nil {
		leave, err = m.run.Siblings.Admit(ctx, m.Name)
	}
	if errors.Is(err, gate.ErrFrozen) && m.run.frozen(m.Target) {
		// The same window holds this app, which so can do no more than repair.
		err = nil
	}
	m.heldBack = gate.OnlyWaits(err)
	if err == nil {
		err = check()
	}
	if err != nil {
		m.Client.Fail(err)
	}
	return leave
}

// inSameRun reports whether another app is deployed to the cluster beside this one, so that its record says nothing yet.
func (m *member) inSameRun(app string) bool {
	return m.run.Siblings != nil && m.run.Siblings.Covers(app, m.Name)
}

// checkDependencies fails if the cluster lacks an app that this one depends on.
func (m *member) checkDependencies(ctx context.Context) error {
	for _, name := range m.run.DependsOn {
		if len(m.Objects) == 0 || m.inSameRun(name) {
			continue
		}
		records, known, err := m.recordsOf(ctx, name)
		if err != nil {
			return err
		}
		switch missing := gate.DependencyMissing(name, records); {
		case !known || missing == nil:
		case m.run.Diff:
			m.warnings = append(m.warnings, missing.Error())
		default:
			return missing
		}
	}
	return nil
}

// checkDependants fails if the cluster has an app that depends on this one, by its record or by its files.
func (m *member) checkDependants(ctx context.Context) error {
	if m.Federation.Name == "" {
		return nil
	}
	dependants, err := facts.Dependants(ctx, m.Target)
	if errors.Is(err, facts.ErrCannotTell) {
		m.warnings = append(m.warnings, "it is not checked whether apps in other namespaces depend on this one: "+err.Error())
	} else if err != nil {
		return fmt.Errorf("cannot tell whether another app depends on it: %w", err)
	}
	for _, name := range dependants {
		if !m.inSameRun(name) {
			return gate.DependantRemains(name)
		}
	}
	for _, name := range m.run.Dependants {
		if m.inSameRun(name) {
			continue
		}
		records, _, err := m.recordsOf(ctx, name)
		if err != nil {
			return err
		}
		if len(records) > 0 {
			return gate.DependantRemains(name)
		}
	}
	return nil
}

// recordsOf reads the records of another app. Where the user may not look for them, it warns.
func (m *member) recordsOf(ctx context.Context, app string) (_ []*record.Record, known bool, _ error) {
	records, err := facts.Records(ctx, m.Target, app)
	switch {
	case errors.Is(err, facts.ErrCannotTell):
		m.warnings = append(m.warnings, fmt.Sprintf("it is not checked whether the app %s is here: %v", app, err))
		return nil, false, nil
	case err != nil:
		return nil, false, fmt.Errorf("cannot tell whether the app %s is here: %w", app, err)
	}
	return records, true, nil
}

func (m *member) tellSiblings() {
	if m.run.Siblings == nil {
		return
	}
	result := m.Facts().Outcome()
	if result == outcome.Passed && m.wave != nil && m.run.real() && !m.passed {
		// It is healthy, but its wave has not passed.
		result = outcome.Failed
	}
	m.run.Siblings.Finished(m.Name, result)
}

// wantedBySiblings returns the stale objects that another app may want.
func (m *member) wantedBySiblings() []manifest.ID {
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
	r.each(r.members, func(m *member) {
		objects := map[manifest.ID]apply.HandOver{}
		for _, id := range m.wantedBySiblings() {
			objects[id] = r.Siblings.AwaitHandOver(ctx, m.Name, id)
		}
		if len(objects) == 0 {
			return
		}
		m.session.HandOver(ctx, objects)
		m.session.StandBy(ctx)
	})
}
