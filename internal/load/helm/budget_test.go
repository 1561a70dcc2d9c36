package helm

import (
	"context"
	"errors"
	"strings"
	"testing"
	"text/template"

	"pgregory.net/rapid"
)

func execute(ctx context.Context, text string, metered bool) (string, error) {
	parsed := template.New("t").Option("missingkey=zero").Funcs(sprigFunctions())
	if metered {
		text = withMeters(text)
		parsed.Funcs((&budget{ctx: ctx}).functions())
	}
	if _, err := parsed.Parse(text); err != nil {
		return "", err
	}
	var output strings.Builder
	err := parsed.Execute(&output, map[string]any{"list": []any{"a", nil, 2}})
	return output.String(), err
}

// anyTemplate draws one from pieces that end in every way in which an action can.
func anyTemplate(t *rapid.T, depth int) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "piece") }
	action := func(content string) string {
		return pick("{{", "{{ ", "{{- ") + content + pick("}}", " }}", " -}}", "\n-}}")
	}
	var text strings.Builder
	for range rapid.IntRange(0, 3).Draw(t, "pieces") {
		switch kind := pick("text", "action", "comment", "range", "if", "template"); {
		case kind == "text":
			text.WriteString(pick(" ", "\n  ", "x", " y\n"))
		case kind == "comment":
			text.WriteString(pick("{{/* }} */}}", "{{- /* c */ -}}"))
		case kind == "template":
			text.WriteString(action(`template "named" $`))
		case kind == "action" || depth == 0:
			text.WriteString(action(pick(`.`, `$.missing`, `"}}" | quote`, "`a\n}}`", `'}'`, `$x := "v"`, `(until -2)`, `"a\nb" | indent 2`,
				`repeat 2 "r"`)))
		default:
			opening := map[string]string{"range": pick("range $.list", "range $.missing"), "if": "if ."}[kind]
			text.WriteString(action(opening) + anyTemplate(t, depth-1) + action("else") + anyTemplate(t, depth-1) + action("end"))
		}
	}
	return text.String()
}

func TestMetersChangeNoOutput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		named := strings.ReplaceAll(anyTemplate(t, 1), `template "named" $`, `""`)
		text := `{{ define "named" }}` + named + `{{ end }}` + anyTemplate(t, 2)
		want, wantErr := execute(context.Background(), text, false)
		got, err := execute(context.Background(), text, true)
		if got != want || (err == nil) != (wantErr == nil) || strings.Count(withMeters(text), "\n") != strings.Count(text, "\n") {
			t.Fatalf("%q as %q gives %q and %v, want %q and %v", text, withMeters(text), got, err, want, wantErr)
		}
	})
}

func TestATemplateThatProducesTooMuchIsStopped(t *testing.T) {
	for _, text := range []string{
		`{{ repeat 10000000000 "x" }}`,
		`{{ until 10000000000 }}`,
		`{{ "x" | nindent 10000000000 }}`,
		`{{ $s := repeat 1000000 "x" }}{{ range 10000 }}{{ $copy := $s }}{{ end }}`,
		`{{ $s := repeat 1000000 "x" }}{{ range 40 }}{{ $s = print $s $s }}{{ end }}`,
	} {
		if _, err := execute(t.Context(), text, true); !errors.Is(err, errTooMuchText) {
			t.Errorf("%s gave %v", text, err)
		}
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := execute(stopped, `{{ range 3 }}{{ end }}`, true); !errors.Is(err, context.Canceled) {
		t.Errorf("a loop whose time is up gave %v", err)
	}
}
