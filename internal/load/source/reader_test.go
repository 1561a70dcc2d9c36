package source_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// inFolder moves to a new folder with these files. "-> target" makes a link.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		var err error
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			err = os.Symlink(target, path)
		} else {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestReadFlag(t *testing.T) {
	type files = map[string]string
	const federation = "apiVersion: kubectl-fed.dev/v1alpha1\nkind: Federation\nmetadata: {name: a}\nspec: {sources: [{path: app}]}"
	for name, tc := range map[string]struct {
		files     files
		flags     string
		recursive bool
		want      []string // each object's file, then the start of each error and warning
	}{
		"sorted": {
			files{"b.yml": secret, "a/z.json": secretJSON + "}", "c.txt": "x", "d.yaml": "", ".git/x.yaml": "x", ".ci.yml": "x"},
			".", true, []string{"a/z.json", "b.yml"},
		},
		"read once":         {files{"a.yaml": secret, "b.yaml": "-> a.yaml", "d/loop": "-> .."}, "a.yaml . ./b.yaml", true, []string{"a.yaml"}},
		"mounted ConfigMap": {files{"..2026/a.yaml": secret, "..data": "-> ..2026", "a.yaml": "-> ..data/a.yaml"}, ".", true, []string{"a.yaml"}},
		"skipped subfolder": {
			files{"fed.yaml": federation, "app/a.yaml": secret, "docs/a.md": "", "more/deep/a.yaml": secret},
			".", false, []string{"fed.yaml", "more: this folder holds manifests"},
		},
		"empty folder":  {files{"d/a.txt": ""}, "d", true, []string{"d: holds no objects"}},
		"empty file":    {files{"a.yaml": "# c\n---\n"}, "a.yaml", false, []string{"a.yaml: holds no objects"}},
		"empty stdin":   {nil, "-", false, []string{"<stdin>: holds no objects"}},
		"missing":       {nil, "a.yaml", false, []string{"a.yaml: cannot be read"}},
		"dangling link": {files{"a.yaml": "-> gone"}, ".", false, []string{"a.yaml: cannot be read"}},
		"every file":    {files{"a.yaml": "[", "b.yaml": "\xff"}, ".", false, []string{"a.yaml:1: not valid", "b.yaml:1: not UTF-8"}},
		"kustomization": {files{"kustomization.yaml": "", "patch.yaml": secret}, ".", false, []string{"kustomization.yaml: this is a kustomization"}},
		"chart":         {files{"c/Chart.yaml": "", "c/values.yaml": "a: 1"}, ".", true, []string{"c/Chart.yaml: this is a Helm chart"}},
		"URL":           {nil, "https://127.0.0.1/a.yaml", false, []string{"URLs are not read"}},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, tc.files)
			var problems manifest.Problems
			var got []string
			reader := source.NewReader(strings.NewReader(""), &problems)
			for flag := range strings.FieldsSeq(tc.flags) {
				for _, document := range reader.ReadFlag(flag, tc.recursive) {
					got = append(got, document.Origin.File)
				}
			}
			for _, problem := range slices.Concat(problems.Errors(), problems.Warnings()) {
				got = append(got, problem.String())
			}
			if !slices.EqualFunc(got, tc.want, func(got, want string) bool { return strings.HasPrefix(filepath.ToSlash(got), want) }) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestReadSource(t *testing.T) {
	inFolder(t, map[string]string{"app/deep/a.yaml": secret})
	var problems manifest.Problems
	reader, from := source.NewReader(nil, &problems), manifest.Origin{File: "fed.yaml", Line: 5}
	if documents := reader.ReadSource("app", from); len(documents) != 1 {
		t.Errorf("got %d documents, want 1", len(documents))
	}
	if want := []string{"app", filepath.FromSlash("app/deep"), filepath.FromSlash("app/deep/a.yaml")}; !slices.Equal(reader.Paths(), want) {
		t.Errorf("got paths %q, want %q", reader.Paths(), want)
	}
	reader.ReadSource("gone", from)
	if err := problems.Err(); err == nil || !strings.HasPrefix(err.Error(), "fed.yaml:5: gone cannot be read") {
		t.Errorf("got %v", err)
	}
}

func TestPipes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no /dev/fd")
	}
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	if _, err := in.WriteString(secret); err != nil {
		t.Fatal(err)
	}
	_ = in.Close()

	var problems manifest.Problems
	reader := source.NewReader(strings.NewReader(secret), &problems)
	for _, flag := range []string{"-", fmt.Sprintf("/dev/fd/%d", out.Fd())} {
		if documents := reader.ReadFlag(flag, false); len(documents) != 1 {
			t.Errorf("%s: got %d documents, error %v", flag, len(documents), problems.Err())
		}
	}
}
