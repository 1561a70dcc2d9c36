package testfleet

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Tool returns the path of a program that tests need, from the folder that
// FED_TEST_BIN names or else from the one that "make tools" fills. It never
// looks on PATH, where versions differ from machine to machine.
func Tool(name string) (string, error) {
	dir, err := toolDir()
	if err == nil {
		var path string
		if path, err = exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot find %s: %w\n  run `make tools`, or set FED_TEST_BIN to a folder that holds it", name, err)
}

func toolDir() (string, error) {
	if dir := os.Getenv("FED_TEST_BIN"); dir != "" {
		return filepath.Abs(dir)
	}
	// Tests change directory, so the repository is found from this source file.
	_, source, _, _ := runtime.Caller(0)
	if !filepath.IsAbs(source) {
		return "", errors.New("a build with -trimpath does not know where its repository is")
	}
	return filepath.Join(filepath.Dir(source), "..", "..", ".cache", "tools", "bin"), nil
}
