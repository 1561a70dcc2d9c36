package apply

import (
	"errors"
	"io"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubectl-fed/kubectl-fed/internal/plan"
)

func TestWhatAFailedWriteMeans(t *testing.T) {
	type meaning struct{ outdated, neverLanded, final, immutable bool }
	services, cause := schema.GroupResource{Resource: "services"}, errors.New("no")
	invalid := func(path, message string) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, "web", field.ErrorList{field.Invalid(field.NewPath(path), "x", message)})
	}
	contested := apierrors.NewApplyConflict([]metav1.StatusCause{{Type: metav1.CauseTypeFieldManagerConflict, Field: ".spec.type"}}, "conflict")
	for name, c := range map[string]struct {
		err      error
		creating bool
		want     meaning
	}{
		"a lost answer":             {err: io.ErrUnexpectedEOF},
		"a server's fault":          {err: apierrors.NewInternalError(cause)},
		"throttling":                {err: apierrors.NewTooManyRequests("later", 1)},
		"a newer version":           {err: apierrors.NewConflict(services, "web", cause), want: meaning{outdated: true}},
		"another's field":           {err: contested, want: meaning{neverLanded: true}},
		"another's new object":      {err: contested, creating: true, want: meaning{outdated: true, neverLanded: true}},
		"a missing right":           {err: apierrors.NewForbidden(services, "web", cause), want: meaning{neverLanded: true}},
		"an invalid value":          {err: invalid("spec.type", "unsupported"), want: meaning{neverLanded: true, final: true}},
		"an immutable field":        {err: invalid("spec.clusterIP", "may not change once set"), want: meaning{neverLanded: true, final: true, immutable: true}},
		"a replaced object":         {err: invalid("metadata.uid", "field is immutable"), want: meaning{outdated: true, neverLanded: true, final: true, immutable: true}},
		"a webhook's word":          {err: apierrors.NewForbidden(services, "web", errors.New("immutable")), want: meaning{neverLanded: true, final: true}},
		"a field that is not known": {err: apierrors.NewInternalError(errors.New("failed to create typed patch object")), want: meaning{final: true}},
	} {
		op := plan.Operation{Requires: plan.Precondition{Absent: c.creating}}
		if got := (meaning{outdated(op, c.err), neverLanded(c.err), isFinal(c.err), isImmutable(c.err)}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOnlyAMissingNamespaceIsTakenForOne(t *testing.T) {
	for resource, want := range map[string]string{"namespaces": "shop", "configmaps": ""} {
		if got := missingNamespace(apierrors.NewNotFound(schema.GroupResource{Resource: resource}, "shop")); got != want {
			t.Errorf("%s: got %q, want %q", resource, got, want)
		}
	}
}
