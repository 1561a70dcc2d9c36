package load

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// AppFiles returns every fed.yaml and fed.yml under a folder, leaving out hidden folders. Visit, if set, is told of each folder.
func AppFiles(folder string, visit func(path string)) (files []string, _ error) {
	// The separator makes the walk enter a link, as which git-sync provides a checkout.
	err := filepath.WalkDir(filepath.Clean(folder)+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir() && slices.Contains(defaultFiles, entry.Name()):
			files = append(files, path)
			return checkOneFile(filepath.Dir(path))
		case !entry.IsDir():
		case strings.HasPrefix(entry.Name(), ".") && filepath.Clean(path) != filepath.Clean(folder):
			return filepath.SkipDir
		case visit != nil:
			visit(filepath.Clean(path))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("--apps: %w", err)
	} else if len(files) == 0 {
		return nil, fmt.Errorf("--apps: %w under %s", ErrNoApps, folder)
	}
	return files, nil
}

// ErrNoApps means that a folder holds no app.
var ErrNoApps = errors.New("there is no " + defaultFiles[0])
