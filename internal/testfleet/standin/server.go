// Package standin is an in-memory stand-in for an API server, for tests that may need only Go.
//
// It merges with Kubernetes' own field manager. It has no admission, rights or pods,
// and next to no defaults or validation, so a test of those needs the real servers of testfleet.
package standin

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Server is one cluster. It is safe for concurrent use.
type Server struct {
	// URL is the server's address on loopback.
	URL string

	t testing.TB

	mu      sync.Mutex
	objects map[Key]Object
	// changes holds every change so far. Its length is the current resourceVersion.
	changes []change
	// changed is closed and replaced at each change, to wake the watches.
	changed     chan struct{}
	requests    []Request
	interceptor func(Request) error
}

// Start starts a server that has the namespaces default and kube-system, and stops it when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, objects: map[Key]Object{}, changed: make(chan struct{})}
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem} {
		s.Create(Key{Resource: "namespaces", Name: name}, &corev1.Namespace{})
	}
	listener := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL = listener.URL
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	version, key := parsePath(r.URL.Path)
	query := r.URL.Query()
	body, dryRun, err := readBody(r)
	if err != nil {
		refuse(w, err)
		return
	}
	if r.Method == http.MethodPost {
		key.Name = nameIn(body)
	}
	err = s.admit(Request{Key: key, Method: r.Method, DryRun: dryRun, Query: query, Header: r.Header})
	if err != nil {
		refuse(w, err)
		return
	}
	served, known := kinds[key.Resource]
	switch {
	case wantsAggregated(r):
		discoverAll(w, r.URL.Path == "/api")
	case key.Resource == "":
		discover(w, r.URL.Path)
	case !known || served.GroupVersion() != version:
		refuse(w, errNoSuchPath)
	case query.Get("watch") == "true":
		s.watch(w, r, key)
	case r.Method == http.MethodGet && key.Name == "":
		s.list(w, r, key)
	case r.Method == http.MethodGet:
		s.get(w, r, key)
	default:
		options := writeOptions{manager: query.Get("fieldManager"), force: query.Get("force") == "true", dryRun: dryRun}
		s.write(w, r, key, body, options)
	}
}

// parsePath gives an empty key for a path that names no resource.
func parsePath(path string) (version schema.GroupVersion, key Key) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case len(parts) > 2 && parts[0] == "api":
		version.Version = parts[1]
		parts = parts[2:]
	case len(parts) > 3 && parts[0] == "apis":
		version = schema.GroupVersion{Group: parts[1], Version: parts[2]}
		parts = parts[3:]
	default:
		return version, key
	}
	if len(parts) > 2 && parts[0] == "namespaces" {
		key.Namespace = parts[1]
		parts = parts[2:]
	}
	key.Resource = parts[0]
	key.Name = strings.Join(parts[1:], "/")
	return version, key
}

var errNoSuchPath = apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)

func answer[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}

func refuse(w http.ResponseWriter, err error) {
	refusal, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus {
		refusal = apierrors.NewBadRequest(err.Error())
	}
	status := refusal.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	answer(w, int(status.Code), status)
}
