package helm

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"unicode/utf8"

	yamlnodes "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"
)

var yamlLine = regexp.MustCompile(`yaml: line (\d+):`)

// mergedValues returns the user's values, without the chart's defaults.
func (r Release) mergedValues() (map[string]any, error) {
	merged := map[string]any{}
	for _, file := range r.ValuesFiles {
		data, err := os.ReadFile(file)
		switch {
		case errors.Is(err, fs.ErrNotExist) && slices.Contains(r.OptionalFiles, file):
			continue
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%w\nif only some clusters have this file, write {path: FILE, optional: true}", err)
		case err != nil:
			return nil, err
		}
		if r.Opener != nil {
			if data, err = r.Opener.Values(file, data); err != nil {
				return nil, fmt.Errorf("%s %w", file, err)
			}
		}
		values, err := parseValues(file, data)
		if err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, values)
	}
	// Reading them as a file gives numbers the type that templates expect.
	data, err := yaml.Marshal(r.Values)
	if err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(data))
	return loader.MergeMaps(merged, values), err
}

// parseValues merges a file's documents. Its errors leave out the parser's words, which may quote a value.
func parseValues(file string, data []byte) (map[string]any, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	values, err := loader.LoadValues(bytes.NewReader(text))
	if err == nil {
		return values, nil
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: not UTF-8 text\nsave the file as UTF-8", file, i+1)
		}
	}
	if line := yamlLine.FindStringSubmatch(fmt.Sprint(syntaxError(text))); line != nil {
		file += ":" + line[1]
	}
	return nil, fmt.Errorf("%s: the values are not a valid YAML map", file)
}

// syntaxError counts lines from the top of the file, where Helm counts from the top of a document.
func syntaxError(text []byte) error {
	decoder := yamlnodes.NewDecoder(bytes.NewReader(text))
	for {
		if err := decoder.Decode(&yamlnodes.Node{}); err != nil {
			return err
		}
	}
}
