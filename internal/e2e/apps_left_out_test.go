package e2e

import (
	"slices"
	"strings"
	"testing"
)

// withSecretMoved applies the app "old", and then moves its Secret to the app "new" in the files.
// The ConfigMap "dropped" leaves the files altogether.
func withSecretMoved(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.write("clusters.yaml", clusters("us", "eu"))
	u.appIn("old", "", configMap("old", ""), configMap("dropped", ""), secret("login", "password: horse"))
	u.appIn("new", "", configMap("new", ""))
	u.apps(0, "apply", "--create-namespace")
	u.appIn("old", "", configMap("old", ""))
	u.appIn("new", "", configMap("new", ""), secret("login", "password: horse"))
	return u
}

func TestAnObjectStaysUntilItsNewAppIsApplied(t *testing.T) {
	u := withSecretMoved(t)
	uid := u.field("us", "secret/login", ".metadata.uid")
	pruneOld := func() *process { return u.apps(0, "apply", "--only", "old", "--prune", "-o", "json").of("old") }

	pruneOld().has("us", "secret/login", "stale").has("us", "configmap/dropped", "deleted").says("until the app new has it")
	u.wantField("us", "secret/login", ".metadata.uid", uid)

	u.apps(0, "apply", "--only", "new")
	u.wantField("us", "secret/login", ".metadata.uid", uid)

	pruneOld().has("us", "secret/login", "released")
	u.wantField("us", "secret/login", ".metadata.uid", uid)
	u.wantField("us", "secret/login", ".data.password", encoded("horse"))
	u.wantNoWrite(func() { u.apps(0, "apply", "--prune") })
}

func TestNothingIsPrunedWhileALeftOutAppCannotBeRead(t *testing.T) {
	u := withSecretMoved(t)
	u.appIn("new", "", configMap("new", ""), "{apiVersion: v1, kind: Secret, metadata: {name: login")
	p := u.start("apply", "--apps", "apps", "-f", "clusters.yaml", "--only", "old", "--prune")
	p.exit()
	p.says("apps/new/fed.yaml")
	for _, cluster := range []string{"us", "eu"} {
		u.wantExists(cluster, "secret/login", true)
		u.wantExists(cluster, "configmap/dropped", true)
	}
}

func TestAnAppWithoutTheWaveIsLeftOutAndNamed(t *testing.T) {
	for _, flag := range []string{"--wave", "--until-wave"} {
		t.Run(flag, func(t *testing.T) {
			u := newUser(t)
			u.write("clusters.yaml", clusters("us", "eu"))
			u.appIn("shop", "rollout: {"+stagingFirst+"}", namespace, configMap("shop", ""))
			u.appIn("blog", "", configMap("blog", ""))

			p := u.apps(0, "apply", flag, "staging")
			namesBlog := func(line string) bool { return strings.Contains(line, "blog") && strings.Contains(line, "is left out") }
			if !slices.ContainsFunc(strings.Split(p.stderr.String(), "\n"), namesBlog) {
				t.Errorf("standard error does not say that blog is left out: %s", p)
			}
			u.wantExists("us", "configmap/shop", true)
			u.wantExists("eu", "configmap/shop", false)
			u.wantExists("us", "configmap/blog", false)
			u.wantExists("eu", "configmap/blog", false)
		})
	}
}
