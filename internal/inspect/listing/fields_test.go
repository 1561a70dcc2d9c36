package listing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func TestSort(t *testing.T) {
	for want, values := range map[string][]any{
		"[<nil> 9 10]":       {int64(10), nil, int64(9)},
		"[512Mi 1Gi]":        {"1Gi", "512Mi"},
		"[10 9 a]":           {"a", "9", "10"},
		"[7e99999999 8]":     {"8", "7e99999999"},
		"[false true]":       {true, false},
		"not a single value": {map[string]any{}, "a"},
		"no object has":      {nil},
	} {
		var cluster report.ListedCluster
		for _, value := range values {
			cluster.Objects = append(cluster.Objects, map[string]any{"v": value})
		}
		err := Sort(report.Listing{Clusters: []report.ListedCluster{cluster}}, "{.v}")
		var sorted []any
		for _, object := range cluster.Objects {
			sorted = append(sorted, object["v"])
		}
		if got := fmt.Sprint(sorted, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
