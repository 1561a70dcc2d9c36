package testfleet_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

func TestProxyFailsSingleRequests(t *testing.T) {
	cluster := sharedCluster(t)
	proxy, err := testfleet.NewProxy(cluster.NewAdmin().Config, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case path.Base(r.URL.Path) == "failed":
			w.WriteHeader(http.StatusServiceUnavailable)
		case path.Base(r.URL.Path) == "hung":
			<-r.Context().Done()
		case r.Method == http.MethodPost:
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			next.ServeHTTP(w, r)
		}
	})
	check(t, err)
	defer proxy.Close()
	ctx := t.Context()
	configMaps := clientFor(t, proxy.Config).CoreV1().ConfigMaps("default")

	changes, err := configMaps.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=cut", ResourceVersion: "0"})
	check(t, err)
	defer changes.Stop()
	if _, err := configMaps.Get(ctx, "failed", metav1.GetOptions{}); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("failed: got %v, want 503", err)
	}
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	if _, err := configMaps.Get(brief, "hung", metav1.GetOptions{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("hung: got %v, want a timeout", err)
	}
	if _, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "cut"}}, metav1.CreateOptions{}); err == nil {
		t.Error("cut: got an answer")
	}
	if event := <-changes.ResultChan(); event.Type != watch.Added {
		t.Errorf("the watch saw %v, want the write whose answer was cut", event)
	}
	if got := proxy.Connections(); got != 1 {
		t.Errorf("got %d connections, want 1", got)
	}
}
