package e2e

import (
	"strings"
	"testing"
)

// takeOvers are the ways in which a release takes in someone's Secret, with the value that it gives it.
var takeOvers = map[string]struct{ flags, value string }{
	"shared":  {"", "theirs"},
	"forced":  {"--force-conflicts", "ours"},
	"adopted": {"--adopt", "ours"},
}

// withColleaguesSecret applies a good release to us, beside a Secret that kubectl made.
func withColleaguesSecret(t *testing.T, spec string) (u *user, uid string) {
	u = newUser(t)
	u.files(federation(spec), clusters("us"), namespace, configMap("settings", "v: one"))
	u.fed(0, "apply")
	u.colleague("us", "apply", secret("token", "a: theirs"))
	return u, u.field("us", "secret/token", ".metadata.uid")
}

func (u *user) wantTokenGivenBack(uid string) {
	u.t.Helper()
	u.wantField("us", "secret/token", ".metadata.uid", uid)
	u.wantField("us", "secret/token", ".data.a", encoded("theirs"))
	u.wantReleased("us", "secret/token")
	u.wantField("us", "configmap/settings", ".data.v", "one")
}

func TestAFailedWaveGivesBackWhatAStoppedRunTookOver(t *testing.T) {
	stops := map[string]func(*process){
		"interrupted": func(p *process) { p.interrupt() },
		"killed":      func(p *process) { p.kill() },
	}
	for way, takeOver := range takeOvers {
		for how, stop := range stops {
			t.Run(way+" and "+how, func(t *testing.T) {
				spec := "rollout: {onFailure: Rollback, " + canaryWave("") + "}"
				u, uid := withColleaguesSecret(t, spec)
				u.files(federation(spec), clusters("us"), namespace, configMap("settings", "v: two"),
					secret("token", "a: "+takeOver.value), deployment("web", "", tooBig))
				apply := strings.Fields("apply " + takeOver.flags)
				first := u.start(apply...)
				eventually(t, "the run has written its last object", func() bool { return u.exists("us", "deployment/web") })
				stop(first)
				u.lapseLocks("us")

				u.fed(1, append(apply, "--timeout=2s")...)
				u.wantTokenGivenBack(uid)
				u.wantExists("us", "deployment/web", false)
			})
		}
	}
}

func TestRollbackGivesBackWhatTheReleaseTookOver(t *testing.T) {
	for way, takeOver := range takeOvers {
		for _, rollback := range []string{"rollback", "rollback --prune"} {
			t.Run(way+" and "+rollback, func(t *testing.T) {
				u, uid := withColleaguesSecret(t, "")
				u.files(app("us"), configMap("settings", "v: two"), secret("token", "a: "+takeOver.value))
				u.fed(0, strings.Fields("apply "+takeOver.flags)...)

				u.fed(0, strings.Fields(rollback)...)
				u.wantTokenGivenBack(uid)
			})
		}
	}
}

func TestASecretThatWasHandedOverSurvivesARollbackOfItsNewApp(t *testing.T) {
	for name, c := range map[string]struct{ rollback, staysWithOldApp string }{
		"in the folder": {"--apps apps -f clusters.yaml --only new", configMap("old", "")},
		// An app that has handed over its only object has no record left, and so no revision to return to.
		"alone, when the old app has nothing left": {"-f apps/new/fed.yaml -f clusters.yaml", ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			login := secret("login", "password: horse")
			u.write("clusters.yaml", clusters("us"))
			u.appIn("old", "", login, c.staysWithOldApp)
			u.appIn("new", "", configMap("settings", "v: one"))
			u.apps(0, "apply", "--create-namespace")
			uid := u.field("us", "secret/login", ".metadata.uid")
			u.appIn("old", "", c.staysWithOldApp)
			u.appIn("new", "", configMap("settings", "v: two"), login)
			u.apps(0, "apply")

			u.fed(0, strings.Fields("rollback --prune "+c.rollback)...)
			u.wantField("us", "configmap/settings", ".data.v", "one")
			u.wantField("us", "secret/login", ".metadata.uid", uid)
			u.wantField("us", "secret/login", ".data.password", encoded("horse"))
		})
	}
}
