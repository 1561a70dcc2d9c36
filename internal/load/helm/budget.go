package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// Helm's engine collects a template's output without a limit, and cannot be stopped. So each loop and
// each named template is given calls that count what it produces, and that fail once that is too much.
const (
	// maxText counts a text each time that it is included, assigned or printed, so it is far above any real output.
	maxText = 128 << 20
	// itemCost is what a turn of a loop, or an item of a generated list, counts as.
	itemCost = 16

	spendFunction = "kubectlFedSpend"
	countFunction = "kubectlFedCount"
)

var errTooMuchText = errors.New("its templates produce more than 128 MiB of text\n" +
	"look for a loop or a repeat with a far larger count than was meant")

// budget is what one rendering has produced.
type budget struct {
	ctx   context.Context
	spent float64
}

func (b *budget) exceeded() bool { return b.spent > maxText }

// spend takes a float, since a product of two counts can pass what an int holds.
func (b *budget) spend(size float64) error {
	b.spent += max(0, size)
	if b.exceeded() {
		return errTooMuchText
	}
	return b.ctx.Err()
}

// functions returns those that the metered templates call, and bounded forms of those that make much from little.
func (b *budget) functions() template.FuncMap {
	functions := template.FuncMap{
		spendFunction: func(size int) (string, error) { return "", b.spend(float64(size)) },
		countFunction: func(value reflect.Value) (reflect.Value, error) {
			if value.Kind() == reflect.String {
				return value, b.spend(float64(value.Len()))
			}
			return value, nil
		},
	}
	lines := func(text string) float64 { return float64(strings.Count(text, "\n") + 1) }
	for name, cost := range map[string]func(count int, text string) float64{
		"repeat":  func(count int, text string) float64 { return float64(count) * float64(len(text)) },
		"indent":  func(count int, text string) float64 { return float64(count) * lines(text) },
		"nindent": func(count int, text string) float64 { return float64(count) * lines(text) },
	} {
		functions[name] = func(count int, text string) (string, error) {
			if err := b.spend(cost(count, text)); err != nil {
				return "", err
			}
			return sprigFunctions()[name].(func(int, string) string)(count, text), nil
		}
	}
	untilStep := func(start, stop, step int) ([]int, error) {
		if step != 0 {
			if err := b.spend(itemCost * (float64(stop) - float64(start)) / float64(step)); err != nil {
				return nil, err
			}
		}
		return sprigFunctions()["untilStep"].(func(int, int, int) []int)(start, stop, step), nil
	}
	functions["untilStep"] = untilStep
	functions["until"] = func(count int) ([]int, error) { return untilStep(0, count, cmp.Or(cmp.Compare(count, 0), 1)) }
	return functions
}

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

// meterTemplates replaces the templates of a chart and its dependencies by ones that count what they produce.
func meterTemplates(c *chart.Chart) {
	c.Templates = slices.Clone(c.Templates)
	for i, file := range c.Templates {
		metered := *file
		metered.Data = []byte(withMeters(string(file.Data)))
		c.Templates[i] = &metered
	}
	for _, dependency := range c.Dependencies() {
		meterTemplates(dependency)
	}
}

// insertion is text to add to a template. None adds a line, so errors keep their places.
type insertion struct {
	at   int
	text string
}

// withMeters returns a template with the counting calls. One that cannot be parsed is left for Helm to explain.
func withMeters(text string) string {
	if !strings.Contains(text, "range") && !strings.Contains(text, "define") && !strings.Contains(text, "block") {
		return text
	}
	// No chart can define a template of this name.
	const top = "\x00"
	trees := map[string]*parse.Tree{}
	parser := parse.New(top)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(text, "", "", trees); err != nil {
		return text
	}
	m := meterer{text: text}
	for name, tree := range trees {
		if name == top {
			m.walk(tree.Root, false)
		} else if !parse.IsEmptyTree(tree.Root) {
			// An empty definition does not replace an earlier one, so it has to stay empty.
			m.meter(tree.Root)
		}
	}
	slices.SortStableFunc(m.insertions, func(a, b insertion) int { return a.at - b.at })
	var metered strings.Builder
	from := 0
	for _, added := range m.insertions {
		metered.WriteString(text[from:added.at] + added.text)
		from = added.at
	}
	return metered.String() + text[from:]
}

type meterer struct {
	text       string
	insertions []insertion
}

// meter counts each run of a body that can run many times.
func (m *meterer) meter(body *parse.ListNode) {
	size := m.walk(body, true)
	// Only space that was trimmed anyway can stand before a body's first node.
	m.insertions = append(m.insertions, insertion{int(body.Pos), fmt.Sprintf("{{- %s %d}}", spendFunction, itemCost+size)})
}

// walk returns how much fixed text a list can print. If it repeats, the value of each action is counted.
func (m *meterer) walk(list *parse.ListNode, repeats bool) (size int) {
	if list == nil {
		return 0
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			size += len(node.Text)
		case *parse.ActionNode:
			if repeats {
				m.insertions = append(m.insertions, insertion{m.endOfAction(int(node.Pos)), " | " + countFunction})
			}
		case *parse.IfNode:
			size += m.walk(node.List, repeats) + m.walk(node.ElseList, repeats)
		case *parse.WithNode:
			size += m.walk(node.List, repeats) + m.walk(node.ElseList, repeats)
		case *parse.RangeNode:
			m.meter(node.List)
			size += m.walk(node.ElseList, repeats)
		}
	}
	return size
}

// endOfAction returns where the pipeline ends that starts at some position.
func (m *meterer) endOfAction(at int) int {
	for !strings.HasPrefix(m.text[at:], "}}") {
		quoted, _ := strconv.QuotedPrefix(m.text[at:])
		at += max(1, len(quoted))
	}
	// A pipeline may end in a pipe that leads nowhere, and an action in a mark that trims.
	return len(strings.TrimRight(strings.TrimSuffix(m.text[:at], "-"), " \t\r\n|"))
}

// maxOutput is as much as one file of manifests may hold.
const maxOutput = 64 << 20

func checkOutputSize(files map[string]string) error {
	size := 0
	for _, text := range files {
		size += len(text)
	}
	if size > maxOutput {
		return errors.New("its templates give more than 64 MiB of manifests\n" +
			"split the chart, or look for a loop with a far larger count than was meant")
	}
	return nil
}
