package plan

import (
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
)

// disputes returns a conflict for each manager that has a say in a leftover. The server
// sees no conflict there: it merges both sides, and then finds the result invalid.
func (r Request) disputes(o *drift.Object, leftovers []fields.Leftover) (causes []metav1.StatusCause) {
	if r.forces() {
		return nil
	}
	yields := r.yields(o)
	for _, leftover := range leftovers {
		for _, m := range o.Managers {
			if leftover.Disputed == nil || m.Manager == o.Federation.Manager() || yields(m) || fields.Subtree(m.Set, leftover.Disputed).Empty() {
				continue
			}
			causes = append(causes, metav1.StatusCause{
				Type: metav1.CauseTypeFieldManagerConflict, Field: leftover.Disputed.String(), Message: fmt.Sprintf("conflict with %q", m.Manager),
			})
		}
	}
	return causes
}

// Disputes returns the conflicts that forbid the claim.
func (c Claim) Disputes() []metav1.StatusCause { return c.disputes }

// Futile returns the refusal that the server omits when it accepts an Update and keeps the old value.
func (op Operation) Futile() error {
	if op.Verb != Update || !fields.StaysHeadless(op.Body, op.Live, op.Claim.managers, op.Federation.Manager()) {
		return nil
	}
	cause := field.Forbidden(field.NewPath("spec", "clusterIP"), "may not change once set")
	return apierrors.NewInvalid(op.ID().GroupKind(), op.ID().Name, field.ErrorList{cause})
}

// Disagreements returns the conflicts over fields that a forced apply does change, given its
// result. The server reports others too, since it compares what is sent with what it has
// stored: false with nothing, or 0.5 with "500m". The body that it returns has those
// fields as they are stored, so that their managers keep their share.
func (op Operation) Disagreements(conflicts []metav1.StatusCause, forced *unstructured.Unstructured) (_ []metav1.StatusCause, body map[string]any) {
	owned := map[string]fieldpath.Path{}
	for path := range op.Managers.All().All() {
		owned[path.String()] = path.Copy()
	}
	body = op.BodyWithoutClaim()
	var differing []metav1.StatusCause
	for _, cause := range conflicts {
		path, known := owned[cause.Field]
		was, stored := fields.Lookup(op.Live.Object, path)
		is, _ := fields.Lookup(forced.Object, path)
		switch {
		case !known || !reflect.DeepEqual(was, is):
			differing = append(differing, cause)
		case stored:
			body = fields.Swapped(body, path, path, op.Live.Object)
		}
	}
	return differing, body
}

// admissionManager stands for whatever changed an object on its way into the cluster.
const admissionManager = "mutating-admission"

// AdmittedPatch returns the merge patch that names an owner for values that look
// left over right after an apply, or nil. Only a webhook or a policy can have set them,
// and without an owner every later apply would try to remove them.
func AdmittedPatch(after *drift.Object) (map[string]any, error) {
	lingering := after.Lingering()
	if len(lingering) == 0 {
		return nil, nil
	}
	// The deprecated twin is enough, and leaves the files free to set the other.
	admitted := fieldpath.NewSet(lingering[len(lingering)-1].Path)
	entry := metav1.ManagedFieldsEntry{
		Manager: admissionManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: after.Live.GetAPIVersion(), FieldsType: "FieldsV1",
	}
	return ownersPatch(append(slices.Clone(after.Managers), fields.Manager{ManagedFieldsEntry: entry, Set: admitted}), nil)
}
