package spec

import (
	"reflect"
	"regexp"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// maxHistory bounds the Secrets that a role has to name, and the size of the record.
const maxHistory = 100

// uidForm is how an API server writes a UID.
var uidForm = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// CheckFederationName returns the reasons why a name cannot be a federation's.
// It has to serve as a label's value and in the name of an object.
func CheckFederationName(name string) []string {
	if len(name) > validation.LabelValueMaxLength {
		return []string{validation.MaxLenError(validation.LabelValueMaxLength)}
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return []string{`use lower-case letters, digits, "-" and ".", with a letter or digit at each end`}
	}
	return nil
}

// CheckNamespace returns the reasons why a name cannot be a namespace's.
func CheckNamespace(name string) []string {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return []string{`use at most 63 lower-case letters, digits and "-", with a letter or digit at each end`}
	}
	return nil
}

func (f *Federation) validate(c *checker) {
	c.reject(Field{"metadata", "name"}, "name", CheckFederationName(f.Metadata.Name))
	c.reject(Field{"metadata", "namespace"}, "namespace", CheckNamespace(f.Metadata.Namespace))
	f.Spec.Clusters.validate(c, Field{"spec", "clusters"})
	for i := range f.Spec.Sources {
		f.Spec.Sources[i].validate(c, Field{"spec", "sources"}.Item(i))
	}
	for i, name := range f.Spec.DependsOn {
		at := Field{"spec", "dependsOn"}.Item(i)
		if c.reject(at, "name", CheckFederationName(name)); name == f.Metadata.Name {
			c.fail(at, "remove it", "an app cannot depend on itself")
		}
	}
	validateHistory(c, f.Spec.History, Field{"spec", "history"})
	f.Spec.Vars.validate(c, Field{"spec", "vars"})
	validateKinds(c, f.Spec.Kinds)
	f.validateFormerly(c)
	if f.Spec.Rollout != nil {
		f.Spec.Rollout.validate(c, Field{"spec", "rollout"})
	}
}

func validateHistory(c *checker, kept *int64, at Field) {
	if kept != nil && (*kept < 0 || *kept > maxHistory) {
		c.fail(at, "", "%s must be between 0 and %d", at, maxHistory)
	}
}

// IsClusterName reports whether --clusters could choose a cluster of some name.
func IsClusterName(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r == '*' || r == ',' || unicode.IsControl(r) })
}

func (cluster *Cluster) validate(c *checker) {
	if !IsClusterName(cluster.Metadata.Name) {
		c.reject(Field{"metadata", "name"}, "name", []string{`--clusters could not choose it: leave out "*", "," and control characters`})
	}
	c.reject(Field{"spec", "namespace"}, "namespace", CheckNamespace(cluster.Spec.Namespace))
	if uid := cluster.Spec.UID; uid != "" && !uidForm.MatchString(uid) {
		c.reject(Field{"spec", "uid"}, "UID", []string{"this prints it: kubectl get namespace kube-system -o jsonpath='{.metadata.uid}'"})
	}
	cluster.Spec.validate(c, Field{"spec"})
	validateLabels(c, cluster.Metadata.Labels, Field{"metadata", "labels"})
}

func (p *Placement) validate(c *checker) {
	p.Spec.validate(c)
	if pick := p.Spec.Pick; pick != nil {
		c.count(Field{"spec", "pick", "count"}, &pick.Count, 1)
		if pick.SpreadBy != "" {
			c.reject(Field{"spec", "pick", "spreadBy"}, "label key", validation.IsQualifiedName(pick.SpreadBy))
		}
	}
	if p.Spec.Exclude && (p.Spec.Pick != nil || p.Spec.WithDependencies) {
		c.fail(Field{"spec", "exclude"}, "use two Placements", "spec.exclude cannot be combined with pick or withDependencies")
	}
}

func (o *Override) validate(c *checker) {
	o.Spec.validate(c)
	actions := o.Spec.Actions
	count := len(actions.Labels) + len(actions.Annotations) + len(actions.Images) + len(actions.Patch) + len(actions.JSONPatch) +
		len(actions.Absent) + len(actions.Ignore) + len(actions.PodSpec) + len(actions.EveryContainer)
	if !c.Broken() && count == 0 && !actions.RestartOnChange {
		c.fail(Field{"spec"}, "give it labels, annotations, images, podSpec, everyContainer, patch, jsonPatch, absent, ignore or restartOnChange",
			"spec has no action")
	}
	for field, paths := range map[string][]string{"absent": actions.Absent, "ignore": actions.Ignore} {
		for i, text := range paths {
			at := Field{"spec", field}.Item(i)
			if _, err := manifest.ParsePath(text); err != nil && !c.Broken(at...) {
				c.fail(at, "", "%s: %v", at, err)
			}
		}
	}
	for key := range actions.Labels {
		c.reject(Field{"spec", "labels", key}, "label key", validation.IsQualifiedName(key))
	}
	for key := range actions.Annotations {
		c.reject(Field{"spec", "annotations", key}, "annotation key", validation.IsQualifiedName(strings.ToLower(key)))
	}
	for i, image := range actions.Images {
		if at := (Field{"spec", "images"}).Item(i); !c.Broken(at...) && !image.complete() {
			c.fail(at, "write name with newName, newTag or digest; or prefix with newPrefix or newTag; or newRegistry alone",
				"%s is incomplete, or mixes forms", at)
		}
	}
	for i, operation := range actions.JSONPatch {
		if at := (Field{"spec", "jsonPatch"}).Item(i); !c.Broken(at...) {
			operation.validate(c, at)
		}
	}
}

func (i Image) complete() bool {
	switch {
	case i.Name != "":
		return i.NewName+i.NewTag+i.Digest != "" && i.Prefix+i.NewPrefix+i.NewRegistry == ""
	case i.Prefix != "":
		return i.NewPrefix+i.NewTag != "" && i == Image{Prefix: i.Prefix, NewPrefix: i.NewPrefix, NewTag: i.NewTag}
	default:
		return i.NewRegistry != "" && i == Image{NewRegistry: i.NewRegistry}
	}
}

func (o Operation) validate(c *checker, at Field) {
	for key, text := range map[string]string{"path": o.Path, "from": o.From} {
		if _, err := manifest.ParsePath(text); text != "" && err != nil {
			c.fail(at.Key(key), "", "%s: %v", at, err)
		}
	}
	expect := func(key string, needed, given bool) {
		if needed && !given {
			c.fail(at.Key(key), "", "%s: %s needs %q", at, o.Op, key)
		} else if given && !needed {
			c.fail(at.Key(key), "", "%s: %s takes no %q", at, o.Op, key)
		}
	}
	expect("from", o.Op == "move" || o.Op == "copy", o.From != "")
	expect("value", o.Op == "add" || o.Op == "replace" || o.Op == "test", o.Value != nil)
}

func (s *Scope) validate(c *checker) {
	s.Clusters.validate(c, Field{"spec", "clusters"})
	s.Subjects.validate(c)
}

func (s *Subjects) validate(c *checker) {
	for at, entry := range s.Entries() {
		if !c.Broken(at...) && reflect.ValueOf(*entry).IsZero() {
			c.fail(at, halfDeleted, "%s is empty", at)
		}
		entry.validate(c, at)
	}
}

func (s LabelSelector) validate(c *checker, at Field) {
	validateLabels(c, s.MatchLabels, at.Key("matchLabels"))
	for i, requirement := range s.MatchExpressions {
		at := at.Key("matchExpressions").Item(i)
		if c.Broken(at...) {
			continue
		}
		c.reject(at.Key("key"), "label key", validation.IsQualifiedName(requirement.Key))
		for j, value := range requirement.Values {
			c.reject(at.Key("values").Item(j), "label value", validation.IsValidLabelValue(value))
		}
		if needed := strings.HasSuffix(requirement.Operator, "In"); needed && len(requirement.Values) == 0 {
			c.fail(at.Key("values"), "", "%s: %s needs values", at, requirement.Operator)
		} else if !needed && len(requirement.Values) > 0 {
			c.fail(at.Key("values"), "", "%s: %s takes no values", at, requirement.Operator)
		}
	}
}

func validateLabels(c *checker, labels map[string]string, at Field) {
	for key, value := range labels {
		c.reject(at.Key(key), "label key", validation.IsQualifiedName(key))
		c.reject(at.Key(key), "label value", validation.IsValidLabelValue(value))
	}
}
