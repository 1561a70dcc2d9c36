package check

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
)

func TestThePasswordIsSentAndNeverShown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"status": "error", "errorType": "bad_data", "error": "no %s with %s"}`, user, password)
	}))
	defer server.Close()
	query := &fleet.Query{Address: strings.Replace(server.URL, "//", "//ci:hunter%2F2@", 1), Query: "up"}
	got := Run(t.Context(), fleet.Check{Prometheus: query, Timeout: time.Minute}, Subject{})
	if want := "bad_data: no ci with ***; asked " + server.URL + " for up"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommands(t *testing.T) {
	run := func(timeout time.Duration, args ...string) string {
		return Run(t.Context(), fleet.Check{Command: &fleet.Command{Args: args}, Timeout: timeout}, Subject{Revision: "abc", Kubeconfig: "mine"})
	}
	for want, got := range map[string]string{
		"":                            run(time.Minute, "true"),
		"sleep: timed out after 50ms": run(50*time.Millisecond, "sleep", "60"),
		"sh: exit status 1\nabc mine": run(time.Minute, "sh", "-c", "echo $KUBECTL_FED_REVISION $KUBECONFIG; exit 1"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := run(time.Minute, "sh", "-c", "seq 100000; exit 1"); len(got) > 2*keptOutput || !strings.HasSuffix(got, "100000") {
		t.Errorf("a long output gave %d bytes, or not its end", len(got))
	}
}
