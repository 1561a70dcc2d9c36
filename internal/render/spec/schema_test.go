package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// validator returns a function that checks every document of a text, and counts ours.
func validator(t *testing.T) func(text string) (int, error) {
	t.Helper()
	encoded, err := json.Marshal(JSONSchema())
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("fed.json", parsed)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("fed.json")
	return func(text string) (ours int, _ error) {
		for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
			var document map[string]any
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return ours, nil
			} else if err := errors.Join(err, schema.Validate(document)); err != nil {
				return ours, err
			}
			if document["apiVersion"] == APIVersion {
				ours++
			}
		}
	}
}

func TestSchemaAcceptsEveryExample(t *testing.T) {
	validate, total := validator(t), 0
	examples, _ := filepath.Glob("../../../examples/*/*.yaml")
	pages, _ := filepath.Glob("../../../docs/*.md")
	nested, _ := filepath.Glob("../../../docs/*/*.md")
	for _, path := range slices.Concat(examples, pages, nested, []string{"../../../README.md"}) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts := [][]string{{"", string(content)}}
		if strings.HasSuffix(path, ".md") {
			texts = regexp.MustCompile("(?s)```yaml[^\n]*\n(.*?)```").FindAllStringSubmatch(string(content), -1)
		}
		for _, text := range texts {
			count, err := validate(text[1])
			if total += count; err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if total < 30 {
		t.Errorf("found only %d documents", total)
	}
}

func TestSchemaRejectsMistakes(t *testing.T) {
	validate := validator(t)
	for _, rest := range []string{
		"kind: Placement, spec: {cluster: {names: [a]}}",
		"kind: Placement, spec: {resources: []}",
		"kind: Placment, spec: {}",
		"kind: Override, spec: {images: [{newTga: a}]}",
		"kind: Schedule, spec: {total: 1.5}",
		"kind: Schedule, spec: {}",
		"kind: Federation, spec: {rollout: {onFailure: Retry}}",
	} {
		if _, err := validate("{apiVersion: " + APIVersion + ", metadata: {name: a}, " + rest + "}"); err == nil {
			t.Errorf("accepted %s", rest)
		}
	}
}
