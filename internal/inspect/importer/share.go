package importer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// shared is one object across the fleet. Its id has no namespace.
type shared struct {
	id       manifest.ID
	template map[string]any
	variants []variant
}

// variant is a cleaned object on one cluster.
type variant struct {
	cluster    string
	content    map[string]any
	autoscaled bool
}

// gather cleans the clusters' objects, and finds a template for each.
func gather(clusters []Contents) ([]shared, error) {
	byID := map[manifest.ID][]variant{}
	for _, c := range clusters {
		for _, object := range c.Objects {
			id := manifest.IDOf(object)
			content, err := clean(object)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", c.Name, id, err)
			}
			v := variant{c.Name, content, c.Autoscaled.Has(id)}
			id.Namespace = ""
			byID[id] = append(byID[id], v)
		}
	}
	var objects []shared
	for _, id := range slices.SortedFunc(maps.Keys(byID), manifest.ID.Compare) {
		variants := byID[id]
		levelReplicas(variants)
		dropDefaults(variants)
		var contents []map[string]any
		for _, v := range variants {
			contents = append(contents, v.content)
		}
		objects = append(objects, shared{id, tidy(commonFields(contents)), variants})
	}
	return objects, nil
}

// levelReplicas gives autoscaled variants the replicas of the others, or none
// if there are no others. An apply leaves an autoscaler's number alone.
func levelReplicas(variants []variant) {
	var fixed []any
	for _, v := range variants {
		if count, ok := replicasPath().Get(v.content); ok && !v.autoscaled {
			fixed = append(fixed, count)
		}
	}
	for i, v := range variants {
		switch {
		case !v.autoscaled || !has(v.content, replicasPath()):
		case len(fixed) == 0:
			variants[i].content = replicasPath().Without(v.content)
		default:
			variants[i].content, _ = replicasPath().With(v.content, commonest(fixed)) // the path exists
		}
	}
}

// common returns what most of the values have, field by field and item by item.
func common(values []any) any {
	if objects, ok := all[map[string]any](values); ok {
		return commonFields(objects)
	}
	if lists, ok := all[[]any](values); ok && itemKey(lists...) != "" {
		if items := commonItems(lists, itemKey(lists...)); len(items) > 0 {
			return items
		}
	}
	return commonest(values)
}

// commonFields leaves out what only half have: adding reads better than removing.
func commonFields(objects []map[string]any) map[string]any {
	byKey := map[string][]any{}
	for _, object := range objects {
		for key, value := range object {
			byKey[key] = append(byKey[key], value)
		}
	}
	result := map[string]any{}
	for key, values := range byKey {
		if 2*len(values) > len(objects) {
			result[key] = common(values)
		}
	}
	return result
}

func commonItems(lists [][]any, key string) (items []any) {
	byID := map[any][]any{}
	for _, item := range slices.Concat(lists...) {
		byID[fieldOf(item, key)] = append(byID[fieldOf(item, key)], item)
	}
	var orders []any
	for _, list := range lists {
		var order []any
		for _, item := range list {
			if id := fieldOf(item, key); 2*len(byID[id]) > len(lists) {
				order = append(order, id)
			}
		}
		orders = append(orders, order)
	}
	order, _ := commonest(orders).([]any)
	for _, id := range order {
		items = append(items, common(byID[id]))
	}
	return items
}

// commonest returns the most frequent value; of several, the first to get there.
func commonest(values []any) (best any) {
	counts, most := map[string]int{}, 0
	for _, value := range values {
		text := canonical(value)
		if counts[text]++; counts[text] > most {
			best, most = value, counts[text]
		}
	}
	return best
}
