package health

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A custom resource may hold anything anywhere, so these readers take a value of
// the wrong type for an absent one.

func field(live *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
	return value
}

func text(live *unstructured.Unstructured, path ...string) string {
	value, _ := field(live, path...).(string)
	return value
}

func flag(live *unstructured.Unstructured, path ...string) bool {
	value, _ := field(live, path...).(bool)
	return value
}

func number(live *unstructured.Unstructured, absent int64, path ...string) int64 {
	if value, ok := field(live, path...).(int64); ok {
		return value
	}
	return absent
}

// observedGeneration also reads the string that some operators write.
func observedGeneration(live *unstructured.Unstructured) (int64, bool) {
	switch value := field(live, "status", "observedGeneration").(type) {
	case int64:
		return value, true
	case string:
		parsed, err := strconv.ParseInt(value, 10, 64)
		return parsed, err == nil
	}
	return 0, false
}

// lags reports whether the status as a whole describes an older generation.
func lags(live *unstructured.Unstructured) bool {
	observed, ok := observedGeneration(live)
	return ok && observed < live.GetGeneration()
}

// blank reports whether nothing has written a status. Some CRDs default it to an
// observedGeneration of -1.
func blank(live *unstructured.Unstructured) bool {
	fields, _ := field(live, "status").(map[string]any)
	observed, tracked := observedGeneration(live)
	return len(fields) == 0 || len(fields) == 1 && tracked && observed <= 0
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
