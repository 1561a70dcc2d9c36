package standin

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Request is one request that a server has received. Its Key is empty for discovery.
type Request struct {
	Key
	Method string
	DryRun bool
	Query  url.Values
	Header http.Header
	// Order grows with each request to any server, so that it orders the requests to different ones.
	Order int64
}

// String keeps a failed test's list of requests short.
func (r Request) String() string { return r.Method + " " + path.Join(r.Resource, r.Namespace, r.Name) }

// Writes reports whether the request asks for a change that would be stored.
func (r Request) Writes() bool { return r.Method != http.MethodGet && !r.DryRun }

// Forbidden returns a refusal of the request that no client tries again.
func (r Request) Forbidden() error {
	return apierrors.NewForbidden(r.groupResource(), r.Name, errors.New("the test refuses it"))
}

var lastOrder atomic.Int64

// Requests returns the requests since ForgetRequests, oldest first, with those that were refused.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ForgetRequests empties the log of requests.
func (s *Server) ForgetRequests() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

// Intercept has a function see each request before it is served, in place of any earlier one. An error from it is the
// answer. The function may call the server's methods, and is called concurrently. Nil removes it.
func (s *Server) Intercept(interceptor func(Request) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptor = interceptor
}

func (s *Server) admit(request Request) error {
	s.mu.Lock()
	request.Order = lastOrder.Add(1)
	s.requests = append(s.requests, request)
	interceptor := s.interceptor
	s.mu.Unlock()
	if interceptor == nil {
		return nil
	}
	return interceptor(request)
}

// readBody also says whether the request is a dry run, since a deletion has that in its body.
func readBody(r *http.Request) (body []byte, dryRun bool, err error) {
	body, err = io.ReadAll(r.Body)
	var options metav1.DeleteOptions
	if err == nil && r.Method == http.MethodDelete {
		err = json.Unmarshal(body, &options)
	}
	return body, r.URL.Query().Has("dryRun") || len(options.DryRun) > 0, err
}

func nameIn(body []byte) string {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(body, &object) // The creation reports a body that cannot be read.
	return object.Name
}
