package spec

import "strings"

// Literal copies a value, escaping what an Override would take for a variable.
func Literal(value any) any {
	switch value := value.(type) {
	case string:
		return strings.ReplaceAll(value, "${cluster.", "$${cluster.")
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = Literal(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[key] = Literal(field)
		}
		return fields
	}
	return value
}
