package fields

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// serverSet is what a manifest saved from a cluster still carries.
var serverSet = []manifest.Path{
	{"status"},
	{"metadata", "creationTimestamp"},
	{"metadata", "deletionGracePeriodSeconds"},
	{"metadata", "deletionTimestamp"},
	{"metadata", "generation"},
	{"metadata", "managedFields"},
	{"metadata", "resourceVersion"},
	{"metadata", "selfLink"},
	{"metadata", "uid"},
	manifest.PathOf("metadata", "annotations", corev1.LastAppliedConfigAnnotation),
}

// Body returns what to send for an object in a server-side apply: the object,
// less what is the server's to set. It shares the rest, and so must not be changed.
func Body(object *manifest.Object) (map[string]any, error) {
	body := manifest.WithoutPaths(object.Object, serverSet...)
	switch object.ID().GroupKind() {
	case manifest.Secret:
		body = maps.Clone(body)
		return body, foldStringData(body)
	case manifest.ClusterRole:
		// A controller fills these in; applying them would empty them for a moment.
		if body["aggregationRule"] != nil {
			body = manifest.PathOf("rules").Without(body)
		}
	}
	return body, nil
}

// foldStringData moves stringData into data. The server tracks owners by the
// field that was sent, so a key dropped from stringData would stay in the Secret.
func foldStringData(secret map[string]any) error {
	data := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		values, ok := secret[field].(map[string]any)
		if !ok && secret[field] != nil {
			return fmt.Errorf("%s must be a map of strings", field)
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text, ok := values[key].(string)
			if !ok && values[key] != nil {
				return fmt.Errorf("%s.%s must be a string; put its value in quotes", field, key)
			}
			raw := []byte(text)
			if field == "data" {
				var err error
				if raw, err = base64.StdEncoding.DecodeString(text); err != nil {
					return fmt.Errorf("data.%s is not base64; encode it, or move it to stringData", key)
				}
			}
			data[key] = base64.StdEncoding.EncodeToString(raw)
		}
		delete(secret, field)
	}
	if len(data) > 0 {
		secret["data"] = data
	}
	return nil
}
