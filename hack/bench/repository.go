//go:build unix

package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

const (
	comparedApps   = 12
	oldTag, newTag = "1.0.0", "1.0.1"
	retagging      = "new tag"
)

var repositoryOperations = []string{firstApply, unchangedApply, retagging}

// writeRepository writes apps of one chart, each in a namespace of its own, to NAME/TAG for both tags.
// The plugin's files are for the first clusters of a fleet, and helmfile's for the next.
func (b *bench) writeRepository(name, chart string, count int) (err error) {
	for _, tag := range []string{oldTag, newTag} {
		write := func(file, content string) { err = cmp.Or(err, b.write(filepath.Join(name, tag, file), content)) }
		var clusters, releases strings.Builder
		for c := range clustersPerTool {
			fmt.Fprintf(&clusters, ownKind+"Cluster, metadata: {name: c%d}}\n", c)
		}
		for i := range count {
			app := fmt.Sprint(name, "-", i)
			values := fmt.Sprintf("{image: {tag: %q}, ui: {message: %s}}", tag, app)
			write("apps/"+app+"/fed.yaml", fmt.Sprintf(ownKind+"Federation, metadata: {name: %s, namespace: %[1]s},"+
				" spec: {sources: [{path: ../../clusters.yaml}, {helm: {chart: %q, values: %s}}]}}\n", app, chart, values))
			for c := range clustersPerTool {
				fmt.Fprintf(&releases, "- {name: %s, namespace: %[1]s, kubeContext: c%d, chart: %q, values: [%s]}\n", app, clustersPerTool+c, chart, values)
			}
		}
		write("clusters.yaml", clusters.String())
		write("helmfile.yaml", "releases:\n"+releases.String())
	}
	return err
}

// checkout returns the folder of a repository that an operation applies.
func checkout(repository, operation string) string {
	if operation == retagging {
		return filepath.Join(repository, newTag)
	}
	return filepath.Join(repository, oldTag)
}

func applyApps(repository, operation string) []string {
	return []string{"apply", "--create-namespace", "--apps", filepath.Join(checkout(repository, operation), "apps")}
}

func (b *bench) compareWithHelmfile() error {
	chart, err := podinfo("helmfile")
	if chart == "" {
		return err
	}
	helm, err := testfleet.Tool("helm")
	if err != nil {
		return err
	}
	helmfile, err := testfleet.Tool("helmfile")
	if err != nil {
		return err
	}
	if err := cmp.Or(b.writeRepository("warm", chart, 1), b.writeRepository("app", chart, comparedApps)); err != nil {
		return err
	}
	ours := func(t *tool) jobMaker {
		return func(operation, repository, _ string) job {
			return job{Kubeconfig: t.kubeconfig, Commands: [][]string{append([]string{b.plugin}, applyApps(repository, operation)...)}}
		}
	}
	theirs := func(t *tool) jobMaker {
		return func(operation, repository, _ string) job {
			// A concurrency of 0 is all releases at once. The chart has no dependencies to build.
			return job{Kubeconfig: t.kubeconfig, Commands: [][]string{{
				"env", "KUBECACHEDIR=" + b.path("cache"), "HELMFILE_UPGRADE_NOTICE_DISABLED=true", helmfile, "--helm-binary", helm,
				"--file", filepath.Join(checkout(repository, operation), "helmfile.yaml"), "sync", "--concurrency", "0", "--skip-deps",
			}}}
		}
	}
	return b.compare(contest{
		rival: "helmfile", operations: repositoryOperations, turns: repositoryOperations,
		warmUp: b.path("warm"), app: b.path("app"), ours: ours, theirs: theirs,
	})
}

// manyApps applies 10 apps of podinfo's chart to three clusters, and then 100 others.
func (s *scaler) manyApps() {
	chart, err := podinfo("--apps")
	if s.err = cmp.Or(s.err, err); s.err != nil || chart == "" {
		return
	}
	fleet, err := s.servers(clustersPerTool)
	if s.err = err; err != nil {
		return
	}
	defer fleet.Stop()
	var contexts []testfleet.Context
	for _, cluster := range fleet.Clusters {
		contexts = append(contexts, testfleet.Context{Name: cluster.Name, Config: cluster.Config})
	}
	s.err = testfleet.WriteKubeconfig(s.kubeconfig, contexts...)
	for _, count := range []int{10, 100} {
		name := fmt.Sprint("of", count)
		s.err = cmp.Or(s.err, s.writeRepository(name, chart, count))
		for _, operation := range repositoryOperations {
			s.fed(fmt.Sprintf("%s, %d apps", operation, count), applyApps(s.path(name), operation)...)
		}
	}
}
