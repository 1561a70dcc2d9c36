package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
)

const metadataObject = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"

// Watch passes on the collection's changes after a resourceVersion, until handle
// returns false, the server ends the watch (nil) or something fails. With no
// resourceVersion it starts with an event for every object that exists. It makes
// one attempt, and its failure does not lose the cluster.
func (c Collection) Watch(ctx context.Context, options ListOptions, since string, handle func(watch.EventType, *unstructured.Unstructured) bool) error {
	if err := c.client.prepare(ctx); err != nil {
		return err
	}
	ctx, cancel := c.client.untilLost(ctx)
	defer cancel()
	token, err := c.client.token(ctx, "")
	if err != nil {
		return err
	}
	r := request{method: http.MethodGet, path: c.path(), query: options.query()}
	r.query.Set("watch", "true")
	r.query.Set("resourceVersion", since)
	if options.MetadataOnly {
		r.accept = metadataObject
	}
	response, err := c.client.open(ctx, cancel, r, token)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	for decoder := json.NewDecoder(response.Body); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		object := &unstructured.Unstructured{}
		if err := utiljson.Unmarshal(event.Object, &object.Object); err != nil {
			return errNotKubernetes
		}
		if event.Type == watch.Error {
			return apierrors.FromObject(object)
		}
		if object.SetGroupVersionKind(c.resource.GroupVersionKind); !handle(event.Type, object) {
			return nil
		}
	}
}

// open bounds the wait for a stream's headers, and takes a turn only until then.
func (c *Client) open(ctx context.Context, cancel func(), r request, token string) (*http.Response, error) {
	ctx, leave, err := c.admit(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	if c.timeout > 0 {
		defer time.AfterFunc(c.timeout, cancel).Stop()
	}
	return c.send(ctx, r, token)
}
