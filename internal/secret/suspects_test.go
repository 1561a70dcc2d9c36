package secret

import (
	"reflect"
	"testing"
)

func TestHideSuspects(t *testing.T) {
	const masked = hidden + beforeSuffix
	variable := func(name, value string) any { return map[string]any{"name": name, "value": value} }
	for name, c := range map[string]struct{ live, wanted, shown any }{
		"an argument":                {"--db-password=hunter2", "--verbose", masked},
		"an address":                 {"redis://:hunter2@cache", "", masked},
		"a variable":                 {variable("DB_PASSWORD", "hunter2"), "", variable("DB_PASSWORD", masked)},
		"a short key":                {map[string]any{"pw": "hunter2"}, "", map[string]any{"pw": masked}},
		"an ordinary variable":       {variable("COLOR", "green"), "", variable("COLOR", "green")},
		"one that the files have":    {"--token=public", "--token=public", "--token=public"},
		"one that is masked already": {variable("TOKEN", hidden), "", variable("TOKEN", hidden)},
	} {
		within := func(item any) map[string]any { return map[string]any{"items": []any{item}} }
		if got := HideSuspects(within(c.live), within(c.wanted)); !reflect.DeepEqual(got, within(c.shown)) {
			t.Errorf("%s: got %v, want %v", name, got, c.shown)
		}
	}
}
