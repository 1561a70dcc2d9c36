package readiness

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

func object(apiVersion, kind string, spec map[string]any) *manifest.Object {
	return &manifest.Object{Unstructured: unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": "web"}, "spec": spec,
	}}}
}

var (
	config      = object("v1", "ConfigMap", nil)
	job         = object("batch/v1", "Job", nil)
	fleetingJob = object("batch/v1", "Job", map[string]any{"ttlSecondsAfterFinished": int64(0)})
)

func TestAFailedReadIsNeitherMissingNorReady(t *testing.T) {
	for want, item := range map[report.State]*snapshot.Item{
		report.StateReady:   {Wanted: config, Live: &config.Unstructured},
		report.StateMissing: {Wanted: config},
		report.StateUnknown: {Wanted: config, Err: errors.New("timeout")},
	} {
		if got := HealthOf(item).State; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatAWaiterTakesForReady(t *testing.T) {
	skipping := Waiter{SkipWait: func(manifest.ID) bool { return true }}
	watching := func() Waiter { return Waiter{Jobs: map[manifest.ID]string{fleetingJob.ID(): "7"}} }
	for name, c := range map[string]struct {
		waiter          Waiter
		object          *manifest.Object
		state           report.State
		wasReady, ready bool
	}{
		"progressing":                   {Waiter{}, config, report.StateProgressing, false, false},
		"progressing, not waited for":   {skipping, config, report.StateProgressing, false, true},
		"failed, not waited for":        {skipping, config, report.StateFailed, false, false},
		"a Job that someone removed":    {Waiter{}, job, report.StateMissing, true, false},
		"a Job that ended long ago":     {Waiter{}, fleetingJob, report.StateMissing, false, true},
		"a Job going after it succeeds": {watching(), fleetingJob, report.StateTerminating, true, true},
		"a Job going before that":       {watching(), fleetingJob, report.StateTerminating, false, false},
	} {
		seen := report.For(c.object)
		seen.State = c.state
		if ready := c.waiter.sight(t.Context(), &snapshot.Item{Wanted: c.object}, seen, c.wasReady).Ready; ready != c.ready {
			t.Errorf("%s: ready is %t", name, ready)
		}
	}
}
