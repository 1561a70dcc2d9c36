package helm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Paths returns the local files and folders that the release depends on.
func (r Release) Paths() []string {
	paths, seen := slices.Clone(r.ValuesFiles), sets.New[string]()
	var walk func(path string)
	walk = func(path string) {
		paths = append(paths, path)
		resolved, err := filepath.EvalSymlinks(path) // helm follows links
		if err != nil || seen.Has(resolved) {
			return
		}
		seen.Insert(resolved)
		entries, _ := os.ReadDir(path) // a file has none, and helm reports what cannot be read
		for _, entry := range entries {
			if name := entry.Name(); name == ".helmignore" || !strings.HasPrefix(name, ".") {
				walk(filepath.Join(path, name))
			}
		}
	}
	if r.Local {
		walk(r.Chart)
	}
	return paths
}
