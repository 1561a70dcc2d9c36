package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// withFedYML has the app shop in a fed.yaml, and the app blog in a fed.yml.
func withFedYML(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.write("clusters.yaml", clusters("us"))
	u.appIn("shop", "", configMap("shop", ""))
	u.appIn("blog", "", configMap("blog", ""))
	folder := filepath.Join(u.dir, "apps", "blog")
	must(t, os.Rename(filepath.Join(folder, "fed.yaml"), filepath.Join(folder, "fed.yml")))
	return u
}

func TestAnAppsFileMayEndInYML(t *testing.T) {
	u := withFedYML(t)
	u.apps(0, "apply", "--create-namespace")
	u.wantExists("us", "configmap/shop", true)
	u.wantExists("us", "configmap/blog", true)
}

func TestAFolderWithBothFileNamesIsRefused(t *testing.T) {
	u := withFedYML(t)
	u.appIn("blog", "", configMap("other", ""))
	u.wantNoWrite(func() { u.apps(2, "apply", "--create-namespace").says("blog", "fed.yaml", "fed.yml") })
}
