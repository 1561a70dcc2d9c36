package e2e

import "testing"

func TestRollbackToARevisionThatBreaksAPolicyIsRefused(t *testing.T) {
	const rego = "package main\ndeny contains \"it is banned\" if input.metadata.name == \"banned\""
	placement := ours("Policy", "rules", "resources: [{name: banned}], allow: {names: [eu]}, action: Deny, message: it is banned")
	for name, c := range map[string]struct {
		documents []string
		flags     []string
	}{
		"a Policy from the flag": {flags: []string{"--policy", "rules/policy.yaml"}},
		"Rego from the flag":     {flags: []string{"--policy", "rules/policy.rego"}},
		"a Policy in the files":  {documents: []string{placement}},
		"Rego in the files":      {documents: []string{ours("Policy", "rules", "rego: [rules/policy.rego]")}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write("rules/policy.yaml", placement)
			u.write("rules/policy.rego", rego)
			u.release("one", configMap("banned", ""))
			breaking := u.history()[0].ID
			u.release("two")
			u.release("three", c.documents...)
			rollback := append([]string{"rollback"}, c.flags...)

			u.wantNoWrite(func() {
				u.fed(2, append(rollback, "--to", breaking)...).says("configmap/banned", "it is banned")
			})

			// The policy does not stand in the way of a revision that keeps to it.
			u.fed(0, rollback...)
			u.wantField("us", "configmap/settings", ".data.v", "two")
		})
	}
}
