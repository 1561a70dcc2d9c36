package drift

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
	"github.com/kubectl-fed/kubectl-fed/internal/secret"
)

// SentAnnotation marks a Secret whose values a webhook rewrites. It is a digest of the
// values that were sent, which shows that the files have not changed since. It lives on
// the Secret and not in the record, which people may read who may not read Secrets.
const SentAnnotation = "kubectl-fed.dev/sent"

// digestRounds slows down guessing, for tools that show a Secret's annotations.
const digestRounds = 20_000

func (o *Object) sentDigest() string {
	// Unstructured content always encodes, and the lengths are within the limits of the algorithm.
	values, _ := json.Marshal(o.body["data"])
	digest, _ := pbkdf2.Key(sha256.New, string(values), []byte(o.UID()), digestRounds, 16)
	return hex.EncodeToString(digest)
}

// valuesDiffer reports whether any of our values in a live Secret is not as in the files.
func (o *Object) valuesDiffer() bool {
	body, _ := o.Body("")
	annotations := fields.Subtree(o.Ours(), fieldpath.MakePathOrDie("metadata", "annotations"))
	unhashed := fields.Subtree(o.Ours(), fieldpath.MakePathOrDie("data")).Union(annotations)
	unhashed = unhashed.Difference(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", SentAnnotation)))
	// An empty map or value is stored as none.
	return slices.ContainsFunc(fields.Differing(unhashed, body, o.Live.Object), func(path fieldpath.Path) bool {
		sent, _ := fields.Lookup(body, path)
		stored, _ := fields.Lookup(o.Live.Object, path)
		sentText, _ := sent.(string)
		storedText, _ := stored.(string)
		return sentText != storedText
	})
}

// valuesMatch reports whether a Secret has the values of the files, or what a webhook made of them.
func (o *Object) valuesMatch() bool {
	if sent, marked := o.Live.GetAnnotations()[SentAnnotation]; marked {
		return sent == o.sentDigest()
	}
	return !o.valuesDiffer()
}

// Marked returns the body that was just applied with SentAnnotation in it, or nil if it needs none.
func (o *Object) Marked(body map[string]any) map[string]any {
	if o.ID().GroupKind() != manifest.Secret || o.Federation.Name == "" || !o.valuesDiffer() {
		return nil
	}
	mark := unstructured.Unstructured{}
	mark.SetAnnotations(map[string]string{SentAnnotation: o.sentDigest()})
	return manifest.PathOf("metadata", "annotations", SentAnnotation).CopyFrom(body, mark.Object)
}

// secretFieldsMatch reports whether the fields that the entry's hashes leave out are as in the files.
func (o *Object) secretFieldsMatch() bool {
	if o.Entry.Secret == "" {
		return true
	}
	body, _ := o.Body(o.Label())
	return secret.Same(body, fields.Extract(o.Live.Object, o.Ours()), o.Entry.Secret.Paths())
}

// SecretFields returns those that are secret in the files, or were when the live object was applied.
func (o *Object) SecretFields() secret.Fields {
	marked := secret.FieldsOf(o.Wanted)
	if o.Entry != nil {
		marked.Paths = append(marked.Paths, o.Entry.Secret.Paths()...)
	}
	if len(marked.Paths) > 0 && o.Live != nil && !o.Untouched() {
		marked.Paths = secret.Loosened(o.Live.Object, marked.Paths)
	}
	return marked
}
