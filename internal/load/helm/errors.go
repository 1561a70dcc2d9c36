package helm

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	hidden = "***"
	// shortestInWords is the length from which a value is hidden inside longer words too.
	shortestInWords = 6
)

var (
	yamlLine      = regexp.MustCompile(`yaml: line (\d+):`)
	word          = regexp.MustCompile(`[\pL\pN]+`)
	quoted        = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	templateLine  = regexp.MustCompile(`([^\s("]+/templates/[^:\n]+):(\d+)(?::\d+)?\)?:?`)
	executing     = regexp.MustCompile(`executing "[^"]*" at <(.*?)>:`)
	outputFile    = regexp.MustCompile(`^YAML parse error on (.+?): `)
	schemaFinding = regexp.MustCompile(`^\s*- at '(.*?)': (.*)`)
	// schemaRule matches the part of a finding that the schema dictates.
	schemaRule = regexp.MustCompile(`^(got \w+, want [a-z ]+|(missing|additional) propert.*|value must be .*|'?\w+'? failed.*)$` +
		`|does not match pattern '.*'$|is not valid [\w-]+`)
	schemaSize = regexp.MustCompile(`^(\w+): got .*, want (\S+)$`)
)

// explain rewrites a template's error with its innermost place, and without the values or what was looked up.
func (c *Chart) explain(err error, lookedUp []any) error {
	// What tpl was given, and whatever it says of that, is a value.
	text, _, inValue := strings.Cut(err.Error(), "error calling tpl:")
	places := templateLine.FindAllStringSubmatchIndex(text, -1)
	if places == nil {
		return errors.New(c.mask(quoted.ReplaceAllString(text, hidden), lookedUp...))
	}
	stopped := strings.HasPrefix(text, "execution error at (") // by fail or required
	at := places[len(places)-1]
	if stopped {
		at = places[0]
	}
	place, said := c.Path(text[at[2]:at[3]])+":"+text[at[4]:at[5]], text[at[1]:]
	if stopped {
		return fmt.Errorf("%s: %s", place, c.ownWords(c.mask(strings.TrimSpace(said), lookedUp...)))
	}
	if inValue {
		return fmt.Errorf("%s: a value that is given to tpl is not a working template", place)
	}
	if action := executing.FindStringSubmatchIndex(said); action != nil {
		place, said = place+": at <"+said[action[2]:action[3]]+">", said[action[1]:]
	}
	// This error prints a value without quotes, however the template has changed it.
	if before, _, found := strings.Cut(said, "can't iterate over "); found {
		said = before + "can't iterate over " + hidden
	}
	said = quoted.ReplaceAllStringFunc(strings.Join(strings.Fields(c.mask(said, lookedUp...)), " "), c.ownWords)
	return fmt.Errorf("%s: %s", place, said)
}

// explainOutput leaves out the parser's words, which may quote the output.
func (c *Chart) explainOutput(err error) error {
	file, where := c.chart.Name(), ""
	if found := outputFile.FindStringSubmatch(err.Error()); found != nil {
		file = c.Path(found[1])
	}
	if line := yamlLine.FindStringSubmatch(err.Error()); line != nil {
		where = ", at line " + line[1] + " of the object"
	}
	return fmt.Errorf("%s: its output is not a valid YAML object%s\ncheck the indentation, and that names and annotations are quoted", file, where)
}

// explainSchema keeps, of each finding, the value's path and the rule that it breaks.
func (c *Chart) explainSchema(err error) error {
	var findings []string
	owner := c.chart
	for line := range strings.SplitSeq(err.Error(), "\n") {
		finding := schemaFinding.FindStringSubmatch(line)
		if finding == nil {
			if name, ok := strings.CutSuffix(line, ":"); ok {
				owner = cmp.Or(withSchema(c.chart, name), owner)
			}
			continue
		}
		rule := schemaRule.FindString(finding[2])
		if size := schemaSize.FindStringSubmatch(finding[2]); size != nil {
			rule = size[1] + " is " + size[2]
		} else if rule == "" {
			rule = "is not allowed"
		}
		findings = append(findings, fmt.Sprintf("%s:%d: at '%s': %s", c.schemaPath(owner), schemaLine(owner.Schema, finding[1]), finding[1], rule))
	}
	if findings == nil {
		return fmt.Errorf("%s: the values cannot be checked\n%s", c.schemaPath(owner), c.mask(err.Error()))
	}
	slices.Sort(findings)
	return fmt.Errorf("the values do not meet the schema\n%s", strings.Join(findings, "\n"))
}

// ownWords hides each word that is not written in the chart's templates. That
// catches a value which a template has encoded, cut or joined to another.
func (c *Chart) ownWords(message string) string {
	own := sets.New[string]()
	for _, file := range templatesOf(c.chart) {
		own.Insert(word.FindAllString(strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(string(file.Data)), -1)...)
	}
	return word.ReplaceAllStringFunc(message, func(found string) string {
		if own.Has(found) {
			return found
		}
		return hidden
	})
}

// mask hides the user's values and any others in a message, since each may be a password.
func (c *Chart) mask(message string, others ...any) string {
	texts := textsIn([]any{c.values, others})
	slices.SortFunc(texts, func(a, b string) int { return len(b) - len(a) })
	for _, text := range texts {
		switch text = strings.TrimSpace(text); {
		case len(text) >= shortestInWords:
			message = strings.ReplaceAll(message, text, hidden)
		case text != "" && strings.Contains(message, text):
			alone := regexp.MustCompile(`(^|[^\pL\pN*])` + regexp.QuoteMeta(strings.ToValidUTF8(text, "?")) + `($|[^\pL\pN*])`)
			for range 2 { // neighbours share the character between them
				message = alone.ReplaceAllString(message, "${1}"+hidden+"${2}")
			}
		}
	}
	return message
}

// textsIn returns the ways in which the scalars in a value may be printed.
func textsIn(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		decoded, _ := base64.StdEncoding.DecodeString(value) // as a Secret's data is
		if base64.StdEncoding.EncodeToString(decoded) != value {
			decoded = nil
		}
		return strings.Split(value+"\n"+string(decoded), "\n")
	case int64:
		return []string{fmt.Sprint(value)}
	case float64:
		return []string{fmt.Sprint(value), strconv.FormatFloat(value, 'f', -1, 64)}
	case []any:
		for _, item := range value {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, item := range value {
			texts = append(texts, textsIn(item)...)
		}
	}
	return texts
}
