package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

const (
	mainFile     = "fed.yaml"
	templatesDir = "manifests"
)

// Folder is the result of an import.
type Folder struct {
	// Files are by path, with slashes.
	Files                            map[string][]byte
	Templates, Placements, Overrides int
	// private are the files that hold secret values in the clear.
	private sets.Set[string]
}

// Build factors the clusters' objects into the files of a federation, and checks
// that those render to the same objects again.
func Build(name string, clusters []Contents) (*Folder, error) {
	objects, err := gather(clusters)
	if err != nil {
		return nil, err
	} else if len(objects) == 0 {
		return nil, errors.New("found nothing to import\n  check -n and -l; what controllers and the cluster make is left out")
	}
	folder := &Folder{Files: map[string][]byte{}, Templates: len(objects)}
	var placements, overrides []rule
	hasSecrets := false
	files, groups, ambiguous := map[string]*stream{}, map[string]string{}, map[string]bool{}
	for _, object := range objects {
		if len(object.variants) < len(clusters) {
			placements = append(placements, object.placement())
		}
		overrides = append(overrides, object.overrides()...)
		path := fileFor(object.id.Name)
		files[path] = cmp.Or(files[path], &stream{})
		files[path].object(object.template)
		if group, seen := groups[object.id.Kind]; seen && group != object.id.Group {
			ambiguous[object.id.Kind] = true
		}
		groups[object.id.Kind] = object.id.Group
		hasSecrets = hasSecrets || object.id.GroupKind() == manifest.Secret
	}
	placements, overrides = combine(placements), combine(overrides)
	folder.Placements, folder.Overrides = len(placements), len(overrides)

	fed := func(federation map[string]any) *stream {
		s := &stream{}
		s.fleet(name, federation, clusters)
		s.rules("Placement", placements, ambiguous)
		s.rules("Override", overrides, ambiguous)
		return s
	}
	whole := fed(map[string]any{"prune": false})
	for _, file := range files {
		whole.WriteString("---\n" + file.String())
	}
	files[mainFile] = fed(map[string]any{"sources": []any{map[string]any{"path": templatesDir}}})
	for path, file := range files {
		if folder.Files[path] = file.Bytes(); file.err != nil {
			return nil, fmt.Errorf("cannot encode %s: %w", path, file.err)
		}
	}
	if hasSecrets {
		folder.private = sets.KeySet(folder.Files)
	}
	return folder, verify(whole, objects)
}

var (
	punctuation = regexp.MustCompile(`[^a-z0-9]+`)
	// special are Windows' devices, and the file that makes a folder a kustomization.
	special = regexp.MustCompile(`^(|con|prn|aux|nul|com[0-9]|lpt[0-9]|kustomization)$`)
)

func slug(text string) string {
	return strings.Trim(fmt.Sprintf("%.58s", punctuation.ReplaceAllString(strings.ToLower(text), "-")), "-")
}

// fileFor keeps objects of one name together, such as a Deployment and its Service.
func fileFor(name string) string {
	stem := slug(name)
	if special.MatchString(stem) {
		stem += "_"
	}
	return templatesDir + "/" + stem + ".yaml"
}

// stream is YAML documents, and the first error in encoding them.
type stream struct {
	bytes.Buffer
	err error
}

func (s *stream) encode(content map[string]any) []byte {
	text, err := manifest.EncodeYAML(content)
	s.err = cmp.Or(s.err, err)
	return text
}

// object writes a document with its identity first.
func (s *stream) object(content map[string]any) {
	if s.Len() > 0 {
		s.WriteString("---\n")
	}
	head, rest := map[string]any{}, maps.Clone(content)
	for _, field := range []string{"apiVersion", "kind", "metadata"} {
		head[field] = rest[field]
		delete(rest, field)
	}
	if s.Write(s.encode(head)); len(rest) > 0 {
		s.Write(s.encode(rest))
	}
}

// ours writes one of our kinds, with its fields in the order in which they take effect.
func (s *stream) ours(kind string, metadata, fields map[string]any) {
	s.object(map[string]any{"apiVersion": spec.APIVersion, "kind": kind, "metadata": metadata})
	s.WriteString("spec:\n")
	for _, field := range strings.Fields("sources prune context namespace uid kubeVersion values " +
		"resources clusters labels annotations images patch jsonPatch") {
		if value, ok := fields[field]; ok && value != "" {
			s.Write(bytes.TrimPrefix(s.encode(map[string]any{"spec": map[string]any{field: value}}), []byte("spec:\n")))
		}
	}
}

func (s *stream) fleet(name string, federation map[string]any, clusters []Contents) {
	metadata := map[string]any{"name": name}
	oneNamespace := !slices.ContainsFunc(clusters, func(c Contents) bool { return c.Namespace != clusters[0].Namespace })
	if oneNamespace {
		metadata["namespace"] = clusters[0].Namespace
	}
	s.ours("Federation", metadata, federation)
	s.clusters(clusters, !oneNamespace)
}

func (s *stream) clusters(clusters []Contents, withNamespaces bool) {
	for _, c := range clusters {
		metadata, fields := map[string]any{"name": c.Name}, map[string]any{"context": c.Context, "uid": c.UID}
		if len(c.Labels) > 0 {
			metadata["labels"] = c.Labels
		}
		if withNamespaces {
			fields["namespace"] = c.Namespace
		}
		s.ours("Cluster", metadata, fields)
	}
}

func (s *stream) rules(kind string, rules []rule, ambiguous map[string]bool) {
	taken := map[string]bool{}
	for _, r := range rules {
		s.ours(kind, map[string]any{"name": r.name(taken)}, r.spec(ambiguous))
	}
}
