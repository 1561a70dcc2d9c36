package testfleet_test

import (
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

func TestRequestsAreCompleteAndPerUser(t *testing.T) {
	cluster := sharedCluster(t)
	admin, user := cluster.NewAdmin(), cluster.NewUser()
	const path = "/api/v1/namespaces/default/configmaps"
	expect := func(user testfleet.User, want ...testfleet.Request) {
		t.Helper()
		got, err := cluster.Requests(user.Name)
		check(t, err)
		if !slices.Equal(got, want) {
			t.Fatalf("requests of %s:\n got %+v\nwant %+v", user.Name, got, want)
		}
	}

	configMaps := clientFor(t, admin.Config).CoreV1().ConfigMaps("default")
	var want []testfleet.Request
	for range 50 {
		_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "audited"}},
			metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		check(t, err)
		want = append(want, testfleet.Request{Verb: "create", URI: path + "?dryRun=All", Resource: "configmaps",
			Namespace: "default", Name: "audited", DryRun: true, Code: http.StatusCreated})
		expect(admin, want...)
	}

	_, err := clientFor(t, user.Config).CoreV1().ConfigMaps("default").List(t.Context(), metav1.ListOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("got %v, want Forbidden", err)
	}
	expect(user, testfleet.Request{Verb: "list", URI: path, Resource: "configmaps", Namespace: "default", Code: http.StatusForbidden})
	expect(admin, want...)
	expect(cluster.NewAdmin())
}
