package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// twoApps are the apps shop and blog on us and eu, each in a namespace of its own.
// Both have the ConfigMap settings. Each has a Deployment, named like the app, that the other lacks.
type twoApps struct {
	// user runs the commands, and looks at the namespace of shop.
	*user
	// blog is the same user, who looks at the namespace of blog.
	blog *user
	// replicas is 0 unless a test needs pods.
	replicas string
}

func withTwoApps(t *testing.T, replicas string) twoApps {
	t.Helper()
	u := newUser(t)
	blog := *u
	blog.ns = "blog-" + u.ns
	t.Cleanup(blog.removeNamespace)
	a := twoApps{user: u, blog: &blog, replicas: replicas}
	u.write("clusters.yaml", ours("Cluster", "us", ""), ours("Cluster", "eu", ""))
	a.edit("one", "one")
	u.apps(0, "apply", "--wait", "-m", "first")
	return a
}

// edit sets each app's value in the files.
func (a twoApps) edit(shop, blog string) {
	a.t.Helper()
	a.appIn("shop", "", namespace, configMap("settings", "v: "+shop), deployment("shop", "replicas: "+a.replicas, ""))
	a.blog.appIn("blog", "", namespace, configMap("settings", "v: "+blog), deployment("blog", "replicas: "+a.replicas, ""))
}

func (a twoApps) ship(shop, blog string, flags ...string) {
	a.t.Helper()
	a.edit(shop, blog)
	a.apps(0, append([]string{"apply"}, flags...)...)
}

func (a twoApps) wantValuesOn(cluster, shop, blog string) {
	a.t.Helper()
	a.wantField(cluster, "configmap/settings", ".data.v", shop)
	a.blog.wantField(cluster, "configmap/settings", ".data.v", blog)
}

func (a twoApps) wantValues(shop, blog string) {
	a.t.Helper()
	a.wantValuesOn("us", shop, blog)
	a.wantValuesOn("eu", shop, blog)
}

// documentsOf runs a verb with -o json, and returns each app's document. Exactly the apps in names, sorted, must have one.
func documentsOf[T any](a twoApps, names string, args ...string) map[string]T {
	a.t.Helper()
	p := a.apps(0, append(args, "-o", "json")...)
	var headers struct {
		Federations []struct{ Name, Namespace string }
	}
	var bodies struct{ Federations []T }
	must(a.t, json.Unmarshal([]byte(p.stdout.String()), &headers))
	must(a.t, json.Unmarshal([]byte(p.stdout.String()), &bodies))

	namespaces := map[string]string{"shop": a.ns, "blog": a.blog.ns}
	documents := map[string]T{}
	for i, header := range headers.Federations {
		want(a.t, "the namespace of "+header.Name, header.Namespace, namespaces[header.Name])
		documents[header.Name] = bodies.Federations[i]
	}
	if got := strings.Join(slices.Sorted(maps.Keys(documents)), " "); got != names {
		a.t.Fatalf("the apps are %q, want %q: %s", got, names, p)
	}
	return documents
}

func TestAppsRollbackUndoesTheLastRunUnlessTheAppsAreNamed(t *testing.T) {
	a := withTwoApps(t, "0")
	a.ship("two", "two")
	a.ship("three", "two")
	documentsOf[report.Fleet](a, "shop", "rollback")
	a.wantValues("two", "two")

	a.ship("four", "two")
	for name, document := range documentsOf[report.Fleet](a, "blog shop", "rollback", "--only", "blog,shop") {
		want(t, "the number of clusters of "+name, len(document.Clusters), 2)
	}
	a.wantValues("two", "one")
}

func TestAppsRollbackLeavesTheAppsThatAreNotChosen(t *testing.T) {
	a := withTwoApps(t, "0")
	a.ship("two", "two")
	a.wantNoWrite(func() { a.apps(2, "rollback", "--only", "blgo").says("no app") })
	documentsOf[report.Fleet](a, "blog", "rollback", "--only", "blog")
	a.wantValues("two", "one")
}

func TestAppsRollbackToACommitRestoresWhatRanOnceItWasApplied(t *testing.T) {
	a := withTwoApps(t, "0")
	shipCommit := func(shop, blog string) string {
		a.edit(shop, blog)
		a.commitAll()
		a.apps(0, "apply")
		return strings.TrimSpace(a.git("rev-parse", "HEAD"))
	}
	shipCommit("two", "two")
	onlyShop := shipCommit("three", "two")
	shipCommit("four", "four")
	shipCommit("five", "five")

	a.wantNoWrite(func() { a.apps(2, "rollback", "--to", "0000000000") })
	a.apps(0, "rollback", "--to", onlyShop[:10])
	a.wantValues("three", "two")
	a.wantNoWrite(func() { a.apps(0, "rollback", "--to", onlyShop) })
}

func TestAppsRollbackAsADryRunShowsTheDiffAndWritesNothing(t *testing.T) {
	a := withTwoApps(t, "0")
	a.ship("shop-two", "blog-two")
	dryRun := func(mode string) {
		a.apps(0, "rollback", "--dry-run="+mode).says("- v: shop-two", "- v: blog-two", "+ v: one")
	}
	a.wantNoWrite(func() { dryRun("client") })
	a.wantOnlyDryRuns("us", func() { dryRun("server") })
	a.wantValues("shop-two", "blog-two")
}

func TestAppsHistoryListsTheRevisionsOfEach(t *testing.T) {
	a := withTwoApps(t, "0")
	a.ship("two", "one", "-m", "second")
	messages := func(history report.History) string {
		var all []string
		for _, revision := range history.Revisions {
			all = append(all, revision.Message)
		}
		return strings.Join(all, " ")
	}
	a.wantNoWrite(func() {
		histories := documentsOf[report.History](a, "blog shop", "history")
		want(t, "the history of shop", messages(histories["shop"]), "second first")
		want(t, "the history of blog", messages(histories["blog"]), "first")
		documentsOf[report.History](a, "blog", "history", "--only", "blog")
		a.apps(0, "history").says("shop", "blog", "second")
		a.apps(0, "history", "--only", "blog").omits("second")
	})
}

func TestAppsAreSuspendedAndResumedTogetherOrAlone(t *testing.T) {
	a := withTwoApps(t, "0")
	documentsOf[report.Fleet](a, "blog shop", "suspend", "--clusters", "eu", "--reason", "paged")
	a.edit("two", "two")
	a.wantNoWrite(func() { a.apps(1, "apply") }, "eu")
	a.wantValuesOn("us", "two", "two")

	documentsOf[report.Fleet](a, "blog", "resume", "--clusters", "eu", "--only", "blog")
	a.apps(1, "apply")
	a.wantValuesOn("eu", "one", "two")

	documentsOf[report.Fleet](a, "blog shop", "resume", "--clusters", "eu")
	a.apps(0, "apply")
	a.wantValuesOn("eu", "two", "two")

	documentsOf[report.Fleet](a, "blog", "suspend", "--clusters", "eu", "--reason", "paged", "--only", "blog")
	a.edit("three", "three")
	a.apps(1, "apply")
	a.wantValuesOn("eu", "three", "two")
}

func TestAppsRestartPassesOverTheAppsThatLackTheObject(t *testing.T) {
	a := withTwoApps(t, "0")
	a.wantNoWrite(func() {
		p := a.start("restart", "deployment/blog", "--apps", "apps", "-f", "clusters.yaml", "--only", "shop")
		want(t, "whether a restart of nothing succeeds", p.exit() == 0, false)
	})

	documentsOf[report.Fleet](a, "blog", "restart", "deployment/blog")
	for _, cluster := range []string{"us", "eu"} {
		a.blog.wantField(cluster, "deployment/blog", ".metadata.generation", "2")
		a.wantField(cluster, "deployment/shop", ".metadata.generation", "1")
	}
	a.wantNoWrite(func() { a.apps(0, "apply") })
}

func TestAppsRBACIsEnoughToApplyAndRollBackAllOfThem(t *testing.T) {
	a := withTwoApps(t, "0")
	deployer := a.cluster("us").NewUser()
	rbac := []string{"rbac", "--clusters", "us", "--user", deployer.Name}
	a.apps(0, append(rbac, "--only", "shop")...).says("kubectl-fed.shop").omits(a.blog.ns)

	// The roles are in two namespaces, so kubectl must be given none.
	a.write("roles.yaml", a.apps(0, rbac...).stdout.String())
	a.command(a.tool("kubectl"), "--context", "us", "apply", "-f", "roles.yaml").start().wantExit(0)
	for _, u := range []*user{a.user, a.blog} {
		eventually(t, "the role holds", func() bool {
			return u.kubectlWith("us", "", "auth", "can-i", "--as", deployer.Name, "list", "deployments").exit() == 0
		})
	}

	a.actAs("us", deployer)
	a.ship("two", "two")
	a.wantValues("two", "two")
	a.apps(0, "rollback")
	a.wantValues("one", "one")
}

func TestAppsWhyAsksTheAppsThatHaveTheObject(t *testing.T) {
	a := withTwoApps(t, "0")
	documentsOf[report.Why](a, "blog shop", "why", "configmap/settings")
	documentsOf[report.Why](a, "shop", "why", "configmap/settings", "--only", "shop")

	why := documentsOf[report.Why](a, "blog", "why", "deployment/blog")["blog"]
	want(t, "the number of clusters", len(why.Clusters), 2)
	for _, c := range why.Clusters {
		want(t, "whether it is placed on "+c.Name, c.Placed, true)
	}
	a.apps(2, "why", "deployment/none")
}

func TestAppsOwnersAsksTheAppsThatHaveTheObject(t *testing.T) {
	a := withTwoApps(t, "0")
	documentsOf[report.Ownership](a, "blog shop", "owners", "configmap/settings")
	documentsOf[report.Ownership](a, "shop", "owners", "configmap/settings", "--only", "shop")

	owners := documentsOf[report.Ownership](a, "blog", "owners", "deployment/blog")["blog"]
	want(t, "the number of clusters", len(owners.Clusters), 2)
	a.apps(0, "owners", "deployment/blog").says("kubectl-fed/blog." + a.blog.ns).omits("kubectl-fed/shop.")
}

func TestAppsGetAndDescribeLookInTheNamespacesOfTheChosenApps(t *testing.T) {
	a := withTwoApps(t, "0")
	names := func(flags ...string) *process {
		return a.apps(0, append([]string{"get", "deployments", "-o", "name"}, flags...)...)
	}
	names().says("/shop", "/blog")
	names("--only", "blog").says("/blog").omits("/shop")
	a.apps(0, "get", "deployment/blog").says("blog")

	a.ship("shop-two", "blog-two")
	a.apps(0, "describe", "configmap/settings").says("shop-two", "blog-two")
	a.apps(0, "describe", "configmap/settings", "--only", "blog").says("blog-two").omits("shop-two")
	a.apps(0, "describe", "deployment/blog").says("registry.example/blog:1")
	a.apps(1, "describe", "deployment/blog", "--only", "shop")
}

func TestAppsLogsLookInTheNamespacesOfTheChosenApps(t *testing.T) {
	a := withTwoApps(t, "1")
	a.kubelet("us", "hello")
	a.kubelet("eu", "hallo")
	shopPod := strings.TrimPrefix(a.kubectl("us", "get", "pods", "-o", "name"), "pod/")
	blogPod := strings.TrimPrefix(a.blog.kubectl("us", "get", "pods", "-o", "name"), "pod/")

	a.apps(0, "logs", "-l", "app").says(shopPod, blogPod, "hello", "hallo")
	a.apps(0, "logs", "-l", "app", "--only", "shop").says(shopPod).omits(blogPod)
	a.apps(0, "logs", "deployment/blog").says(blogPod).omits(shopPod)
}

func TestAppsClustersListsEachClusterOfTheChosenAppsOnce(t *testing.T) {
	a := withTwoApps(t, "0")
	a.blog.appIn("blog", "", ours("Cluster", "ap", ""), configMap("settings", ""))
	names := func(flags ...string) string {
		p := a.apps(0, append([]string{"clusters", "-o", "json"}, flags...)...)
		var listed struct{ Clusters []report.Probe }
		must(t, json.Unmarshal([]byte(p.stdout.String()), &listed))
		var all []string
		for _, c := range listed.Clusters {
			want(t, "whether "+c.Name+" answers", c.Reachable, true)
			all = append(all, c.Name)
		}
		slices.Sort(all)
		return strings.Join(all, " ")
	}
	want(t, "the clusters of all apps", names(), "ap eu us")
	want(t, "the clusters of shop", names("--only", "shop"), "eu us")
}

func TestAppsStatusWatchFollowsTheChosenApps(t *testing.T) {
	a := withTwoApps(t, "0")
	watch := []string{"status", "--watch", "--apps", "apps", "-f", "clusters.yaml"}
	all := a.start(watch...)
	onlyShop := a.start(append(watch, "--only", "shop")...)
	all.awaitText("shop")
	all.awaitText("blog")
	onlyShop.awaitText("shop")

	a.blog.kubectl("eu", "delete", "deployment/blog")
	all.awaitText("Missing")
	onlyShop.omits("Missing")

	a.kubectl("us", "delete", "deployment/shop")
	onlyShop.awaitText("Missing")
	onlyShop.interrupt().omits("blog")
	all.interrupt()
}
