package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// imported returns a file or glob of the folder "out" on one line.
func (u *user) imported(pattern string) string {
	u.t.Helper()
	paths, err := filepath.Glob(filepath.Join(u.dir, "out", pattern))
	must(u.t, err)
	var words []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(u.t, err)
		words = append(words, strings.Fields(string(text))...)
	}
	return strings.Join(words, " ")
}

// wantRules compares the Placements and Overrides, from their kind on.
func (u *user) wantRules(rules ...string) {
	u.t.Helper()
	documents := strings.Split(u.imported("fed.yaml"), " --- apiVersion: kubectl-fed.dev/v1alpha1 kind: ")
	want(u.t, "the rules", strings.Join(documents[4:], "\n"), strings.Join(rules, "\n"))
}

// wantFaithfulImport checks that the diff is empty, and that an apply changes no spec.
func (u *user) wantFaithfulImport(types string) {
	u.t.Helper()
	specs := func() (all string) {
		for _, c := range []string{"us", "eu", "ap"} {
			all += u.kubectl(c, "get", types, "-o", `jsonpath={range .items[*]}{.metadata.name}{.spec}{"\n"}{end}`)
		}
		return all
	}
	before := specs()
	u.wantEmptyDiff("-f", "out/fed.yaml")
	u.fed(0, "apply", "-f", "out/fed.yaml")
	want(u.t, "the specs", specs(), before)
	u.wantEmptyDiff("-f", "out/fed.yaml")
}

func (u *user) importing(code int, args ...string) *process {
	u.t.Helper()
	return u.fed(code, append([]string{"import", "--contexts", "us,eu,ap", "-n", "$NS", "--output-dir", "out"}, args...)...)
}

func TestImportBoutique(t *testing.T) {
	boutique := corpus(t, "boutique")
	u := newUser(t)
	for _, c := range []string{"us", "eu", "ap"} {
		u.kubectl(c, "create", "namespace", "$NS")
		u.kubectl(c, "apply", "-f", boutique)
	}
	u.kubectl("eu", "set", "image", "deployment/redis-cart", "redis=redis:7")
	u.kubectl("eu", "set", "env", "deployment/frontend", "REGION=eu")
	u.kubectl("ap", "scale", "deployment/frontend", "--replicas=3")
	u.kubectl("ap", "delete", "deployment/loadgenerator")
	u.importing(0, "all,sa,cm").says("Templates: 35, Placements: 1, Overrides: 3")
	const frontend = " spec: resources: - kind: Deployment name: frontend clusters: names: - "
	u.wantRules(
		"Placement metadata: name: only-in-us-eu spec: resources: - kind: Deployment name: loadgenerator clusters: names: - us - eu",
		"Override metadata: name: frontend-in-eu"+frontend+"eu jsonPatch: - op: add path: /spec/template/spec/containers/name=server/env/- value: name: REGION value: eu",
		"Override metadata: name: frontend-in-ap"+frontend+"ap patch: spec: replicas: 3",
		`Override metadata: name: redis-cart-in-eu spec: resources: - kind: Deployment name: redis-cart clusters: names: - eu images: - name: redis newTag: "7"`)
	u.wantFaithfulImport("deploy,svc")
}

// Not parallel: beside other tests, a server can outlast a request's timeout on Argo CD's largest CRD.
func TestImportArgoCD(t *testing.T) {
	argo := corpus(t, "argo-cd")
	u := userOf(t, ownFleet(t, "one"))
	u.kubectl("one", "create", "namespace", "$NS")
	u.kubectl("one", "create", "-R", "-f", argo)
	u.fed(0, "import", "all,cm,sa,secrets,netpol,roles,rolebindings,clusterroles,clusterrolebindings,crds", "--contexts", "one", "-n", "$NS",
		"-l", "app.kubernetes.io/part-of=argocd", "--secrets", "include", "--output-dir", "out").says("Overrides: 0")
	u.wantEmptyDiff("-f", "out/fed.yaml")
	u.fed(0, "apply", "-f", "out/fed.yaml")
}

func TestImportKeepsOnlyWhatPeopleWrote(t *testing.T) {
	u := newUser(t)
	const pod = `template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "a:1", env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}}`
	const job = `template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}`
	for c, command := range map[string]string{"us": "apply", "eu": "create", "ap": "apply --server-side"} {
		u.kubectl(c, "create", "namespace", "$NS")
		u.colleague(c, command, configMap("settings", "a: b"), secret("key", "a: hunter2"),
			"apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {selector: {matchLabels: {app: a}}, "+pod+"}",
			"apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec: {replicas: 0, selector: {matchLabels: {app: a}}, "+pod+"}",
			"apiVersion: batch/v1\nkind: Job\nmetadata: {name: once}\nspec: {"+job+"}",
			"apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: yearly}\nspec: {schedule: 0 0 1 1 *, jobTemplate: {spec: {"+job+"}}}",
			"apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: agent}\nspec: {selector: {matchLabels: {app: a}}, "+pod+"}",
			"apiVersion: v1\nkind: Pod\nmetadata: {name: bare}\nspec: {containers: [{name: a, image: a}], volumes: [{name: scratch, emptyDir: {}}]}",
			"apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
			"apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {type: NodePort, ports: [{port: 80}]}",
			"apiVersion: v1\nkind: Service\nmetadata: {name: db}\nspec: {clusterIP: None, ports: [{port: 80}]}")
	}
	u.kubectl("us", "autoscale", "deployment/web", "--min=2", "--max=5")
	u.kubectl("us", "scale", "deployment/web", "--replicas=4")
	u.kubectl("us", "rollout", "restart", "deployment/web")
	u.kubectl("eu", "label", "configmap/settings", "service/db", "tier=gold")
	u.kubectl("ap", "patch", "configmap/settings", "-p", `{"data": {"a": "${cluster.name}"}}`)
	u.kubectl("ap", "patch", "service/web", "-p", `{"spec": {"ports": [{"port": 80, "nodePort": 30017}]}}`)

	u.importing(2, "all,cm,sa,pvc,secrets").says("secret/key would be written", "--secrets omit").omits("hunter2")
	u.wantNoWrite(func() { u.importing(0, "all,cm,sa,pvc,secrets", "--secrets", "include").says("Templates: 12") })
	u.wantRules(
		"Placement metadata: name: only-in-us spec: resources: - kind: HorizontalPodAutoscaler name: web clusters: names: - us",
		"Override metadata: name: settings-and-others-in-eu spec: resources: - kind: ConfigMap name: settings - kind: Service name: db clusters: names: - eu labels: tier: gold",
		"Override metadata: name: settings-in-ap spec: resources: - kind: ConfigMap name: settings clusters: names: - ap patch: data: a: $${cluster.name}",
		"Override metadata: name: web-in-ap spec: resources: - kind: Service name: web clusters: names: - ap patch: spec: ports: - nodePort: 30017 port: 80")
	for _, noise := range []string{"status", "uid", "annotations", "clusterIPs", "nodePort", "imagePullPolicy", "terminationMessage", "trategy", "nodeName", "kube-api-access", "finalizers"} {
		want(t, "the templates' mention of "+noise, strings.Contains(u.imported("manifests/*"), noise), false)
	}
	u.wantFaithfulImport("deploy,sts,ds,svc,job,cronjob")
	u.importing(2, "cm").says("fed.yaml exists already")
	u.fed(0, "import", "cm", "-f", "out/fed.yaml", "--output-dir", "out/again").says("Templates: 1")
	want(t, "a mention of our label", strings.Contains(u.imported("again/manifests/*"), "kubectl-fed"), false)
}

func TestImportWritesNothingAfterAFailedRead(t *testing.T) {
	u := newUser(t)
	u.kubectl("us", "create", "namespace", "$NS")
	u.colleague("us", "create", configMap("settings", "a: b"))
	u.importing(1, "cm/setings").says("no cluster has cm/setings")
	u.importing(1, "cm,gadgets").says(`no cluster has the type "gadgets"`)
	u.proxy("eu", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			http.NotFound(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
	u.importing(1, "cm").says("eu: cannot list configmaps")
	_, err := os.Stat(filepath.Join(u.dir, "out"))
	want(t, "the folder's absence", os.IsNotExist(err), true)
}
