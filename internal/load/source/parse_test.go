package source_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

const (
	secret     = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n"
	secretJSON = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}`
	deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec:\n"
	values     = secret + "v: [no, on, y, 0755, 0x1F, 1e3, 1.0, 1.5, 1e30, 1_000, 2024-01-02, ~, 9007199254740993, 18446744073709551615,\n" +
		"  !!binary /w==, !!timestamp 2024-01-02, !!str 1, {1: a, on: b, 1.5: c}]\n" +
		"base: &base {a: 1, b: 2}\nmerged:\n  <<: *base\n  b: 3\ntext: |\n  é\n  ---\n"
)

func parse(text string) ([]source.Document, *manifest.Problems) {
	var problems manifest.Problems
	return source.NewReader(nil, &problems).Parse("f", []byte(text)), &problems
}

func mustParse(t *testing.T, text string) []source.Document {
	t.Helper()
	documents, problems := parse(text)
	if err := problems.Err(); err != nil || len(documents) == 0 {
		t.Fatalf("%d documents, error %v", len(documents), err)
	}
	return documents
}

func TestEveryWayOfSavingGivesKubectlsValues(t *testing.T) {
	var want map[string]any
	if err := yaml.Unmarshal([]byte(values), &want); err != nil {
		t.Fatal(err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(values)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": values, "BOM": "\ufeff" + values, "UTF-16": utf16,
		"CRLF":             strings.ReplaceAll("---\n"+values, "\n", "\r\n"),
		"no final newline": strings.TrimSuffix(values, "\n"),
		"empty documents":  "# c\n--- # c\n---\n" + values + "...\n# c\n---\n",
	} {
		if got := mustParse(t, text); len(got) != 1 || !reflect.DeepEqual(got[0].Object.Object, want) {
			t.Errorf("%s: got %v, want %v", name, got[0].Object.Object, want)
		}
	}
}

func TestLines(t *testing.T) {
	documents := mustParse(t, "# c\n\n"+secret+"---\napiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: b}\n"+
		"- x: &x {k: 1}\n  metadata:\n    name: c\n  list:\n  - 1\n  - <<: *x\n---\n"+secretJSON+"}\n\n"+secretJSON+",\n\t\"z\": 1}")
	var got []string
	for _, d := range documents {
		got = append(got, fmt.Sprint(d.ID(), " ", d.Origin))
	}
	if want := []string{"secret/a f:3", "pod/b f:11", "pod/c f:12", "secret/a f:19", "secret/a f:21"}; !reflect.DeepEqual(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	for path, want := range map[string]int{"metadata.name": 14, "metadata.absent.x": 13, "list.1": 17, "list.9": 15, "list.1.k": 12, "absent": 12} {
		if got := documents[2].At(strings.Split(path, ".")...); got.Line != want {
			t.Errorf("%s: got %v, want line %d", path, got, want)
		}
	}
	if got := documents[4].At("z"); got.Line != 22 {
		t.Errorf("in JSON: got %v, want line 22", got)
	}
}

func aliasBomb() string {
	text := secret + "a0: &a0 " + strings.Repeat("x", 1<<20) + "\n"
	return text + "a1: &a1 [*a0, *a0, *a0, *a0]\na2: [*a1, *a1, *a1, *a1]\n"
}

// mistakes maps input to the start of each error that it gives.
func mistakes() map[string][]string {
	pod := deployment + "  template:\n    spec:\n      containers:\n      - name: c\n"
	return map[string][]string{
		secret + "---\n" + secret + "a: hunter2: c\n":                        {"f:10: not valid YAML: mapping values"},
		secret + "a:\n  - b\n  c: hunter2\nd: 1\n":                           {"f:7: not valid YAML: did not find expected '-'"},
		secret + "a: \"hunter2\nb: 1\nc: 1\n":                                {"f:5: not valid YAML: found unexpected end"},
		secret + "hunter2\n\nb: 1\n":                                         {"f:5: not valid YAML: could not find"},
		secret + "a:\n\tb: 1\n":                                              {"f:6: not valid YAML"},
		"a: b: c":                                                            {"f:1: not valid YAML"},
		secret + "a: hunter2\na: x\n1: a\n'1': b\n":                          {`f:6: duplicate key "a", first given on line 5`, `f:8: duplicate key "1"`},
		secret + "on: a\nyes: b\n":                                           {`f:6: duplicate key "true"`},
		secretJSON + ",\n\"a\": 1,\n\"a\": 2}":                               {`f:3: duplicate key "a"`},
		secretJSON + "}\n\n{\"a\": [}":                                       {"f:3: not valid YAML"},
		secret + "...\n" + secret:                                            {"f:6: content after the end"},
		"  a: 1\nb: 2\n":                                                     {"f:2: content after the end"},
		secret + "a: *hunter2\n":                                             {"f:5: an alias has no anchor"},
		secret + "a: !!int hunter2\n":                                        {"f:5: the value does not fit its tag"},
		secret + "a: {{ hunter2 }}\n":                                        {"f:5: a key must be text"},
		secret + "a: .inf\n":                                                 {"f:5: a number is infinite"},
		secret + "a: hunter2\x1b\n":                                          {"f:5: control characters"},
		secret + "a: hunter2\xe9\n":                                          {"f:5: not UTF-8"},
		secret + "a: &a [*a]\n":                                              {"f:5: aliases expand"},
		"hunter2\n---\n- a\n":                                                {"f:1: expected a Kubernetes object", "f:3: expected a Kubernetes object"},
		"a: 1":                                                               {"f:1: apiVersion is missing", "f:1: kind is missing", "f:1: metadata.name is missing"},
		"apiVersion: v1\nkind: List\nitems: 3":                               {"f:3: items must be a list"},
		strings.Replace(secret, "v1", "a/b/c", 1):                            {`f:1: apiVersion "a/b/c"`},
		strings.Replace(secret, "name", "generateName", 1):                   {"f:4: generateName"},
		strings.Replace(secret, "name: a", "name: a/b", 1):                   {`f:4: metadata.name "a/b" may not contain '/'`},
		secret + "  namespace: no\n":                                         {"f:5: metadata.namespace must be a string"},
		secret + "  labels: {a: on}\n  annotations: {b: 1}":                  {`f:5: label "a" must be a string, but is a boolean`, `f:6: annotation "b"`},
		secret + "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300): {"f:1: nested deeper"},
		secretJSON + `,"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}": {"f:1: nested deeper"},
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization":               {"f:1: this is a kustomization"},

		strings.Replace(secret, "Secret", "secret", 1):  {`f:2: kind "secret" is not valid`},
		strings.Replace(secret, "Secret", "Secret.", 1): {`f:2: kind "Secret." is not valid`},
		secret + "a:\u00a01\nb: 1\n":                    {"f:5: not valid YAML: could not find expected ':'\n  line 5 has a no-break space"},
		pod + "        ports: [{containerPort: '80'}]":  {"f:9: containerPort must be a number"},

		deployment + "  selector: {matchLabels: {v: 1}}\n  template: {metadata: {labels: {v: 1}}, spec: {containers: []}}": {
			`f:5: selector "v"`, `f:6: label "v"`,
		},
		pod + "        env:\n        - {name: A, value: hunter2}\n        - {name: A}\n      - env: [{name: A, value: 1}]": {
			`f:11: duplicate env name "A" in container "c"`, `f:12: the value of env "A" must be a string`,
		},
		pod + "        ports:\n        - {containerPort: 53}\n        - {containerPort: 53, protocol: UDP}\n        - {containerPort: 53, protocol: TCP}": {
			"f:12: duplicate port 53/TCP",
		},
		strings.Replace(secret, "Secret", "Service", 1) + "spec:\n  selector: {a: 1}\n  ports: [{port: 1}, {port: 1}]": {
			`f:6: selector "a"`, "f:7: duplicate port 1/TCP",
		},
	}
}

func TestMistakes(t *testing.T) {
	cases := mistakes()
	cases[aliasBomb()] = []string{"f:7: aliases expand"}
	cases[strings.Repeat(" ", 64<<20+1)] = []string{"f: larger than the limit of 64 MiB"}
	for text, want := range cases {
		documents, problems := parse(text)
		for _, document := range documents {
			for _, fault := range document.Faults {
				problems.Add(fault)
			}
		}
		got := problems.Errors()
		ok := len(got) == len(want)
		for i := 0; ok && i < len(got); i++ {
			ok = strings.HasPrefix(got[i].String(), want[i]) && !strings.Contains(got[i].String(), "hunter2")
		}
		if !ok {
			t.Errorf("%.200q:\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(values)
	f.Add(secretJSON + "}" + secretJSON + "}")
	for text := range mistakes() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, problems := parse(text)
		for _, problem := range problems.Errors() {
			if problem.Origin.Line < 1 {
				t.Errorf("no line in %q", problem)
			}
		}
		for _, document := range documents {
			if at := document.At("metadata", "name", "0"); at.Line < 1 {
				t.Errorf("no line for %v", document.ID())
			}
		}
		// A single YAML object must have the values that Kubernetes' reader gives it.
		if problems.Err() != nil || len(documents) != 1 || !strings.HasPrefix(text, "api") || !strings.HasSuffix(text, "\n") ||
			strings.Contains(text, "\n---") || strings.Contains(text, "List") {
			return
		}
		var want map[string]any
		if err := yaml.Unmarshal([]byte(text), &want); err != nil || !reflect.DeepEqual(documents[0].Object.Object, want) {
			t.Errorf("got %#v, want %#v, error %v", documents[0].Object.Object, want, err)
		}
	})
}

// BenchmarkParse reads 5 MB shaped like CRDs, which is what large inputs mostly are.
func BenchmarkParse(b *testing.B) {
	var document strings.Builder
	document.WriteString("---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\nspec:\n")
	for i := range 2000 {
		fmt.Fprintf(&document, "  field%d:\n    type: string\n    description: |-\n      %s\n", i, strings.Repeat("some words ", 18))
	}
	text := strings.Repeat(document.String(), 10)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if documents, problems := parse(text); len(documents) != 10 {
			b.Fatal(problems.Err())
		}
	}
}
