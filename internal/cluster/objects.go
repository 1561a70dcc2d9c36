package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

const pageSize = 500

// Collection is the objects of one resource in one namespace.
type Collection struct {
	api       api
	resource  manifest.Resource
	namespace string
}

// In returns a resource's objects in a namespace, which a cluster-scoped resource ignores.
func (c *Client) In(resource manifest.Resource, namespace string) Collection {
	if !resource.Namespaced {
		namespace = ""
	}
	return Collection{api: c.api, resource: resource, namespace: namespace}
}

func (c Collection) objects() dynamic.ResourceInterface {
	return dynamic.New(c.api).Resource(c.resource.GroupVersion().WithResource(c.resource.Plural)).Namespace(c.namespace)
}

// request is for the reads that the dynamic client lacks.
func (c Collection) request(options metav1.ListOptions) *rest.Request {
	root := dynamic.LegacyAPIPathResolverFunc(c.resource.GroupVersionKind)
	return c.api.Get().AbsPath(root, c.resource.Group, c.resource.Version).Namespace(c.namespace).
		Resource(c.resource.Plural).VersionedParams(&options, metav1.ParameterCodec)
}

// ListOptions narrow a list.
type ListOptions struct {
	Labels, Fields string
	// MetadataOnly leaves out everything but the objects' metadata.
	MetadataOnly bool
	// WholeRows gives each row of a Table its whole object.
	WholeRows bool
	// Limit stops after one page of this size. Zero reads every page.
	Limit int
}

// List is the answer to a list.
type List struct {
	Items []*unstructured.Unstructured
	// Truncated is set if ListOptions.Limit left objects out.
	Truncated       bool
	ResourceVersion string
}

// List reads the collection.
func (c Collection) List(ctx context.Context, options ListOptions) (List, error) {
	if options.MetadataOnly {
		c.api = c.api.accepting(metadataList)
	}
	query := metav1.ListOptions{LabelSelector: options.Labels, FieldSelector: options.Fields, Limit: int64(cmp.Or(options.Limit, pageSize))}
	var list List
	for {
		page, err := c.objects().List(ctx, query)
		if apierrors.IsNotFound(err) {
			return List{}, NotServed(c.resource.GroupVersionKind)
		} else if err != nil {
			return List{}, plain(ctx, err)
		}
		for _, item := range page.Items {
			item.SetGroupVersionKind(c.resource.GroupVersionKind)
			list.Items = append(list.Items, &item)
		}
		query.Continue = page.GetContinue()
		list.ResourceVersion, list.Truncated = page.GetResourceVersion(), query.Continue != ""
		if !list.Truncated || options.Limit > 0 {
			return list, nil
		}
	}
}

// Get reads one object. It returns nil only if the server says that this very
// object does not exist.
func (c Collection) Get(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	object, err := c.objects().Get(ctx, name, metav1.GetOptions{})
	var refused *apierrors.StatusError
	if !apierrors.IsNotFound(err) || !errors.As(err, &refused) {
		return object, plain(ctx, err)
	}
	if details := refused.ErrStatus.Details; details == nil || details.Name == "" {
		return nil, NotServed(c.resource.GroupVersionKind)
	}
	return nil, nil
}

// WriteOptions say who writes, and whether for real.
type WriteOptions struct {
	Manager string
	DryRun  bool
	// Force takes conflicting fields in a server-side apply.
	Force bool
}

func (o WriteOptions) dryRun() []string {
	if o.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// Apply is a server-side apply. A null that the kind's schema refuses counts as absent, as it
// does in a create. Only the server knows which those are: elsewhere a null can be a value.
func (c Collection) Apply(ctx context.Context, name string, content map[string]any, options WriteOptions) (*unstructured.Unstructured, error) {
	applied, err := c.patch(ctx, name, types.ApplyYAMLPatchType, content, options)
	if rest, dropped := withoutRefusedNulls(content, err); dropped {
		return c.Apply(ctx, name, rest, options)
	}
	return applied, err
}

// Create makes an object that must not exist yet.
func (c Collection) Create(ctx context.Context, content map[string]any, options WriteOptions) (*unstructured.Unstructured, error) {
	object, err := c.objects().Create(ctx, &unstructured.Unstructured{Object: content},
		metav1.CreateOptions{FieldManager: options.Manager, DryRun: options.dryRun()})
	return object, plain(ctx, err)
}

// Patch sends a JSON merge patch. Put metadata.resourceVersion in it to get a
// conflict if the object has changed.
func (c Collection) Patch(ctx context.Context, name string, patch map[string]any, options WriteOptions) (*unstructured.Unstructured, error) {
	return c.patch(ctx, name, types.MergePatchType, patch, options)
}

// Finalize replaces the finalizers in a Namespace's spec.
func (c Collection) Finalize(ctx context.Context, name string, content map[string]any, options WriteOptions) (*unstructured.Unstructured, error) {
	namespace := &unstructured.Unstructured{Object: content}
	if namespace.GetName() != name {
		return nil, fmt.Errorf("cannot finalize %q with the content of %q", name, namespace.GetName())
	}
	object, err := c.objects().Update(ctx, namespace, metav1.UpdateOptions{FieldManager: options.Manager, DryRun: options.dryRun()}, "finalize")
	return object, plain(ctx, err)
}

// Delete deletes exactly the object that the preconditions describe, and what it
// owns. An object that is already gone is no error.
func (c Collection) Delete(ctx context.Context, name string, preconditions metav1.Preconditions, dryRun bool) error {
	err := c.objects().Delete(ctx, name, metav1.DeleteOptions{
		Preconditions:     &preconditions,
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		DryRun:            WriteOptions{DryRun: dryRun}.dryRun(),
	})
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return nil
	}
	return plain(ctx, err)
}

func (c Collection) patch(
	ctx context.Context, name string, kind types.PatchType, content map[string]any, options WriteOptions,
) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return nil, fmt.Errorf("cannot encode the object: %w", err)
	}
	query := metav1.PatchOptions{FieldManager: options.Manager, DryRun: options.dryRun()}
	// The server refuses a merge patch that has the option at all.
	if options.Force {
		query.Force = new(true)
	}
	object, err := c.objects().Patch(ctx, name, kind, escapedForYAML(body), query)
	return object, plain(ctx, err)
}

// escapedForYAML escapes the characters that JSON allows and YAML refuses or folds. The server reads an apply as YAML.
func escapedForYAML(text []byte) []byte {
	needsEscape := func(r rune) bool { return r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff }
	if !bytes.ContainsFunc(text, needsEscape) {
		return text
	}
	var escaped []byte
	for _, r := range string(text) {
		if needsEscape(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
