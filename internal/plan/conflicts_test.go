package plan

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func conflictsOver(paths ...string) (causes []metav1.StatusCause) {
	for _, path := range paths {
		causes = append(causes, metav1.StatusCause{Type: metav1.CauseTypeFieldManagerConflict, Field: path})
	}
	return causes
}

func fieldsOf(causes []metav1.StatusCause) string {
	var paths []string
	for _, cause := range causes {
		paths = append(paths, cause.Field)
	}
	return strings.Join(paths, " ")
}

func TestUndoingAnothersChoiceIsAConflict(t *testing.T) {
	const clientSide = "kubectl-client-side-apply"
	for name, c := range map[string]struct {
		object *thing
		may    Permissions
		want   string
	}{
		"another's choice":   {object(workload, toRecreate("kubectl-edit")), Permissions{}, ".spec.strategy.type"},
		"with force":         {object(workload, toRecreate("kubectl-edit")), Permissions{ForceConflicts: true}, ""},
		"adopted":            {object(workload, toRecreate("operator")), Permissions{Adopt: true}, ""},
		"our own":            {object(workload, toRecreate(shop.Manager())), Permissions{}, ""},
		"beside a bystander": {object(workload, toRecreate(shop.Manager()), theirs("operator", "spec.paused", true)), Permissions{}, ""},
		"a predecessor's":    {object(workload, madeBy(clientSide), toRecreate(clientSide)), Permissions{}, ""},
	} {
		equal(t, name, fieldsOf(c.object.planned(allowing(c.may)).Claim.Disputes()), c.want)
	}
}

func TestAHeadlessServiceMustBeRecreatedToGetAnAddress(t *testing.T) {
	for name, c := range map[string]struct {
		address edit
		refused bool
	}{
		"the files drop None": {live("spec.clusterIP", "None"), true},
		"the files keep it":   {both("spec.clusterIP", "None"), false},
		"it has an address":   {unowned("spec.clusterIP", "10.0.0.1"), false},
	} {
		equal(t, name, apierrors.IsInvalid(object(service, c.address, files("spec.type", "ClusterIP")).planned(run).Futile()), c.refused)
	}
}

func TestTheSameValueWrittenDifferentlyIsNoConflict(t *testing.T) {
	stored := all(theirs("operator", "spec.cpu", "500m"), theirs("operator", "spec.size", "small"))
	op := object("Widget/ns/a", stored, files("spec.cpu", 0.5), files("spec.size", "large")).planned(run)
	forced := object("Widget/ns/a", live("spec.cpu", "500m"), live("spec.size", "large")).Live
	differing, body := op.Disagreements(conflictsOver(".spec.cpu", ".spec.size", ".spec.unread"), forced)
	equal(t, "conflicts", fieldsOf(differing), ".spec.size .spec.unread")
	equal(t, "body", text(body["spec"]), `{"cpu":"500m","size":"large"}`)
}

func TestAnAccountThatAWebhookSetGetsAnOwner(t *testing.T) {
	const current, deprecated = "spec.template.spec.serviceAccountName", "spec.template.spec.serviceAccount"
	patch := must(AdmittedPatch(object(workload, containers, unowned(current, "a"), unowned(deprecated, "a")).read()))
	equal(t, "the deprecated field", ownersIn(patch, pathOf(deprecated)), admissionManager)
	equal(t, "the one that the files may set", ownersIn(patch, pathOf(current)), "")
	equal(t, "our fields", ownersIn(patch, pathOf("spec.template.spec.containers")), shop.Manager())
	equal(t, "an account of the files", text(must(AdmittedPatch(object(workload, containers, both(current, "a"), unowned(deprecated, "a")).read()))), "null")
}
