package testfleet

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- {level: None, users: [` + controllerUser + `, "system:apiserver"]}
- {level: Metadata}
`

// answerTimeout bounds the wait for the log entry that has a request's code.
const answerTimeout = 5 * time.Second

// Request is one request as the API server saw it.
type Request struct {
	// Verb is Kubernetes' own: get, list, watch, create, update, patch, delete
	// or deletecollection. A server-side apply is a patch.
	Verb string
	// URI is the path and the query.
	URI string
	// Resource is the plural, such as "deployments". It is empty for discovery.
	Resource, Subresource string
	Namespace, Name       string
	// DryRun is read from the query. The log has no bodies, where client-go
	// puts the options of a delete.
	DryRun bool
	// Code is the HTTP status, or 0 if the server has not answered.
	Code int
}

// IsWrite reports whether the request asks for a change, as a dry run or not.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// Requests returns all that a user has sent so far, in order of arrival. A
// request made with impersonation counts for the user who logged in.
func (c *Cluster) Requests(user string) ([]Request, error) {
	// Arrival is logged before a request is handled, so none that was answered can
	// be missing. Its code is logged a moment after the client has the answer.
	deadline := time.Now().Add(answerTimeout)
	requests, err := c.audit.read(user)
	count := len(requests)
	unanswered := func(request Request) bool { return request.Code == 0 }
	for err == nil && slices.ContainsFunc(requests[:count], unanswered) && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
		requests, err = c.audit.read(user)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the audit log of cluster %q: %w", c.Name, err)
	}
	return requests[:count], nil
}

// auditLog follows the server's log, and parses each line once.
type auditLog struct {
	path string

	mutex    sync.Mutex
	offset   int64
	requests map[string][]Request // by user
	position map[string]int       // in the user's requests, by audit ID
}

type auditEvent struct {
	AuditID, Verb, RequestURI string

	User           struct{ Username string }
	ObjectRef      struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
}

func (l *auditLog) read(user string) ([]Request, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	file, err := os.Open(l.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(file)
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) { // a half-written line is left for the next read
			return slices.Clone(l.requests[user]), nil
		}
		if err == nil {
			err = l.add(line)
		}
		if err != nil {
			return nil, err
		}
		l.offset += int64(len(line))
	}
}

// add records an event. A request has several, and the last says the most.
func (l *auditLog) add(line []byte) error {
	var event auditEvent
	if err := json.Unmarshal(line, &event); err != nil {
		return err
	}
	uri, err := url.ParseRequestURI(event.RequestURI)
	if err != nil {
		return err
	}
	request := Request{
		Verb:        event.Verb,
		URI:         event.RequestURI,
		Resource:    event.ObjectRef.Resource,
		Subresource: event.ObjectRef.Subresource,
		Namespace:   event.ObjectRef.Namespace,
		Name:        event.ObjectRef.Name,
		DryRun:      uri.Query().Has("dryRun"),
		Code:        event.ResponseStatus.Code,
	}
	user := event.User.Username
	if position, seen := l.position[event.AuditID]; seen {
		l.requests[user][position] = request
		return nil
	}
	l.position[event.AuditID] = len(l.requests[user])
	l.requests[user] = append(l.requests[user], request)
	return nil
}
