package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// request is one call to the API. It goes straight to client-go's transport,
// because rest.Request logs bodies, and so Secrets, at high verbosity.
type request struct {
	method      string
	path        []string
	query       url.Values
	accept      string
	contentType string
	body        []byte
}

// do sends a request, retrying within one timeout, and returns the answer's body.
func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := c.untilLost(ctx)
	defer cancel()
	ctx, leave, err := c.admit(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()

	var body []byte
	err = c.retry(ctx, func(ctx context.Context, token string) error {
		response, err := c.send(ctx, r, token)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, err = io.ReadAll(response.Body)
		return err
	})
	return body, err
}

// untilLost ends a context when the cluster is lost.
func (c *Client) untilLost(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.lost, func() { cancel(c.Lost()) })
	return ctx, func() { stop(); cancel(nil) }
}

type urgent struct{}

// Urgent lets the requests of a context pass the queue. On a server that hundreds
// of clusters share, a lock would lapse before its renewal had its turn.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgent{}, true) }

// admit waits for a request's turn. Until a connection is open one request goes
// alone, or each would dial its own; the rest follow without waiting for its answer.
func (c *Client) admit(ctx context.Context) (_ context.Context, leave func(), _ error) {
	if !c.connected.Load() {
		if err := c.dialing.acquire(ctx); err != nil {
			return nil, nil, err
		}
		release := sync.OnceFunc(c.dialing.release)
		if err := c.Lost(); err != nil {
			release()
			return nil, nil, err
		}
		if !c.connected.Load() {
			opened := func(httptrace.GotConnInfo) { c.connected.Store(true); release() }
			return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: opened}), release, nil
		}
		release()
	}
	if ctx.Value(urgent{}) != nil {
		return ctx, func() {}, nil
	}
	if err := c.slots.acquire(ctx); err != nil {
		return nil, nil, err
	}
	leaveServer, err := c.throttle.enter(ctx, c.timeout)
	if err != nil {
		c.slots.release()
		return nil, nil, err
	}
	return ctx, func() { leaveServer(); c.slots.release() }, nil
}

// send makes one attempt. An answer other than success is a *StatusError.
func (c *Client) send(ctx context.Context, r request, token string) (*http.Response, error) {
	address := *c.base
	address.Path = strings.TrimRight(address.Path, "/") + "/" + strings.Join(r.path, "/")
	address.RawPath, address.RawQuery = "", r.query.Encode()
	call, err := http.NewRequestWithContext(ctx, r.method, address.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	call.Header.Set("Accept", "application/json")
	for name, value := range map[string]string{"Accept": r.accept, "Content-Type": r.contentType} {
		if value != "" {
			call.Header.Set(name, value)
		}
	}
	if token != "" {
		call.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.http.Do(call)
	if err != nil {
		var wrapped *url.Error
		if errors.As(err, &wrapped) {
			// Without the URL, every request to a cluster fails in the same words.
			err = wrapped.Err
		}
		return nil, err
	}
	c.noteAnswer(response.Header)
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, refusal(r.method, response)
}

func (c *Client) noteAnswer(header http.Header) {
	c.throttle.noteAnswer()
	c.lastAnswer.Store(time.Now().UnixNano())
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		c.clockOffset.Store(int64(time.Until(date)))
	}
	warnings, _ := utilnet.ParseWarningHeaders(header.Values("Warning"))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, warning := range warnings {
		c.warnings.Insert(warning.Text)
	}
}

func refusal(method string, response *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, 4<<20))
	if err != nil {
		return err
	}
	retryAfter, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Kind == "Status" && status.Code != 0 {
		if retryAfter > 0 {
			status.Details = cmp.Or(status.Details, &metav1.StatusDetails{})
			status.Details.RetryAfterSeconds = int32(retryAfter)
		}
		return &apierrors.StatusError{ErrStatus: status}
	}
	text := fmt.Sprintf("%.200s", bytes.TrimSpace(body))
	return apierrors.NewGenericServerResponse(response.StatusCode, method, schema.GroupResource{}, "", text, int(retryAfter), true)
}
