package sops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Encrypt returns YAML as sops would encrypt it at a path, by the user's creation rules. It fails unless every value is encrypted.
func Encrypt(ctx context.Context, path string, plain []byte) ([]byte, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	command := exec.CommandContext(ctx, "sops", "encrypt", "--filename-override", path)
	command.Stdin = bytes.NewReader(plain)
	// sops looks for its rules from the working directory upward.
	command.Dir = nearestFolder(path)
	text, err := command.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil, fmt.Errorf("sops says: %s\ngive .sops.yaml, in that folder or above, a rule for it",
			strings.TrimSpace(string(exit.Stderr)))
	} else if err != nil {
		return nil, explain(ctx, err)
	}
	documents, err := decode(yamlFormat, text)
	if err != nil || len(documents) != 1 {
		return nil, errors.New("sops has not printed YAML\ncheck that sops is installed properly")
	}
	delete(documents[0], "sops")
	if hasPlainValue(documents[0]) {
		return nil, errors.New("the rule in .sops.yaml leaves some of its values unencrypted\n" +
			"add a rule for it that has no encrypted_regex, and an unencrypted_suffix in which no key ends")
	}
	return text, nil
}

func nearestFolder(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			break
		}
	}
	return path
}

func hasPlainValue(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasPlainValue)
	case []any:
		return slices.ContainsFunc(value, hasPlainValue)
	}
	return value != nil && value != "" && !encrypted(value)
}
