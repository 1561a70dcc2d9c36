package compare

import (
	"maps"
	"reflect"
)

// folded stands for a part of an object that is the same on both sides.
const folded = "…"

// fold replaces the nested maps that two versions have in common. Writing them as YAML would be
// most of the work on a large fleet, for a line or two of context. It changes neither version.
func fold(before, after map[string]any) (_, _ map[string]any) {
	before, after = maps.Clone(before), maps.Clone(after)
	for key := range before {
		was, _ := before[key].(map[string]any)
		is, _ := after[key].(map[string]any)
		switch {
		case was == nil || is == nil:
		case !reflect.DeepEqual(was, is):
			before[key], after[key] = fold(was, is)
		case isNested(was):
			before[key], after[key] = folded, folded
		}
	}
	return before, after
}

func isNested(fields map[string]any) bool {
	for _, value := range fields {
		switch value.(type) {
		case map[string]any, []any:
			return true
		}
	}
	return false
}
