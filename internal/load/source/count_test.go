package source

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v2"
	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// valuesIn counts in what the parser built.
func valuesIn(value any) (count int) {
	switch value := value.(type) {
	case map[any]any:
		for _, item := range value {
			count += 1 + valuesIn(item)
		}
	case []any:
		for _, item := range value {
			count += 1 + valuesIn(item)
		}
	}
	return count
}

func wantParsersCount(t rapid.TB, text []byte) {
	t.Helper()
	var value any
	if err := yaml.Unmarshal(text, &value); err != nil {
		t.Fatalf("%.300q: %v", text, err)
	}
	if got, want := countValues(text), valuesIn(value); got != want {
		t.Errorf("%.300q has %d values, counted %d", text, want, got)
	}
}

func TestCountTellsStructureFromText(t *testing.T) {
	for _, text := range []string{
		"[1, [], {}, {a, b: c}, d: e,]", `{"a":[1,"\",,"],"b":2}`, "- - 1\n  - 2\n- a: b\n  c:\n  - d",
		"a: it's [1, 2\nb: [1, 2]", "a: one\n  'two\n  - three\nb: [1, 2]", "a: 'x'', [' # [1, '\nb: [1, 2]",
		"a: |\n  [1, '\n\n  - x\nb: [1, 2]", "- a: |2\n      '\n    [1,\n  b: [1, 2]", "- a: >-\n  b: [1, 2]",
		"a: !!seq &x [1, 2]", "a:\r- 1\r- 2", "# '\u2028a:\u0085- 1", "[a 'b, c#d, e]", "--- [1, 2]",
	} {
		wantParsersCount(t, []byte(text))
	}
}

func TestCountAgreesWithTheParser(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune("ab  \n-:,#'\"[]{}|\\")), 0, 150, -1).AsAny()
	value := text
	for range 3 {
		value = rapid.OneOf(text, rapid.SliceOfN(value, 0, 3).AsAny(), rapid.MapOfN(rapid.StringMatching(`[a:,' -]{1,4}`), value, 0, 3).AsAny())
	}
	rapid.Check(t, func(t *rapid.T) {
		drawn := value.Draw(t, "value")
		for _, marshal := range []func(any) ([]byte, error){yaml.Marshal, json.Marshal} {
			written, err := marshal(drawn)
			if err != nil {
				t.Fatal(err)
			}
			wantParsersCount(t, written)
		}
	})
}

func TestCountOnTheCorpus(t *testing.T) {
	corpus := os.Getenv("FED_CORPUS")
	if corpus == "" {
		t.Skip("FED_CORPUS is not set")
	}
	err := filepath.WalkDir(corpus, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !isManifest(path) {
			return err
		}
		data, err := os.ReadFile(path)
		var problems manifest.Problems
		for _, c := range NewReader(nil, &problems).split(path, data) {
			// Aliases are counted apart, and a chart's templates are not YAML yet.
			if !mayIntroduce(c.text, '&') && yaml.Unmarshal(c.text, new(any)) == nil {
				wantParsersCount(t, c.text)
			}
		}
		if strings.Contains(fmt.Sprint(problems.Err()), " values") {
			t.Error(problems.Err())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestLimitsOnValues(t *testing.T) {
	list := func(items int) []byte { return []byte("[" + strings.Repeat("1,", items) + "]") }
	full := list(maxFileValues - documentValues)
	if err := CheckValues(full); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if err := CheckValues(list(maxFileValues - documentValues + 1)); err == nil {
		t.Error("one more value was accepted")
	}
	var problems manifest.Problems
	documents := ParseBuilt([]Piece{{"a", full}, {"b", full}, {"c", list(1)}, {"d", list(1)}}, &problems)
	if errs := problems.Errors(); len(documents) > 0 || len(errs) != 1 || errs[0].Origin.File != "c" || !strings.Contains(errs[0].Message, "4,000,000 values") {
		t.Errorf("in several files: %v", problems.Err())
	}
}

func TestAListOfMistakesIsCutShort(t *testing.T) {
	var problems manifest.Problems
	NewReader(nil, &problems).Parse("f", []byte("kind: List\nitems:\n"+strings.Repeat("- 1\n", 2*maxListProblems)))
	if errs := problems.Errors(); len(errs) != maxListProblems+1 || !strings.Contains(problems.Err().Error(), "the rest of it is not checked") {
		t.Errorf("got %d errors", len(errs))
	}
}

func BenchmarkCountValues(b *testing.B) {
	text := []byte("data:\n" + strings.Repeat("  key: some value\n", 300_000))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		countValues(text)
	}
}
