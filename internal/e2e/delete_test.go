package e2e

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
)

const held = "finalizers: [example.com/backup]"

// answer runs the plugin at a terminal, and types a reply once it has asked.
// It returns what was on the screen by then.
func (u *user) answer(reply string, code int, args ...string) string {
	u.t.Helper()
	p := u.plugin(args...)
	p.cmd.Stdout, p.cmd.Stderr = nil, nil
	terminal, err := pty.StartWithSize(p.cmd, &pty.Winsize{Rows: 50, Cols: 160})
	must(u.t, err)
	defer func() { _ = terminal.Close() }()
	go func() { _, _ = io.Copy(&p.stdout, terminal) }()
	eventually(u.t, "the plugin asks", func() bool { return strings.Contains(p.stdout.String(), "y/N") })
	screen := p.stdout.String()
	_, err = io.WriteString(terminal, reply+"\n")
	must(u.t, err)
	p.wantExit(code)
	return screen
}

func TestATerminalShowsTheListAndAsksFirst(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("old", "a: b"), configMap("settings", "a: b"))
	u.fed(0, "apply")
	u.files(app("us"), configMap("settings", "a: c"))
	u.wantNoWrite(func() {
		want(t, "prune's list has it", strings.Contains(u.answer("", 2, "apply", "--prune"), "configmap/old"), true)
		want(t, "delete's list has it", strings.Contains(u.answer("n", 2, "delete"), "configmap/settings"), true)
		u.fed(2, "delete").says("--yes")
	})
	u.answer("y", 0, "apply", "--prune")
	u.wantExists("us", "configmap/old", false)
	u.answer("yes", 0, "delete")
	u.wantExists("us", "configmap/settings", false)
}

func TestDeleteRemovesDependantsFirst(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), widgets("Namespaced"), widget("first", "size: 1"), deployment("web", "", ""), configMap("settings", "a: b"), webhook)
	u.fed(0, "apply")
	var order []string
	u.wantNoWrite(func() {
		order = deletions(u.writes("us", func() { u.json(0, "delete", "--yes", "--allow-data-loss", "--clusters", "us").all("deleted") }))
	}, "eu")
	for _, pair := range [][2]string{
		{"validatingwebhookconfigurations", "deployments"}, {"deployments", "configmaps"}, {"configmaps", "namespaces"}, {"widgets", "customresourcedefinitions"},
	} {
		if first := slices.Index(order, pair[0]); first < 0 || first > slices.Index(order, pair[1]) {
			t.Errorf("%s should go before %s: %v", pair[0], pair[1], order)
		}
	}
	u.wantExists("us", "namespace/$NS", false)
	u.wantNoWrite(func() { u.fed(0, "delete", "--yes", "--clusters", "us") })
}

func TestDeleteKeepsDataUnlessAllowed(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), claim, configMap("settings", "a: b"))
	u.fed(0, "apply")
	u.json(0, "delete", "--yes").has("us", "configmap/settings", "deleted").
		has("us", "persistentvolumeclaim/data", "stale").has("us", "namespace/$NS", "stale").says("--allow-data-loss")

	u.files(app("us"), withMetadata(configMap("kept", "a: b"), keep))
	u.fed(0, "apply")
	u.json(0, "delete", "--yes", "--allow-data-loss").has("us", "persistentvolumeclaim/data", "deleted").
		has("us", "configmap/kept", "released").has("us", "namespace/$NS", "released")
	u.wantField("us", "namespace/$NS", ".metadata.deletionTimestamp", "")
	u.wantField("us", "configmap/kept", ".data.a", "b")
}

func TestDeleteOrphanLeavesEverythingRunning(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), deployment("web", "replicas: 2", ""), configMap("settings", "a: b"))
	u.fed(0, "apply")
	spec := u.field("us", "deployment/web", ".spec")
	u.json(0, "delete", "--yes", "--orphan").all("released")
	u.wantField("us", "deployment/web", ".spec", spec)
	for _, object := range []string{"namespace/$NS", "deployment/web", "configmap/settings"} {
		u.wantReleased("us", object)
	}
	u.wantExists("us", recordObject, false)
}

func TestDeleteWaitsAndNamesFinalizers(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), withMetadata(configMap("held", "a: b"), held))
	u.fed(0, "apply")
	u.fed(1, "delete", "--yes", "--timeout", "1s").says("configmap/held", "example.com/backup", "--abandon")
	u.wantExists("us", recordObject, true)

	u.json(1, "apply").has("us", "configmap/held", "failed").says("example.com/backup")
	u.json(0, "status").has("us", "configmap/held", "Terminating")

	u.fed(0, "delete", "--yes", "--timeout", "1s", "--abandon").says("configmap/held", "example.com/backup")
	u.wantExists("us", "configmap/held", false)
}

func TestDeleteGoesOnAfterTheRecordWentWithItsNamespace(t *testing.T) {
	u := newUser(t)
	u.files(app("us"))
	u.fed(0, "apply")
	u.colleague("us", "create", withMetadata(configMap("theirs", "a: b"), held))
	args := []string{"delete", "--yes", "--allow-data-loss", "--timeout", "1s"}
	u.fed(1, args...).says("namespace/$NS", "--abandon")
	eventually(t, "the Namespace says what holds it", func() bool {
		return strings.Contains(u.field("us", "namespace/$NS", ".status"), "example.com/backup")
	})
	u.fed(1, args...).says("example.com/backup")
	u.json(0, append(args, "--abandon")...).all("deleted").says("example.com/backup")
	u.wantExists("us", "namespace/$NS", false)
}

func TestDeleteWithoutANameDeletesWhatTheFilesRender(t *testing.T) {
	u := newUser(t)
	u.colleague("us", "create", namespace, configMap("theirs", "a: b"))
	u.files(clusters("us"), configMap("settings", "a: b"))
	u.fed(0, "apply")
	u.json(0, "delete", "--yes").all("deleted")
	u.wantExists("us", "configmap/settings", false)
	u.wantExists("us", "configmap/theirs", true)
}

func TestRightsInOneNamespaceAreEnough(t *testing.T) {
	u := newUser(t)
	account := u.cluster("us").NewUser()
	u.colleague("us", "create", namespace)
	u.kubectl("us", "create", "rolebinding", "deployer", "--clusterrole=edit", "--user", account.Name)
	u.actAs("us", account)
	u.files(federation(""), clusters("us"), deployment("web", "", ""), service, secret("db", "a: b"), configMap("old", "a: b"))
	eventually(t, "the role holds", func() bool { return u.start("diff").exit() == 1 })
	u.json(0, "apply", "--wait", "--create-namespace").all("created")
	u.json(0, "status", "--check").all("InSync")
	u.files(federation(""), clusters("us"), deployment("web", "", ""), service, secret("db", "a: b"))
	u.json(0, "apply", "--prune").has("us", "configmap/old", "deleted")
	u.json(0, "delete", "--yes").all("deleted")
	u.wantExists("us", "deployment/web", false)
	u.wantExists("us", recordObject, false)
}
