package output

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// maxCachedBytes bounds the encodings that are kept for later clusters.
const maxCachedBytes = 64 << 20

// Manifests are the objects rendered for one cluster.
type Manifests struct {
	Name    string
	Objects []*manifest.Object
}

// Manifests prints the clusters document as "json" or "yaml". With no format it
// prints YAML: for a single cluster, a stream that kubectl can apply.
func (p *Printer) Manifests(format string, clusters []Manifests, single bool) error {
	// However it is called, several clusters' objects never form one stream.
	if format == "" && single && len(clusters) == 1 {
		return p.Documents(formatYAML, clusters[0].Objects)
	}
	format = cmp.Or(format, formatYAML)
	if err := checkFormat(format); err != nil {
		return err
	}
	encode, writeEntry := yamlItem, writeYAMLEntry
	if format == formatJSON {
		encode, writeEntry = jsonItem, writeJSONEntry
	}
	cache := newEncodings(clusters, encode)
	return p.stream(func(w *bufio.Writer) error {
		return writeClusters(w, format, clusters, func(cluster Manifests) error { return writeEntry(w, cluster, cache) })
	})
}

func writeStream(w *bufio.Writer, objects []*manifest.Object) error {
	for _, object := range objects {
		put(w, "---\n")
		if err := emit(w)(manifest.EncodeYAML(object.Object)); err != nil {
			return err
		}
	}
	return nil
}

func writeYAMLEntry(w *bufio.Writer, cluster Manifests, cache *encodings) error {
	if err := emit(w)(manifest.EncodeYAML([]map[string]string{{"name": cluster.Name}})); err != nil {
		return err
	}
	if len(cluster.Objects) == 0 {
		put(w, "  objects: []\n")
		return nil
	}
	put(w, "  objects:\n")
	for _, object := range cluster.Objects {
		if err := emit(w)(cache.of(object)); err != nil {
			return err
		}
	}
	return nil
}

func writeJSONEntry(w *bufio.Writer, cluster Manifests, cache *encodings) error {
	put(w, "{\n      \"name\": ")
	if err := emit(w)(encodeJSON(cluster.Name, "")); err != nil {
		return err
	}
	put(w, ",\n      \"objects\": [")
	separator, closing := "\n        ", "]\n    }"
	for _, object := range cluster.Objects {
		put(w, separator)
		separator, closing = ",\n        ", "\n      ]\n    }"
		if err := emit(w)(cache.of(object)); err != nil {
			return err
		}
	}
	put(w, closing)
	return nil
}

// yamlItem encodes an object at its depth in the document. Indenting it afterwards
// would be wrong for strings with blank lines or Unicode line breaks.
func yamlItem(content map[string]any) ([]byte, error) {
	encoded, err := manifest.EncodeYAML([]any{map[string]any{"objects": []any{content}}})
	return bytes.TrimPrefix(encoded, []byte("- objects:\n")), err
}

func jsonItem(content map[string]any) ([]byte, error) { return encodeJSON(content, "        ") }

// encodings keeps the encoding of an object that clusters share until its last use.
type encodings struct {
	encode   func(map[string]any) ([]byte, error)
	usesLeft map[*manifest.Object]int
	kept     map[*manifest.Object][]byte
	size     int
}

func newEncodings(clusters []Manifests, encode func(map[string]any) ([]byte, error)) *encodings {
	e := &encodings{encode: encode, usesLeft: map[*manifest.Object]int{}, kept: map[*manifest.Object][]byte{}}
	for _, cluster := range clusters {
		for _, object := range cluster.Objects {
			e.usesLeft[object]++
		}
	}
	return e
}

func (e *encodings) of(object *manifest.Object) ([]byte, error) {
	e.usesLeft[object]--
	if encoded, ok := e.kept[object]; ok {
		if e.usesLeft[object] == 0 {
			delete(e.kept, object)
			e.size -= len(encoded)
		}
		return encoded, nil
	}
	encoded, err := e.encode(object.Object)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", object.Origin, object.ID(), err)
	}
	if e.usesLeft[object] > 0 && e.size+len(encoded) <= maxCachedBytes {
		e.kept[object] = encoded
		e.size += len(encoded)
	}
	return encoded, nil
}

// Documents prints objects for kubectl to apply: a YAML stream, or a List as "json".
func (p *Printer) Documents(format string, objects []*manifest.Object) error {
	if format != formatJSON {
		return p.stream(func(w *bufio.Writer) error { return writeStream(w, objects) })
	}
	items := []any{}
	for _, object := range objects {
		items = append(items, object.Object)
	}
	return p.Data(format, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
}

// AppManifests are the objects rendered for one of several apps.
type AppManifests struct {
	Name, Namespace string
	Clusters        []Manifests
}

// AppManifests prints the federations document as "json" or, by default, as "yaml".
func (p *Printer) AppManifests(format string, apps []AppManifests) error {
	var federations []any
	for _, app := range apps {
		var clusters []any
		for _, c := range app.Clusters {
			objects := []any{}
			for _, object := range c.Objects {
				objects = append(objects, object.Object)
			}
			clusters = append(clusters, map[string]any{"name": c.Name, "objects": objects})
		}
		federations = append(federations, map[string]any{"name": app.Name, "namespace": app.Namespace, "clusters": clusters})
	}
	return p.Data(cmp.Or(format, formatYAML), map[string]any{"federations": federations})
}
