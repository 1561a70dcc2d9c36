// Package rbac works out, offline, the least rights that a federation's files need.
package rbac

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/revision"
)

// Role is what someone does with a federation.
type Role string

// The roles.
const (
	// Deployer may apply, diff, wait, prune, delete and reconcile.
	Deployer Role = "deployer"
	// Viewer may see status.
	Viewer Role = "viewer"
)

var clusterRole = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}

// right is verbs on a resource in a namespace, or on the cluster if that is "".
// With a name it covers only that object.
type right struct {
	namespace string
	schema.GroupResource
	name string
}

type needs struct {
	role     Role
	verbs    map[right]sets.Set[string]
	plurals  map[schema.GroupKind]string
	declared map[schema.GroupKind]manifest.Declaration
	warnings sets.Set[string]
}

func (n *needs) grant(r right, verbs ...string) {
	n.verbs[r] = sets.New(verbs...).Union(n.verbs[r])
}

func (n *needs) grantDeployer(r right, verbs ...string) {
	if n.role == Deployer {
		n.grant(r, verbs...)
	}
}

func collect(federation string, history int, clusters []*fleet.Cluster, role Role) *needs {
	n := &needs{
		role: role, verbs: map[right]sets.Set[string]{}, warnings: sets.New[string](),
		plurals: map[schema.GroupKind]string{}, declared: map[schema.GroupKind]manifest.Declaration{},
	}
	for _, c := range clusters {
		for _, object := range c.Objects {
			n.declared[object.ID().GroupKind()] = object.Declared
			if object.ID().GroupKind() == manifest.CRD {
				kind, _ := manifest.Defines(&object.Unstructured)
				n.plurals[kind] = manifest.PluralOf(&object.Unstructured)
			}
		}
	}
	for _, c := range clusters {
		if federation != "" {
			id := manifest.RecordID(federation, c.Namespace)
			n.grant(n.rightTo(id), "get")
			n.grantDeployer(n.rightTo(id), "patch", "delete")
			// A create cannot be limited to a name.
			n.grantDeployer(n.rightTo(manifest.ID{Kind: id.Kind, Namespace: id.Namespace}), "create")
			n.history(record.FederationID{Name: federation, Namespace: c.Namespace}, history, c)
			n.formerNames(federation, history, c)
		}
		if c.UID != "" {
			n.grant(n.rightTo(manifest.ID{Kind: manifest.Namespace.Kind, Name: "kube-system"}), "get")
		}
		for _, object := range c.Objects {
			n.object(object)
		}
		n.hooks(c.AllHooks())
		for _, r := range c.Releases {
			n.release(record.FederationID{Name: federation, Namespace: c.Namespace}, r)
		}
	}
	return n
}

// history grants the Secrets of every slot, with room for the objects to double in size.
func (n *needs) history(federation record.FederationID, limit int, c *fleet.Cluster) {
	if limit == 0 || n.role != Deployer {
		return
	}
	packed, _ := revision.Pack(&fleet.Fleet{Clusters: []*fleet.Cluster{c}}) // Rendered objects always encode.
	for slot := range record.Slots(limit) {
		for part := range 1 + 2*len(packed)/revision.PartSize {
			n.grant(n.rightTo(revision.SecretID(federation, slot+1, part+1)), "get", "create", "patch", "delete")
		}
	}
}

func (n *needs) rightTo(id manifest.ID) right {
	return right{id.Namespace, schema.GroupResource{Group: id.Group, Resource: n.pluralOf(id.GroupKind())}, id.Name}
}

// pluralOf warns of what it has to guess about a custom kind.
func (n *needs) pluralOf(kind schema.GroupKind) string {
	if plural, defined := n.plurals[kind]; defined {
		return plural
	}
	guess, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	if strings.HasSuffix(singular.Resource, "ay") || strings.HasSuffix(singular.Resource, "ey") {
		guess.Resource = singular.Resource + "s"
	}
	declared := n.declared[kind]
	plural := cmp.Or(declared.Plural, guess.Resource)
	switch {
	case manifest.BuiltIn(kind):
	case declared.Scope == "":
		n.warnings.Insert(fmt.Sprintf("the CRD of %s is not in the files, so it is taken to be namespaced, with the plural %q; "+
			"the Federation's spec.kinds can state its scope and plural", kind, plural))
	case declared.Plural == "":
		n.warnings.Insert(fmt.Sprintf("the plural of %s is taken to be %q; the Federation's spec.kinds can state it", kind, plural))
	}
	return plural
}

func (n *needs) object(object *manifest.Object) {
	id := object.ID()
	named := n.rightTo(id)
	all := named
	all.name = ""
	in := func(namespace string, kind schema.GroupKind) right {
		return n.rightTo(manifest.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace})
	}
	// Rights to a whole kind make reads quick and let prune remove what has left the
	// files. Outside a namespace, or on a viewer's Secrets, they would give too much.
	if id.Namespace == "" || id.GroupKind() == manifest.Secret && n.role == Viewer {
		n.grant(named, "get")
		n.grantDeployer(named, "create", "patch", "delete")
	} else {
		n.grant(all, "get", "list")
		n.grantDeployer(all, "watch", "create", "patch", "delete")
	}
	// Before it deletes an object, --recreate tries a create as a dry run, which cannot
	// be limited to a name. Namespaces and ClusterRoles have no immutable field to call for it.
	if id.Namespace == "" && id.GroupKind() != manifest.Namespace && id.GroupKind() != clusterRole {
		n.grantDeployer(all, "create")
	}
	if manifest.PodSpecPath(object.Object) != nil {
		n.grant(in(id.Namespace, manifest.Pod), "list")
		n.grant(right{namespace: id.Namespace, GroupResource: schema.GroupResource{Resource: "events"}}, "list")
	}
	if manifest.Scalable(object) && id.Namespace != "" {
		n.grant(in(id.Namespace, manifest.Autoscaler), "list")
	}
	switch {
	case id.GroupKind() == manifest.Namespace:
		// Before it is deleted, it is searched for other federations' records.
		n.grantDeployer(in(id.Name, manifest.ConfigMap), "list")
	case id.Group != rbacv1.GroupName || n.role != Deployer:
	case strings.HasSuffix(id.Kind, "Binding"):
		ref, _, _ := unstructured.NestedStringMap(object.Object, "roleRef")
		n.grant(n.rightTo(manifest.ID{Group: id.Group, Kind: ref["kind"], Namespace: id.Namespace, Name: cmp.Or(ref["name"], id.Name)}), "bind")
		n.warnings.Insert(escalationWarning)
	default:
		n.grant(named, "escalate")
		n.warnings.Insert(escalationWarning)
	}
}

const escalationWarning = "the files hold roles or bindings, so the deployer may escalate or bind those by name, " +
	"and can give itself any right within their scope"

// rules returns the rules for each namespace, less what a wider right covers.
func (n *needs) rules() map[string][]rbacv1.PolicyRule {
	rules := map[string][]rbacv1.PolicyRule{}
	for _, r := range slices.SortedFunc(maps.Keys(n.verbs), func(a, b right) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.name, b.name))
	}) {
		rule := rbacv1.PolicyRule{APIGroups: []string{r.Group}, Resources: []string{r.Resource}, Verbs: sets.List(n.verbs[r])}
		if r.name != "" {
			rule.ResourceNames = []string{r.name}
			rule.Verbs = sets.List(n.verbs[r].Difference(n.verbs[right{r.namespace, r.GroupResource, ""}]))
		}
		if len(rule.Verbs) > 0 {
			rules[r.namespace] = merge(rules[r.namespace], rule)
		}
	}
	return rules
}

// merge adds a rule to an earlier one that differs only in its resources, or only in its names.
func merge(rules []rbacv1.PolicyRule, rule rbacv1.PolicyRule) []rbacv1.PolicyRule {
	for i := range rules {
		switch earlier := &rules[i]; {
		case !slices.Equal(earlier.APIGroups, rule.APIGroups) || !slices.Equal(earlier.Verbs, rule.Verbs):
		case earlier.ResourceNames == nil && rule.ResourceNames == nil:
			earlier.Resources = append(earlier.Resources, rule.Resources...)
			return rules
		case earlier.ResourceNames != nil && rule.ResourceNames != nil && slices.Equal(earlier.Resources, rule.Resources):
			earlier.ResourceNames = append(earlier.ResourceNames, rule.ResourceNames...)
			return rules
		}
	}
	return append(rules, rule)
}
