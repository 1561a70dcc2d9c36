package helm

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadChartsNameTheirPlaceAndNoValue(t *testing.T) {
	const secret, pin = "hunter2secret", "48151623"
	values := map[string]any{"password": secret, "pin": 48151623, "text": "{{ " + secret + " }}", "db": map[string]any{"password": secret}}
	line4 := func(text string) files { return files{"templates/a.yaml": configMap + text} }
	schema := func(key, rule string) string {
		return "{\n\"properties\": {\n\"" + key + "\": " + rule + "}}"
	}
	const db = "{apiVersion: v2, name: db, version: 1.0.0}"
	for name, test := range map[string]struct {
		chart       files
		place, says string
	}{
		"fail":              {line4(`{{ fail (printf "%s is weak" .Values.password) }}`), "templates/a.yaml:4", "*** is weak"},
		"fail, encoded":     {line4(`{{ fail (printf "bad %s" (b64enc .Values.password)) }}`), "templates/a.yaml:4", "bad ***"},
		"fail, number":      {line4(`{{ fail (printf "bad %d" (int .Values.pin)) }}`), "templates/a.yaml:4", "bad ***"},
		"required":          {line4(`{{ required "set a host" .Values.host }}`), "templates/a.yaml:4", "set a host"},
		"syntax":            {line4(`{{ if }}`), "templates/a.yaml:4", "missing value for if"},
		"unknown function":  {line4(`{{ shout 1 }}`), "templates/a.yaml:4", `"shout" not defined`},
		"nil":               {line4(`{{ .Values.no.such }}`), "templates/a.yaml:4", "nil pointer"},
		"range over a text": {line4(`{{ range .Values.password }}{{ end }}`), "templates/a.yaml:4", "can't iterate"},
		"range, encoded":    {line4(`{{ range b64enc .Values.password }}{{ end }}`), "templates/a.yaml:4", "can't iterate"},
		"function's error":  {line4(`{{ mustToDate "2006" .Values.password }}`), "templates/a.yaml:4", "mustToDate"},
		"tpl":               {line4(`{{ tpl .Values.text . }}`), "templates/a.yaml:4", "tpl"},
		"output":            {line4(`data: {{ .Values.password }}: x`), "templates/a.yaml", "line 4"},
		"helper": {
			files{"templates/a.yaml": `{{ include "x" . }}`, "templates/_x.tpl": "{{ define \"x\" }}\n{{ .Values.no.such }}{{ end }}"},
			"templates/_x.tpl:2", "nil pointer",
		},
		"fail in a dependency": {
			files{"charts/db/Chart.yaml": db, "charts/db/templates/a.yaml": "\n{{ fail .Values.password }}"},
			"charts/db/templates/a.yaml:2", "***",
		},
		"missing dependency": {
			files{"Chart.yaml": chartFile + "dependencies:\n- name: db\n  version: 1.0.0\n"}, "Chart.yaml:5", `"db" is missing`,
		},
		"missing dependency, quoted and like the chart's name": {
			files{"Chart.yaml": chartFile + "dependencies:\n- version: 1.0.0\n  name: \"ap\"\n"}, "Chart.yaml:6", `"ap" is missing`,
		},
		"schema type":    {files{"values.schema.json": schema("password", `{"type": "integer"}`)}, "values.schema.json:3", "'/password': got string, want integer"},
		"schema pattern": {files{"values.schema.json": schema("password", `{"pattern": "^x"}`)}, "values.schema.json:3", "does not match pattern"},
		"schema enum":    {files{"values.schema.json": schema("password", `{"enum": ["a", "b"]}`)}, "values.schema.json:3", "must be one of"},
		"schema maximum": {files{"values.schema.json": schema("pin", `{"maximum": 9}`)}, "values.schema.json:3", "maximum is 9"},
		"schema of a dependency": {
			files{"charts/db/Chart.yaml": db, "charts/db/values.schema.json": schema("password", `{"type": "integer"}`)},
			"charts/db/values.schema.json:3", "want integer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			chart := folder(t, test.chart)
			_, err := render(t, Release{Chart: chart, Local: true, Values: values})
			if err == nil {
				t.Fatal("no error")
			}
			message := err.Error()
			if !strings.Contains(message, filepath.Join(chart, test.place)+":") || !strings.Contains(message, test.says) {
				t.Errorf("want %s and %q in: %s", test.place, test.says, message)
			}
			for _, form := range []string{secret, base64.RawStdEncoding.EncodeToString([]byte(secret)), pin, "48,151", "4.815"} {
				if strings.Contains(message, form) {
					t.Errorf("%q is in: %s", form, message)
				}
			}
		})
	}
}
