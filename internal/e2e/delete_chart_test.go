package e2e

import (
	"strings"
	"testing"
)

// withChartApplied leaves the Namespace out of the files, so that a delete cannot take objects along with it.
func withChartApplied(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.chart(configMap("precious", "a: b"), configMap("plain", "a: b"))
	u.files(federation("sources: [{helm: {chart: chart}}]"), clusters("us"))
	u.fed(0, "apply", "--create-namespace")
	return u
}

func TestDeleteHeedsAKeepInAChartThatWasNeverApplied(t *testing.T) {
	u := withChartApplied(t)
	u.chart(withMetadata(configMap("precious", "a: b"), keep), configMap("plain", "a: b"))
	u.json(0, "delete", "--yes").has("us", "configmap/precious", "released").has("us", "configmap/plain", "deleted")
	u.wantReleased("us", "configmap/precious")
}

func TestDeleteWarnsBeforeItAsksIfAChartCannotBeBuilt(t *testing.T) {
	u := withChartApplied(t)
	u.chart(`{{ fail "out of order" }}`)
	screen := u.answer("y", 0, "delete")
	if !strings.Contains(screen, "cannot be built") {
		t.Errorf("the question comes with no warning about the chart: %s", screen)
	}
	u.wantExists("us", "configmap/precious", false)
	u.wantExists("us", "configmap/plain", false)
}
