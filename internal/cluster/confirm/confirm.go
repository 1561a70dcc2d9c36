// Package confirm asks a server whether what validate has found is a mistake there. It sends only reads and dry runs.
package confirm

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/render/validate"
)

// Findings returns the suspects with only the findings that hold on a cluster. A question
// that the cluster does not answer confirms nothing: the run meets that failure again, and reports it.
func Findings(ctx context.Context, target live.Target, suspects []validate.Suspect) []validate.Suspect {
	if len(suspects) == 0 || target.CheckUID(ctx) != nil {
		return nil
	}
	confirmed := slices.Clone(suspects)
	parallel.Each(suspects, len(suspects), func(i int, suspect validate.Suspect) {
		confirmed[i].Findings = holding(ctx, target, suspect)
	})
	return confirmed
}

func holding(ctx context.Context, target live.Target, suspect validate.Suspect) (held []validate.Finding) {
	if suspect.CRD != nil {
		crd, err := target.Client.In(manifest.BuiltInResource(manifest.CRD, "v1"), "").Get(ctx, suspect.CRD.GetName())
		if err != nil {
			return nil
		}
		// The server would judge by a schema that is about to go, so the one in the files decides.
		if crd == nil || !suspect.SameSchema(crd.Object) {
			return suspect.Findings
		}
	}
	whole := dryRun(ctx, target, suspect.Object, suspect.Trial())
	if whole == nil || apierrors.IsForbidden(whole) {
		return nil
	}
	for i, finding := range suspect.Findings {
		refusal := whole
		if len(suspect.Findings) > 1 {
			refusal = dryRun(ctx, target, suspect.Object, suspect.TrialOf(i))
		}
		if confirms(refusal, finding) {
			held = append(held, finding)
		}
	}
	return held
}

func dryRun(ctx context.Context, target live.Target, object *manifest.Object, body map[string]any) error {
	resource, err := target.Client.Resource(ctx, object.GroupVersionKind())
	if err != nil {
		return err
	}
	namespace := ""
	if resource.Namespaced {
		namespace = object.GetNamespace()
	}
	options := cluster.WriteOptions{Manager: target.Federation.Manager(), DryRun: true, Force: true}
	_, err = target.Client.In(resource, namespace).Apply(ctx, object.GetName(), body, options)
	return err
}

func confirms(err error, finding validate.Finding) bool {
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	if !refused {
		return finding.Class == validate.Unserved && errors.Is(err, cluster.ErrNotServed)
	}
	if !apierrors.IsNotFound(err) {
		return finding.ConfirmedBy(refusal.Error())
	}
	// A server checks fields and types before it misses the namespace, and selectors only after.
	// But the rule for selectors is the same in every version, and no live object can supply the labels.
	if details := refusal.ErrStatus.Details; details != nil && details.Name != "" {
		return finding.Class == validate.SelectorMismatch && details.Kind == "namespaces"
	}
	return finding.Class == validate.Unserved
}
