package rollout

import (
	"context"

	"github.com/kubectl-fed/kubectl-fed/internal/apply"
	"github.com/kubectl-fed/kubectl-fed/internal/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Delete removes the federation from every target.
func Delete(ctx context.Context, targets []live.Target, options Options, removal apply.Removal) report.Fleet {
	r := &run{Options: options}
	for _, target := range targets {
		r.members = append(r.members, &member{Target: target})
	}
	r.each(r.members, func(m *member) {
		m.session = apply.OpenForDeletion(ctx, m.Target, options.Options)
		removal := removal
		removal.Holds, removal.Kept, removal.Insist = map[manifest.ID]string{}, apply.KeptIn(m.Objects), true
		holdUnapproved(m, options.Approved, removal.Holds)
		m.session.Prune(ctx, removal)
		m.close(ctx)
	})
	return r.report()
}
