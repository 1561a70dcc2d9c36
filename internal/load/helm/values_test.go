package helm

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/diff"
)

func TestValuesFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "city: Zürich\nmotd: |\n  one\n  two\n---\nsize: 3\n"
	want := map[string]any{"city": "Zürich", "motd": "one\ntwo\n", "size": 3.0}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	for name, text := range map[string]string{
		"clean":             clean,
		"BOM":               "\ufeff" + clean,
		"BOM and separator": "\ufeff---\n" + clean,
		"CRLF":              crlf,
		"UTF-16LE":          utf16(unicode.LittleEndian, crlf),
		"UTF-16BE":          utf16(unicode.BigEndian, clean),
		"comments":          "# top\n--- # first\n" + clean + "# end",
		"empty documents":   "---\n---\n# nothing\n---\n" + clean + "---\n\n---\n",
		"no last newline":   strings.TrimSpace(clean),
	} {
		got, err := Release{ValuesFiles: []string{filepath.Join(folder(t, files{"v.yaml": text}), "v.yaml")}}.mergedValues()
		if changes := diff.Diff(want, got); err != nil || changes != "" {
			t.Errorf("%s: %v\n%s", name, err, changes)
		}
	}
}

func TestBadValuesFileIsNamedWithoutItsValues(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: hunter2: x\n":            "v.yaml:2: the values are not a valid YAML map",
		"a: 1\n---\nb: 2\nc: hunter2: x\n": "v.yaml:4: the values are not a valid YAML map",
		"- hunter2\n":                      "v.yaml: the values are not a valid YAML map",
		"a: 1\nb: hunter2\xfc\n":           "v.yaml:2: not UTF-8 text",
	} {
		_, err := Release{ValuesFiles: []string{filepath.Join(folder(t, files{"v.yaml": text}), "v.yaml")}}.mergedValues()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}
