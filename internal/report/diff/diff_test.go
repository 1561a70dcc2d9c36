package diff

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

func parse(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestText(t *testing.T) {
	for _, test := range []struct {
		before, after, want string
		mask                bool
	}{
		{before: "a: 1", after: "a: 1"},
		{before: "null", after: "a: {b: 1}", want: "@@ . @@\n+a:\n+  b: 1\n"},
		{before: "a: 1", after: "null", want: "@@ . @@\n-a: 1\n"},
		{
			before: "{a: 1, spec: {containers: [{args: [x], image: a, name: m}]}}", after: "{a: 2, spec: {containers: [{args: [x], image: a, name: m}]}}",
			want: "@@ . @@\n-a: 1\n+a: 2\n spec:\n   containers:\n   - args:\n",
		},
		{
			before: "spec: {containers: [{args: [x], image: a, name: m}]}", after: "spec: {containers: [{args: [x], image: b, name: m}]}",
			want: "@@ spec.containers @@\n   containers:\n   - args:\n     - x\n-    image: a\n+    image: b\n     name: m\n",
		},
		{
			before: "{a: [1, 2, 3, 4, 5], b: [1, 2, 3, 4, 5]}", after: "{a: [0, 2, 3, 4, 5], b: [1, 2, 3, 4]}",
			want: "@@ a @@\n a:\n-- 1\n+- 0\n - 2\n - 3\n - 4\n@@ b @@\n - 2\n - 3\n - 4\n-- 5\n",
		},
		{before: `data: {f: "a: 1\nb\n"}`, after: `data: {f: "a: 1\nc\n"}`, want: "@@ data.f @@\n data:\n   f: |\n     a: 1\n-    b\n+    c\n"},
		{
			before: "data: {a: x, b: x}", after: "data: {a: x, b: z, c: z}", mask: true,
			want: "@@ data @@\n data:\n   a: '***'\n-  b: '*** (before)'\n+  b: '*** (after)'\n+  c: '***'\n",
		},
	} {
		if got, err := Text(parse(t, test.before), parse(t, test.after), test.mask); err != nil || got != test.want {
			t.Errorf("%s to %s gave %v and\n%s\nwant\n%s", test.before, test.after, err, got, test.want)
		}
	}
}

func TestMaskHidesEveryCopyAndChangesNothing(t *testing.T) {
	const text = `{data: {a: hunter2}, stringData: hunter2, stringDta: {a: hunter2}, metadata: {data: [hunter2], annotations: {
  kubectl.kubernetes.io/last-applied-configuration: hunter2, kapp.k14s.io/original: hunter2, team: shop}}}`
	object := parse(t, text)
	if masked := fmt.Sprint(secret.Mask(object)); strings.Contains(masked, "hunter2") || !strings.Contains(masked, "shop") {
		t.Errorf("masked to %s", masked)
	}
	if !reflect.DeepEqual(object, parse(t, text)) {
		t.Errorf("the Secret became %v", object)
	}
}

func TestAnyTextGivesAWellFormedDiff(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("a \n\t:-#<\u2028\u0085"))))
	object := rapid.MapOfN(text, text.AsAny(), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		before, after := object.Draw(t, "before"), object.Draw(t, "after")
		got, err := Text(map[string]any{"data": before}, map[string]any{"data": after}, false)
		if err != nil || (got == "") != reflect.DeepEqual(before, after) {
			t.Fatalf("got %q, %v", got, err)
		}
		for line := range strings.Lines(got) {
			if !strings.ContainsAny(line[:1], "@+- ") {
				t.Fatalf("stray line %q", line)
			}
		}
	})
}

func TestEditsGiveBackBothTexts(t *testing.T) {
	texts := rapid.SliceOfN(rapid.IntRange(0, 1000), maxMatched, 3*maxMatched)
	rapid.Check(t, func(t *rapid.T) {
		var given, got [2][]line
		for side := range given {
			for _, n := range texts.Draw(t, "text") {
				given[side] = append(given[side], line{key: fmt.Sprint(n)})
			}
		}
		for _, e := range align(nil, given[0], given[1]) {
			for side, foreign := range []byte("+-") {
				if e.sign != foreign {
					got[side] = append(got[side], e.line)
				}
			}
		}
		if !reflect.DeepEqual(got, given) {
			t.Fatalf("got %v", got)
		}
	})
}

// BenchmarkLargeSchema compares schemas of 1 MB, of which every nth field differs.
func BenchmarkLargeSchema(b *testing.B) {
	schema := func(every int, word string) map[string]any {
		properties := map[string]any{}
		for i := range 8000 {
			description := "The same words, as a generated schema repeats them for every field."
			if i%every == 0 {
				description = word
			}
			properties[fmt.Sprint("field", i)] = map[string]any{"type": "string", "description": description}
		}
		return map[string]any{"spec": map[string]any{"properties": properties}}
	}
	for _, every := range []int{4000, 100, 1} {
		before, after := schema(every, strings.Repeat("a", 60)), schema(every, strings.Repeat("b", 60))
		b.Run(fmt.Sprint(every), func(b *testing.B) {
			for b.Loop() {
				if _, err := Text(before, after, false); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
