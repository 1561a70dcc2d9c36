package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/readiness"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/store"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// A restart is written as kubectl writes it, under a manager that is not the
// federation's. So it is no drift, and an apply does not take it away again.
const restartAnnotation, restartManager = "kubectl.kubernetes.io/restartedAt", "kubectl-rollout"

var restartable = []schema.GroupKind{manifest.Deployment, manifest.StatefulSet, manifest.DaemonSet}

// CheckRestartable fails unless all of some objects are workloads whose pods a restart can replace.
func CheckRestartable(objects []*manifest.Object) error {
	for _, object := range objects {
		if !slices.Contains(restartable, object.ID().GroupKind()) {
			return fmt.Errorf("%s cannot be restarted; name a Deployment, a StatefulSet or a DaemonSet", object.ID())
		}
	}
	return nil
}

// Restart replaces the pods of the targets' objects. Waves keep their order, their limits
// and their soak, but run no checks and roll nothing back.
func Restart(ctx context.Context, targets []live.Target, options Options) Result {
	options.Wait = options.Wait || options.Rollout != nil
	var all []*restarter
	for _, target := range targets {
		if len(target.Objects) > 0 {
			all = append(all, newRestarter(target, options))
		} else if options.Siblings != nil {
			options.Siblings.Finished(target.Name, outcome.Passed)
		}
	}
	var ended ending
	if options.Rollout == nil {
		parallel.Each(all, options.Concurrency, func(_ int, r *restarter) { r.Apply(ctx) })
	} else {
		ended = restartInWaves(ctx, all, options)
	}
	facts := outcome.Run{Halted: ended.halted()}
	var result Result
	for _, r := range all {
		r.Finish()
		result.Clusters = append(result.Clusters, r.report(ended.reason()))
		facts.Clusters = append(facts.Clusters, r.Facts())
		if options.Siblings != nil {
			options.Siblings.Finished(r.Name, r.Facts().Outcome())
		}
	}
	result.Succeeded = facts.Succeeded()
	return result
}

func restartInWaves(ctx context.Context, all []*restarter, options Options) ending {
	options.Rollout = &fleet.Rollout{Waves: slices.Clone(options.Rollout.Waves)}
	for i := range options.Rollout.Waves {
		options.Rollout.Waves[i].Checks = nil
	}
	s := newSequence(options)
	for _, r := range all {
		r.result.Wave = s.add(r, &r.Target).Name
	}
	return s.run(ctx, func(w *wave) { w.run(ctx) })
}

// restarter is one cluster during a restart.
type restarter struct {
	live.Target
	options  Options
	result   report.Cluster
	waiter   *readiness.Waiter
	soak     gate.Soak
	notReady string
	started  bool
	heldBack bool
}

func newRestarter(target live.Target, options Options) *restarter {
	r := &restarter{Target: target, options: options, result: report.Cluster{Name: target.Name}}
	for _, object := range target.Objects {
		skipped := report.For(object)
		skipped.Action = report.Skipped
		r.result.Objects = append(r.result.Objects, skipped)
	}
	return r
}

func (r *restarter) Facts() outcome.Cluster {
	if r.heldBack {
		return outcome.Cluster{Started: true, HeldBack: true}
	}
	return outcome.Cluster{Started: r.started, Suspended: r.result.Suspension != nil, Failed: r.Problem() != ""}
}

func (r *restarter) String() string { return r.Name }
func (r *restarter) Unsoaked() bool { return true }

// A restart has no checks, no lock, no record to mark, and no way back.
func (r *restarter) Close(context.Context)                 {}
func (r *restarter) Check(context.Context, time.Time) bool { return true }
func (r *restarter) Pass(context.Context)                  {}
func (r *restarter) RollBack(context.Context) bool         { return false }

func (r *restarter) Problem() string {
	for _, object := range r.result.Objects {
		if object.Action == report.Failed {
			return object.ID().String() + ": " + object.Message
		}
	}
	return cmp.Or(r.result.Error, r.notReady)
}

func (r *restarter) Apply(ctx context.Context) {
	r.started = true
	if siblings := r.options.Siblings; siblings != nil {
		leave, err := siblings.Admit(ctx, r.Name)
		defer leave()
		if err != nil {
			r.heldBack = gate.OnlyWaits(err)
			r.result.Error = err.Error()
			return
		}
	}
	r.Progress("restarting", 0, 0)
	survey, err := r.survey(ctx)
	if err != nil {
		r.result.Error = err.Error()
		return
	}
	if survey.Record != nil && survey.Record.Suspension != nil {
		r.result.Suspension = survey.Record.Suspension
		return
	}
	for i, item := range survey.Items {
		r.result.Objects[i].Action = report.Restarted
		if err := r.restart(ctx, item); err != nil {
			r.result.Objects[i].Action, r.result.Objects[i].Message = report.Failed, err.Error()
		}
	}
	if !r.options.Wait || r.Problem() != "" {
		return
	}
	r.waiter, r.soak.Recovery = &readiness.Waiter{Target: r.Target}, r.options.Timeout
	r.waiter.Wait(ctx, time.Now().Add(r.options.Timeout))
	r.notReady = r.waiter.Result().Error
	if pending := r.waiter.Pending(); r.notReady == "" && len(pending) > 0 {
		r.notReady = pending[0].ID().String() + " " + gate.Describe(pending[0])
	}
}

// survey reads the cluster once no run is at work on it, whose soak a restart would fail.
func (r *restarter) survey(ctx context.Context) (*live.Survey, error) {
	for deadline := time.Now().Add(store.Patience); ; {
		survey := r.Survey(ctx, live.SurveyOptions{})
		err := cmp.Or(context.Cause(ctx), r.Client.Lost(), survey.IdentityErr, survey.RecordErr)
		holder := survey.Store.LockHolder()
		if err != nil || holder == "" || survey.Store.Suspension() != nil {
			return survey, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("another run holds the lock: %s\nrestart when it is done", holder)
		}
		r.Progress("waiting for "+holder, 0, 0)
		if err := parallel.Sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

func (r *restarter) restart(ctx context.Context, item *snapshot.Item) error {
	if item.Live == nil {
		return cmp.Or(item.Err, errors.New("it does not exist here; 'kubectl fed apply' creates it"))
	}
	if paused, _, _ := unstructured.NestedBool(item.Live.Object, "spec", "paused"); paused {
		return errors.New("it is paused, so its pods would not be replaced")
	}
	annotations := map[string]any{restartAnnotation: time.Now().UTC().Format(time.RFC3339Nano)}
	patch := map[string]any{
		"metadata": map[string]any{"uid": string(item.Live.GetUID())},
		"spec":     map[string]any{"template": map[string]any{"metadata": map[string]any{"annotations": annotations}}},
	}
	workloads := r.Client.In(item.Resource, item.Live.GetNamespace())
	_, err := workloads.Patch(ctx, item.Live.GetName(), patch, cluster.WriteOptions{Manager: restartManager})
	return err
}

func (r *restarter) Look(ctx context.Context) (ready bool) {
	failure, ready := r.soak.Look(time.Now(), r.waiter.Look(ctx))
	r.notReady = cmp.Or(r.waiter.Result().Error, failure)
	return ready
}

func (r *restarter) report(halted string) report.Cluster {
	result := r.result
	if result.Suspension != nil {
		halted = result.Suspension.String()
	}
	for i := range result.Objects {
		if result.Objects[i].Action == report.Skipped && result.Error == "" {
			result.Objects[i].Message = halted
		}
	}
	if r.waiter != nil {
		seen := r.waiter.Result()
		for i, object := range seen.Objects {
			object.Action = report.Restarted
			result.Objects[i] = object
		}
		if result.Error = seen.Error; result.Ready() {
			// A soak can fail on pods that are Ready again by its end.
			result.Error = r.notReady
		}
	}
	return result
}
