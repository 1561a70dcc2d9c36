package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest/wellformed"
)

func (in *input) folder(dir string) {
	resolved := realPath(dir)
	if in.visited.Has(resolved) {
		return
	}
	in.visited.Insert(resolved)
	in.paths.Insert(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		in.cannotRead(dir, err)
		return
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && in.refusesTool(filepath.Join(dir, e.Name())) }) {
		return
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		switch info, err := os.Stat(path); {
		case err != nil && isManifest(path):
			in.cannotRead(path, err)
		case err != nil:
			in.problems.Warnf(manifest.Origin{File: path}, "skipped, since it leads to nothing that can be read")
		case info.IsDir() && in.recursive:
			in.folder(path)
		case info.IsDir():
			in.skipped = append(in.skipped, path)
		case !isManifest(path):
		case info.Mode().IsRegular():
			in.file(path)
		default:
			in.fail(path, "is not a regular file", "give a pipe its own -f")
		}
	}
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// refusesTool reports a file that marks its folder as another tool's input,
// whose patches and templates must not be taken for objects.
func (in *input) refusesTool(path string) bool {
	origin := manifest.Origin{File: path}
	switch filepath.Base(path) {
	case "kustomization.yaml", "kustomization.yml", "Kustomization":
		in.problems.Add(kustomizationProblem(origin))
	case "Chart.yaml":
		in.problems.Add(manifest.Problem{
			Origin:  origin,
			Message: "this is a Helm chart, not plain manifests",
			Hint:    "list it in a Federation's sources, as `helm: {chart: DIR}`",
		})
	default:
		return false
	}
	in.failed = true
	return true
}

func kustomizationProblem(origin manifest.Origin) manifest.Problem {
	return manifest.Problem{
		Origin: origin, Message: "this is a kustomization, not plain manifests",
		Hint: "use -k DIR, or list it in a Federation's sources, as `kustomize: DIR`",
	}
}

// warnOfSkipped names each subfolder with manifests that nothing is known to read.
func (in *input) warnOfSkipped(documents []Document) {
	if len(in.skipped) == 0 {
		return
	}
	sources := sourcePaths(documents)
	for _, dir := range in.skipped {
		root, unread := realPath(dir), false
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err // this is only advice
			}
			_, read := in.names[path]
			ignored := read || slices.ContainsFunc(sources, func(source string) bool { return isWithin(path, source) }) ||
				path != root && isHidden(entry.Name()) || len(sources) > 0 && entry.IsDir() && isKustomization(path)
			switch {
			case ignored && entry.IsDir():
				return fs.SkipDir
			case !ignored && !entry.IsDir() && isManifest(path):
				unread = true
				return fs.SkipAll
			}
			return nil
		})
		if unread {
			in.problems.Warn(manifest.Problem{
				Origin: manifest.Origin{File: dir}, Message: "this folder holds manifests, and was skipped", Hint: "add -R to read subfolders",
			})
		}
	}
}

// isKustomization reports a folder that -R could not read, and that may be the base of a source.
func isKustomization(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "kustomization.yaml"))
	return err == nil
}

func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// sourcePaths returns what a Federation among the documents will go on to read.
func sourcePaths(documents []Document) []string {
	var paths []string
	for _, document := range documents {
		if id := document.ID(); id.Group != wellformed.OwnGroup || id.Kind != "Federation" {
			continue
		}
		sources, _, _ := unstructured.NestedFieldNoCopy(document.Object.Object, "spec", "sources")
		entries, _ := sources.([]any)
		for _, entry := range entries {
			source, _ := entry.(map[string]any)
			chart, _ := source["helm"].(map[string]any)
			valuesFiles, _ := chart["valuesFiles"].([]any)
			for _, named := range append([]any{source["path"], source["kustomize"], chart["chart"]}, valuesFiles...) {
				path, ok := named.(string)
				if !ok {
					continue
				}
				for _, opening := range []string{"${cluster.", "${vars."} {
					if fixed, _, varies := strings.Cut(path, opening); varies {
						path = filepath.Dir(fixed)
					}
				}
				if !filepath.IsAbs(path) {
					path = filepath.Join(filepath.Dir(document.Origin.File), path)
				}
				paths = append(paths, realPath(path))
			}
		}
	}
	return paths
}
