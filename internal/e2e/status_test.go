package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestStatusShowsTheCauseOfAProblem(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu", "ap"), deployment("web", "replicas: 2", ""), configMap("settings", "a: b"),
		ours("Override", "big", "clusters: {names: [eu]}, resources: [{kind: Deployment}], patch: {spec: {template: {spec: {containers: [{name: main, "+tooBig+"}]}}}}"))
	u.fed(0, "apply", "--wait", "--clusters", "us")
	u.fed(0, "apply", "--clusters", "eu")
	eventually(t, "the scheduler gives up", func() bool { return strings.Contains(u.fed(0, "status").printed(), "2 pods unschedulable") })

	u.wantNoWrite(func() {
		u.fed(0, "status").says("deployment/web 2/4, 1 missing 2/2 0/2 missing", "Insufficient cpu")
		u.json(1, "status", "--check").has("us", "deployment/web", "Ready").has("eu", "deployment/web", "Progressing").has("ap", "configmap/settings", "Missing")
		u.fed(0, "status", "--check", "--clusters", "us")
		u.fed(0, "status", "--check", "--clusters", "us,eu", "cm/settings").omits("deployment")
		u.fed(1, "status", "--wait", "--timeout", "300ms", "--clusters", "eu").says("Insufficient cpu")
		for _, view := range []string{"matrix", "objects", "clusters", "detail"} {
			u.fed(0, "status", "--view", view).says("Insufficient cpu")
		}
	})
	u.fed(1, "apply", "--wait", "--timeout", "300ms", "--clusters", "eu").says("deployment/web", "Insufficient cpu")
}

func TestStatusNeedsOnlyReadRightsAndNoApplyOfOurs(t *testing.T) {
	u := newUser(t)
	objects := []string{deployment("web", "", ""), configMap("a", "a: b"), configMap("b", "a: b"), configMap("c", "a: b")}
	u.colleague("us", "apply", append([]string{namespace}, objects...)...)
	viewer := u.cluster("us").NewUser()
	u.kubectl("us", "create", "rolebinding", "view", "--clusterrole", "view", "--user", viewer.Name)
	u.actAs("us", viewer)
	u.files(append(objects, federation(""), clusters("us"))...)
	u.json(0, "status", "--wait").all("Ready")

	u.files(append(objects, federation(""), clusters("us"), secret("db", "a: b"))...)
	u.json(1, "status").has("us", "secret/db", "Unknown").has("us", "deployment/web", "Ready").says("forbidden")
}

func TestWatchShowsEachChange(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", "a: b"))
	watch := u.start("status", "--watch")
	eventually(t, "it shows the object missing", func() bool { return strings.Contains(watch.printed(), "configmap/settings 0/1") })
	u.fed(0, "apply")
	eventually(t, "it shows the object", func() bool { return strings.Contains(watch.printed(), "configmap/settings 1/1") })
	must(t, watch.cmd.Process.Signal(os.Interrupt))
	watch.wantExit(130)
}

func TestWaitAcceptsAJobThatRemovesItself(t *testing.T) {
	u := newUser(t)
	u.files(clusters("us"), namespace, job("once", "1"))
	u.json(0, "apply", "--wait").all("Ready")
}

func job(name, tag string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: ` + name + `}, spec: {ttlSecondsAfterFinished: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: "job:` + tag + `"}]}}}}`
}

func TestClustersListsTheFleet(t *testing.T) {
	u := newUser(t)
	u.files(clusters("us", "eu"))
	u.fed(0, "clusters").says("region=eu", "v1.")
	must(t, os.Remove(u.dir+"/fed.yaml"))
	u.fed(0, "clusters", "--contexts", "*").says("ap", "eu", "us")
}
