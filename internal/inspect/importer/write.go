package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckFree fails if a folder has a fed.yaml, or a manifests that would mix with ours.
func CheckFree(dir string) error {
	for _, name := range []string{mainFile, templatesDir} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists already, and is left as it is\n  name another folder with --output-dir", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Write creates the files in a folder. It overwrites nothing, and on failure
// takes back what it wrote.
func (f *Folder) Write(dir string) (err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	created := []string{filepath.Join(dir, templatesDir)}
	if err := os.Mkdir(created[0], 0o755); err != nil {
		return err
	}
	defer func() {
		for i := len(created) - 1; err != nil && i >= 0; i-- {
			err = errors.Join(err, os.Remove(created[i]))
		}
	}()
	mode := fs.FileMode(0o644)
	if f.private {
		mode = 0o600
	}
	for name, text := range f.Files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		created = append(created, path)
		_, err = file.Write(text)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
