package manifest_test

import (
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

const pathSample = `{"a/b":{"~":1},"k=v":null,"list":[{"name":"web","port":53},{"name":"a/b","port":53},{"port":80}]}`

func contentOf(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestPathResolves(t *testing.T) {
	for text, want := range map[string][]string{
		"/a~1b/~0":            {"a/b", "~"},
		"/k=v":                {"k=v"},
		"/list/1/name":        {"list", "1", "name"},
		"/list/name=web/port": {"list", "0", "port"},
		"/list/name=a~1b":     {"list", "1"},
		"/list/port=80":       {"list", "2"},
		"/list/port=53":       nil,
		"/list/name=<nil>":    nil,
		"/list/3":             nil,
		"/list/-1":            nil,
		"/list/01":            nil,
		"/k=v/deeper":         nil,
	} {
		path, err := manifest.ParsePath(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := path.Resolve(contentOf(t, pathSample)); !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%s resolves to %q, %t; want %q", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "spec/replicas", "/a~", "/a~2"} {
		if _, err := manifest.ParsePath(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestPathWithout(t *testing.T) {
	const before = `{"a":1,"l":[{"n":"x","v":1},{"n":"y"}]}`
	for text, want := range map[string]string{
		"/a":       `{"l":[{"n":"x","v":1},{"n":"y"}]}`,
		"/l/n=x":   `{"a":1,"l":[{"n":"y"}]}`,
		"/l/n=x/v": `{"a":1,"l":[{"n":"x"},{"n":"y"}]}`,
		"/l/n=z":   before,
	} {
		path, _ := manifest.ParsePath(text)
		if got := path.Without(contentOf(t, before)); !reflect.DeepEqual(got, contentOf(t, want)) {
			t.Errorf("without %s: got %v, want %s", text, got, want)
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"/", "//", "/~01", "/a~1b/~0", "/list/name=web/port", "/list/=", "/list/1", "/list/99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := manifest.ParsePath(text)
		if err != nil {
			return
		}
		if path.String() != text {
			t.Errorf("%q prints as %q", text, path)
		}
		content := contentOf(t, pathSample)
		_, found := path.Get(content)
		if changed := !reflect.DeepEqual(path.Without(content), content); changed != found {
			t.Errorf("%q: found is %t, but removal changed the object: %t", text, found, changed)
		}
		if !reflect.DeepEqual(content, contentOf(t, pathSample)) {
			t.Errorf("%q: Without modified its input", text)
		}
	})
}

func FuzzPathEdits(f *testing.F) {
	for _, path := range []string{"/new", "/a~1b/~0", "/k=v/x", "/list/1", "/list/port=80", "/list/name=web/name", "/list/port=53/x"} {
		for _, content := range []string{"{}", pathSample, `{"list":{"1":2},"a/b":[]}`, `{"list":[null,[{"port":80}]]}`} {
			f.Add(path, content, pathSample)
		}
	}
	f.Fuzz(func(t *testing.T, text, contentText, sourceText string) {
		var content, source map[string]any
		path, err := manifest.ParsePath(text)
		if err != nil || json.Unmarshal([]byte(contentText), &content) != nil || json.Unmarshal([]byte(sourceText), &source) != nil || content == nil {
			return
		}
		resolved, present := path.Resolve(content)
		if changed := !reflect.DeepEqual(path.Without(content), content); changed != present {
			t.Errorf("present is %t, but Without changed the object: %t", present, changed)
		}
		// An edit can change the very key that the path selects by, so results are read by index.
		place := manifest.PathOf(resolved...)
		if edited, err := path.With(content, "new"); err == nil {
			parent, _ := path[:len(path)-1].Resolve(content)
			at := append(manifest.PathOf(parent...), path[len(path)-1])
			if got, _ := at.Get(edited); got != "new" || !reflect.DeepEqual(at.Without(edited), at.Without(content)) {
				t.Errorf("With gave %v", edited)
			}
		}
		copied := path.CopyFrom(content, source)
		if value, ok := path.Get(source); !ok && !reflect.DeepEqual(copied, content) {
			t.Errorf("CopyFrom had nothing to copy, and gave %v", copied)
		} else if got, found := place.Get(copied); ok && present && found && !reflect.DeepEqual(got, value) && !reflect.DeepEqual(copied, content) {
			t.Errorf("CopyFrom left %v at the path, want %v", got, value)
		}
		if !reflect.DeepEqual(path.CopyFrom(content, content), content) {
			t.Error("CopyFrom itself changed the object")
		}
		if !reflect.DeepEqual(content, contentOf(t, contentText)) || !reflect.DeepEqual(source, contentOf(t, sourceText)) {
			t.Error("an edit modified its input")
		}
	})
}
