package pull

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v2"
)

// header starts every file. One that has lost it is no longer ours to change.
const header = "# Written by kubectl fed render. Do not edit."

func encode(content map[string]any) ([]byte, error) {
	var e encoder
	body, err := yaml.Marshal(e.ordered(content))
	if e.hasMergeKey { // the library would not quote it, and JSON is YAML too
		body, err = json.MarshalIndent(content, "", "  ")
		body = append(body, '\n')
	}
	return append([]byte(header+"\n"), body...), err
}

type encoder struct{ hasMergeKey bool }

// ordered sorts keys by their bytes, so that equal content gives equal files.
func (e *encoder) ordered(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(yaml.MapSlice, 0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			e.hasMergeKey = e.hasMergeKey || key == "<<"
			fields = append(fields, yaml.MapItem{Key: key, Value: e.ordered(value[key])})
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = e.ordered(item)
		}
		return items
	}
	return value
}

func encodeKustomization(files []string) ([]byte, error) {
	data, err := encode(map[string]any{"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": files})
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", kustomizationFile, err)
	}
	return data, nil
}
