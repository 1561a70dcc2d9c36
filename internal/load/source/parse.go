package source

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest/wellformed"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

// Parse returns the objects in YAML or JSON text, which messages call name.
func (r *Reader) Parse(name string, data []byte) []Document {
	return r.parse(r.split(name, data))
}

// parse works on all chunks at once, and keeps their order.
func (r *Reader) parse(chunks []*chunk) []Document {
	if r.full() {
		return nil
	}
	results := make([]parsed, len(chunks))
	parallel.Each(chunks, runtime.GOMAXPROCS(0), func(i int, c *chunk) {
		results[i].unchecked = r.Unchecked
		results[i].read(c)
	})

	var documents []Document
	for i, result := range results {
		documents = append(documents, result.documents...)
		for _, problem := range result.problems {
			r.problems.Add(problem)
		}
		if len(result.documents)+len(result.problems) > 0 {
			r.hasContent.Insert(chunks[i].start.File)
		}
	}
	return documents
}

// parsed is what one chunk holds.
type parsed struct {
	documents []Document
	problems  []manifest.Problem
	unchecked bool
}

func (p *parsed) read(c *chunk) {
	value, err := c.decode(true)
	if errors.Is(err, errDuplicate) {
		p.problems = c.duplicates()
		value, err = c.decode(false)
	}
	if err != nil {
		p.problems = append(p.problems, c.explain(err))
	} else if value != nil {
		p.add(c, nil, value)
	}
}

// add takes an object, or each item of a List.
func (p *parsed) add(c *chunk, prefix []string, value any) {
	origin := c.at(prefix)
	content, ok := value.(map[string]any)
	if !ok {
		p.problems = append(p.problems, manifest.Problem{
			Origin:  origin,
			Message: "expected a Kubernetes object, but found " + wellformed.TypeName(value),
			Hint:    `an object has apiVersion, kind and metadata; put "---" between objects`,
		})
		return
	}
	document := Document{
		Object: &manifest.Object{Unstructured: unstructured.Unstructured{Object: content}, Origin: origin},
		chunk:  c, prefix: prefix,
	}
	if document.GroupVersionKind().Group == "kustomize.config.k8s.io" {
		p.problems = append(p.problems, kustomizationProblem(origin))
		return
	}
	itemKind, isList := strings.CutSuffix(document.GetKind(), "List")
	if items, has := content["items"]; isList && has {
		p.addItems(document, itemKind, items)
		return
	}
	nameHook(document.Object)
	if !p.unchecked || !document.identified() {
		p.problems = append(p.problems, document.Inspect()...)
	}
	if document.identified() {
		p.documents = append(p.documents, document)
	}
}

func (p *parsed) addItems(list Document, itemKind string, value any) {
	items, ok := value.([]any)
	if !ok && value != nil {
		p.problems = append(p.problems, manifest.Problem{Origin: list.At("items"), Message: "items must be a list, but is " + wellformed.TypeName(value)})
	}
	for i, item := range items {
		// A message takes far more memory than the value that it is about.
		if len(p.problems) >= maxListProblems {
			p.problems = append(p.problems, manifest.Problem{
				Origin: list.Origin, Message: "this List has too many mistakes, so the rest of it is not checked",
			})
			return
		}
		// The API server leaves the type out of the items of a typed list.
		if fields, ok := item.(map[string]any); ok && itemKind != "" && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["kind"], fields["apiVersion"] = itemKind, list.GetAPIVersion()
		}
		p.add(list.chunk, slices.Concat(list.prefix, []string{"items", strconv.Itoa(i)}), item)
	}
}

// nameHook gives a name to a hook of Argo CD that asks for a new one each time. Each run replaces the one before.
func nameHook(object *manifest.Object) {
	if object.GetName() == "" && object.GetGenerateName() != "" && object.Annotation(manifest.ArgoHook) != "" {
		object.SetName(strings.TrimRight(object.GetGenerateName(), "-."))
		object.SetGenerateName("")
	}
}
