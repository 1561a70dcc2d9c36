package output

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func TestManifestsReadBackUnchanged(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"no", "y", "~", "0755", "1e3", "1:30", "2024-01-02", "<<", "=", "---", "...", "# ", ": ", "\n", "\r", "\t", " ", "é", "\u2028", "\n\u2028", "\u0085", "\x7f", "\x1b",
		strings.Repeat("long ", 30),
	})
	texts := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(t, "pieces"), "") })
	rapid.Check(t, func(t *rapid.T) {
		content := map[string]any{
			"big": rapid.Int64().Draw(t, "big"), "empty": []any{}, "nothing": nil,
			"z": map[string]any{texts.Draw(t, "key"): texts.Draw(t, "value")},
		}
		shared := &manifest.Object{Unstructured: unstructured.Unstructured{Object: content}}
		clusters := []Manifests{{"no", []*manifest.Object{shared, shared}}, {"007", nil}, {"us", []*manifest.Object{shared}}}
		document := map[string]any{"clusters": []any{
			map[string]any{"name": "no", "objects": []any{content, content}},
			map[string]any{"name": "007", "objects": []any{}},
			map[string]any{"name": "us", "objects": []any{content}},
		}}
		check := func(format string, clusters []Manifests, single bool, want ...any) {
			var out bytes.Buffer
			if err := New(genericiooptions.IOStreams{Out: &out}).Manifests(format, clusters, single); err != nil {
				t.Fatal(err)
			}
			var got []any
			for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(out.Bytes()), 4096); ; {
				var read anyObject
				if err := decoder.Decode(&read); errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					t.Fatalf("%v in:\n%s", err, &out)
				}
				got = append(got, read.content)
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("read back %#v, want %#v, from:\n%s", got, want, &out)
			}
		}
		check("", clusters[:1], true, content, content)
		check("", clusters, false, document)
		check("json", clusters, false, document)
	})
}

// anyObject decodes as kubectl does, with exact integers, but needs no kind.
type anyObject struct{ content map[string]any }

func (o *anyObject) UnmarshalJSON(encoded []byte) error { return kjson.Unmarshal(encoded, &o.content) }

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestFailedWriteIsAnError(t *testing.T) {
	p := New(genericiooptions.IOStreams{Out: brokenPipe{}, ErrOut: io.Discard})
	for i, err := range []error{p.Data("json", report.Fleet{}), p.Manifests("", nil, false), p.Status(shop(), ""), p.StatusFrame(shop(), ""), p.Probes(nil)} {
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("call %d returned %v", i, err)
		}
	}
}
