package rollout

import (
	"cmp"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (m *member) report() report.Cluster {
	result := report.Cluster{Name: m.Name}
	if m.started() {
		result = m.session.Report()
	} else {
		for _, object := range m.Objects {
			skipped := report.For(object)
			skipped.Action = report.Skipped
			skipped.Message = m.run.ended.reason()
			result.Objects = append(result.Objects, skipped)
		}
	}
	if m.wave != nil {
		result.Wave = m.wave.Name
	}
	if result.Warnings = append(result.Warnings, m.warnings...); result.Error == "" {
		result.Error = m.health.Error
	}
	if m.checks.failure != "" {
		result.Error, result.CheckFailed = lines(m.checks.failure, result.Error), true
	}
	for i, seen := range m.health.Objects {
		object := &result.Objects[i]
		if object.Action != report.RolledBack {
			object.State, object.Ready, object.Desired, object.Pod = seen.State, seen.Ready, seen.Desired, seen.Pod
		}
		if seen.State != report.StateReady && object.Action == report.RolledBack {
			object.Message = lines(object.Message, "it was "+string(seen.State)+": "+seen.Message)
		} else if seen.State != report.StateReady || seen.NotJudged {
			object.Message = lines(seen.Message, object.Message)
		}
	}
	m.addRestored(&result)
	m.addFailedOver(&result)
	result.Bystander = m.Problem() == "" && result.Any(func(o report.Object) bool { return o.Action == report.RolledBack })
	for i := range result.Objects {
		if object := &result.Objects[i]; len(m.notes) > 0 && object.Action != report.Deleted && object.Action != report.RolledBack {
			object.Message = lines(object.Message, cmp.Or(m.notes[object.ID()].Unfinished, m.notes[object.ID()].Note))
		}
	}
	return result
}

func lines(first, second string) string { return strings.TrimSpace(first + "\n" + second) }
