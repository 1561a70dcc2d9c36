package listing

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/util/jsonpath"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Field is a JSONPath, as in --sort-by and custom-columns. kubectl's code for those
// is in its cmd/get, which slows every start, and exits on a field that it cannot sort.
type Field string

// ParseField takes a path with or without its braces and its first dot.
func ParseField(text string) (Field, error) {
	path := text
	if strings.HasPrefix(path, "{") && strings.HasSuffix(path, "}") {
		path = path[1 : len(path)-1]
	}
	if path == "" || strings.ContainsAny(path, "{}") {
		return "", fmt.Errorf("%q is not a path such as .metadata.name", text)
	}
	path = "{." + strings.TrimPrefix(path, ".") + "}"
	if err := jsonpath.New("").Parse(path); err != nil {
		return "", fmt.Errorf("%q is not a path such as .metadata.name: %w", text, err)
	}
	return Field(path), nil
}

func (f Field) values(object map[string]any) (values []any, _ error) {
	// A JSONPath keeps state while it runs, so clusters cannot share one.
	path := jsonpath.New("").AllowMissingKeys(true)
	if err := path.Parse(string(f)); err != nil {
		return nil, err
	}
	results, err := path.FindResults(object)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f, err)
	}
	for _, value := range slices.Concat(results...) {
		values = append(values, value.Interface())
	}
	return values, nil
}

// CustomColumn is a heading, and the field below it.
type CustomColumn struct {
	Heading string
	Field   Field
}

// ParseColumns reads HEADING:PATH[,HEADING:PATH].
func ParseColumns(text string) (columns []CustomColumn, _ error) {
	for part := range strings.SplitSeq(text, ",") {
		heading, path, paired := strings.Cut(part, ":")
		if !paired {
			return nil, fmt.Errorf("%q is not a column such as NAME:.metadata.name", part)
		}
		if slices.ContainsFunc(columns, func(c CustomColumn) bool { return c.Heading == heading }) {
			return nil, fmt.Errorf("two columns have the heading %q", heading)
		}
		field, err := ParseField(path)
		if err != nil {
			return nil, err
		}
		columns = append(columns, CustomColumn{heading, field})
	}
	return columns, nil
}

func customTable(columns []CustomColumn, objects []map[string]any) (table report.Table, _ error) {
	for _, column := range columns {
		table.Columns = append(table.Columns, report.Column{Name: column.Heading})
	}
	for _, object := range objects {
		row := rowOf(object)
		for _, column := range columns {
			values, err := column.Field.values(object)
			if err != nil {
				return table, err
			}
			if len(values) == 0 {
				values = []any{"<none>"}
			}
			texts := make([]string, len(values))
			for i, value := range values {
				texts[i] = fmt.Sprint(value)
			}
			row.Cells = append(row.Cells, strings.Join(texts, ","))
		}
		table.Rows = append(table.Rows, row)
	}
	return table, nil
}

// Sort ranks the rows of the whole fleet by a field, and orders each cluster's objects.
func Sort(listing report.Listing, by Field) error {
	var all []*report.Row
	for _, cluster := range listing.Clusters {
		for _, table := range cluster.Tables {
			for i := range table.Rows {
				all = append(all, &table.Rows[i])
			}
		}
	}
	home := map[*report.Row]int{}
	for i, cluster := range listing.Clusters {
		for _, object := range cluster.Objects {
			row := &report.Row{Object: object}
			all, home[row] = append(all, row), i
		}
	}
	keys, err := sortKeys(all, by)
	if err != nil {
		return err
	}
	slices.SortStableFunc(all, func(a, b *report.Row) int { return compareKeys(keys[a], keys[b]) })
	placed := make([]int, len(listing.Clusters))
	for rank, row := range all {
		row.Rank = rank
		if i, isObject := home[row]; isObject {
			listing.Clusters[i].Objects[placed[i]] = row.Object
			placed[i]++
		}
	}
	return nil
}

// sortKey is an amount, such as 10 or 512Mi, or else text. Rows that lack the field have none.
type sortKey struct {
	amount *resource.Quantity
	text   string
}

func sortKeys(rows []*report.Row, by Field) (map[*report.Row]*sortKey, error) {
	keys := map[*report.Row]*sortKey{}
	allAmounts := true
	for _, row := range rows {
		values, err := by.values(row.Object)
		if err != nil {
			return nil, err
		}
		if len(values) == 0 || values[0] == nil {
			continue
		}
		if kind := reflect.TypeOf(values[0]).Kind(); kind == reflect.Map || kind == reflect.Slice {
			return nil, fmt.Errorf("cannot sort by %s, which is not a single value; name a field within it", by)
		}
		key := &sortKey{text: fmt.Sprint(values[0])}
		// A hash such as 7e99999999 reads as an amount that takes minutes to compare.
		if !longExponent.MatchString(key.text) {
			if amount, err := resource.ParseQuantity(key.text); err == nil {
				key.amount = &amount
			}
		}
		keys[row], allAmounts = key, allAmounts && key.amount != nil
	}
	if len(keys) == 0 && len(rows) > 0 {
		return nil, fmt.Errorf("cannot sort by %s, since no object has that field", by)
	}
	if !allAmounts {
		for _, key := range keys {
			key.amount = nil
		}
	}
	return keys, nil
}

var longExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

func compareKeys(a, b *sortKey) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	case a.amount != nil:
		return a.amount.Cmp(*b.amount)
	}
	return cmp.Compare(a.text, b.text)
}
