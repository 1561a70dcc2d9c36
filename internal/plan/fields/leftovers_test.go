package fields

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestLeftovers(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment"
		policy     = "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy"
		mainImage  = `"f:containers": {'k:{"name":"main"}': {"f:name": {}, "f:image": {}}}`
	)
	pod := func(spec string) string { return "spec: {template: {spec: {" + spec + "}}}" }
	podFields := func(fields string) string { return `"f:template": {"f:spec": {` + fields + "}}" }
	account := pod("containers: [], serviceAccountName: a, serviceAccount: a")
	latest := pod("containers: [{name: main, image: web, imagePullPolicy: Always}]")
	for name, c := range map[string]struct{ kind, live, ours, theirs, wanted, want string }{
		"a dropped account": {deployment, account, podFields(`"f:serviceAccountName": {}`), "", pod("containers: []"),
			"[.spec.template.spec.serviceAccountName .spec.template.spec.serviceAccount]"},
		"an account that stays":   {deployment, account, podFields(`"f:serviceAccountName": {}`), "", pod("containers: [], serviceAccountName: a"), "[]"},
		"someone else's account":  {deployment, account, "", podFields(`"f:serviceAccountName": {}`), pod("containers: []"), "[]"},
		"an image that is pinned": {deployment, latest, podFields(mainImage), "", pod("containers: [{name: main, image: 'web:1'}]"), `[.spec.template.spec.containers[name="main"].imagePullPolicy]`},
		"another unpinned image":  {deployment, latest, podFields(mainImage), "", pod("containers: [{name: main, image: api}]"), "[]"},
		"a switched strategy": {deployment, "spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}", "", "",
			"spec: {strategy: {type: Recreate}}", "[.spec.strategy.rollingUpdate]"},
		"dropped egress": {policy, "spec: {egress: [{}], policyTypes: [Ingress, Egress]}", `"f:egress": {}`, "", "spec: {podSelector: {}}", "[.spec.policyTypes]"},
		"a dropped spec": {policy, "spec: {egress: [{}], policyTypes: [Ingress, Egress]}", `"f:egress": {}`, "", "", "[.spec.policyTypes]"},
		"an edited port": {"apiVersion: v1, kind: Service", "spec: {ports: [{name: http, port: 9999}]}", "", `"f:ports": {'k:{"port":9999}': {"f:name": {}}}`,
			"spec: {ports: [{name: http, port: 80}]}", "[.spec.ports[port=9999]]"},
	} {
		const entry = `{manager: %s, operation: %s, fieldsType: FieldsV1, fieldsV1: {"f:spec": {%s}}}`
		owners := fmt.Sprintf(entry+", "+entry, "us", "Apply", c.ours, "them", "Update", c.theirs)
		live := &unstructured.Unstructured{Object: parse(t, fmt.Sprintf("{%s, metadata: {managedFields: [%s]}, %s}", c.kind, owners, c.live))}
		managers, err := ManagersOf(live)
		if err != nil {
			t.Fatal(err)
		}
		var paths []string
		for _, leftover := range Leftovers(parse(t, "{"+c.kind+", "+c.wanted+"}"), live, managers, "us") {
			paths = append(paths, leftover.Path.String())
		}
		if got := fmt.Sprint(paths); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
