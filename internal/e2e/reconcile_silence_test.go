package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

func (u *user) relayTo(cluster string) *testfleet.Relay {
	u.t.Helper()
	relay, err := testfleet.NewRelay(u.accounts[cluster].Config)
	must(u.t, err)
	u.t.Cleanup(relay.Close)
	u.setContext(cluster, relay.Config)
	return relay
}

// silenceAtRest first lets the reads end that follow a run, since any of them would notice the silence.
func silenceAtRest(relay *testfleet.Relay) {
	time.Sleep(2 * time.Second)
	relay.Silence()
}

func TestReconcileNoticesASilentClusterThatItOnlyWatches(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"), configMap("settings", "v: one"))
	eu := u.relayTo("eu")
	p := u.reconcile("--request-timeout", "3s", "--interval", "1h")

	silenceAtRest(eu)
	soon(t, "it notices", func() bool { return strings.Contains(p.printed(), `msg="the cluster is down" cluster=eu`) })
}

func TestReconcileFailsOverFromASilentClusterDuringASoak(t *testing.T) {
	u := newUser(t)
	files := func(soak, version string) {
		header := federation("rollout: {" + canaryWave(soak) + "}")
		u.files(header, clusters("us", "eu"), namespace, failover(2), configMap("settings", "v: "+version))
	}
	files("", "one")
	eu := u.relayTo("eu")
	p := u.reconcile("--request-timeout", "3s", "--interval", "1h")
	files("soak: 10m", "two")
	p.logs("soaking", 1)

	silenceAtRest(eu)
	soon(t, "the replicas fail over", func() bool { return u.field("us", "deployment/web", ".spec.replicas") == "2" })
}
