package pull

import (
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

func awkward() *manifest.Object {
	spec := map[string]any{"on": "key", "1": "key", "empty": map[string]any{}, "none": []any{}}
	for i, value := range []any{
		"no", "on", "y", "0755", "0o17", "1e3", "0x1F", "1_000", "1:30", "2024-01-02", "null", "~", "", "=", "*a", "é😀",
		" a ", "a\n", "\n a\n\n", "\ta\nb", "a\r\nb", "a\n---\nb", "\x1b[0m",
		int64(9007199254740993), int64(-1 << 63), 0.1, true,
	} {
		spec["v"+strconv.Itoa(i)] = value
	}
	widget := object("Widget", "system:Awkward")
	widget.Object["spec"] = spec
	widget.SetAnnotations(map[string]string{"a": "on", "b": "0755"})
	return widget
}

func assertHolds(t *testing.T, text []byte, want *manifest.Object) {
	t.Helper()
	var problems manifest.Problems
	documents := source.NewReader(nil, &problems).Parse("output", text)
	must(t, problems.Err())
	if len(documents) != 1 || !reflect.DeepEqual(documents[0].Object.Object, want.Object) {
		t.Errorf("got\n%s\nwant %#v", text, want.Object)
	}
}

func TestValuesSurviveEncoding(t *testing.T) {
	merge := awkward()
	merge.Object["<<"] = map[string]any{"a": "b"}
	for _, want := range []*manifest.Object{awkward(), merge} {
		text, err := encode(want.Object)
		must(t, err)
		assertHolds(t, text, want)
	}
}

func TestKustomizeBuildsTheFolders(t *testing.T) {
	if testing.Short() {
		t.Skip("needs kustomize")
	}
	kustomize, err := testfleet.Tool("kustomize")
	must(t, err)
	dir := t.TempDir()
	write(t, dir, Options{}, fleet.Cluster{Name: "US/1", Objects: []*manifest.Object{awkward()}}, cluster("empty"))
	build := func(name string) []byte {
		output, err := exec.CommandContext(t.Context(), kustomize, "build", filepath.Join(dir, folderName(name))).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return output
	}
	assertHolds(t, build("US/1"), awkward())
	if output := build("empty"); len(output) > 0 {
		t.Errorf("the empty cluster gave %s", output)
	}
}
