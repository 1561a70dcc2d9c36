package e2e

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// kubectlWith runs the real kubectl as a colleague would: under another account,
// in the user's namespace.
func (u *user) kubectlWith(cluster, stdin string, args ...string) *process {
	u.t.Helper()
	flags := []string{"--kubeconfig", u.fleet.Kubeconfig, "--cache-dir", shared.dir + "/cache", "--context", cluster, "-n", u.ns}
	p := u.command(u.tool("kubectl"), append(flags, args...)...)
	p.cmd.Stdin = strings.NewReader(u.expand(stdin))
	return p.start()
}

func (u *user) kubectl(cluster string, args ...string) string {
	u.t.Helper()
	return strings.TrimSpace(u.kubectlWith(cluster, "", args...).wantExit(0).stdout.String())
}

// colleague sends documents with a kubectl command such as "apply --server-side".
func (u *user) colleague(cluster, command string, documents ...string) {
	u.t.Helper()
	u.kubectlWith(cluster, strings.Join(documents, "\n---\n"), append(strings.Fields(command), "-f", "-")...).wantExit(0)
}

// field returns a JSONPath of a live object.
func (u *user) field(cluster, object, path string) string {
	u.t.Helper()
	return u.kubectl(cluster, "get", object, "--show-managed-fields", "-o", "jsonpath={"+path+"}")
}

func (u *user) wantField(cluster, object, path, value string) {
	u.t.Helper()
	want(u.t, object+" "+path+" on "+cluster, u.field(cluster, object, path), u.expand(value))
}

func (u *user) exists(cluster, object string) bool {
	u.t.Helper()
	return u.kubectl(cluster, "get", object, "--ignore-not-found", "-o", "name") != ""
}

func (u *user) wantExists(cluster, object string, exists bool) {
	u.t.Helper()
	want(u.t, "the existence of "+object+" on "+cluster, u.exists(cluster, object), exists)
}

// removeNamespace gives the nodes' room back to the other tests.
func (u *user) removeNamespace() {
	for _, c := range u.fleet.Clusters {
		namespaces := dynamic.NewForConfigOrDie(c.Config).Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"})
		_ = namespaces.Delete(context.Background(), u.ns, metav1.DeleteOptions{})
	}
}
