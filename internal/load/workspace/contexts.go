package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

func refusal(c *fleet.Cluster, message, hint string) error {
	return &manifest.Invalid{Problems: []manifest.Problem{{Origin: c.Origin, Message: message, Hint: hint}}}
}

// missingContexts has an error for each cluster that the run needs and the kubeconfig lacks.
func (a *App) missingContexts(kubeconfig *cluster.Kubeconfig) (errs []error) {
	for _, c := range a.Touched() {
		if _, err := kubeconfig.Server(c.Context); err != nil {
			hint := "'kubectl config get-contexts' lists the contexts; --clusters acts on part of the fleet"
			if slices.Contains(a.Earlier, c) {
				hint = "--wave reads the earlier waves' clusters, for which the viewer's role is enough; --skip-earlier-waves does without them"
			}
			if guess := manifest.DidYouMean(c.Context, kubeconfig.Contexts()); guess != "" && !kubeconfig.Has(c.Context) {
				hint = guess
			}
			errs = append(errs, refusal(c, fmt.Sprintf("cluster %q: %v", c.Name, err), hint))
		}
	}
	return errs
}

// twins are two clusters with one address and namespace. They are the same, unless
// a gateway at that address routes by credential.
type twins struct {
	first, second *fleet.Cluster
	server        string
}

func (t twins) refuseAsSame() error {
	return refusal(t.second, fmt.Sprintf("clusters %q and %q are the same: namespace %q on %s",
		t.first.Name, t.second.Name, t.second.Namespace, t.server),
		"correct the context of one, or leave it out")
}

// findTwins refuses those that log in alike, and returns the others that the run
// touches. A twin that is not chosen counts too: its objects are at stake.
func (a *App) findTwins(kubeconfig *cluster.Kubeconfig) (doubtful []twins, errs []error) {
	type place struct{ server, namespace string }
	places, touched := map[place][]*fleet.Cluster{}, sets.New(a.Touched()...)
	for _, c := range a.Clusters {
		server, err := kubeconfig.Server(c.Context)
		if err != nil {
			continue
		}
		here := place{server, c.Namespace}
		for _, earlier := range places[here] {
			if kubeconfig.SameLogin(earlier.Context, c.Context) {
				errs = append(errs, twins{earlier, c, server}.refuseAsSame())
				break
			}
			if touched.HasAny(earlier, c) {
				doubtful = append(doubtful, twins{earlier, c, server})
			}
		}
		places[here] = append(places[here], c)
	}
	return doubtful, errs
}

// tellApart asks the servers whether twins are the same. Where that cannot be told,
// only a command that reads may go on.
func (a *App) tellApart(ctx context.Context, doubtful []twins) error {
	names := sets.New[string]()
	for _, t := range doubtful {
		names.Insert(t.first.Name, t.second.Name)
	}
	asked := slices.DeleteFunc(slices.Concat(a.Targets, a.Unselected), func(t live.Target) bool { return !names.Has(t.Name) })
	found, lost := make([]live.Landmarks, len(asked)), map[string]error{}
	parallel.Each(asked, a.connector.Concurrency, func(i int, target live.Target) {
		defer target.Client.Disconnect()
		found[i] = target.Landmarks(ctx)
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	a.Landmarks = map[string]live.Landmarks{}
	for i, target := range asked {
		a.Landmarks[target.Name] = found[i]
		lost[target.Name] = target.Client.Lost()
	}

	var errs []error
	// A cluster that does not answer is in doubt with every other, and is named once.
	refused := sets.New[*fleet.Cluster]()
	for _, t := range doubtful {
		if lost[t.first.Name] != nil {
			t.first, t.second = t.second, t.first
		}
		switch same, known := a.Landmarks[t.first.Name].Compare(a.Landmarks[t.second.Name]); {
		case refused.Has(t.second), known && !same, !known && a.Files.Purpose.ReadOnly():
			continue
		case same:
			errs = append(errs, t.refuseAsSame())
		default:
			errs = append(errs, t.refuseAsUntold(lost[t.second.Name]))
		}
		refused.Insert(t.second)
	}
	return errors.Join(errs...)
}

func (t twins) refuseAsUntold(lost error) error {
	message := fmt.Sprintf("cannot tell whether clusters %q and %q are two: both are namespace %q on %s",
		t.first.Name, t.second.Name, t.second.Namespace, t.server)
	if lost != nil {
		return refusal(t.second, fmt.Sprintf("%s, and %q failed: %v", message, t.second.Name, lost),
			"with spec.uid on both Clusters, one may fail alone")
	}
	return refusal(t.second, message,
		"both users must be able to get the namespace kube-system, or this namespace, or the ConfigMap kube-root-ca.crt in it")
}
