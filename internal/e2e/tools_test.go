package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGetJoinsTheServersTables(t *testing.T) {
	u := newUser(t)
	documents := []string{app("us", "eu"), deployment("web", "replicas: 1", ""), widgets("Namespaced"), widget("first", "size: 1"),
		ours("Placement", "widgets", "resources: [{kind: Widget}, {kind: CustomResourceDefinition}], clusters: {names: [us]}"),
		ours("Placement", "many", "resources: [{kind: ConfigMap}], clusters: {names: [us]}")}
	for i := range 510 {
		documents = append(documents, withMetadata(configMap(fmt.Sprint("c", i), ""), "labels: {many: a}"))
	}
	u.files(documents...)
	u.fed(0, "apply", "--wait")

	u.wantNoWrite(func() {
		u.fed(0, "get", "deploy").says("CLUSTER NAME READY UP-TO-DATE AVAILABLE AGE\nus web 1/1 1 1", "eu web 1/1").omits("IMAGES")
		u.fed(0, "get", "deployments.apps", "web", "-o", "wide").says("IMAGES", "registry.example/web:1")
		u.fed(0, "get", "all", "--clusters", "eu").says("eu deployment.apps/web", "eu pod/web-")
		u.fed(0, "get", "deploy", "-A", "--field-selector", "metadata.namespace=$NS").says("CLUSTER NAMESPACE NAME", "us $NS web")
		u.fed(0, "get", "widgets.$NS.example.com").says("us first", "warning: eu: the cluster does not serve")
		u.fed(0, "get", "svc/kubernetes", "-n", "default", "-o", "name").says("us service/kubernetes\neu service/kubernetes")
		want(t, "rows", strings.Count(u.fed(0, "get", "cm", "-l", "many", "-o", "name").stdout.String(), "\n"), 510)
		want(t, "an object", u.json(0, "get", "deploy/web").cluster("eu").Objects[0].Kind, "Deployment")
		u.fed(1, "get", "deploy", "nothing").says("us, eu: there is no deploy/nothing")
	})
	u.proxy("eu", nil).Close()
	u.fed(1, "get", "deploy").says("us web", "eu: unreachable")
}

func TestRBACGrantsWhatEachRoleNeedsAndNoMore(t *testing.T) {
	u := newUser(t)
	const rbac = "{apiVersion: rbac.authorization.k8s.io/v1, kind: "
	uid := u.field("us", "namespace/kube-system", ".metadata.uid")
	base := []string{federation(""), ours("Cluster", "us", "uid: "+uid), namespace, deployment("web", "replicas: 1", ""), secret("db", "a: b"), job("once", "1"),
		widgets("Namespaced"), widget("first", "size: 1"),
		rbac + `Role, metadata: {name: reader}, rules: [{apiGroups: [""], resources: [endpoints], verbs: [get]}]}`,
		rbac + "RoleBinding, metadata: {name: reader}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}}"}
	u.files(append(base, secret("old", "a: b"))...)
	deployer, viewer := u.cluster("us").NewUser(), u.cluster("us").NewUser()
	u.colleague("us", "apply", namespace,
		u.fed(0, "rbac", "--user", deployer.Name).omits("'*'", `"*"`).stdout.String(),
		u.json(0, "rbac", "--role", "viewer", "--user", viewer.Name).says(`"kind": "List"`).stdout.String())

	u.actAs("us", deployer)
	u.fed(0, "apply", "--wait").omits("warning")
	u.files(base...)
	u.fed(0, "diff")
	u.json(0, "apply", "--prune").has("us", "secret/old", "deleted")

	u.actAs("us", viewer)
	u.json(0, "status", "--check").all("InSync").omits("warning")
	u.fed(1, "delete", "--yes").says("forbidden")
	for _, denied := range [][]string{{viewer.Name, "list", "secrets"}, {viewer.Name, "patch", "deployments"}, {deployer.Name, "delete", "namespace/default"}} {
		u.kubectlWith("us", "", "auth", "can-i", "--as", denied[0], denied[1], denied[2]).wantExit(1)
	}

	u.actAs("us", deployer)
	u.json(0, "delete", "--yes", "--allow-data-loss").all("deleted")
}

func TestInitWritesAFileThatWorksAtOnce(t *testing.T) {
	u := newUser(t)
	u.setContext("arn:aws:eks:eu-west-1:1:cluster/no", u.accounts["eu"].Config)
	u.proxy("ap", nil).Close()
	u.write("k8s/app.yaml", namespace, configMap("settings", "a: b"))
	u.fed(2, "init").says("--contexts")
	u.wantNoWrite(func() { u.fed(0, "init", "--contexts", "us,arn*,ap", "-n", "$NS").says("ap: its uid is not pinned") })
	written := u.read("fed.yaml")
	want(t, "the pinned uid", strings.Contains(written, u.field("eu", "namespace/kube-system", ".metadata.uid")), true)
	u.json(0, "apply", "--clusters", "us,no").has("no", "configmap/settings", "created")

	u.fed(2, "init", "--contexts", "us").says("exists already")
	want(t, "the file", u.read("fed.yaml"), written)
}

func TestCompletionThroughKubectl(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), deployment("web", "", ""), configMap("settings", "a: b"))
	script, err := filepath.Abs("../../cmd/kubectl-fed/kubectl_complete-fed")
	must(t, err)
	must(t, os.Symlink(script, filepath.Join(shared.dir, "kubectl_complete-fed")))
	complete := func(words ...string) *process {
		return u.command(u.tool("kubectl"), append([]string{"__complete", "fed"}, words...)...).start().wantExit(0)
	}
	sent := u.requests("us", func() {
		complete("sta").says("status")
		complete("apply", "--pru").says("--prune")
		complete("apply", "--clusters", "us,").says("us,eu").omits("us,us")
		complete("init", "--contexts", "a").says("ap")
		complete("why", "dep").says("deployment/web").omits("configmap")
	})
	want(t, "requests", len(sent), 0)
}

func TestFlagsThatClashAreRefused(t *testing.T) {
	u := newUser(t)
	u.files(app("us"))
	u.fed(2, "render", "-o", "json", "--output-dir", "out").says("give --output or --output-dir, not both")
	u.fed(2, "status", "--watch", "--wait").says("give --watch or --wait, not both")
	u.fed(2, "status", "--watch", "--check").says("give --watch or --check, not both")
	u.fed(2, "delete", "--yes", "--orphan", "--abandon").says("give --orphan or --abandon, not both")
}
