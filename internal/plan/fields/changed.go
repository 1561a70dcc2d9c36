package fields

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Changed returns the paths at which two objects differ, whoever owns them. It
// takes an empty map or list for an absent one.
func Changed(before, after map[string]any) []string { return changed("", before, after) }

func changed(path string, before, after any) (paths []string) {
	was, wasMap := before.(map[string]any)
	is, isMap := after.(map[string]any)
	wasItems, _ := before.([]any)
	isItems, _ := after.([]any)
	switch {
	case isEmpty(before) && isEmpty(after), reflect.DeepEqual(before, after):
	case (wasMap || before == nil) && (isMap || after == nil):
		for _, name := range sets.List(sets.KeySet(was).Union(sets.KeySet(is))) {
			paths = append(paths, changed(path+"."+name, was[name], is[name])...)
		}
	case len(wasItems) > 0 && len(wasItems) == len(isItems):
		for i := range wasItems {
			paths = append(paths, changed(fmt.Sprintf("%s[%d]", path, i), wasItems[i], isItems[i])...)
		}
	default:
		paths = []string{path}
	}
	return paths
}
