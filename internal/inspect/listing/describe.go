package listing

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubectl/pkg/describe"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// describe adds kubectl's description of each object.
func (l *lister) describe(ctx context.Context, resource manifest.Resource, name string) (count int, _ error) {
	objects, err := l.find(ctx, resource, name)
	if err != nil {
		return 0, err
	}
	for _, object := range objects {
		text, err := l.description(ctx, resource, object)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return count, fmt.Errorf("%s/%s: %w", typeOf(resource), object.GetName(), err)
		}
		l.result.Descriptions = append(l.result.Descriptions, report.Description{Name: typeOf(resource) + "/" + object.GetName(), Text: text})
		count++
	}
	return count, nil
}

// find gets a named object, since a role may grant it by name alone.
func (l *lister) find(ctx context.Context, resource manifest.Resource, name string) ([]*unstructured.Unstructured, error) {
	if name == "" || l.AllNamespaces {
		list, err := l.in(resource).List(ctx, l.options(name))
		return list.Items, err
	}
	object, err := l.in(resource).Get(ctx, name)
	if err != nil || object == nil {
		return nil, err
	}
	return []*unstructured.Unstructured{object}, nil
}

func (l *lister) description(ctx context.Context, resource manifest.Resource, object *unstructured.Unstructured) (string, error) {
	if resource.GroupKind() == manifest.Secret {
		return describeSecret(object)
	}
	var mu sync.Mutex
	var failures []error
	config := l.target.Client.Lend(ctx, func(err error) {
		mu.Lock()
		defer mu.Unlock()
		failures = append(failures, err)
	})
	describer, known := describe.DescriberFor(resource.GroupKind(), config)
	if !known {
		mapping := &meta.RESTMapping{Resource: resource.GroupVersion().WithResource(resource.Plural), GroupVersionKind: resource.GroupVersionKind}
		if describer, known = describe.GenericDescriberFor(mapping, config); !known {
			return "", fmt.Errorf("kubectl cannot describe %s", resource.Kind)
		}
	}
	text, err := describer.Describe(object.GetNamespace(), object.GetName(), describe.DescriberSettings{ShowEvents: l.Events, ChunkSize: 500})
	if err != nil && len(failures) > 0 {
		err = failures[len(failures)-1]
	}
	// Describers go on without the events and the related objects that they cannot read.
	for _, failure := range slices.DeleteFunc(failures, apierrors.IsNotFound) {
		warning := "the description is incomplete: " + failure.Error()
		if err == nil && !slices.Contains(l.result.Warnings, warning) {
			l.result.Warnings = append(l.result.Warnings, warning)
		}
	}
	return text, cmp.Or(context.Cause(ctx), err)
}

// describeSecret takes out the values that kubectl would print: a service
// account's token, and the copies that some tools keep in annotations.
func describeSecret(object *unstructured.Unstructured) (string, error) {
	var secret corev1.Secret
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret) != nil {
		return "", errors.New("the server's answer is not a Secret")
	}
	for _, value := range secret.Data {
		text := strings.TrimSpace(string(value))
		quoted, _ := json.Marshal(text) // A string always encodes.
		forms := []string{text, string(quoted[1 : len(quoted)-1]), base64.StdEncoding.EncodeToString(value)}
		for key, annotation := range secret.Annotations {
			if text != "" && slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(annotation, form) }) {
				secret.Annotations[key] = "(hidden: it holds a value)"
			}
		}
	}
	if token, has := secret.Data[corev1.ServiceAccountTokenKey]; has && secret.Type == corev1.SecretTypeServiceAccountToken {
		secret.Data[corev1.ServiceAccountTokenKey] = fmt.Appendf(nil, "%d bytes", len(token))
	}
	return describe.DefaultObjectDescriber.DescribeObject(&secret)
}
