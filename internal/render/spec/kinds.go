package spec

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/health"
)

// Kind states what holds for every object of a kind.
type Kind struct {
	Group      *string `json:"group" is:"required" doc:"The API group, without a version. The core group is the empty string."`
	Kind       string  `json:"kind" is:"required" doc:"As the manifests spell it."`
	Scope      string  `json:"scope" enum:"Namespaced,Cluster" doc:"Whether its objects have a namespace, for a kind whose CRD is not in the files."`
	Plural     string  `json:"plural" doc:"The name of its resource, for rbac."`
	ReadyWhen  string  `json:"readyWhen" doc:"What Ready means, as in kubectl wait --for. An object's own ready-when annotation wins."`
	FailedWhen string  `json:"failedWhen" doc:"What Failed means, in the same form. A wait ends on it."`
}

// GroupKind returns the kind that the entry is about.
func (k Kind) GroupKind() schema.GroupKind {
	if k.Group == nil {
		return schema.GroupKind{Kind: k.Kind}
	}
	return schema.GroupKind{Group: *k.Group, Kind: k.Kind}
}

func (k Kind) declaration() manifest.Declaration {
	return manifest.Declaration{Scope: k.Scope, Plural: k.Plural, ReadyWhen: k.ReadyWhen, FailedWhen: k.FailedWhen}
}

// Declarations returns the entries of spec.kinds that have no mistake. The Federation may be nil.
func (f *Federation) Declarations() map[schema.GroupKind]manifest.Declaration {
	if f == nil {
		return nil
	}
	declarations := map[schema.GroupKind]manifest.Declaration{}
	for i, kind := range f.Spec.Kinds {
		if !f.Broken(Field{"spec", "kinds"}.Item(i)...) {
			declarations[kind.GroupKind()] = kind.declaration()
		}
	}
	return declarations
}

func validateKinds(c *checker, kinds []Kind) {
	first := map[schema.GroupKind]Field{}
	for i, kind := range kinds {
		at := Field{"spec", "kinds"}.Item(i)
		kind.validate(c, at)
		if c.Broken(at...) {
			continue
		}
		if earlier, taken := first[kind.GroupKind()]; taken {
			c.fail(at, "merge the two entries", "%s: %s is already in %s", at, kind.GroupKind(), earlier)
		} else {
			first[kind.GroupKind()] = at
		}
	}
}

func (k Kind) validate(c *checker, at Field) {
	kind := k.GroupKind()
	if kind.Group != "" && len(validation.IsDNS1123Subdomain(kind.Group)) > 0 {
		c.reject(at.Key("group"), "API group", []string{`write what comes before the "/" in apiVersion, such as cert-manager.io`})
	}
	if k.Plural != "" && len(validation.IsDNS1035Label(k.Plural)) > 0 {
		c.reject(at.Key("plural"), "plural", []string{"write it as the NAME column of 'kubectl api-resources' has it"})
	}
	if _, err := health.ParseCriterion(k.ReadyWhen); k.ReadyWhen != "" && err != nil {
		c.reject(at.Key("readyWhen"), "criterion", []string{err.Error()})
	}
	if k.FailedWhen == "create" {
		c.reject(at.Key("failedWhen"), "criterion", []string{"with create, every object would fail: write a condition or a jsonpath"})
	} else if _, err := health.ParseCriterion(k.FailedWhen); k.FailedWhen != "" && err != nil {
		c.reject(at.Key("failedWhen"), "criterion", []string{err.Error()})
	}
	switch {
	case c.Broken(at...):
	case k.declaration() == manifest.Declaration{}:
		c.fail(at, "give it scope, plural, readyWhen or failedWhen", "%s says nothing about %s", at, kind)
	case manifest.BuiltIn(kind) && k.Scope+k.Plural != "":
		c.fail(at, "leave out scope and plural", "%s: %s is built in, so its scope and plural are known", at, kind)
	}
}
