package plan

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

func TestRenameLeavesAloneWhatAnotherAppIsTakingOver(t *testing.T) {
	id := func(name string) record.FederationID { return record.FederationID{Name: name, Namespace: "shop"} }
	former := id("old")
	for holder, renamed := range map[string]bool{"old": true, "heir": false} {
		var live unstructured.Unstructured
		live.SetLabels(map[string]string{former.Label(): record.Owned})
		live.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager: id(holder).Manager(), Operation: metav1.ManagedFieldsOperationApply, APIVersion: "v1", FieldsType: "FieldsV1",
			FieldsV1: &metav1.FieldsV1{Raw: fmt.Appendf(nil, `{"f:metadata":{"f:labels":{"f:%s":{}}}}`, former.Label())},
		}})
		if patch, err := RenamePatch(&live, former, id("new")); err != nil || (patch != nil) != renamed {
			t.Errorf("with the label held by %s: got %v, %v", holder, patch, err)
		}
	}
}
