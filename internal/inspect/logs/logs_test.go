package logs

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func TestAResumedLogShowsEveryLineOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stamps []time.Time
		now := time.Unix(1000, 0)
		for _, step := range rapid.SliceOf(rapid.IntRange(0, 2)).Draw(t, "steps") {
			now = now.Add(time.Duration(step) * 300 * time.Millisecond)
			stamps = append(stamps, now)
		}
		var shown position
		next := 0
		for _, cut := range append(rapid.SliceOf(rapid.IntRange(0, len(stamps))).Draw(t, "cuts"), len(stamps)) {
			earlier, since := shown, shown.time.Truncate(time.Second)
			for i, stamp := range stamps[:cut] {
				if stamp.Before(since) || earlier.skip(stamp) {
					continue
				}
				if i != next {
					t.Fatalf("got line %d, want %d", i, next)
				}
				shown.advance(stamp)
				next++
			}
		}
		if next != len(stamps) {
			t.Fatalf("got %d of %d lines", next, len(stamps))
		}
	})
}

func TestEachLine(t *testing.T) {
	broken := errors.New("broken")
	long := strings.Repeat("x", maxLine)
	for name, c := range map[string]struct {
		text string
		end  error
		want []string
	}{
		"line ends":     {"a\r\n\nb", io.EOF, []string{"a", "", "b"}},
		"a broken line": {"a\nb", broken, []string{"a"}},
		"long lines":    {long + "\n" + long + long + "\nb\n", io.EOF, []string{long, long + "… (cut at 1 MiB)", "b"}},
	} {
		var got []string
		err := eachLine(io.MultiReader(strings.NewReader(c.text), iotest.ErrReader(c.end)), func(line string) { got = append(got, line) })
		if !slices.Equal(got, c.want) || errors.Is(err, broken) != errors.Is(c.end, broken) {
			t.Errorf("%s: got %.20q and %v", name, got, err)
		}
	}
}

func TestSelectorOf(t *testing.T) {
	for spec, want := range map[string]string{
		"{selector: {app: web}}":                                         "app=web",
		"{selector: {matchLabels: {app: web}}}":                          "app=web",
		"{selector: {matchExpressions: [{key: app, operator: Exists}]}}": "app",
		"{selector: {}}":                                                 "", "{selector: {other: {a: b}}}": "", "{selector: text}": "", "{}": "",
	} {
		var object unstructured.Unstructured
		if err := yaml.Unmarshal([]byte("spec: "+spec), &object.Object); err != nil {
			t.Fatal(err)
		}
		if got := selectorOf(&object); got != want {
			t.Errorf("%s selects %q, want %q", spec, got, want)
		}
	}
}
