package render

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// identityPaths hold what says which object a manifest is.
var identityPaths = []string{"/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace", "/metadata/uid"}

// path fills the variables into a path that was validated on reading.
func (e *expander) path(text string, at spec.Field) manifest.Path {
	// A slash in a variable's value must not add a segment.
	text, _ = e.quoted(text, at, func(value string) string { return manifest.PathOf(value).String()[1:] })
	path, _ := manifest.ParsePath(text)
	return path
}

// addPaths adds an action for each path of absent or ignore, and returns the paths.
func (b *binding) addPaths(
	e *expander, field string, given []string, run func(manifest.Path, map[string]any) (map[string]any, error),
) []manifest.Path {
	var paths []manifest.Path
	for i, text := range given {
		at := spec.Field{"spec", field}.Item(i)
		path := e.path(text, at)
		if path == nil {
			continue
		}
		if slices.Contains(identityPaths, path.String()) {
			e.fail(at, "to keep an object off a cluster, use a Placement with exclude: true", "%s cannot be %s, which says which object it is", at, path)
		}
		paths = append(paths, path)
		b.actions = append(b.actions, action{at, func(content map[string]any) (_ map[string]any, err error) {
			for _, one := range path.Expand(content) {
				if content, err = run(one, content); err != nil {
					break
				}
			}
			return content, err
		}})
	}
	return paths
}

// unambiguous lets a path lead nowhere, but not to several items.
func unambiguous(path manifest.Path, content map[string]any) (map[string]any, error) {
	if _, _, err := path.Find(content); errors.Is(err, manifest.ErrAmbiguous) {
		return nil, hinted(err.Error(), "address the item by another key")
	}
	return content, nil
}

func leaveOut(path manifest.Path, content map[string]any) (map[string]any, error) {
	parent, _ := path[:len(path)-1].Get(content)
	_, inList := parent.([]any)
	if _, err := strconv.Atoi(string(path[len(path)-1])); err == nil && inList {
		return nil, hinted(fmt.Sprintf("%s names an item by its index, so each apply would remove another", path),
			"address it as key=value, such as name=web; or remove it from the manifest alone with jsonPatch")
	}
	content, err := unambiguous(path, content)
	if err != nil {
		return nil, err
	}
	for _, spelling := range spellings(path, content) {
		content = spelling.Without(content)
	}
	return content, nil
}

// spellings returns the paths that mean the same field: a Secret's keys are
// written under data or stringData, and stored under data.
func spellings(path manifest.Path, content map[string]any) []manifest.Path {
	if content["apiVersion"] != "v1" || content["kind"] != "Secret" || path[0] != "data" && path[0] != "stringData" {
		return []manifest.Path{path}
	}
	return []manifest.Path{slices.Concat(manifest.PathOf("data"), path[1:]), slices.Concat(manifest.PathOf("stringData"), path[1:])}
}

// mark returns the object with more paths that are absent and ignored, or the
// object itself if that changes nothing. The last word on a field wins, so a
// tombstone also goes when the manifest has the field again.
func mark(object *manifest.Object, absent, ignore []manifest.Path) *manifest.Object {
	marked := *object
	move := func(paths []manifest.Path, from, to *[]manifest.Path) {
		for _, path := range paths {
			for _, spelling := range spellings(path, object.Object) {
				same := func(other manifest.Path) bool { return slices.Equal(other, spelling) }
				*from = slices.DeleteFunc(slices.Clone(*from), same)
				if !slices.ContainsFunc(*to, same) {
					*to = append(slices.Clip(*to), spelling)
				}
			}
		}
	}
	move(absent, &marked.Ignore, &marked.Absent)
	move(ignore, &marked.Absent, &marked.Ignore)
	marked.Absent = slices.DeleteFunc(slices.Clone(marked.Absent), func(path manifest.Path) bool {
		return slices.ContainsFunc(spellings(path, object.Object), func(spelling manifest.Path) bool {
			_, _, err := spelling.Find(object.Object)
			return err == nil || errors.Is(err, manifest.ErrAmbiguous)
		})
	})
	if slices.EqualFunc(marked.Absent, object.Absent, slices.Equal) && slices.EqualFunc(marked.Ignore, object.Ignore, slices.Equal) {
		return object
	}
	return &marked
}
