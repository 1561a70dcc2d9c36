package e2e

import "testing"

// dbApp is the name of the app db. A dependency is found by its name in any namespace, so the name must be this test's own.
func (u *user) dbApp() string { return "db-" + u.ns }

// withDependant applies the app db, and the app shop that depends on it.
func withDependant(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.write("clusters.yaml", clusters("us", "eu"))
	u.appIn(u.dbApp(), "", configMap("db", "v: one"))
	u.appIn("shop", "dependsOn: [db-$NS]", configMap("shop", "v: one"))
	u.apps(0, "apply", "--create-namespace")
	return u
}

// alone runs a verb on one app's file, which does not tell what other apps there are.
func (u *user) alone(code int, app string, args ...string) *process {
	u.t.Helper()
	return u.fed(code, append(args, "-f", "apps/"+app+"/fed.yaml", "-f", "clusters.yaml")...)
}

func TestAnAppIsNotDeletedWhileAnotherDependsOnIt(t *testing.T) {
	u := withDependant(t)
	u.wantNoWrite(func() {
		u.apps(1, "delete", "--yes", "--only", u.dbApp()).says("shop", "depends on it")
		u.alone(1, u.dbApp(), "delete", "--yes").says("shop", "depends on it")
	})

	u.alone(0, "shop", "delete", "--yes")
	u.alone(0, u.dbApp(), "delete", "--yes")
	u.wantExists("us", "configmap/db", false)
}

func TestAnAppThatAnotherDependsOnMayBeOrphaned(t *testing.T) {
	u := withDependant(t)
	u.alone(0, u.dbApp(), "delete", "--yes", "--orphan")
	u.wantExists("us", "configmap/db", true)
	u.wantExists("us", "configmap/kubectl-fed.db-$NS", false)
}

func TestADependantIsToldThatItsDependencyIsSuspended(t *testing.T) {
	u := withDependant(t)
	u.alone(0, u.dbApp(), "suspend", "--clusters", "eu", "--reason", "paged")
	u.appIn("shop", "dependsOn: [db-$NS]", configMap("shop", "v: two"))
	u.apps(1, "apply", "-o", "json").of("shop").says("is suspended").omits("is not Ready")
	u.wantField("us", "configmap/shop", ".data.v", "two")
}
