package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	keptPassword = `{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "db") | quote }} }}`
	drawnToken  = `{apiVersion: v1, kind: Secret, metadata: {name: session}, stringData: {token: {{ randAlphaNum 16 | quote }}, user: app}}`
	upgradeHook = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: migrate}]}}}}`
	sizedDatabase = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db, resources: {requests: {memory: {{ .Values.memory }} }}}]}}}}`
)

// notices returns a line for each of a diff's, without the namespace.
func (p *process) notices() []string {
	var lines []string
	for _, notice := range p.report().Notices {
		line := fmt.Sprint(notice.Kind, " ", notice.Object.ID(), " ", notice.Event, notice.Regenerated, notice.Narrows)
		if notice.Restart != nil {
			line += fmt.Sprint(*notice.Restart)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEveryKindOfDiffSaysWhatAnUpgradeWillDo(t *testing.T) {
	u := newUser(t)
	u.writeChart("chart", "db", "1.0.0", "", keptPassword, drawnToken, upgradeHook, sizedDatabase, configMap("sizes", `cache: "{{ .Values.cache }}"`))
	u.files(federation("sources: [{helm: {chart: ./chart, valuesFiles: [values.yaml]}}]"), clusters("us"), namespace)
	u.write("values.yaml", "cache: small\nmemory: 128Mi")
	u.commitAll()
	u.fed(0, "apply", "--wait")
	u.fed(0, "diff", "--base", "HEAD")
	password, token := u.field("us", "secret/db", ".data.password"), u.field("us", "secret/session", ".data.token")

	u.write("values.yaml", "cache: large\nmemory: 256Mi")
	diffs := u.everyDiff()
	u.fed(1, "diff", "--save-plan", "plan", "--secrets", "include")
	diffs["a saved plan"] = u.json(1, "diff", "--plan", "plan")
	for kind, p := range diffs {
		want(t, "the notices of "+kind, strings.Join(p.notices(), "\n"), "regenerated secret/session [token] []\n"+
			"hookRuns job/migrate pre-upgrade[] []\n"+
			"restarts statefulset/db [] []{[/spec/template/spec/containers/name=db/resources/requests/memory] }")
		p.has("us", "secret/db", "unchanged")
		want(t, "the causes in "+kind, fmt.Sprint(p.object("us", "statefulset/db").Causes, p.object("us", "configmap/sizes").Causes),
			"[the value memory (values.yaml:2)] [the value cache (values.yaml:1)]")
	}
	u.fed(1, "diff", "--base", "HEAD").omits("warning", "the template").says(
		"secret/session gets new random values on us, for token", "job/migrate runs on us, at pre-upgrade",
		"statefulset/db restarts its pods on us, for containers/name=db/resources/requests/memory")
	u.fed(0, "why", "statefulset/db").says("/resources/requests/memory comes from the value memory (values.yaml:2)").omits("cache")

	u.fed(0, "apply", "--plan", "plan").says("job/migrate")
	u.wantField("us", "secret/db", ".data.password", password)
	want(t, "the token is new", u.field("us", "secret/session", ".data.token") != token, true)
	u.fed(0, "rollback", "--dry-run=server").says("statefulset/db restarts its pods on us")

	u.kubectl("us", "delete", "secret/db")
	u.write("values.yaml", "cache: huge\nmemory: 256Mi")
	u.fed(1, "diff").says("secret/db gets new random values on us, for password")
}

func TestASecretThatAKilledRunNeverMadeIsNotRegenerated(t *testing.T) {
	u := lightUser(t)
	u.writeChart("chart", "db", "1.0.0", "", drawnToken, configMap("sizes", `cache: "{{ .Values.cache }}"`))
	write := func(cache string) {
		u.files(federation("sources: [{helm: {chart: ./chart, values: {cache: "+cache+"}}}]"), clusters("us"), namespace)
	}
	write("small")
	want(t, "it was killed", u.runKilled("us", false, isWriteOf("secrets", "session"), "apply"), true)
	write("large")
	u.json(1, "diff").has("us", "secret/session", "created").omits("regenerated")
}

func TestAValueThatMayBeLookedUpIsNotShownAsChanged(t *testing.T) {
	u := offlineUser(t)
	borrowed := strings.Replace(keptPassword, `.Release.Namespace "db"`, `.Release.Namespace "made-by-hand"`, 1)
	insists := `{{ if and .Release.IsUpgrade .Values.insist (not (lookup "v1" "Secret" "" "other")) }}{{ fail "no password" }}{{ end }}`
	onlyUpgrades := "{{ if .Release.IsUpgrade }}" + upgradeHook + "{{ end }}"
	u.writeChart("chart", "db", "1.0.0", "", borrowed, sizedDatabase, insists, onlyUpgrades)
	write := func(values string) {
		u.files(federation("sources: [{helm: {chart: ./chart, values: {"+values+"}}}]"), clusters("us"))
	}
	write("memory: 1Gi")
	u.commitAll()
	write("memory: 2Gi")
	u.json(1, "diff", "--base", "HEAD").has("us", "secret/db", "unchanged").says("the value memory (fed.yaml:1)", "hookRuns")
	write("memory: 2Gi, insist: true")
	u.json(1, "diff", "--base", "HEAD").has("us", "secret/db", "unchanged")
}

func TestADefinitionThatNarrowsIsTold(t *testing.T) {
	u := newUser(t)
	wide := strings.ReplaceAll(widgets("Namespaced"), "x-kubernetes-preserve-unknown-fields: true", "properties: {size: {type: string}}")
	u.files(app("us"), wide)
	u.commitAll()
	u.fed(0, "apply")
	defer u.kubectl("us", "delete", "crd", "widgets.$NS.example.com", "--wait=false")
	u.files(app("us"), strings.ReplaceAll(strings.Replace(wide, "size", "weight", 1), "name: v2", "name: v3"))
	for kind, p := range u.everyDiff("--allow-data-loss") {
		want(t, "the notices of "+kind, fmt.Sprint(p.notices()),
			u.expand("[crdNarrows customresourcedefinition/widgets.$NS.example.com [] [the version v2 the field .size of v1]]"))
	}
	u.fed(2, "diff").says("narrows on us: it loses the version v2, the field .size of v1", "--allow-data-loss")

	u.files(app("us"), strings.Replace(wide, "served: true, storage: false", "served: false, storage: false", 1))
	for _, p := range u.everyDiff() {
		p.says("crdNarrows", "the served version v2")
	}
}

func TestWhatPassesBetweenAppsIsHandedOver(t *testing.T) {
	u := offlineUser(t)
	u.writeChart("chart", "db", "1.0.0", "", drawnToken, strings.Replace(upgradeHook, "pre-upgrade", `"pre-install,pre-delete"`, 1))
	const chart = "sources: [{helm: {chart: ../../chart, release: db}}]"
	write := func(name, spec string, objects ...string) {
		own := strings.Replace(federation(spec), "name: app", "name: "+name, 1)
		u.write("apps/"+name+"/fed.yaml", append([]string{own, clusters("us"), configMap(name, "a: b")}, objects...)...)
	}
	write("all", chart, configMap("mover", "a: b"))
	write("web", "")
	u.commitAll()
	write("all", "")
	write("web", "", configMap("mover", "a: c"))
	write("db", chart)
	for _, only := range [][]string{nil, {"--only", "all"}} {
		u.fed(1, append([]string{"diff", "--base", "HEAD", "--apps", "apps"}, only...)...).
			says("configmap/mover is handed over on us to the app web", "secret/session is handed over on us to the app db").
			omits("deleted", "job/migrate", "random", "new in the fleet")
	}
	u.fed(1, "diff", "--base", "HEAD", "--apps", "apps", "--only", "web").says("taken over from the app all", "- a: b\n+ a: c")
	must(t, os.RemoveAll(u.dir+"/apps/db"))
	u.fed(1, "diff", "--base", "HEAD", "--apps", "apps").says("secret/session goes from us", "job/migrate runs on us, at pre-delete")
}

// unfolded returns the lines of a comment that a reader sees at first.
func unfolded(comment string) (lines []string) {
	folded := false
	for line := range strings.Lines(comment) {
		if !folded && strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
		folded = strings.HasPrefix(line, "<details>") || folded && line != "</details>\n"
	}
	return lines
}

// corpusApps writes an app for each of some charts of the corpus, with a copy of the chart.
func (u *user) corpusApps(names ...string) {
	for _, name := range names {
		must(u.t, os.CopyFS(u.dir+"/apps/"+name+"/chart", os.DirFS(corpus(u.t, "charts/"+name))))
		u.write("apps/"+name+"/fed.yaml", strings.NewReplacer("name: app", "name: "+name, "$NS", name).
			Replace(federation("sources: [{path: ../../clusters.yaml}, {helm: {chart: ./chart}}]")))
	}
}

func TestACommentOnTwoChartBumpsFitsAScreen(t *testing.T) {
	u := offlineUser(t)
	names := []string{"ingress-nginx", "cockroachdb"}
	u.corpusApps(names...)
	u.write("clusters.yaml", clusters("us", "eu", "ap"))
	u.commitAll()
	for _, name := range names {
		file := "apps/" + name + "/chart/Chart.yaml"
		u.write(file, regexp.MustCompile(`(?m)^version: .*`).ReplaceAllString(u.read(file), "version: 99.0.0"))
	}
	p := u.fed(1, "diff", "--base", "HEAD", "--apps", "apps", "-o", "markdown").omits("warning").
		says("### `ingress-nginx`", "### `cockroachdb`", "only for a label: `helm.sh/chart`", "at pre-upgrade", "→ 99.0.0", "and 15 more would be")
	const screen = 24
	if lines := unfolded(p.stdout.String()); len(lines) > screen {
		t.Errorf("%d lines are unfolded: %s", len(lines), p)
	}
}

func TestANewClusterIsToldOnceForAllApps(t *testing.T) {
	u := offlineUser(t)
	for i := range 10 {
		own := strings.Replace(federation("sources: [{path: ../../clusters.yaml}]"), "name: app", fmt.Sprint("name: app-", i), 1)
		u.write(fmt.Sprintf("apps/%d/fed.yaml", i), own, configMap(fmt.Sprint("settings-", i), "a: b"))
	}
	u.write("clusters.yaml", clusters("us"))
	u.commitAll()
	u.write("clusters.yaml", clusters("us", "eu"))
	for _, format := range [][]string{nil, {"-o", "markdown"}} {
		p := u.fed(1, append([]string{"diff", "--base", "HEAD", "--apps", "apps"}, format...)...)
		want(t, "how often the cluster is announced", strings.Count(p.printed(), "new in the fleet"), 1)
	}
	comment := u.fed(1, "diff", "--base", "HEAD", "--apps", "apps", "-o", "markdown").says("### `app-9`").stdout.String()
	want(t, "the unfolded lines", len(unfolded(comment)), 3+2*10)
}

func TestWhatADeletionLeavesBehindIsNamed(t *testing.T) {
	u := newUser(t)
	set := strings.Replace(sizedDatabase, "spec: {selector", `spec: {replicas: 0, volumeClaimTemplates: [{metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], selector`, 1)
	u.writeChart("chart", "db", "1.0.0", "", set, withMetadata(configMap("seed", "a: b"), "annotations: {helm.sh/hook: pre-install}"))
	source := federation("sources: [{helm: {chart: ./chart, values: {memory: 1Mi}}}]")
	drained := strings.Replace(clusters("eu"), "spec: {", "spec: {drain: true, ", 1)
	u.files(source, clusters("us", "eu"))
	u.commitAll()
	u.fed(0, "apply", "--create-namespace")
	const claims, hooks = "the volume claims of its pods stay until you delete them: data-db-N", "stay until you delete them: configmap/seed"
	u.files(source, clusters("us"), drained)
	u.fed(1, "diff", "--base", "HEAD").says(claims)
	u.fed(1, "diff", "--prune").says(claims, hooks)
	u.fed(0, "apply", "--prune").says(claims, hooks)
	u.wantExists("eu", "configmap/seed", true)

	// Nothing stays in a namespace that goes.
	u.files(source, clusters("us"), namespace)
	u.fed(0, "apply", "--adopt", "--forget", "eu")
	u.fed(0, "delete", "--allow-data-loss", "--dry-run=client").omits("stay until")
}

func TestLosingClustersIsForetoldOffline(t *testing.T) {
	u := offlineUser(t)
	schedule := func(name, terms string) string {
		return ours("Schedule", name, "resources: [{kind: Deployment, name: "+name+"}], total: 6, "+terms)
	}
	u.files(federation(""), clusters("us", "eu", "ap"), configMap("everywhere", "a: b"), configMap("local", "a: b"), place("ConfigMap", "local", "eu"),
		deployment("web", "", ""), schedule("web", "mode: Adaptive, failoverAfter: 2m"),
		deployment("capped", "", ""), schedule("capped", "shares: [{max: 2}]"),
		deployment("plain", "replicas: 2", ""))
	u.fed(1, "diff", "--without", "eu").omits("everywhere").says("No other copy:\nconfigmap/local",
		"deployment/capped 4 of 6 replicas left", "deployment/plain 4 of 6 replicas left; no Schedule moves them",
		"deployment/web us 2 → 3, ap 2 → 3; after 2m0s under 'reconcile'")
	u.json(1, "diff", "--without", "*").says(`"noOtherCopy"`, "everywhere")
	u.fed(2, "diff", "--without", "ue").says(`--without: the fleet has no cluster "ue"`)
	u.files(federation(""), clusters("us", "eu"), configMap("everywhere", "a: b"))
	u.fed(0, "diff", "--without", "eu")
}
