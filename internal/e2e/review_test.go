package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (u *user) git(args ...string) string {
	u.t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"}
	return u.command("git", append(settings, args...)...).start().wantExit(0).stdout.String()
}

func (u *user) commitAll() {
	u.t.Helper()
	u.git("init", "--quiet")
	u.git("add", "--all")
	u.git("commit", "--quiet", "--message", "files")
}

func TestDiffBaseComparesWithARevisionOffline(t *testing.T) {
	u := newUser(t)
	must(t, os.Remove(u.kubeconfig()))
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"
	settings := func(value string) string {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  a: b\n  c: " + value
	}
	schedule := func(total string) string {
		return ours("Schedule", "web", "resources: [{kind: Deployment, name: web}], total: "+total)
	}
	shared := []string{federation(""), deployment("web", "", ""), configMap("mover", "a: b"), configMap("tuned", "a: b")}
	u.write(".gitattributes", "fed.yaml export-ignore")
	u.files(append([]string{settings("old"), clusters("us", "eu", "ap"), claim, secret("db", "a: first-value"), schedule("6"), place("ConfigMap", "mover", "us"),
		ours("Override", "tune", "resources: [{kind: ConfigMap, name: tuned}], labels: {a: b}")}, shared...)...)
	u.commitAll()
	want(t, "the output for no change", u.fed(0, "diff", "--base", "HEAD").printed(), "")

	u.files(append([]string{settings("new"), clusters("us", "eu"), secret("db", "a: second-value"), schedule("6"), place("ConfigMap", "mover", "eu")}, shared...)...)
	status, index := u.git("status", "--porcelain"), u.read(".git/index")
	p := u.fed(1, "diff", "--base", "HEAD").omits("-value", "kubectl-fed-base").says(
		"persistentvolumeclaim/data would lose its data on us, eu", "everything left running: ap", "configmap/mover moves from us to eu",
		"deployment/web changes its replicas on us, eu: 2 → 3", "configmap/settings would be configured on us, eu\n# the template (fed.yaml:6)",
		`no longer: Override "tune" (HEAD:fed.yaml:`, "does not select this cluster (fed.yaml:", `# Schedule "web" gives it 3 of 6`, "*** (after)")
	want(t, "the first section", strings.HasPrefix(p.stdout.String(), "Easy to miss:"), true)
	want(t, "the index is the same", u.read(".git/index") == index, true)
	want(t, "git's status", u.git("status", "--porcelain"), status)

	u.json(1, "diff", "--base", "HEAD", "--clusters", "eu", "pvc/data").has("eu", "persistentvolumeclaim/data", "deleted").omits("settings", `"us"`)
	u.fed(1, "diff", "--base", "HEAD", "--clusters", "ap", "--stat").says("1 of 1 cluster would change")
	u.fed(1, "diff", "--base", "HEAD", "-o", "markdown").says("### Easy to miss", "```diff").omits("-value")
	u.fed(1, "diff", "--base", "HEAD", "--show-secrets").says("second-value")

	u.write("other/fed.yaml", app("us"), configMap("settings", "a: b"))
	u.json(1, "diff", "--base", "HEAD", "-f", "other/fed.yaml").all("created").says("everything is new")

	u.write("HEAD/fed.yaml", "kind: [")
	for refusal, args := range map[string][]string{
		"neither a git revision": {"--base=--output=x"}, "has an empty value": {"--base="}, "no such revision": {"--base", "missing"},
		"both a folder and": {"--base", "HEAD"}, "cannot be rendered": {"--base", "./HEAD"}, "standard input": {"--base", "HEAD~0", "-f", "-"},
		"reads no cluster": {"--base", "HEAD~0", "--dry-run=client"}, "give --stat or": {"--stat", "-o", "json"},
	} {
		u.fed(2, append([]string{"diff"}, args...)...).says(refusal)
	}
}

func TestDiffBaseIgnoresAChartsRandomValues(t *testing.T) {
	u := newUser(t)
	writeApp := func(dir, colour string) {
		u.write(filepath.Join(dir, "chart/Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}")
		u.write(filepath.Join(dir, "chart/templates/a.yaml"), configMap("drawn", `token: "{{ randAlphaNum 20 }}", colour: "{{ .Values.colour }}"`))
		u.write(filepath.Join(dir, "fed.yaml"), federation("sources: [{helm: {chart: ./chart, values: {colour: "+colour+"}}}]"), clusters("us", "eu"))
	}
	writeApp("old", "red")
	writeApp(".", "red")
	u.fed(0, "diff", "--base", "old")
	writeApp("new", "blue")
	u.fed(1, "diff", "--base", "old", "-f", "new/fed.yaml").says("- colour: red", "+ colour: blue")
}

func TestClientDiffNeedsOnlyTheViewersRole(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), deployment("web", "replicas: 0", ""), secret("db", "a: first-value"), configMap("old", "a: b"))
	u.fed(0, "apply")
	viewer := u.cluster("us").NewUser()
	u.colleague("us", "apply", u.fed(0, "rbac", "--role", "viewer", "--user", viewer.Name).stdout.String())
	u.actAs("us", viewer)
	u.fed(0, "diff", "--dry-run=client").omits("would", "warning")

	u.files(app("us"), deployment("web", "replicas: 2", ""), secret("db", "a: second-value"), configMap("new", "c: d"))
	u.wantNoWrite(func() {
		u.fed(1, "diff", "--dry-run=client", "--prune").omits("-value", "warning", "forbidden").says(
			"deployment/web changes its replicas on us: 0 → 2", "configmap/old goes from us", "- replicas: 0\n+ replicas: 2", "+ c: d", "*** (after)")
	}, "us")
	u.fed(2, "diff", "-o", "markdown").says("1 failed, so this is incomplete", "forbidden")
}

func TestDiffBaseSetsVariablesThatFitOnlyOneSide(t *testing.T) {
	u := newUser(t)
	u.files(federation("vars: {size: 1, old: null}"), clusters("us"), deployment("web", "", ""))
	u.commitAll()
	u.files(federation("vars: {tag: null, size: small, more: a}"), clusters("us"), deployment("web", "", ""),
		ours("Override", "release", `images: [{name: registry.example/web, newTag: "${vars.tag}"}]`))
	u.fed(1, "diff", "--base", "HEAD", "--set", "tag=abc", "--set", "size=large", "--unset", "more", "--set", "old=a").says("web:1", "web:abc")
	u.fed(2, "diff", "--base", "HEAD", "--set", "tag=abc", "--set", "old=a", "--set", "tga=abc").says(`"tga" is not declared`)
}
