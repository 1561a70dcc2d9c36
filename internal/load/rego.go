package load

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/policy"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

const maxRegoBytes = 4 << 20

// readRego reads the rules of the Policies. Mistakes are left in the result, and
// reported when the rules are compiled.
func readRego(policies []*spec.Policy) map[*spec.Policy]policy.Source {
	sources := map[*spec.Policy]policy.Source{}
	for _, document := range policies {
		if document.Broken() {
			continue
		}
		var problems manifest.Problems
		var files []policy.File
		for _, path := range regoFiles(document, &problems) {
			text, err := regoText(path)
			files = append(files, policy.File{Path: path, Text: text, Err: err})
		}
		sources[document] = policy.Source{Files: files, Problems: problems.Errors()}
	}
	return sources
}

func regoText(path string) (string, error) {
	stream, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = stream.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)), maxRegoBytes+1))
	if err != nil {
		return "", err
	}
	if len(text) > maxRegoBytes {
		return "", fmt.Errorf("the file is larger than %d MiB", maxRegoBytes>>20)
	}
	return string(text), nil
}

// isRego reports whether a file is named as Rego.
func isRego(path string) bool { return strings.EqualFold(filepath.Ext(path), ".rego") }

// filesUnder returns a file, or the files under a folder. In folders it follows
// links, and leaves out hidden entries and Rego's unit tests.
func filesUnder(path string) ([]string, error) {
	var files []string
	var folders []fs.FileInfo
	var visit func(path string) error
	visit = func(path string) error {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return err
		case !info.IsDir():
			files = append(files, path)
			return nil
		case slices.ContainsFunc(folders, func(seen fs.FileInfo) bool { return os.SameFile(seen, info) }):
			return nil
		}
		folders = append(folders, info)
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if name := entry.Name(); !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, "_test.rego") {
				err = errors.Join(err, visit(filepath.Join(path, name)))
			}
		}
		return err
	}
	err := visit(filepath.Clean(path))
	return files, err
}

// sameFile returns a test for whether another path leads to the same file.
func sameFile(path string) func(string) bool {
	info, err := os.Stat(path)
	return func(other string) bool {
		otherInfo, otherErr := os.Stat(other)
		return err == nil && otherErr == nil && os.SameFile(info, otherInfo)
	}
}

// regoFiles returns each file that a Policy's spec.rego leads to, once.
func regoFiles(document *spec.Policy, problems *manifest.Problems) []string {
	var all []string
	for i, entry := range document.Spec.Rego {
		at := spec.Field{"spec", "rego"}.Item(i)
		if entry == "" {
			problems.Add(document.Problem(at, "name a .rego file or a folder", ": %s is empty", at))
			continue
		}
		path := filepath.FromSlash(entry)
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(document.At().File), path)
		}
		files, err := filesUnder(path)
		files = slices.DeleteFunc(files, func(file string) bool { return !isRego(file) })
		if err != nil {
			problems.Add(document.Problem(at, "paths in spec.rego start at the Policy's own folder", ": its rules cannot be read: %v", err))
		} else if len(files) == 0 {
			problems.Add(document.Problem(at, "rules are in files that end in .rego, but not in _test.rego", ": %s holds no rules", path))
		}
		for _, file := range files {
			if !slices.ContainsFunc(all, sameFile(file)) {
				all = append(all, file)
			}
		}
	}
	return all
}
