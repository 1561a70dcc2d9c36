// Package testfleet runs real Kubernetes control planes on loopback, for tests,
// the demo and benchmarks. It is not linked into the plugin.
//
// The clusters share one etcd. Each has a kube-apiserver, a controller manager,
// a scheduler, and kwok in place of a kubelet: pods become Ready whatever their
// image, as long as their requests fit a node.
package testfleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const loopback = "127.0.0.1"

// Options says which fleet to start.
type Options struct {
	// Dir receives data, logs and the kubeconfig. It is created if need be, must
	// not hold another fleet's files, and is the caller's to remove.
	Dir string
	// Names are the clusters.
	Names []string
	// ServerOnly leaves out everything but the API servers: no node, no pods
	// and no garbage collection, and a Namespace never finishes terminating.
	ServerOnly bool
}

// Fleet is a set of running clusters. They die with this process.
type Fleet struct {
	// Kubeconfig is the path of a file with an administrator's context for each
	// cluster, under its name. The first is the current one.
	Kubeconfig string
	// Clusters are in the order of [Options.Names].
	Clusters []*Cluster

	dir         string
	etcd        *process
	etcdURL     string
	certificate []byte
	ports       ports
}

// Start returns once every cluster is ready. The context bounds only that wait.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	if options.Dir == "" || len(options.Names) == 0 {
		return nil, errors.New("a fleet needs a folder and at least one name")
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	fleet := &Fleet{dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	if err := fleet.start(ctx, options); err != nil {
		fleet.Stop()
		return nil, err
	}
	return fleet, nil
}

// Stop kills every process of the fleet, frozen ones too, and waits for them.
func (f *Fleet) Stop() {
	for _, cluster := range f.Clusters {
		cluster.stop()
	}
	f.etcd.kill()
	f.ports.release()
}

func (f *Fleet) start(ctx context.Context, options Options) error {
	if err := f.writeSharedFiles(); err != nil {
		return err
	}
	if err := f.startEtcd(ctx); err != nil {
		return err
	}
	var contexts []Context
	for index, name := range options.Names {
		cluster, err := f.newCluster(index, name, options.ServerOnly)
		if err != nil {
			return err
		}
		f.Clusters = append(f.Clusters, cluster)
		contexts = append(contexts, Context{Name: name, Config: cluster.Config})
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, cluster := range f.Clusters {
		group.Go(func() error {
			if err := cluster.start(ctx); err != nil {
				return fmt.Errorf("starting cluster %q: %w", cluster.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return WriteKubeconfig(f.Kubeconfig, contexts...)
}

func (f *Fleet) path(name string) string { return filepath.Join(f.dir, name) }

func (f *Fleet) writeSharedFiles() error {
	certificate, key, err := certutil.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return err
	}
	f.certificate = certificate
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	return writeFiles(f.dir, map[string][]byte{
		"serving.crt":         certificate,
		"serving.key":         key,
		"service-account.key": signingKey,
		"audit-policy.yaml":   []byte(auditPolicy),
		"stages.yaml":         []byte(stages),
	})
}

func (f *Fleet) startEtcd(ctx context.Context) error {
	clientPort, err := f.ports.reserve()
	if err != nil {
		return err
	}
	peerPort, err := f.ports.reserve()
	if err != nil {
		return err
	}
	f.etcdURL = "http://" + loopback + ":" + clientPort
	peerURL := "http://" + loopback + ":" + peerPort
	f.etcd, err = startProcess(f.dir, "etcd",
		"--data-dir="+f.path("etcd"),
		"--listen-client-urls="+f.etcdURL,
		"--advertise-client-urls="+f.etcdURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
	)
	if err != nil {
		return err
	}
	return f.etcd.waitUntil(ctx, answersOK(http.DefaultClient, f.etcdURL+"/health"))
}

func writeFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
