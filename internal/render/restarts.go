package render

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/placement"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// checksumAnnotation is what restartOnChange sets on a pod template.
const checksumAnnotation = spec.Group + "/config-checksum"

// podTemplatePath returns the way to an object's pod template. A Pod has none.
func podTemplatePath(object *manifest.Object) []string {
	if path := manifest.PodSpecPath(object.Object); len(path) > 1 {
		return path[:len(path)-1]
	}
	return nil
}

// addChecksums carries out restartOnChange, once every Override has had its say.
func (o *overrider) addChecksums(cluster *placement.Destination, plan *placement.Plan, current rendering) {
	asking := map[*placement.Template]*override{}
	for _, override := range o.byCluster[cluster] {
		if override.Spec.RestartOnChange {
			for template := range override.selection.On(cluster) {
				asking[template] = override
			}
		}
	}
	if len(asking) == 0 {
		return
	}
	settings := map[manifest.ID]*manifest.Object{}
	for template := range plan.On(cluster) {
		if id := template.IDOn(cluster); id.GroupKind() == manifest.ConfigMap || id.GroupKind() == manifest.Secret {
			settings[id] = current[template.Index].object
		}
	}

	type restart struct {
		by       *override
		checksum string
	}
	for template, override := range asking {
		before := current[template.Index]
		if before == nil {
			continue
		}
		path := podTemplatePath(before.object)
		checksum, seal := o.checksum(before.object, template.IDOn(cluster).Namespace, settings)
		if path == nil || checksum == "" {
			continue
		}
		current[template.Index] = before.step(restart{override, checksum}, func() *revision {
			field := append(path, "metadata", "annotations", checksumAnnotation)
			object := before.object.WithContent(withField(before.object.Object, field, checksum))
			if seal != "" {
				object = withMark(object, manifest.PathOf(field...), seal)
			}
			return &revision{object: object, cause: &cause{&override.Header, spec.Field{"spec", "restartOnChange"}}}
		})
	}
}

// RestartsOnChange reports whether one of a cluster's objects has a checksum that covers a ConfigMap or a Secret.
func RestartsOnChange(objects []*manifest.Object, setting manifest.ID) bool {
	return slices.ContainsFunc(objects, func(workload *manifest.Object) bool {
		path := slices.Concat(podTemplatePath(workload), []string{"metadata", "annotations", checksumAnnotation})
		_, covered := manifest.PathOf(path...).Get(workload.Object)
		isSetting := func(reference manifest.Reference) bool { return reference.In(workload.GetNamespace()) == setting }
		return covered && slices.ContainsFunc(manifest.References(workload.Object), isSetting)
	})
}

// withMark returns an object with one more secret field.
func withMark(object *manifest.Object, path manifest.Path, seal string) *manifest.Object {
	marks := ptr.Deref(object.Marks, manifest.Marks{})
	marks.Paths = append(slices.Clip(marks.Paths), path)
	marks.Seal += seal
	return object.WithMarks(&marks)
}

// checksum covers those settings that a workload refers to. It is "" if there are none.
// If one has secret fields, the checksum is secret too, and has a seal as in manifest.Marks.
func (o *overrider) checksum(workload *manifest.Object, namespace string, settings map[manifest.ID]*manifest.Object) (sum, seal string) {
	var used []*manifest.Object
	var digests []byte
	for _, reference := range o.referencesOf(workload) {
		if object := settings[reference.In(namespace)]; object != nil {
			if o.digests[object] == nil {
				o.digests[object] = digestOf(object)
			}
			digests = append(digests, o.digests[object]...)
			used = append(used, object)
		}
	}
	if digests == nil {
		return "", ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(digests)), sealOf(used)
}

func sealOf(settings []*manifest.Object) string {
	if !slices.ContainsFunc(settings, func(object *manifest.Object) bool { return object.Marks != nil }) {
		return ""
	}
	var seals []byte
	for _, object := range settings {
		plain := object.WithContent(secret.Blank(object.Object, object.SecretPaths()))
		seals = fmt.Append(seals, digestOf(plain), ptr.Deref(object.Marks, manifest.Marks{}).Seal)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(seals))
}

// digestOf hashes the bytes that a pod gets from a ConfigMap or Secret, however
// they are written. Any change to this format restarts every user's pods.
func digestOf(object *manifest.Object) []byte {
	id := object.ID()
	encoded, plain := "binaryData", "data"
	if id.GroupKind() == manifest.Secret {
		encoded, plain = "data", "stringData"
	}
	entries := map[string]string{}
	for _, field := range []string{encoded, plain} {
		given, _ := object.Object[field].(map[string]any)
		for key, value := range given {
			entries[key], _ = value.(string)
			if field != encoded {
				continue
			}
			// What is not base64 is for the API server to refuse.
			if decoded, err := base64.StdEncoding.DecodeString(entries[key]); err == nil {
				entries[key] = string(decoded)
			}
		}
	}
	text := fmt.Appendf(nil, "%s/%s", id.Kind, id.Name)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		text = fmt.Appendf(text, "\x00%s\x00%d\x00%s", key, len(entries[key]), entries[key])
	}
	sum := sha256.Sum256(text)
	return sum[:]
}
