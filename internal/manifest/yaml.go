package manifest

import (
	"bytes"
	"crypto/rand"
	"maps"
	"slices"

	"go.yaml.in/yaml/v2"
)

// EncodeYAML encodes unstructured content with the library that kubectl reads
// with, so that the two agree on which strings need quotes.
func EncodeYAML(content any) ([]byte, error) {
	var keys yamlKeys
	encoded, err := yaml.Marshal(keys.sorted(content))
	if keys.mergeStandIn != "" {
		encoded = bytes.ReplaceAll(encoded, []byte(keys.mergeStandIn), []byte(`"<<"`))
	}
	// Text may end in a Unicode line break, which kubectl's splitter does not take
	// for the end of a line. A comment ends it, and adds nothing to the text.
	if !bytes.HasSuffix(encoded, []byte("\n")) {
		encoded = append(encoded, "#\n"...)
	}
	return encoded, err
}

// yamlKeys makes up for two faults of the library: its order of keys that hold
// digits can differ from run to run, and it leaves a key "<<" unquoted, which
// reads back as a merge.
type yamlKeys struct{ mergeStandIn string }

func (k *yamlKeys) sorted(content any) any {
	switch content := content.(type) {
	case map[string]any:
		fields := make(yaml.MapSlice, len(content))
		for i, key := range slices.Sorted(maps.Keys(content)) {
			fields[i] = yaml.MapItem{Key: key, Value: k.sorted(content[key])}
			if key == "<<" {
				if k.mergeStandIn == "" {
					k.mergeStandIn = "key" + rand.Text()
				}
				fields[i].Key = k.mergeStandIn
			}
		}
		return fields
	case []any:
		items := make([]any, len(content))
		for i, item := range content {
			items[i] = k.sorted(item)
		}
		return items
	}
	return content
}
