package e2e

import (
	"testing"
	"time"
)

func TestReconcileFinishesAMoveWhoseDestinationWasLocked(t *testing.T) {
	u := newUser(t)
	files := func(cluster string) {
		u.files(app("us", "eu"), configMap("settings", "at: "+cluster), configMap("moving", ""), place("ConfigMap", "moving", cluster))
	}
	files("us")
	u.fed(0, "apply")
	files("eu")

	// The lock comes once the destination is done, so that it stands in the way of nothing but the prune.
	source := u.pauseAt(isWriteOf("configmaps", "settings"), "us")
	p := u.start("reconcile", "--prune", "--interval", "1h")
	t.Cleanup(func() {
		_ = p.cmd.Wait()
		if t.Failed() {
			t.Log(p)
		}
	})
	source.await(1)
	eventually(t, "the destination has its copy", func() bool { return u.exists("eu", "configmap/moving") })
	waitAtMost(5*time.Second, func() bool { return u.field("eu", recordObject, lockPath) == "" })
	unlock := u.lockAsAnotherRun("eu")
	source.resume()
	eventually(t, "the reconciler has tried the release", func() bool { return endOfATry.MatchString(p.printed()) })
	u.wantExists("us", "configmap/moving", true)

	unlock()
	eventually(t, "the source is pruned", func() bool { return !u.exists("us", "configmap/moving") })
	u.wantExists("eu", "configmap/moving", true)
}
