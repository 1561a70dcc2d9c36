package e2e

import "testing"

func TestAMigrationFinishesBeforeItsDeploymentStarts(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), webRelease("1", ""), withMetadata(migration("suspend: true", "job:1"), `annotations: {kubectl-fed.dev/stage: "-1"}`))
	u.json(0, "apply", "--dry-run=server").all("created")
	u.json(1, "apply", "--timeout=1s").has("us", "deployment/web", "skipped").says("job/migrate, in an earlier stage, is not Ready")
	u.wantExists("us", "deployment/web", false)

	u.files(app("us"), webRelease("1", ""), withMetadata(migration("suspend: false", "job:1"), `annotations: {kubectl-fed.dev/stage: "-1"}`))
	u.json(0, "apply").has("us", "deployment/web", "created")
	finished, started := u.field("us", "job/migrate", ".status.completionTime"), u.field("us", "deployment/web", ".metadata.creationTimestamp")
	if finished == "" || finished > started {
		t.Errorf("the Job finished at %q, and the Deployment started at %q", finished, started)
	}
	u.wantNoWrite(func() { u.json(0, "apply").all("unchanged") })
}

func TestReadyWhenSaysWhatReadyMeans(t *testing.T) {
	u := newUser(t)
	when := func(criterion, document string) string {
		return withMetadata(document, "annotations: {kubectl-fed.dev/ready-when: '"+criterion+"'}")
	}
	release := func(criterion, data string) {
		u.files(app("us"), statusWidgets(), when(criterion, widget("w", "")), when("create", claim),
			withMetadata(configMap("later", data), `annotations: {kubectl-fed.dev/stage: "1"}`))
	}
	release("jsonpath={.status.phase}=Up", "a: b")
	u.json(1, "apply", "--timeout=2s").has("us", "configmap/later", "skipped").says("waiting for jsonpath={.status.phase}=Up")
	u.setWidgetStatus("us", "phase: Up")
	u.json(0, "apply", "--wait").has("us", "configmap/later", "created").all("Ready")
	u.fed(0, "status", "--check")

	release("condition=Synced", "a: c")
	u.json(1, "apply", "--timeout=1s").has("us", "configmap/later", "skipped")
	u.fed(1, "status", "--check").says("waiting for condition=Synced")
	u.setWidgetStatus("us", "conditions: [{type: Synced, status: 'True'}]")
	u.json(0, "apply").has("us", "configmap/later", "configured")
}
