package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Redactor hides secret values wherever they stand. The zero value hides nothing.
type Redactor struct {
	// forms are the ways in which the values may be written, the longest first, so that none is cut up by one that it contains.
	forms []string
}

// NewRedactor returns one for some values, and for each of their lines, since a diff shows a long value a line at a time.
func NewRedactor(values []string) Redactor {
	forms := sets.New[string]()
	for _, value := range values {
		quoted := strconv.Quote(value)
		forms.Insert(base64.StdEncoding.EncodeToString([]byte(value)), quoted[1:len(quoted)-1], fmt.Sprintf("%d", []byte(value)),
			strings.TrimSpace(value), strings.ReplaceAll(value, "'", "''"), url.QueryEscape(value))
		inJSON, _ := json.Marshal(value) // a string always encodes
		forms.Insert(string(inJSON[1 : len(inJSON)-1]))
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestInWords {
				forms.Insert(line)
			}
		}
	}
	sorted := sets.List(forms.Delete("", "[]"))
	slices.SortStableFunc(sorted, func(a, b string) int { return len(b) - len(a) })
	return Redactor{sorted}
}

// shortestInWords is the length from which a value is hidden inside words too. For a shorter one, that would only give it away.
const shortestInWords = 4

// Text returns a text without the values.
func (r Redactor) Text(text string) string {
	if len(r.forms) > 0 {
		text = r.withoutEncoded(r.withoutCutOff(text))
	}
	for _, form := range r.forms {
		if len(form) >= shortestInWords {
			text = strings.ReplaceAll(text, form, hidden)
		} else if strings.Contains(text, form) {
			text = regexp.MustCompile(`\b`+regexp.QuoteMeta(strings.ToValidUTF8(form, "?"))+`\b`).ReplaceAllLiteralString(text, hidden)
		}
	}
	return text
}

// Value returns a copy of unstructured content without the values.
func (r Redactor) Value(value any) any {
	if len(r.forms) == 0 {
		return value
	}
	switch value := value.(type) {
	case string:
		return r.Text(value)
	case int64, float64:
		if slices.Contains(r.forms, fmt.Sprint(value)) {
			return hidden
		}
	case []any:
		items := slices.Clone(value)
		for i, item := range value {
			items[i] = r.Value(item)
		}
		return items
	case map[string]any:
		fields := maps.Clone(value)
		for key, field := range value {
			fields[key] = r.Value(field)
		}
		return fields
	}
	return value
}

// Cluster takes the values out of all free text in a result.
func (r Redactor) Cluster(c *report.Cluster) {
	c.Error = r.Text(c.Error)
	for i, warning := range c.Warnings {
		c.Warnings[i] = r.Text(warning)
	}
	for i := range c.Objects {
		object := &c.Objects[i]
		object.Message, object.Diff, object.Status = r.Text(object.Message), r.Text(object.Diff), r.Value(object.Status)
		object.Event = r.Text(object.Event)
	}
}

// Redact returns messages from a server or a webhook without the values of some Secrets.
func Redact(messages []string, secrets ...map[string]any) []string {
	if len(messages) == 0 {
		return nil
	}
	var values []string
	for _, secret := range secrets {
		data, _ := secret["data"].(map[string]any)
		for _, value := range data {
			encoded, _ := value.(string)
			raw, err := base64.StdEncoding.DecodeString(encoded)
			if values = append(values, string(raw)); err != nil {
				values = append(values, encoded)
			}
		}
	}
	redactor, redacted := NewRedactor(values), make([]string, len(messages))
	for i, message := range messages {
		redacted[i] = redactor.Text(message)
	}
	return redacted
}
