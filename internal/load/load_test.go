package load

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

func TestTheContextEndsTheWaitForAChart(t *testing.T) {
	t.Setenv("HELM_CACHE_HOME", t.TempDir())
	t.Setenv("HELM_CONFIG_HOME", t.TempDir())
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	stopped, returned := errors.New("stopped"), make(chan struct{})
	var answered atomic.Bool
	repository := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		cancel(stopped)
		select {
		case <-returned:
		case <-time.After(10 * time.Second):
			answered.Store(true)
		}
	}))
	defer repository.Close()
	defer close(returned)
	files := "{apiVersion: " + spec.APIVersion + ", kind: Federation, metadata: {name: f}, spec: {sources: [{helm: {chart: c, repo: '" + repository.URL + "'}}]}}"
	_, _, err := Fleet(ctx, Request{Paths: []string{"-"}, Stdin: strings.NewReader(files), Contexts: []render.Context{{Name: "us"}}})
	if !errors.Is(err, stopped) {
		t.Errorf("got %v", err)
	}
	if answered.Load() {
		t.Error("it waited for the repository's answer")
	}
}
