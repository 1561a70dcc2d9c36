package health

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Criterion is what Ready means for an object, as in kubectl wait --for.
type Criterion struct {
	text      string
	condition string
	path      *jsonpath.JSONPath
	// value is what the condition or the path must have. For a path, "" is anything.
	value string
}

// ParseCriterion reads "create", "condition=NAME[=VALUE]" or "jsonpath={PATH}[=VALUE]".
func ParseCriterion(text string) (*Criterion, error) {
	c := &Criterion{text: text}
	switch form, rest, _ := strings.Cut(text, "="); {
	case text == "create":
		return c, nil
	case form == "condition" && rest != "" && rest[0] != '=' && !strings.HasSuffix(rest, "="):
		var given bool
		if c.condition, c.value, given = strings.Cut(rest, "="); !given {
			c.value = "True"
		}
		return c, nil
	case form == "jsonpath" && strings.HasPrefix(strings.TrimLeft(rest, `'"`), "{"):
		end := strings.Index(rest, "}") + 1
		value, given := strings.CutPrefix(strings.TrimLeft(rest[end:], `'"`), "=")
		if c.value = strings.Trim(value, `'"`); end == 0 || strings.HasSuffix(rest[:end], "{}") || given == (c.value == "") {
			break
		}
		c.path = jsonpath.New("").AllowMissingKeys(true)
		return c, c.path.Parse(strings.TrimLeft(rest[:end], `'"`))
	}
	return nil, errors.New("write condition=NAME, condition=NAME=VALUE, jsonpath={.PATH}, jsonpath={.PATH}=VALUE or create")
}

// Judge replaces the usual verdict on an object. What has failed stays failed,
// and a status from an older generation never counts.
func (c *Criterion) Judge(live *unstructured.Unstructured) Health {
	h := Of(live, false)
	always := c.path == nil && c.condition == ""
	switch {
	case h.State == report.StateTerminating, h.unobserved && !always:
	case always || c.holds(live):
		h.State, h.Message = report.StateReady, ""
	case h.State != report.StateFailed:
		h.State, h.Message = report.StateProgressing, "waiting for "+c.text
	}
	h.unjudged = false
	return h
}

// matches says, for each value that the path finds, whether it is as wanted.
func (c *Criterion) matches(live *unstructured.Unstructured) (matches []bool) {
	results, err := c.path.FindResults(live.Object)
	if err != nil || len(results) != 1 {
		return nil
	}
	for _, result := range results[0] {
		found := result.Interface()
		matches = append(matches, found != nil && (c.value == "" || fmt.Sprint(found) == c.value))
	}
	return matches
}

// holdsAnywhere is holds, but one of a path's values is enough.
func (c *Criterion) holdsAnywhere(live *unstructured.Unstructured) bool {
	if c.path != nil {
		return slices.Contains(c.matches(live), true)
	}
	return c.holds(live)
}

func (c *Criterion) holds(live *unstructured.Unstructured) bool {
	if c.path != nil {
		matches := c.matches(live)
		return len(matches) > 0 && !slices.Contains(matches, false)
	}
	conditions, _ := field(live, "status", "conditions").([]any)
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		observed, tracked := condition["observedGeneration"].(int64)
		if strings.EqualFold(fmt.Sprint(condition["type"]), c.condition) {
			return strings.EqualFold(fmt.Sprint(condition["status"]), c.value) && (!tracked || observed >= live.GetGeneration())
		}
	}
	return false
}
