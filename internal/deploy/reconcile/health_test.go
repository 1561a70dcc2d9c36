package reconcile

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
)

func TestHealthFailsOnlyWhileSomethingIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h health
		want := func(when string, code int) {
			t.Helper()
			answer := httptest.NewRecorder()
			if h.ServeHTTP(answer, nil); answer.Code != code {
				t.Errorf("%s: got %d, want %d", when, answer.Code, code)
			}
		}
		time.Sleep(time.Hour)
		want("on standby", http.StatusOK)
		done := h.watch("a repair")
		h.pulse()
		want("at work", http.StatusOK)
		time.Sleep(2 * stuckQueue)
		want("without a pulse", http.StatusServiceUnavailable)
		time.Sleep(stuckWork)
		h.pulse()
		want("with work that hangs", http.StatusServiceUnavailable)
		done()
		want("once that has ended", http.StatusOK)
	})
}

func TestTimeWhileMostClustersWereDownDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := func() *contact { return &contact{suspected: time.Now(), down: cluster.ErrUnreachable} }
		s := &reachability{clusters: map[string]*contact{"a": down(), "b": down(), "c": down()}}
		time.Sleep(time.Minute)
		s.noteIfMostAreDown()
		s.clusters["a"], s.clusters["b"] = &contact{}, &contact{}
		time.Sleep(time.Second)
		if lost := s.lostFor("c"); lost != time.Second {
			t.Errorf("c counts as lost for %s, want 1s", lost)
		}
	})
}
