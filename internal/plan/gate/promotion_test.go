package gate

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func TestPromotion(t *testing.T) {
	having := func(sync report.Sync, state report.State) report.Cluster {
		return report.Cluster{Name: "us", Objects: []report.Object{{APIVersion: "v1", Kind: "Pod", Name: "p", Sync: sync, State: state}}}
	}
	after := func(revisions ...record.Revision) *record.Record { return &record.Record{History: revisions} }
	ready, unready := having(report.InSync, report.StateReady), having(report.InSync, report.StateProgressing)
	good, failed := record.Revision{Outcome: record.Succeeded, Waited: true}, record.Revision{Outcome: record.Failed, Waited: true}
	unwaited, undone := record.Revision{Outcome: record.Succeeded}, record.Revision{Outcome: record.RolledBack}
	plain, soaks, checks := fleet.Wave{}, fleet.Wave{Soak: time.Minute}, fleet.Wave{Checks: map[string][]fleet.Check{"us": {{}}}}
	for name, c := range map[string]struct {
		wave     fleet.Wave
		standing Standing
		fault    string
	}{
		"passed":                 {soaks, Standing{ready, after(good)}, ""},
		"passed, and now scales": {soaks, Standing{unready, after(good)}, ""},
		"back at a good one":     {soaks, Standing{ready, after(good, undone)}, ""},
		"all rolled back":        {soaks, Standing{ready, after(undone)}, "rolled back"},
		"failed":                 {soaks, Standing{ready, after(good, failed)}, "failed"},
		"not waited for":         {checks, Standing{ready, after(unwaited)}, "without a wait"},
		"Ready after all":        {plain, Standing{ready, after(failed)}, ""},
		"still not Ready":        {plain, Standing{unready, after(unwaited)}, "Progressing"},
		"no history":             {soaks, Standing{ready, after()}, ""},
		"no history, not Ready":  {soaks, Standing{unready, after()}, "Progressing"},
		"unsoaked":               {soaks, Standing{ready, &record.Record{Unsoaked: true, History: record.History{good}}}, "has not passed"},
		"outdated":               {plain, Standing{having(report.Outdated, report.StateReady), after(good)}, "Outdated"},
		"drifted":                {plain, Standing{having(report.Drifted, report.StateReady), after(good)}, "Drifted"},
		"object unread":          {plain, Standing{having("", report.StateUnknown), after(good)}, "Unknown"},
		"stale":                  {plain, Standing{having(report.SyncStale, report.StateFailed), after()}, ""},
		"no record":              {plain, Standing{ready, nil}, "no record"},
		"given nothing":          {soaks, Standing{}, ""},
		"unreachable":            {plain, Standing{report.Cluster{Error: "down"}, nil}, "down"},
		"record unread":          {plain, Standing{report.Cluster{Incomplete: true, Warnings: []string{"forbidden"}}, nil}, "forbidden"},
	} {
		faults, passed := Promotion(c.wave, []Standing{c.standing})
		if passed != (c.fault == "") || !strings.Contains(strings.Join(faults, ""), c.fault) {
			t.Errorf("%s: got %q and %t, want %q", name, faults, passed, c.fault)
		}
		c.wave.MaxFailures = 1
		other := ready
		other.Name = "other"
		if _, passed := Promotion(c.wave, []Standing{c.standing, {other, nil}}); passed != (c.fault == "") {
			t.Errorf("%s, beside the one failure that is allowed: got %t", name, passed)
		}
	}
}
