package testfleet_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

// shared is set once, before any test runs.
var shared *testfleet.Fleet

func TestMain(m *testing.M) {
	flag.Parse()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	if dir := os.Getenv(orphanDirVariable); dir != "" {
		return startFleetAndHang(dir)
	}
	if !testing.Short() {
		dir, err := os.MkdirTemp("", "testfleet")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		shared, err = testfleet.Start(context.Background(), testfleet.Options{Dir: dir, Names: []string{"shared"}})
		if err != nil {
			return err
		}
		defer shared.Stop()
	}
	m.Run()
	return nil
}

func needServers(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs real API servers")
	}
	t.Parallel()
}

func sharedCluster(t *testing.T) *testfleet.Cluster {
	t.Helper()
	needServers(t)
	return shared.Clusters[0]
}

func clientFor(t *testing.T, config *rest.Config) *kubernetes.Clientset {
	t.Helper()
	client, err := kubernetes.NewForConfig(config)
	check(t, err)
	return client
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, 2*time.Minute, true,
		func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}
