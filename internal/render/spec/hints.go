package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Suggest returns a hint for a word that is not valid: the nearest that is, or
// else a list of them. Plural says what they are, such as "clusters".
func Suggest(word, plural string, valid []string) string {
	valid = slices.Compact(slices.Sorted(slices.Values(valid)))
	if len(valid) == 0 {
		return "there are no " + plural
	}
	if hint := manifest.DidYouMean(word, valid); hint != "" {
		return hint
	}
	return fmt.Sprintf("the %s are %s", plural, FirstFew(valid, 10))
}

// FirstFew lists names up to a limit, and counts the rest.
func FirstFew(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// ClusterProblems gathers mistakes that show on a cluster, so that the same
// one on many clusters is one message. The zero value is ready to use.
type ClusterProblems struct {
	clusters map[manifest.Problem][]string
}

// Add records that a cluster has a problem.
func (c *ClusterProblems) Add(problem manifest.Problem, cluster string) {
	if c.clusters == nil {
		c.clusters = map[manifest.Problem][]string{}
	}
	c.clusters[problem] = append(c.clusters[problem], cluster)
}

// Report adds each problem as an error that names its clusters.
func (c *ClusterProblems) Report(to *manifest.Problems) {
	for problem, names := range c.clusters {
		names = slices.Compact(slices.Sorted(slices.Values(names)))
		noun := "clusters"
		if len(names) == 1 {
			noun = "cluster"
		}
		problem.Message += fmt.Sprintf(" (on %s %s)", noun, FirstFew(names, 5))
		to.Add(problem)
	}
}
