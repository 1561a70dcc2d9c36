//go:build unix

package main

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

const (
	idleApps     = 20
	idleTargetMB = 300
	// idleFor takes in one resync at the default --interval.
	idleFor = 70 * time.Second
)

// smallApp returns a Federation with a Deployment, a Service and a ConfigMap. Each version changes two of them.
func smallApp(name string, version int) string {
	workload := strings.NewReplacer(":1.0.0", fmt.Sprint(":1.0.", version), "  ports:\n  - {name: grpc", "  clusterIP: None\n  ports:\n  - {name: grpc")
	return fmt.Sprintf("{apiVersion: kubectl-fed.dev/v1alpha1, kind: Federation, metadata: {name: %s}}\n", name) +
		fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {version: \"%d\"}}\n", name, version) +
		workload.Replace(fmt.Sprintf(microservice, name, "default"))
}

// manyRevisions prints what a reconciler holds after each tenth of so many changes to its files.
func (b *bench) manyRevisions(count int) error {
	fleet, err := b.servers(3)
	if err != nil {
		return err
	}
	defer fleet.Stop()
	var contexts []testfleet.Context
	for i, server := range fleet.Clusters {
		contexts = append(contexts, testfleet.Context{Name: fmt.Sprint("site-", i), Config: server.Config})
	}
	publish := func(version int) error {
		return cmp.Or(b.write("next.yaml", smallApp("web", version)+fleetOf("site", len(contexts))), os.Rename(b.path("next.yaml"), b.path("fed.yaml")))
	}
	if err := cmp.Or(testfleet.WriteKubeconfig(b.path("kubeconfig"), contexts...), publish(1)); err != nil {
		return err
	}
	r, err := b.startReconciler("-f", b.path("fed.yaml"))
	if err != nil {
		return err
	}
	defer r.stop()
	fmt.Println("REVISIONS  ", usageColumns)
	for version := 1; version <= count; version++ {
		if err := r.await(version); err != nil {
			return err
		}
		if version%max(count/10, 1) == 0 {
			time.Sleep(time.Second) // The repairs that follow a release would count as held.
			held, err := r.usage()
			if err != nil {
				return err
			}
			fmt.Printf("%9d   %s\n", version, held)
		}
		if err := publish(version + 1); err != nil {
			return err
		}
	}
	return nil
}

// traffic counts requests on their way to the servers.
type traffic struct{ reads, leaseWrites, otherWrites atomic.Int64 }

func (t *traffic) count(w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch {
	case r.Method == http.MethodGet:
		t.reads.Add(1)
	case strings.HasPrefix(r.URL.Path, "/apis/coordination.k8s.io/"):
		t.leaseWrites.Add(1)
	default:
		t.otherWrites.Add(1)
	}
	next.ServeHTTP(w, r)
}

// idle lets a reconciler apply many apps to many clusters, and then watches it do nothing.
func (b *bench) idle() error {
	fleet, err := b.servers(3)
	if err != nil {
		return err
	}
	defer fleet.Stop()
	var sent traffic
	var contexts []testfleet.Context
	for i := range b.clusters {
		// With an address each, the clusters cannot share connections.
		proxy, err := testfleet.NewProxy(fleet.Clusters[i%len(fleet.Clusters)].Config, sent.count)
		if err != nil {
			return err
		}
		defer proxy.Close()
		contexts = append(contexts, testfleet.Context{Name: fmt.Sprint("site-", i), Config: proxy.Config})
	}
	err = testfleet.WriteKubeconfig(b.path("kubeconfig"), contexts...)
	for i := range idleApps {
		name := fmt.Sprint("app-", i)
		err = cmp.Or(err, b.write("apps/"+name+"/fed.yaml", smallApp(name, 1)+fleetOf("site", b.clusters)))
	}
	if err != nil {
		return err
	}
	began := time.Now()
	r, err := b.startReconciler("--apps", b.path("apps"), "--leader-elect", "--leader-elect-context", "site-0")
	if err != nil {
		return err
	}
	defer r.stop()
	if err := r.await(idleApps); err != nil {
		return err
	}
	fmt.Printf("%d apps reached %d clusters in %s, with %d writes\n",
		idleApps, b.clusters, time.Since(began).Round(time.Second), sent.otherWrites.Load())
	fmt.Printf("%d reads so far\n", sent.reads.Load())
	return watchIdle(r, &sent)
}

func watchIdle(r *reconciler, sent *traffic) error {
	const step = 10 * time.Second
	reads, leaseWrites, otherWrites := sent.reads.Load(), sent.leaseWrites.Load(), sent.otherWrites.Load()
	var peak float64
	fmt.Println("IDLE FOR  ", usageColumns, "  READS")
	for passed := step; passed <= idleFor; passed += step {
		time.Sleep(step)
		held, err := r.usage()
		if err != nil {
			return err
		}
		peak = max(peak, held.residentMB)
		fmt.Printf("%8s   %s   %5d\n", passed, held, sent.reads.Load()-reads)
	}
	otherWrites = sent.otherWrites.Load() - otherWrites
	fmt.Printf("%d reads, %d writes to the Lease, %d other writes\n", sent.reads.Load()-reads, sent.leaseWrites.Load()-leaseWrites, otherWrites)
	if peak >= idleTargetMB || otherWrites > 0 {
		return fmt.Errorf("it held %.0f MB and sent %d other writes; the target is under %d MB, and none", peak, otherWrites, idleTargetMB)
	}
	return nil
}
