//go:build unix

// Command bench measures the plugin on real API servers: against parallel
// kubectl and helmfile behind a delay, at scale, or as a reconciler.
// docs/performance.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

type bench struct {
	plugin, kubectl string
	app, scratch    string
	delay           time.Duration
	rounds          int
	// onlyManyApps leaves out the jobs that are about one app.
	onlyManyApps bool
	// bare compares with a bare client, in place of kubectl and helmfile.
	bare bool
	// leaks and idling each choose a measurement of the reconciler.
	leaks, idling       bool
	revisions, clusters int
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == launchVerb {
		os.Exit(launch(os.Args[2:]))
	}
	if len(os.Args) > 2 && os.Args[1] == bareVerb {
		exitOn(sendBare(os.Args[2]))
		return
	}
	var b bench
	flag.StringVar(&b.plugin, "plugin", "bin/kubectl-fed", "the path of the plugin to measure")
	flag.StringVar(&b.app, "app", "", "a folder of manifests; by default, 35 generated objects")
	flag.DurationVar(&b.delay, "delay", 50*time.Millisecond, "added to each round trip")
	flag.IntVar(&b.rounds, "rounds", 5, "sets of empty clusters to measure on")
	flag.BoolVar(&b.onlyManyApps, "many-apps", false, "measure only the jobs with --apps")
	flag.BoolVar(&b.bare, "bare", false, "compare only a first apply, with the same writes sent by a bare client")
	flag.BoolVar(&b.leaks, "leaks", false, "measure only what reconcile holds over many revisions")
	flag.IntVar(&b.revisions, "revisions", 1000, "how many revisions -leaks makes")
	flag.BoolVar(&b.idling, "idle", false, "measure only an idle reconcile, with 20 apps")
	flag.IntVar(&b.clusters, "clusters", 50, "how many clusters -idle has")
	scale := flag.Bool("scale", false, "measure large jobs, and not the comparisons")
	flag.Parse()
	exitOn(b.run(*scale))
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(scale bool) (err error) {
	if b.scratch, err = os.MkdirTemp("", "fed-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	// Some jobs run in another folder.
	if b.plugin, err = filepath.Abs(b.plugin); err != nil {
		return err
	}
	if b.kubectl, err = testfleet.Tool("kubectl"); err != nil {
		return err
	}
	if err := b.write("shop/app.yaml", shop()); err != nil {
		return err
	}
	if b.app == "" {
		b.app = b.path("shop")
	}
	switch {
	case b.leaks:
		return b.manyRevisions(b.revisions)
	case b.idling:
		return b.idle()
	case scale:
		return b.scale()
	case b.bare:
		match, err := b.againstBareClient()
		if err != nil {
			return err
		}
		return b.compare(match)
	}
	if !b.onlyManyApps {
		if err := b.compare(b.againstKubectl()); err != nil || b.app != b.path("shop") {
			return err
		}
	}
	return b.compareWithHelmfile()
}

func (b *bench) path(name string) string { return filepath.Join(b.scratch, name) }

func (b *bench) write(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(b.path(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(b.path(name), []byte(content), 0o600)
}

// servers starts API servers without controllers, which would compete for the processor.
func (b *bench) servers(count int) (*testfleet.Fleet, error) {
	dir, err := os.MkdirTemp(b.scratch, "fleet-")
	if err != nil {
		return nil, err
	}
	options := testfleet.Options{Dir: dir, ServerOnly: true}
	for i := range count {
		options.Names = append(options.Names, fmt.Sprint("c", i))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	return testfleet.Start(ctx, options)
}
