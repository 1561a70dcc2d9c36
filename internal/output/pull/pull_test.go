package pull

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func object(kind, name string) *manifest.Object {
	return new(manifest.Object).WithContent(map[string]any{
		"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name, "namespace": "shop"},
	})
}

func cluster(name string, configMaps ...string) fleet.Cluster {
	c := fleet.Cluster{Name: name}
	for _, name := range configMaps {
		c.Objects = append(c.Objects, object("ConfigMap", name))
	}
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, options Options, clusters ...fleet.Cluster) [3]int {
	t.Helper()
	summary, err := Write(dir, clusters, options)
	must(t, err)
	return [3]int{summary.Written, summary.Unchanged, summary.Removed}
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	}))
	return files
}

func TestRemovesOnlyItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, Options{}, cluster("us", "a", "b", "replaced"), cluster("eu", "b"))
	must(t, os.WriteFile(dir+"/us/copy.yaml", []byte(header), 0o600))
	must(t, os.WriteFile(dir+"/us/configmap_shop_replaced.yaml", []byte("mine"), 0o600))

	if got := write(t, dir, Options{Partial: true}, cluster("us", "c")); got != [3]int{2, 0, 0} {
		t.Errorf("partial: written, unchanged, removed = %v", got)
	}
	if listed := snapshot(t, dir)["us/kustomization.yaml"]; strings.Count(listed, "configmap_") != 4 {
		t.Errorf("partial: kustomization is\n%s", listed)
	}
	if got := write(t, dir, Options{}, cluster("us", "a")); got != [3]int{1, 1, 2} {
		t.Errorf("whole: written, unchanged, removed = %v", got)
	}
	want := []string{
		"eu/.kubectl-fed", "eu/configmap_shop_b.yaml", "eu/kustomization.yaml",
		"us/.kubectl-fed", "us/configmap_shop_a.yaml", "us/configmap_shop_replaced.yaml", "us/copy.yaml", "us/kustomization.yaml",
	}
	if got := slices.Sorted(maps.Keys(snapshot(t, dir))); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnchangedFilesStayAndSecretsArePrivate(t *testing.T) {
	dir, us := t.TempDir(), fleet.Cluster{Name: "us", Objects: []*manifest.Object{object("Secret", "a")}}
	write(t, dir, Options{}, us)
	const secret = "/us/secret_shop_a.yaml"
	for _, path := range []string{secret, "/us/.kubectl-fed", "/us/kustomization.yaml"} {
		before, err := os.Stat(dir + path)
		must(t, err)
		must(t, os.Chmod(dir+path, 0o644))
		write(t, dir, Options{}, us)
		after, err := os.Stat(dir + path)
		must(t, err)
		if !os.SameFile(before, after) || !before.ModTime().Equal(after.ModTime()) {
			t.Errorf("%s was written again", path)
		}
		if path == secret && runtime.GOOS != "windows" && (before.Mode() != 0o600 || after.Mode() != 0o600) {
			t.Errorf("the Secret had mode %v, then %v", before.Mode(), after.Mode())
		}
	}
}

func TestRefusesBeforeWriting(t *testing.T) {
	for _, tc := range []struct{ path, content, want string }{
		{"us/configmap_shop_new.yaml", header, "was not written by kubectl fed"},
		{"us/kustomization.yaml", "mine", "was not written by kubectl fed"},
		{"us/configmap_shop_a.yaml", "-> ../../outside/a.yaml", "was not written by kubectl fed"},
		{"us", "-> ../outside", "not a folder"},
		{"us/.kubectl-fed", "-> ../../outside/a.yaml", "damaged"},
		{"us/.kubectl-fed", `{"version": 2, "files": {}}`, "newer kubectl fed"},
		{"us/.kubectl-fed", `{"version": 1, "files": ["../../outside/a.yaml"]}`, "damaged"},
		{"us/.kubectl-fed", `{"version": 1, "federation": "other"}`, `belongs to the federation "other"`},
	} {
		top := t.TempDir()
		dir := filepath.Join(top, "out")
		write(t, dir, Options{}, cluster("us", "a"))
		must(t, os.Mkdir(top+"/outside", 0o755))
		must(t, os.WriteFile(top+"/outside/a.yaml", []byte(header), 0o600))
		path := filepath.Join(dir, tc.path)
		must(t, os.RemoveAll(path))
		if target, isLink := strings.CutPrefix(tc.content, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(tc.content), 0o600))
		}

		before := snapshot(t, top)
		_, err := Write(dir, []fleet.Cluster{cluster("eu", "a"), cluster("us", "a", "new")}, Options{})
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s as %q: got %v, want %q", tc.path, tc.content, err, tc.want)
		}
		if !reflect.DeepEqual(before, snapshot(t, top)) {
			t.Errorf("%s as %q: files changed", tc.path, tc.content)
		}
	}
}

func TestNames(t *testing.T) {
	for got, want := range map[string]string{
		folderName("gke_shop_europe-west1_prod"):                                                 "gke_shop_europe-west1_prod",
		fileName(manifest.ID{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}): "deployment_shop_web.yaml",
		fileName(manifest.ID{Group: "example.com", Kind: "Widget", Name: "a.b"}):                 "widget.example.com_a.b.yaml",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	long, seen := strings.Repeat("a", 252), map[string]bool{}
	for _, name := range []string{
		"us", "US", "us.", "us ", ".", "..", "../us", ".git", "con", "nul.txt", "a:b", "a/b", `a\b`, "a-b", "a_b", "b", "-", "é",
		long + "a", long + "b", "arn:aws:eks:eu-west-1:111122223333:cluster/prod",
	} {
		for _, got := range []string{
			folderName(name) + ".yaml",
			fileName(manifest.ID{Kind: "Pod", Name: name}),
			fileName(manifest.ID{Kind: "Pod", Namespace: "a", Name: name}),
			fileName(manifest.ID{Group: "example.com", Kind: "Con", Name: name}),
		} {
			if seen[got] || !listable.MatchString(got) || reserved.MatchString(got) || strings.Contains(got, "..") || len(got) > 125 {
				t.Errorf("%q became %q, which is taken or unsafe", name, got)
			}
			seen[got] = true
		}
	}
}
