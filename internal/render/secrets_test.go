package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
)

func TestWhatAnOverridePutsIntoASecretIsMasked(t *testing.T) {
	const named = "patch: {stringDta: [{name: hunter2, value: hunter2}]}"
	for action, want := range map[string]string{
		"patch: {stringDta: {key: hunter2}}":                           `/stringDta/key: unset → "***", by Override "o"`,
		"patch: {password: hunter2}":                                   `/password: unset → "***"`,
		"patch: {spec: {stringData: {key: hunter2}}}":                  `/spec/stringData: unset → "***"`,
		"patch: {metadata: {stringData: {key: hunter2}}}":              `/metadata/stringData/key: unset → "***"`,
		"patch: {type: {key: hunter2}}":                                `/type/key: unset → "***"`,
		"patch: {type: Opaque}":                                        `/type: unset → "Opaque"`,
		"labels: {team: shop}":                                         `/metadata/labels/team: unset → "shop"`,
		named:                                                          `/stringDta: unset → "***"`,
		named + ", jsonPatch: [{op: remove, path: /stringDta/name=a}]": "cannot be applied",
	} {
		result, _, err := load.Explained(t.Context(), requestFor(onFleet(object("v1", "Secret", "s", ""), change("o", action))))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(result.Why(result.Clusters, "secret/s"))
		}
		if strings.Contains(got, "hunter") || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", action, got, want)
		}
	}
}
