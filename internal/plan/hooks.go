package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	helmutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
)

// Moment is when a hook runs: before or after an event.
type Moment string

// The moments.
const (
	Pre  Moment = "pre"
	Post Moment = "post"
)

// Of returns the name that a hook's annotation has for the moment of an event.
func (m Moment) Of(event release.Event) string { return string(m) + "-" + string(event) }

// DeletePolicy says when a hook's object is deleted.
type DeletePolicy string

// Helm's delete policies.
const (
	BeforeCreation DeletePolicy = "before-hook-creation"
	OnSuccess      DeletePolicy = "hook-succeeded"
	OnFailure      DeletePolicy = "hook-failed"
)

func listIn(hook *manifest.Object, annotation string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(hook.Annotation(annotation)), ",", " "))
}

// Hooks returns those that run at a moment of an event, in Helm's order: by weight, name and kind.
func Hooks(all []*manifest.Object, moment Moment, event release.Event) []*manifest.Object {
	hooks := slices.DeleteFunc(slices.Clone(all), func(hook *manifest.Object) bool {
		return !slices.Contains(listIn(hook, manifest.HookAnnotation), moment.Of(event))
	})
	weight := func(hook *manifest.Object) int {
		// As in Helm, anything but a number is 0.
		weight, _ := strconv.Atoi(hook.Annotation(manifest.HookWeightAnnotation))
		return weight
	}
	rank := func(hook *manifest.Object) int {
		if i := slices.Index(helmutil.InstallOrder, hook.GetKind()); i >= 0 {
			return i
		}
		return len(helmutil.InstallOrder)
	}
	slices.SortStableFunc(hooks, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(a.GetName(), b.GetName()),
			cmp.Compare(rank(a), rank(b)), cmp.Compare(a.GetKind(), b.GetKind()))
	})
	return hooks
}

// RunsToCompletion reports whether a hook is done only once it has succeeded.
func RunsToCompletion(hook *manifest.Object) bool {
	kind := hook.ID().GroupKind()
	return kind == manifest.Job || kind == manifest.Pod
}

// DueHook is a hook with the moment that it runs for, such as pre-install.
type DueHook struct {
	*manifest.Object
	Moment string
}

// DueHooks returns those that a release has yet to run at a moment of its event, in their order.
func DueHooks(r release.Release, moment Moment) (due []DueHook) {
	if moment == Pre && r.Prepared {
		return nil
	}
	own := Hooks(r.Hooks, moment, r.Pending)
	if moment == Post && r.OwesInstall {
		for _, hook := range Hooks(r.Hooks, Post, release.Install) {
			if !slices.Contains(own, hook) {
				due = append(due, DueHook{hook, Post.Of(release.Install)})
			}
		}
	}
	for _, hook := range own {
		due = append(due, DueHook{hook, moment.Of(r.Pending)})
	}
	return due
}

// LastingHooks returns those that have made an object which the chart's others may need, such as a Secret.
func LastingHooks(r release.Release) (lasting []DueHook) {
	if r.Pending != release.None || !r.HooksRan {
		return nil
	}
	for _, moment := range []Moment{Pre, Post} {
		for _, hook := range Hooks(r.Hooks, moment, r.RenderedFor) {
			listed := slices.ContainsFunc(lasting, func(other DueHook) bool { return other.ID() == hook.ID() })
			if !listed && !RunsToCompletion(hook) && !slices.Contains(listIn(hook, manifest.HookPolicyAnnotation), string(OnSuccess)) {
				lasting = append(lasting, DueHook{hook, moment.Of(r.RenderedFor)})
			}
		}
	}
	return lasting
}

// RemoveHook decides whether a hook's object is deleted under a policy. The verb is Delete, None or Refuse.
// Installed says that the release was there before this run, perhaps under another app.
func (r Request) RemoveHook(o *drift.Object, policy DeletePolicy, installed bool) Operation {
	op, policies := Operation{Object: o}, listIn(o.Wanted, manifest.HookPolicyAnnotation)
	// A Job or Pod from an earlier run would pass its outcome off as this run's.
	due := slices.Contains(policies, string(policy)) || policy == BeforeCreation && (len(policies) == 0 || RunsToCompletion(o.Wanted))
	switch {
	case o.Live == nil || o.ID().GroupKind() == manifest.CRD || !due && policy != BeforeCreation:
		return op.as(None, "")
	case !isOwnHook(o, installed):
		return op.refused("an object that is not this release's hook has its name; remove or rename one of them")
	case !due, !o.Wanted.FromChart() && !RunsToCompletion(o.Wanted) && manifest.Kept(o.Live):
		return op.as(None, "")
	case manifest.HoldsData(o.Live) && !r.AllowDataLoss:
		return op.refused(fmt.Sprintf("its delete policy removes this %s, which can lose data, so that needs --allow-data-loss", o.ID().Kind))
	}
	op = op.as(Delete, "its delete policy is "+string(policy))
	op.Requires = Unchanged(o.Live)
	return op
}

// isOwnHook reports whether the live object is an earlier run of the hook, or was an ordinary object of its release.
func isOwnHook(o *drift.Object, installed bool) bool {
	if annotations := o.Live.GetAnnotations(); annotations[manifest.HookAnnotation]+annotations[manifest.ArgoHook] != "" {
		return installed || otherFederation(o) == ""
	}
	marked := manifest.MarkedRelease(o.Live)
	// An earlier plugin set no marks.
	return installed && (marked == o.Wanted.Chart.Release || marked.Name == "" && Owns(o))
}

// RecordHook returns what a record says of a hook.
func RecordHook(hook *manifest.Object, moment string) *record.Hook {
	return &record.Hook{
		APIVersion: hook.GetAPIVersion(), Kind: hook.GetKind(), Namespace: hook.GetNamespace(), Name: hook.GetName(), Moment: moment,
	}
}

// NextHook returns the first hook that some releases have pending and that is not done, or nil.
func NextHook(releases []release.Release, done func(hook *manifest.Object, moment string) bool) *record.Hook {
	for _, moment := range []Moment{Pre, Post} {
		for _, r := range releases {
			for _, hook := range DueHooks(r, moment) {
				if !done(hook.Object, hook.Moment) {
					return RecordHook(hook.Object, hook.Moment)
				}
			}
		}
	}
	return nil
}
