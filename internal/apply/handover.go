package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/store"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// HandOver takes stale objects off the record once their heirs, which are other apps, have taken them over. Those with a hold stay.
func (s *Session) HandOver(ctx context.Context, heirs, holds map[manifest.ID]string) {
	if s.err == nil && len(heirs) > 0 {
		s.journal.lockDeadline = time.Now().Add(store.Patience)
		s.err = s.begin(ctx, func() bool { return true })
	}
	leaving := func() []*task {
		return slices.DeleteFunc(pending(s.stale), func(t *task) bool { return heirs[t.ID()]+holds[t.ID()] == "" })
	}
	if s.err == nil {
		s.refresh(ctx, leaving())
	}
	for _, t := range leaving() {
		switch heir := heirs[t.ID()]; {
		case heir == "":
			t.end(report.Stale, holds[t.ID()])
		case s.err != nil || s.real() && t.Held():
			t.end(report.Stale, fmt.Sprintf("it stays until the app %s has taken it over", heir))
		default:
			t.message = "it is handed over to the app " + heir
			s.strike(t, report.Released)
		}
	}
}
