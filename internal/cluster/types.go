package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

const aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList"

// Types is everything that a cluster serves, the core group first.
type Types []discoveryv2.APIGroupDiscovery

// Types reads the whole of discovery, in one round trip.
func (c *Client) Types(ctx context.Context) (Types, error) {
	var lists [2]discoveryv2.APIGroupDiscoveryList
	var errs [2]error
	parallel.Each([]string{"api", "apis"}, 2, func(i int, path string) {
		errs[i] = read(ctx, c.api.accepting(aggregated).Get().AbsPath(path), &lists[i])
		if errors.Is(errs[i], errNotKubernetes) || errs[i] == nil && lists[i].Kind != "APIGroupDiscoveryList" {
			errs[i] = errors.New("it has no aggregated discovery, which came with Kubernetes 1.27")
		}
	})
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return slices.Concat(lists[0].Items, lists[1].Items), nil
}

// Find returns the resources that a word means to kubectl: a kind, a plural or a
// short name, perhaps with its version and group, or a category such as "all".
func (t Types) Find(word string) ([]manifest.Resource, error) {
	name, qualifier, _ := strings.Cut(strings.ToLower(word), ".")
	var short, category []manifest.Resource
	var stale []string
	for _, group := range t {
		for i, version := range group.Versions {
			gv := schema.GroupVersion{Group: group.Name, Version: version.Version}
			exact := strings.TrimSuffix(qualifier, ".") == strings.TrimSuffix(gv.Version+"."+gv.Group, ".")
			if qualifier != "" && !exact && !strings.HasPrefix(gv.Group+".", qualifier+".") {
				continue
			}
			if version.Freshness == discoveryv2.DiscoveryFreshnessStale {
				stale = append(stale, gv.String())
			}
			for _, r := range version.Resources {
				if r.ResponseKind == nil || !slices.Contains(r.Verbs, "list") {
					continue
				}
				found := manifest.Resource{
					GroupVersionKind: gv.WithKind(r.ResponseKind.Kind), Plural: r.Resource, Namespaced: r.Scope == discoveryv2.ScopeNamespace,
				}
				switch {
				case name == r.Resource, name == r.SingularResource, name == strings.ToLower(found.Kind):
					return []manifest.Resource{found}, nil
				case slices.Contains(r.ShortNames, name):
					short = append(short, found)
				case i == 0 && slices.Contains(r.Categories, name):
					category = append(category, found)
				}
			}
		}
	}
	switch {
	case len(short) > 0:
		return short[:1], nil
	case len(category) > 0:
		return category, nil
	case len(stale) > 0:
		return nil, fmt.Errorf("cannot tell whether it has the type %q, since %s is unavailable", word, strings.Join(stale, ", "))
	}
	return nil, fmt.Errorf("%w the type %q", ErrNotServed, word)
}
