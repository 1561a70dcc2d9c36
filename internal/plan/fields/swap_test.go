package fields

import (
	"maps"
	"reflect"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func TestSwapped(t *testing.T) {
	const content, source = "{probe: {exec: a, period: 1}, ports: [{port: 1}, {port: 2}]}", "{probe: {grpc: b}, ports: [{port: 2, name: web}, {port: 3}]}"
	at := fieldpath.MakePathOrDie
	port := func(number int, below ...any) fieldpath.Path {
		return at(append([]any{"ports", fieldpath.KeyByFields("port", number)}, below...)...)
	}
	for name, c := range map[string]struct {
		out, in fieldpath.Path
		changed string
	}{
		"a member for another":        {at("probe", "exec"), at("probe", "grpc"), "{probe: {grpc: b, period: 1}}"},
		"a member for nothing":        {at("probe", "exec"), nil, "{probe: {period: 1}}"},
		"for one the source lacks":    {at("probe", "exec"), at("probe", "httpGet"), "{probe: {period: 1}}"},
		"an item, in its place":       {port(1), port(3), "{ports: [{port: 3}, {port: 2}]}"},
		"an item for nothing":         {port(1), nil, "{ports: [{port: 2}]}"},
		"for an item that is there":   {port(1), port(2), "{ports: [{port: 2, name: web}]}"},
		"an item that is not there":   {port(9), port(3), "{ports: [{port: 1}, {port: 2}, {port: 3}]}"},
		"inside an item":              {port(2, "name"), port(2, "name"), "{ports: [{port: 1}, {port: 2, name: web}]}"},
		"below something that is not": {at("other", "a"), at("other", "a"), "{}"},
	} {
		original, want := parse(t, content), parse(t, content)
		maps.Copy(want, parse(t, c.changed))
		if got := Swapped(original, c.out, c.in, parse(t, source)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		if !reflect.DeepEqual(original, parse(t, content)) {
			t.Errorf("%s: the original has become %v", name, original)
		}
	}
}

func TestSpreadGoesIntoMapsButNotLists(t *testing.T) {
	at := fieldpath.MakePathOrDie
	got := Spread(parse(t, "{a: {b: {c: 1}, list: [{d: 1}]}, other: 1}"), at("a"))
	if want := fieldpath.NewSet(at("a"), at("a", "b"), at("a", "b", "c"), at("a", "list")); !got.Equals(want) {
		t.Errorf("got %s, want %s", got, want)
	}
}
