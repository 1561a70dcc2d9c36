package pipelinetest

import (
	"strings"
	"testing"
)

func wantText(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q", text)
		}
	}
}

func TestDeleteLeavesWhatHasMovedToAnAppThatStays(t *testing.T) {
	w := newWorld(t)
	w.write("apps/old/fed.yaml", app("old", ""), web("1"), banner, configMap("dropped", ""), plainClusters)
	w.run(0, "apply --apps apps")
	w.write("apps/old/fed.yaml", app("old", ""), web("1"), plainClusters)
	w.write("apps/new/fed.yaml", app("new", ""), banner, plainClusters)

	wantText(t, w.run(0, "delete --apps apps --only old --yes"), "moved it to the app new")
	w.wantTags("", "", "")
	w.us.wantPresent(bannerKey)
	w.us.wantAbsent(configMapKey("dropped"))
}

func TestAMistakeInAnAppThatIsLeftOutStopsNothingButThePrune(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"))
	w.run(0, "apply --apps apps")
	w.write("apps/base/fed.yaml", "kind: [")
	w.write("apps/addon/fed.yaml", app("addon", "dependsOn: [base]"), configMap("new", ""), plainClusters)

	wantText(t, w.run(0, "apply --apps apps --only addon --prune --yes"), "apps/base/fed.yaml cannot be read")
	w.us.wantPresent(configMapKey("new"), bannerKey)
	for _, command := range []string{"suspend --clusters * --reason test", "status", "rollback --yes", "resume --clusters *"} {
		w.run(0, command+" --apps apps --only addon")
	}
	w.run(2, "apply --apps apps --only base")
	w.run(2, "apply --apps apps")
	w.wantNoWrites()
}

func TestTheSummaryOfAnAppSaysWhereItWasSuspendedOrHeldBack(t *testing.T) {
	w := newWorld(t)
	twoApps(w, web("1"))
	w.run(0, "apply --apps apps")
	w.run(0, "suspend --apps apps --only base --clusters ap --reason test")
	wantText(t, w.run(1, "apply --apps apps --clusters ap"), "it is suspended on ap", "it did not start on ap")

	output := w.run(0, "resume --apps apps --only addon --clusters *")
	if strings.Contains(output, "resumed") {
		t.Error("nothing was suspended, so nothing was resumed")
	}
}
