package testfleet_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

func TestMissingToolSaysHowToGetIt(t *testing.T) {
	t.Setenv("FED_TEST_BIN", t.TempDir())
	_, err := testfleet.Start(t.Context(), testfleet.Options{Dir: t.TempDir(), Names: []string{"a"}})
	if err == nil || !strings.Contains(err.Error(), "etcd") || !strings.Contains(err.Error(), "make tools") {
		t.Fatalf("got %v, want an error that names etcd and make tools", err)
	}
}

func TestClustersAreSeparateAndFailAlone(t *testing.T) {
	needServers(t)
	ctx := t.Context()
	fleet, err := testfleet.Start(ctx, testfleet.Options{Dir: t.TempDir(), Names: []string{"a", "arn:b/1"}, ServerOnly: true})
	check(t, err)
	t.Cleanup(fleet.Stop)
	a, b := fleet.Clusters[0], fleet.Clusters[1]
	get := func(ctx context.Context, config *rest.Config) error {
		_, err := clientFor(t, config).CoreV1().ConfigMaps("default").Get(ctx, "only-in-b", metav1.GetOptions{})
		return err
	}

	file, err := clientcmd.LoadFromFile(fleet.Kubeconfig)
	check(t, err)
	fromFile, err := clientcmd.NewNonInteractiveClientConfig(*file, b.Name, nil, nil).ClientConfig()
	check(t, err)
	_, err = clientFor(t, fromFile).CoreV1().ConfigMaps("default").Create(ctx,
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "only-in-b"}}, metav1.CreateOptions{})
	check(t, err)

	crossed := rest.CopyConfig(b.Config)
	crossed.BearerToken = a.Config.BearerToken
	if err := get(ctx, crossed); !apierrors.IsUnauthorized(err) {
		t.Errorf("with another cluster's token: got %v, want Unauthorized", err)
	}

	check(t, b.Freeze())
	if err := get(ctx, a.Config); !apierrors.IsNotFound(err) {
		t.Errorf("on the other cluster: got %v, want NotFound", err)
	}
	brief, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if err := get(brief, b.Config); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("frozen: got %v, want a timeout", err)
	}
	check(t, b.Thaw())
	check(t, get(ctx, b.Config))

	if b.StartServer() == nil {
		t.Error("a running server was started again")
	}
	b.StopServer()
	if !refuses(b.Config.Host) {
		t.Error("a stopped server takes connections")
	}
	check(t, b.StartServer())
	check(t, get(ctx, b.Config))
}

const orphanDirVariable = "TESTFLEET_ORPHAN_DIR"

// startFleetAndHang is the process that TestServersDieWithTheirParent kills.
func startFleetAndHang(dir string) error {
	fleet, err := testfleet.Start(context.Background(), testfleet.Options{Dir: dir, Names: []string{"a"}, ServerOnly: true})
	if err != nil {
		return err
	}
	defer fleet.Stop()
	fmt.Println(fleet.Clusters[0].Config.Host)
	_, err = io.ReadAll(os.Stdin)
	return err
}

func TestServersDieWithTheirParent(t *testing.T) {
	needServers(t)
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), orphanDirVariable+"="+t.TempDir())
	parent.Stderr = os.Stderr
	_, err := parent.StdinPipe()
	check(t, err)
	output, err := parent.StdoutPipe()
	check(t, err)
	check(t, parent.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	check(t, err)
	host := strings.TrimSpace(line)
	if refuses(host) {
		t.Fatal("the server is not running")
	}
	check(t, parent.Process.Kill())
	_ = parent.Wait()
	eventually(t, "the server is gone", func() bool { return refuses(host) })
}

func refuses(host string) bool {
	connection, err := net.Dial("tcp", strings.TrimPrefix(host, "https://"))
	if err == nil {
		_ = connection.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
