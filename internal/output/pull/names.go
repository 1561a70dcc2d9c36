package pull

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

const maxStem = 120

var (
	portable    = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$`)
	reserved    = regexp.MustCompile(`^(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)`) // devices, on Windows
	punctuation = regexp.MustCompile(`[^a-z0-9_]+`)
)

func folderName(cluster string) string {
	if isPortable(cluster) {
		return cluster
	}
	return escape(cluster, cluster)
}

// fileName depends on the object alone, so that a file keeps its name for good.
func fileName(id manifest.ID) string {
	kind := strings.ToLower(id.Kind)
	// Event is the one built-in kind that two groups have.
	if id.Group != "" && (!manifest.BuiltIn(id.GroupKind()) || id.Kind == "Event") {
		kind += "." + id.Group
	}
	parts := []string{kind, id.Namespace, id.Name}
	stem := strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "_")
	if !isPortable(stem) || strings.Contains(strings.Join(parts, ""), "_") {
		stem = escape(stem, strings.Join(parts, "\x00"))
	}
	return stem + ".yaml"
}

func isPortable(name string) bool {
	return len(name) <= maxStem && portable.MatchString(name) && !reserved.MatchString(name)
}

// escape keeps what is readable of a name, and tells it from all others by a
// hash of its identity, after a "+" that no portable name has.
func escape(name, identity string) string {
	readable := strings.Trim(punctuation.ReplaceAllString(strings.ToLower(name), "-"), "-")
	sum := sha256.Sum256([]byte(identity))
	suffix := fmt.Sprintf("+%x", sum[:8])
	return readable[:min(len(readable), maxStem-len(suffix))] + suffix
}
