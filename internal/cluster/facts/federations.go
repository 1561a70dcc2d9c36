package facts

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// ErrCannotTell means that the user may not look for a federation everywhere.
var ErrCannotTell = errors.New("you may not list ConfigMaps in all namespaces")

// Records returns the records of the federations with some name on a cluster.
func Records(ctx context.Context, target live.Target, name string) (records []*record.Record, _ error) {
	configMaps := manifest.BuiltInResource(manifest.ConfigMap, "v1")
	list, err := target.Client.In(configMaps, "").List(ctx, cluster.ListOptions{Labels: record.Label + "=" + name})
	found := list.Items
	if apierrors.IsForbidden(err) {
		err = ErrCannotTell
		for _, namespace := range []string{target.Federation.Namespace, name} {
			if likely, _ := target.Client.In(configMaps, namespace).Get(ctx, manifest.RecordID(name, namespace).Name); likely != nil {
				found, err = append(found, likely), nil
			}
		}
	}
	for _, configMap := range found {
		decoded, err := record.Decode(configMap.Object)
		if err != nil {
			return nil, fmt.Errorf("its record in namespace %s %w", configMap.GetNamespace(), err)
		}
		records = append(records, decoded)
	}
	return records, err
}

// Dependants names the apps on a cluster whose records say that they depend on the target's, under any of
// its names. A user who may not look everywhere gets those in its own namespace, and ErrCannotTell.
func Dependants(ctx context.Context, target live.Target) (names []string, _ error) {
	found, err := live.ListRecords(ctx, target.Client, "")
	if apierrors.IsForbidden(err) {
		found, err = live.ListRecords(ctx, target.Client, target.Federation.Namespace)
		if err == nil || apierrors.IsForbidden(err) {
			err = ErrCannotTell
		}
	}
	ownNames := sets.New(target.Federation.Name)
	for _, former := range target.Formerly.Federations {
		ownNames.Insert(former.Name)
	}
	for _, other := range found {
		// A record that cannot be read fails its own app, and must not make every other one undeletable.
		if other.Err == nil && !ownNames.Has(other.ID.Name) && ownNames.HasAny(other.Record.DependsOn...) {
			names = append(names, other.ID.Name)
		}
	}
	return names, err
}
