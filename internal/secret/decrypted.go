package secret

import (
	"encoding/base64"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// base64Run also matches base64 that is broken into lines, as kustomize does it.
var base64Run = regexp.MustCompile(`(?:[A-Za-z0-9+/]{60,}\n)+[A-Za-z0-9+/]*={0,2}|[A-Za-z0-9+/]{8,}={0,2}`)

// withoutEncoded hides each stretch of base64 that has a value somewhere in it.
func (r Redactor) withoutEncoded(text string) string {
	return base64Run.ReplaceAllStringFunc(text, func(run string) string {
		// Letters before the encoded text shift it.
		for skip := range 4 {
			decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(run[skip:], "=\n"))
			plain := string(decoded)
			inside := func(form string) bool { return len(form) >= shortestInWords && strings.Contains(plain, form) }
			if slices.ContainsFunc(r.forms, inside) || r.withoutEncoded(plain) != plain {
				return hidden
			}
		}
		return run
	})
}

// ellipsis ends a value that a message has shortened.
const ellipsis = "…"

var cutOffBase64 = regexp.MustCompile(`[A-Za-z0-9+/]{16,}$`)

// withoutCutOff hides what stands before an ellipsis, if it may be the start of a value.
func (r Redactor) withoutCutOff(text string) string {
	parts := strings.Split(text, ellipsis)
	for i, part := range parts[:len(parts)-1] {
		longest := len(cutOffBase64.FindString(part))
		for _, form := range r.forms {
			for n := min(len(form), len(part)); n > longest && n >= shortestInWords; n-- {
				if strings.HasSuffix(part, form[:n]) {
					longest = n
				}
			}
		}
		if longest > 0 {
			parts[i] = part[:len(part)-longest] + hidden
		}
	}
	return strings.Join(parts, ellipsis)
}

// Finds reports whether unstructured content has any of the values.
func (r Redactor) Finds(value any) bool {
	return len(r.forms) > 0 && !reflect.DeepEqual(r.Value(value), value)
}

// Versions masks two versions of an object so that a change to a secret value still shows. The earlier one may have
// values that nobody knows to be secret any more, so what it alone has is hidden too, where the later one has a secret or nothing.
func (r Redactor) Versions(before, after map[string]any) (_, _ map[string]any) {
	if !r.Finds(after) && !r.Finds(before) {
		return before, after
	}
	was, is := leavesOf(before), leavesOf(after)
	maskedBefore, _ := mapLeaves("", before, func(path string, leaf any) any {
		switch {
		case slices.Contains(is[path], leaf):
			return r.Value(leaf)
		case is[path] == nil || r.Finds(is[path]) || r.Finds(leaf):
			return hidden + " (before)"
		}
		return leaf
	}).(map[string]any)
	maskedAfter, _ := mapLeaves("", after, func(path string, leaf any) any {
		if masked, ok := r.Value(leaf).(string); ok && masked != leaf && was[path] != nil && !slices.Contains(was[path], leaf) {
			return masked + " (after)"
		}
		return r.Value(leaf)
	}).(map[string]any)
	return maskedBefore, maskedAfter
}

// leavesOf returns an object's scalars by their paths, in which all items of a list count as one.
func leavesOf(object map[string]any) map[string][]any {
	leaves := map[string][]any{}
	mapLeaves("", object, func(path string, leaf any) any {
		leaves[path] = append(leaves[path], leaf)
		return leaf
	})
	return leaves
}

func mapLeaves(path string, value any, change func(path string, leaf any) any) any {
	switch value := value.(type) {
	case []any:
		items := slices.Clone(value)
		for i, item := range value {
			items[i] = mapLeaves(path, item, change)
		}
		return items
	case map[string]any:
		fields := maps.Clone(value)
		for key, field := range value {
			fields[key] = mapLeaves(path+"\x00"+key, field, change)
		}
		return fields
	}
	return change(path, value)
}
