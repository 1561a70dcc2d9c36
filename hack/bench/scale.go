//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

// scaler runs large jobs, each at a size and at ten times that, and stops at the first error.
type scaler struct {
	*bench
	table      *tabwriter.Writer
	kubeconfig string
	err        error
}

func (s *scaler) fed(label string, args ...string) {
	if s.err != nil {
		return
	}
	var c cost
	fmt.Fprintln(os.Stderr, label)
	if c, s.err = measure(job{Kubeconfig: s.kubeconfig, Commands: [][]string{append([]string{s.plugin}, args...)}}); s.err == nil {
		s.row(label, c)
	}
}

func (s *scaler) row(label string, c cost) {
	fmt.Fprintf(s.table, "%s\t%.2f\t%.2f\t%d\n", label, c.Wall.Seconds(), c.CPU.Seconds(), c.megabytes())
}

func (s *scaler) file(name, content string) string {
	s.err = cmp.Or(s.err, s.write(name, content))
	return s.path(name)
}

func (b *bench) scale() error {
	s := &scaler{bench: b, table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0), kubeconfig: b.path("kubeconfig")}
	fmt.Fprintln(s.table, "JOB\tSECONDS\tCPU SECONDS\tPEAK MB")
	if !b.onlyManyApps {
		s.oneApp()
	}
	s.manyApps()
	return cmp.Or(s.table.Flush(), s.err)
}

func (s *scaler) oneApp() {
	s.fed("--help", "--help")
	for _, count := range []int{100, 1000} {
		s.fed(fmt.Sprintf("render, %d clusters", count), "render", "-R", "-f", s.app, "-f", s.file("fleet.yaml", fleetOf("render", count)))
	}
	s.substituted(1000)
	s.review(1000)
	s.chart()
	s.chartReview()
	s.encrypted()
	// Other apps have cluster-scoped objects, so their clusters cannot share a server.
	if s.app == s.path("shop") && s.err == nil {
		fleet, err := s.servers(3)
		if s.err = err; err != nil {
			return
		}
		defer fleet.Stop()
		s.manyObjects(fleet)
		s.manyClusters(fleet)
	}
}

// substituted renders the shop with the same result as fleetOf's Override, from a variable in each Deployment.
func (s *scaler) substituted(count int) {
	const labels = "  labels: {app: %[1]s}\nspec:\n  selector:\n"
	app := shop()
	for i := range 12 {
		written := fmt.Sprintf(labels, fmt.Sprint("service-", i))
		app = strings.Replace(app, written, strings.Replace(written, "}", `, cluster: "${cluster.name}"}`, 1), 1)
	}
	s.file("substituted.yaml", app)
	fleet := clustersOf("render", count) + ownKind +
		"Federation, metadata: {name: shop}, spec: {sources: [{path: substituted.yaml, substitute: true}]}}\n"
	s.fed(fmt.Sprintf("render with substitute, %d clusters", count), "render", "-f", s.file("fleet.yaml", fleet))
}

// review compares two fleets in which every Deployment differs, and differently on each cluster.
func (s *scaler) review(count int) {
	before := fleetOf("render", count)
	s.file("old/fleet.yaml", before)
	after := s.file("new/fleet.yaml", strings.Replace(before, "labels: {cluster:", "labels: {site:", 1))
	if s.err != nil {
		return
	}
	label := fmt.Sprintf("diff --base, %d clusters", count)
	fmt.Fprintln(os.Stderr, label)
	var c cost
	review := []string{s.plugin, "diff", "--base", s.path("old"), "-R", "-f", after, "-f", s.app}
	if c, s.err = measure(job{Accept: 1, Commands: [][]string{review}}); s.err == nil {
		s.row(label, c)
	}
}

func (s *scaler) manyClusters(fleet *testfleet.Fleet) {
	for _, count := range []int{100, 1000} {
		prefix := fmt.Sprint("of", count)
		var contexts []testfleet.Context
		for i := range count {
			contexts = append(contexts, testfleet.Context{Name: fmt.Sprint(prefix, "-", i), Config: fleet.Clusters[i%len(fleet.Clusters)].Config})
		}
		s.err = cmp.Or(s.err, testfleet.WriteKubeconfig(s.kubeconfig, contexts...))
		files := []string{"-f", s.app, "-f", s.file("fleet.yaml", fleetOf(prefix, count)), "--name", "bench"}
		s.fed(fmt.Sprintf("first apply, %d clusters", count), append([]string{"apply", "--create-namespace"}, files...)...)
		s.fed(fmt.Sprintf("unchanged apply, %d clusters", count), append([]string{"apply"}, files...)...)
		s.fed(fmt.Sprintf("status, %d clusters", count), append([]string{"status"}, files...)...)
	}
}

func (s *scaler) manyObjects(fleet *testfleet.Fleet) {
	s.err = cmp.Or(s.err, testfleet.WriteKubeconfig(s.kubeconfig, testfleet.Context{Name: "one", Config: fleet.Clusters[0].Config}))
	apply := func(label, name, file string) {
		s.fed(label, "apply", "--prune", "--contexts", "one", "--name", name, "-f", file)
	}
	few := s.file("few.yaml", configMaps("few", 35))
	apply("first apply, 35 objects", "few", few)
	apply("unchanged apply, 35 objects", "few", few)
	for _, count := range []int{1000, 10_000} {
		many := s.file("many.yaml", configMaps("many", count))
		apply(fmt.Sprintf("first apply, %d objects", count), "many", many)
		apply(fmt.Sprintf("unchanged apply, %d objects", count), "many", many)
		apply(fmt.Sprintf("unchanged apply, 35 objects beside those %d", count), "few", few)
		apply(fmt.Sprintf("prune, %d objects", count), "many", s.file("one.yaml", configMaps("last", 1)))
	}
}
