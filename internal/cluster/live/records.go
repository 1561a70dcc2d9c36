package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/store"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// Records are a federation's on one cluster: today's, and any that a rename has yet to carry over.
type Records struct {
	Store *store.Store
	// Unmoved has the newest name first.
	Unmoved []Former
}

// Former is the record under an earlier name.
type Former struct {
	*store.Store
	ID record.FederationID
}

func (f Former) pending() string {
	return fmt.Sprintf("the federation is still recorded as %q in namespace %s; the next apply carries that over", f.ID.Name, f.ID.Namespace)
}

// Records reads the record under each of the federation's names, in one round trip.
func (t Target) Records(ctx context.Context) (Records, error) {
	ids := append(slices.Clone(t.Formerly.Federations), t.Federation)
	slices.Reverse(ids)
	stores, errs := make([]*store.Store, len(ids)), make([]error, len(ids))
	parallel.Each(ids, len(ids), func(i int, id record.FederationID) { stores[i], errs[i] = store.Read(ctx, t.Client, id) })
	if errs[0] != nil {
		return Records{}, errs[0]
	}
	records := Records{Store: stores[0]}
	// A role may lose the old name once there is a record under the new one, or nothing to record.
	settled := stores[0].Record() != nil || len(t.Objects) == 0
	for i := 1; i < len(ids); i++ {
		switch forbidden := apierrors.IsForbidden(errs[i]); {
		case forbidden && settled:
		case forbidden:
			return Records{}, fmt.Errorf("%w\nspec.formerly names it; 'kubectl fed rbac' prints a role that may carry it over", errs[i])
		case errs[i] != nil:
			return Records{}, errs[i]
		case stores[i].Record() != nil:
			records.Unmoved = append(records.Unmoved, Former{stores[i], ids[i]})
		}
	}
	return records, nil
}

// Merged returns the record as it is once all is carried over, or nil if there is none.
func (r Records) Merged() *record.Record {
	merged := r.Store.Record()
	for _, former := range r.Unmoved {
		merged = merged.Inherit(former.Record())
	}
	return merged
}

// Archived returns the name under which the Secrets of the merged record's history are.
func (r Records) Archived(today record.FederationID) record.FederationID {
	for _, candidate := range append([]Former{{r.Store, today}}, r.Unmoved...) {
		if stored := candidate.Record(); stored != nil && len(stored.History) > 0 {
			return candidate.ID
		}
	}
	return today
}

// Locked returns a name of the federation whose lock another run holds.
func (s *Survey) Locked(today record.FederationID) (_ record.FederationID, locked bool) {
	for _, candidate := range append([]Former{{s.Store, today}}, s.Unmoved...) {
		if candidate.LockHolder() != "" {
			return candidate.ID, true
		}
	}
	return today, false
}

// WasCalled reports whether the files give the cluster a name, today or formerly.
func (t Target) WasCalled(name string) bool {
	return name == t.Name || slices.Contains(t.Formerly.Clusters, name)
}

// CheckNames is CheckName for each of the records.
func (t Target) CheckNames(records Records) error {
	err := t.CheckName(records.Store.Record())
	for _, former := range records.Unmoved {
		err = cmp.Or(err, t.CheckName(former.Record()))
	}
	return err
}

// Found is a record that a list has brought. Err says why it cannot be used.
type Found struct {
	ID     record.FederationID
	Record *record.Record
	Err    error
}

// ListRecords returns the records in a namespace, or in all for "".
func ListRecords(ctx context.Context, client *cluster.Client, namespace string) ([]Found, error) {
	return listRecords(ctx, client, namespace, cluster.ListOptions{Labels: record.Label})
}

// SomeNamesakes returns a few records of a name, from any namespace. An app with
// a copy for each tenant can have thousands, and each copy's first apply asks.
func SomeNamesakes(ctx context.Context, client *cluster.Client, name string) ([]Found, error) {
	return listRecords(ctx, client, "", cluster.ListOptions{Labels: record.Label + "=" + name, Limit: 3})
}

func listRecords(ctx context.Context, client *cluster.Client, namespace string, options cluster.ListOptions) (found []Found, _ error) {
	list, err := client.In(manifest.BuiltInResource(manifest.ConfigMap, "v1"), namespace).List(ctx, options)
	for _, configMap := range list.Items {
		if id, ok := record.IDIn(configMap); ok {
			decoded, err := record.Decode(configMap.Object)
			found = append(found, Found{id, decoded, err})
		}
	}
	return found, err
}
