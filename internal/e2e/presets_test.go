package e2e

import (
	"strings"
	"testing"
)

func TestAPresetRollsOnlyItsWorkloadsWhereItChanged(t *testing.T) {
	u := newUser(t)
	const users = "resources: [{matchLabels: {uses: database}}], "
	documents := []string{
		app("us", "eu"), configMap("database", "host: a"), deployment("landing", "", ""),
		withMetadata(deployment("orders", "", ""), "labels: {uses: database}"),
		ours("Override", "restart", "restartOnChange: true"),
		ours("Override", "database", users+"everyContainer: {envFrom: [{configMapRef: {name: database}}]}"),
	}
	// Each rollout leaves a ReplicaSet behind.
	apply := func(rollouts string, more ...string) {
		t.Helper()
		documents = append(documents, more...)
		u.files(documents...)
		u.fed(0, "apply", "--wait")
		var got []string
		for _, cluster := range []string{"us", "eu"} {
			got = append(got, cluster+": "+u.field(cluster, "replicasets", ".items[*].metadata.labels.app"))
		}
		want(t, "the list of ReplicaSets", strings.Join(got, "; "), rollouts)
	}
	apply("us: landing orders; eu: landing orders")
	apply("us: landing orders; eu: landing orders", ours("Override", "label", "resources: [{name: database}], labels: {a: b}"))
	apply("us: landing orders; eu: landing orders orders",
		ours("Override", "host", "resources: [{name: database}], clusters: {names: [eu]}, patch: {data: {host: b}}"))
	apply("us: landing orders orders; eu: landing orders orders",
		ours("Override", "pool", users+"clusters: {names: [us]}, everyContainer: {env: [{name: POOL, value: large}]}"))
}
