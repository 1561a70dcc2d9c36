package e2e

import "testing"

func TestAPlanIsStaleOnceItsAppIsRenamed(t *testing.T) {
	u := newUser(t)
	u.release("one")
	u.files(app("us", "eu"), configMap("settings", "v: one"), configMap("new", ""))
	u.diff(1, "--save-plan", "plan")

	u.files(shop(formerlyApp), clusters("us", "eu"), namespace, configMap("settings", "v: one"))
	u.fed(0, "apply")
	u.wantNoWrite(func() { u.fed(2, "apply", "--plan", "plan").says("the plan is stale") })
	u.wantExists("us", recordObject, false)
}
