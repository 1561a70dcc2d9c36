package e2e

import "testing"

// typos break an app's file. After the second, not even the app's name can be read from it.
var typos = map[string]func(u *user){
	"in an object":      func(u *user) { u.appIn(u.dbApp(), "", configMap("db", "v: two"), "{kind: ConfigMap}") },
	"in the Federation": func(u *user) { u.write("apps/"+u.dbApp()+"/fed.yaml", "{kind: Federation, metadata: {name: d") },
}

// withBystander adds the app blog, which has nothing to do with db and shop.
func withBystander(t *testing.T) *user {
	t.Helper()
	u := withDependant(t)
	u.appIn("blog", "", configMap("blog", "v: one"))
	u.alone(0, "blog", "apply")
	return u
}

func (u *user) reconcileApps() *process {
	u.t.Helper()
	return u.reconcile("--apps", "apps", "-f", "clusters.yaml", "--prune", "--interval", "300ms")
}

// wantOnlyTheBystanderToChange changes shop and blog, while db is broken.
func (u *user) wantOnlyTheBystanderToChange() {
	u.t.Helper()
	u.appIn("shop", "dependsOn: [db-$NS]", configMap("shop", "v: two"))

	// By the time that a second change has arrived, the change to shop would have too.
	for _, value := range []string{"two", "three"} {
		u.appIn("blog", "", configMap("blog", "v: "+value))
		u.awaitField("us", "configmap/blog", ".data.v", value)
		u.awaitField("eu", "configmap/blog", ".data.v", value)
	}
	for _, cluster := range []string{"us", "eu"} {
		u.wantField(cluster, "configmap/db", ".data.v", "one")
		u.wantField(cluster, "configmap/shop", ".data.v", "one")
	}
}

func (u *user) wantAllToGoOnOnceMended() {
	u.t.Helper()
	u.appIn(u.dbApp(), "", configMap("db", "v: mended"))
	for _, cluster := range []string{"us", "eu"} {
		u.awaitField(cluster, "configmap/db", ".data.v", "mended")
		u.awaitField(cluster, "configmap/shop", ".data.v", "two")
	}
}

func TestAnAppThatBreaksHoldsBackOnlyItsDependants(t *testing.T) {
	for name, makeTypo := range typos {
		t.Run(name, func(t *testing.T) {
			u := withBystander(t)
			p := u.reconcileApps().logs("the revision is applied", 3)
			makeTypo(u)
			p.logs("the files are broken", 1).says("apps/db-$NS/fed.yaml")
			u.wantOnlyTheBystanderToChange()

			// The apps that wait are still repaired, to their last good revision.
			for _, object := range []string{"configmap/db", "configmap/shop"} {
				u.kubectl("us", "delete", object, "--wait=false")
				u.awaitField("us", object, ".data.v", "one")
			}
			u.wantAllToGoOnOnceMended()
		})
	}
}

func TestAnAppThatIsBrokenAtTheStartHoldsBackOnlyItsDependants(t *testing.T) {
	for name, makeTypo := range typos {
		t.Run(name, func(t *testing.T) {
			u := withBystander(t)
			makeTypo(u)
			u.reconcileApps().logs("the files are broken", 1).says("apps/db-$NS/fed.yaml")
			u.wantOnlyTheBystanderToChange()
			u.wantAllToGoOnOnceMended()
		})
	}
}

func TestAnAppRolledBackToBeforeARequiredVariableHoldsBackOnlyItsDependants(t *testing.T) {
	u := withBystander(t)
	override := ours("Override", "tag", "resources: [{kind: ConfigMap}], patch: {data: {v: '${vars.tag}'}}")
	u.appIn(u.dbApp(), "vars: {tag: null}", configMap("db", ""), override)
	u.alone(0, u.dbApp(), "apply", "--set", "tag=two")
	u.alone(0, u.dbApp(), "rollback")

	u.reconcileApps().logs("the files are broken", 1)
	u.wantOnlyTheBystanderToChange()
	u.wantAllToGoOnOnceMended()
}
