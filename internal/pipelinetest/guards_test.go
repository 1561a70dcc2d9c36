package pipelinetest

import (
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet/standin"
)

// wantRefusalsOnUS requires every command that writes to fail on us, and to write nowhere.
// Then a rollback of ap and us must fail too, and reach only ap.
func wantRefusalsOnUS(w *world) {
	w.t.Helper()
	for _, test := range []struct {
		command string
		code    int
	}{
		{"apply", 1},
		{"apply --prune --yes", 1},
		{"restart deployment/web", 1},
		{"suspend --reason test", 1},
		{"delete --yes", 1},
		{"rollback --yes", 2},
		{"diff --save-plan saved.plan", 2},
	} {
		w.run(test.code, test.command+" --clusters us")
		w.wantNoWrites()
	}
	w.run(1, "rollback --yes --clusters ap,us")
	w.wantTags("1", "2", "2")
}

// withPendingChange returns a world with the releases 1 and 2 in its history, and 3 in its files.
func withPendingChange(t *testing.T) *world {
	t.Helper()
	w := deployed(t, shop, web("1"))
	w.files(shop, web("2"))
	w.run(0, "apply")
	w.files(shop, web("3"))
	return w
}

func TestAClusterWithAnotherUIDIsRefused(t *testing.T) {
	w := withPendingChange(t)
	w.write("fed.yaml", shop, web("3"), document("Cluster", "ap", ""), document("Cluster", "us", "uid: "+w.eu.uid()))
	wantRefusalsOnUS(w)

	w.write("fed.yaml", shop, web("3"), document("Cluster", "us", "uid: "+w.us.uid()))
	w.run(0, "apply")
	w.us.wantTag("3")
}

func TestARecordOfAnotherClusterIsRefused(t *testing.T) {
	w := withPendingChange(t)
	w.connect(w.ap, w.eu, w.us)
	wantRefusalsOnUS(w)
}

func TestOneClusterUnderTwoNamesIsRefused(t *testing.T) {
	w := newWorld(t)
	w.files(shop, web("1"))
	w.connect(w.ap, w.us, w.us)
	w.run(2, "apply")
	w.wantNoWrites()
}

// Two logins at one address may be two clusters behind a gateway, and only their UIDs can tell.
func TestClustersThatCannotBeToldApartAreOnlyRead(t *testing.T) {
	w := newWorld(t)
	w.files(shop, web("1"))
	w.connect(w.ap, w.us, w.us)
	config, err := clientcmd.LoadFromFile(w.kubeconfig)
	must(t, err)
	config.AuthInfos["other"] = &clientcmdapi.AuthInfo{Token: "other"}
	config.Contexts["eu"].AuthInfo = "other"
	must(t, clientcmd.WriteToFile(*config, w.kubeconfig))
	w.us.Intercept(func(r standin.Request) error {
		if r.Resource == "namespaces" || r.Key == configMapKey("kube-root-ca.crt") {
			return r.Forbidden()
		}
		return nil
	})
	wantText(t, w.run(2, "apply"), "cannot tell whether clusters")
	w.wantNoWrites()
	w.run(0, "get deployments")
}

func TestASuspendedClusterIsLeftAlone(t *testing.T) {
	w := deployed(t, shop, web("1"), banner)
	w.run(0, "suspend --clusters us --reason test")
	w.files(shop, web("2"))
	w.run(0, "diff --clusters us")
	for _, command := range []string{"apply --prune --yes --preflight", "restart deployment/web"} {
		w.run(1, command)
		w.us.wantNoWrites()
	}
	w.wantTags("2", "1", "2")
	w.run(1, "delete --yes")
	w.us.wantNoWrites()

	w.run(0, "resume --clusters us")
	w.run(0, "apply")
	w.us.wantTag("2")
}

func TestARollbackWorksOnASuspendedClusterAndLeavesItSuspended(t *testing.T) {
	w := withPendingChange(t)
	w.run(0, "suspend --clusters us --reason test")
	w.run(0, "rollback --yes --clusters us")
	w.run(1, "apply")
	w.wantTags("3", "1", "3")
}

// A run gives up on a lock only after ten seconds. So the other run ends as soon as this one is seen to wait.
func TestARunWaitsForAnothersLock(t *testing.T) {
	for _, command := range []string{"apply", "rollback --yes", "restart deployment/web", "delete --yes"} {
		t.Run(command, func(t *testing.T) {
			w := withPendingChange(t)
			w.us.lock(time.Now())
			firstRequest := sync.OnceValue(time.Now)
			unlock := sync.OnceFunc(w.us.unlock)
			w.us.Intercept(func(r standin.Request) error {
				switch {
				case time.Since(firstRequest()) > 200*time.Millisecond:
					unlock()
				case r.Writes():
					t.Errorf("written while another run held the lock: %v", r)
				}
				return nil
			})
			w.run(0, command+" --clusters us")
			w.us.firstWrite(webKey)
		})
	}
}

func TestALapsedLockIsTakenAndGivenUp(t *testing.T) {
	w := withPendingChange(t)
	w.us.lock(time.Now().Add(-time.Minute))
	w.eu.refuse(webKey)
	w.run(1, "apply")
	w.wantTags("3", "3", "2")
	for _, c := range w.all {
		lock := c.Get(recordKey).GetAnnotations()["kubectl-fed.dev/lock"]
		if lock != "" {
			t.Errorf("%s is still locked: %s", c.name, lock)
		}
	}
}
