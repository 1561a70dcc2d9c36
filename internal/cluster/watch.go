package cluster

import (
	"context"
	"errors"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	restwatch "k8s.io/client-go/rest/watch"
)

// Watch passes on the collection's changes after a resourceVersion, until handle
// returns false, the server ends the watch (nil) or something fails. With no
// resourceVersion it starts with an event for every object that exists. It makes
// one attempt, and its failure does not lose the cluster.
func (c Collection) Watch(
	ctx context.Context, options ListOptions, since string, handle func(watch.EventType, *unstructured.Unstructured) bool,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if options.MetadataOnly {
		c.api = c.api.accepting(metadataObject)
	}
	// The dynamic client's Watch would pass a broken connection off as a watch that the server ended.
	query := metav1.ListOptions{LabelSelector: options.Labels, FieldSelector: options.Fields, Watch: true, ResourceVersion: since}
	body, err := c.request(query).Stream(ctx)
	if err != nil {
		return plain(ctx, err)
	}
	events := restwatch.NewDecoder(streaming.NewDecoder(json.Framer.NewFrameReader(body), codec), codec)
	defer events.Close()
	for {
		event, object, err := events.Decode()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case event == watch.Error:
			return apierrors.FromObject(object)
		}
		object.GetObjectKind().SetGroupVersionKind(c.resource.GroupVersionKind)
		if !handle(event, object.(*unstructured.Unstructured)) {
			return nil
		}
	}
}
