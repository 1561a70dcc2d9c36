//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const reviewedApps, reviewedClusters = 10, 30

// chartReview compares two versions of a repository in which each cluster has values of its own, two of them change,
// and one does nothing. It renders both versions too, to compare the times.
func (s *scaler) chartReview() {
	chart, err := podinfo("the review of charts")
	if s.err = cmp.Or(s.err, err); s.err != nil || chart == "" {
		return
	}
	const values = "../../values/${cluster.name}.yaml"
	sources := fmt.Sprintf("[{path: ../../clusters.yaml}, {helm: {chart: %q, valuesFiles: [%q]}}]", chart, values)
	for version, tag := range map[string]string{"before": oldTag, "after": newTag} {
		var clusters strings.Builder
		for c := range reviewedClusters {
			fmt.Fprintf(&clusters, ownKind+"Cluster, metadata: {name: c%d}}\n", c)
			s.file(fmt.Sprintf("%s/values/c%d.yaml", version, c),
				fmt.Sprintf("image: {tag: %q}\nui: {message: %[1]s on c%d, colour: red}\nreplicaCount: %d\n", tag, c, 1+c%5))
		}
		s.file(version+"/clusters.yaml", clusters.String())
		for i := range reviewedApps {
			app := fmt.Sprintf(ownKind+"Federation, metadata: {name: app-%d, namespace: app-%[1]d}, spec: {sources: %s}}\n", i, sources)
			s.file(fmt.Sprintf("%s/apps/%d/fed.yaml", version, i), app)
		}
	}
	size := fmt.Sprintf("%d charts on %d clusters", reviewedApps, reviewedClusters)
	var both cost
	for _, version := range []string{"before", "after"} {
		c, err := measure(job{Commands: [][]string{{s.plugin, "render", "--apps", filepath.Join(s.path(version), "apps")}}})
		s.err = cmp.Or(s.err, err)
		both.Wall += c.Wall
		both.CPU += c.CPU
		both.Memory = max(both.Memory, c.Memory)
	}
	s.row("render both versions, "+size, both)
	fmt.Fprintln(os.Stderr, "diff --base,", size)
	command := []string{"env", "-C", s.path("after"), s.plugin, "diff", "--base", s.path("before"), "--apps", "apps"}
	c, err := measure(job{Accept: 1, Commands: [][]string{command}})
	s.err = cmp.Or(s.err, err)
	s.row("diff --base, "+size, c)
}
