// Package live reads the objects of a federation from one cluster, with a
// number of requests that grows with kinds and namespaces, not with objects.
package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// Options say how to look.
type Options struct {
	// Label is the key of a label that most of the objects are expected to have.
	Label string
	// Brief lets labelled CRDs, whose bodies can be megabytes, come without them.
	Brief bool
}

// Read looks for objects. It returns an item for each, in their order.
func Read(ctx context.Context, client *cluster.Client, objects []*manifest.Object, options Options) []*snapshot.Item {
	type key struct {
		kind      schema.GroupVersionKind
		namespace string
	}
	items := make([]*snapshot.Item, len(objects))
	groups := map[key][]*snapshot.Item{}
	for i, object := range objects {
		items[i] = &snapshot.Item{Wanted: object}
		at := key{object.GroupVersionKind(), object.GetNamespace()}
		groups[at] = append(groups[at], items[i])
	}
	reader := reader{client: client, Options: options}
	parallel.Together(slices.Collect(maps.Values(groups)), func(group []*snapshot.Item) { reader.group(ctx, group) })
	return items
}

type reader struct {
	Options
	client *cluster.Client
}

// group reads items of one kind and namespace.
func (r reader) group(ctx context.Context, items []*snapshot.Item) {
	kind := items[0].Wanted.GroupVersionKind()
	resource, err := r.client.Resource(ctx, kind)
	if err == nil {
		err = r.collection(ctx, resource, items)
	}
	if errors.Is(err, cluster.ErrNotServed) {
		// The objects may well exist, under another version of their kind.
		if resource, err = r.client.AnyVersion(ctx, kind.GroupKind()); err == nil {
			err = r.collection(ctx, resource, items)
		} else if errors.Is(err, cluster.ErrNotServed) {
			err = nil
		}
	}
	for _, item := range items {
		item.Resource = resource
		if err != nil {
			item.Live, item.Err = nil, err
		}
		if resource.Plural != "" && !resource.Namespaced {
			item.Wanted = item.Wanted.InNamespace("")
		}
		// Without a namespace, a list may have found a namesake in any of them.
		if resource.Namespaced && item.Wanted.Declared.Scope == manifest.ClusterScope {
			item.Live, item.Err = nil, fmt.Errorf("%s is namespaced on this cluster; correct its scope in the Federation's spec.kinds", kind.GroupKind())
		}
	}
}

const (
	// fewToGet is how many objects are cheaper to get one by one than to list.
	fewToGet = 2
	// manyToGet is how many are cheaper to page through a large collection for.
	manyToGet = 100
	// bystanders is how many unrelated objects a list without a label may bring.
	bystanders = 50
)

func (r reader) collection(ctx context.Context, resource manifest.Resource, items []*snapshot.Item) error {
	objects := r.client.In(resource, items[0].Wanted.GetNamespace())
	missing := items
	// list reports whether the list was whole, so that what it lacks is not there.
	list := func(options cluster.ListOptions) (bool, error) {
		found, err := objects.List(ctx, options)
		missing = match(missing, found.Items, options.MetadataOnly)
		return err == nil && !found.Truncated, err
	}
	var whole bool
	var err error
	if brief := r.Brief && resource.GroupKind() == manifest.CRD; r.Label != "" && (len(missing) > 1 || brief) {
		_, err = list(cluster.ListOptions{Labels: r.Label, MetadataOnly: brief})
	}
	if err == nil && len(missing) > listThreshold(resource) {
		if whole, err = list(cluster.ListOptions{Limit: 2*len(items) + bystanders}); err == nil && !whole && len(missing) > manyToGet {
			whole, err = list(cluster.ListOptions{})
		}
	}
	// A user who may not list may still get.
	if whole || err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	parallel.Together(missing, func(item *snapshot.Item) { item.Live, item.Err = objects.Get(ctx, item.Wanted.GetName()) })
	if len(missing) > 0 && errors.Is(missing[0].Err, cluster.ErrNotServed) {
		err = missing[0].Err
		for _, item := range missing {
			item.Err = nil
		}
		return err
	}
	return nil
}

// listThreshold keeps other people's Secrets, and their huge CRDs, off the wire.
func listThreshold(resource manifest.Resource) int {
	if kind := resource.GroupKind(); kind == manifest.Secret || kind == manifest.CRD {
		return manyToGet
	}
	return fewToGet
}

// match gives items their live objects, and returns those that have none.
func match(items []*snapshot.Item, found []*unstructured.Unstructured, partial bool) (missing []*snapshot.Item) {
	byName := make(map[string]*unstructured.Unstructured, len(found))
	for _, object := range found {
		byName[object.GetName()] = object
	}
	for _, item := range items {
		if item.Live = byName[item.Wanted.GetName()]; item.Live == nil {
			missing = append(missing, item)
		}
		item.Partial = partial && item.Live != nil
	}
	return missing
}
