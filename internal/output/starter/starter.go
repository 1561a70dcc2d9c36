// Package starter writes a first fed.yaml.
package starter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// File is what goes into the fed.yaml.
type File struct {
	Name, Namespace string
	// Paths and Kustomizations are its sources.
	Paths, Kustomizations []string
	// Clusters need only a Context. Their Namespace and UID are written if set.
	Clusters []fleet.Cluster
}

// NameFor turns a folder's name into a federation's.
func NameFor(dir string) string {
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-")
	return cmp.Or(strings.Trim(fmt.Sprintf("%.63s", name), "-"), "app")
}

// FindSource looks for manifests in the usual places below the working directory.
func (f *File) FindSource() {
	for _, dir := range []string{"manifests", "k8s", "kubernetes", "deploy", "."} {
		if _, err := os.Stat(filepath.Join(dir, "kustomization.yaml")); err == nil {
			f.Kustomizations = []string{dir}
			return
		}
		var problems manifest.Problems
		documents := source.NewReader(nil, &problems).ReadSource(dir, manifest.Origin{})
		if problems.Err() == nil && !slices.ContainsFunc(documents, func(d source.Document) bool { return d.ID().Group == spec.Group }) {
			f.Paths = []string{dir}
			return
		}
	}
}

// HasSource reports whether the file names any manifests.
func (f *File) HasSource() bool { return len(f.Paths)+len(f.Kustomizations) > 0 }

// Text returns the file, with comments on what to add next.
func (f *File) Text() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("# 'kubectl fed diff' shows what this would change, and 'kubectl fed apply' does it.")
	line("apiVersion: %s\nkind: Federation\nmetadata:\n  name: %s", spec.APIVersion, quote(f.Name))
	if f.Namespace != "" {
		line("  namespace: %s", quote(f.Namespace))
	}
	if line("spec:"); f.HasSource() {
		line("  sources:")
	} else {
		line("  # Name your manifests here, or add them to this file.\n  # sources:\n  # - path: manifests")
	}
	for _, path := range f.Paths {
		line("  - path: %s", quote(filepath.ToSlash(path)))
	}
	for _, path := range f.Kustomizations {
		line("  - kustomize: %s", quote(filepath.ToSlash(path)))
	}
	line("  prune: false # true deletes what leaves the files")
	line("  strict: true # warnings about the files are errors")
	names := f.clusterNames()
	for i, c := range f.Clusters {
		line("---\napiVersion: %s\nkind: Cluster\nmetadata:\n  name: %s", spec.APIVersion, quote(names[i]))
		line("  labels: {} # for selectors, as in {region: europe}\nspec:\n  context: %s", quote(c.Context))
		if c.Namespace != "" {
			line("  namespace: %s", quote(c.Namespace))
		}
		if c.UID != "" {
			line("  uid: %s # a context that leads elsewhere is refused", quote(c.UID))
		}
	}
	line(nextSteps, spec.APIVersion, quote(names[0]))
	return text.String()
}

const nextSteps = `# Everything goes to every cluster, as it is written. To change that:
# ---
# apiVersion: %[1]s
# kind: Placement
# metadata: {name: only-here}
# spec:
#   resources: [{kind: Deployment, name: web}]
#   clusters: {names: [%[2]s]}
# ---
# apiVersion: %[1]s
# kind: Override
# metadata: {name: where}
# spec:
#   labels: {cluster: "${cluster.name}"}`

// clusterNames shortens contexts such as ARNs to their last part, where that stays distinct.
func (f *File) clusterNames() []string {
	shorten := func(context string) string { return cmp.Or(context[strings.LastIndex(context, "/")+1:], context) }
	uses := map[string]int{}
	for _, c := range f.Clusters {
		uses[shorten(c.Context)]++
	}
	names := make([]string, len(f.Clusters))
	for i, c := range f.Clusters {
		if names[i] = c.Context; uses[shorten(c.Context)] == 1 {
			names[i] = shorten(c.Context)
		}
	}
	return names
}

var plain = regexp.MustCompile(`^[\w./][\w./-]*$`)

// quote leaves a word bare if YAML reads it back as that word.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	if read, err := yaml.YAMLToJSON([]byte(text)); err == nil && plain.MatchString(text) && string(read) == string(quoted) {
		return text
	}
	return string(quoted)
}
