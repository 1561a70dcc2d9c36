package rollout

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// forgetVacant keeps a cluster that was emptied from being missed when it leaves the files.
func (r *run) forgetVacant(ctx context.Context) {
	vacant, started := sets.New[string](), where(r.members, (*member).started)
	for _, m := range started {
		if m.session.Vacant() {
			vacant.Insert(m.Name)
		}
	}
	r.each(started, func(m *member) {
		if next := m.session.Record(); !m.session.Failed() && r.Membership != nil && slices.ContainsFunc(next.Fleet, vacant.Has) {
			next.Fleet = slices.DeleteFunc(slices.Clone(next.Fleet), vacant.Has)
			m.session.Close(ctx)
		}
	})
}

func (r *run) unknownToForget() (warnings []string) {
	if r.Membership == nil {
		return nil
	}
	for _, name := range sets.List(r.Membership.Forget) {
		mayList := func(m *member) bool {
			return !m.started() || m.session.Failed() || slices.Contains(m.session.Found().Fleet, name)
		}
		if !slices.ContainsFunc(r.members, mayList) {
			warnings = append(warnings, fmt.Sprintf("--forget: the record lists no cluster %q", name))
		}
	}
	return warnings
}
