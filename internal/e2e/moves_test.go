package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// staying counts deployment/web's Ready replicas on a cluster, less those that have been told to go.
func (u *user) staying(cluster string) int {
	web, err := kubernetes.NewForConfigOrDie(u.cluster(cluster).Config).AppsV1().Deployments(u.ns).Get(u.t.Context(), "web", metav1.GetOptions{})
	if err != nil {
		if !apierrors.IsNotFound(err) {
			u.t.Error(err)
		}
		return 0
	}
	return int(min(web.Status.ReadyReplicas, *web.Spec.Replicas))
}

// keepingReady fails if any write to deployment/web during act leaves the fleet
// with fewer Ready replicas than total. The other clusters are counted before the
// write, so what becomes Ready a moment later does not excuse it.
func (u *user) keepingReady(total int, act func()) {
	u.t.Helper()
	var oneAtATime sync.Mutex
	writes := 0
	for name := range u.accounts {
		u.proxy(name, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if !isWriteTo("/deployments/web")(r) {
				next.ServeHTTP(w, r)
				return
			}
			oneAtATime.Lock()
			defer oneAtATime.Unlock()
			ready, answer := 0, httptest.NewRecorder()
			for _, other := range u.fleet.Clusters {
				if other.Name != name {
					ready += u.staying(other.Name)
				}
			}
			next.ServeHTTP(answer, r)
			if writes, ready = writes+1, ready+u.staying(name); ready < total {
				u.t.Errorf("a %s on %s left %d replicas Ready, want at least %d", r.Method, name, ready, total)
			}
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		})
	}
	act()
	for name, account := range u.accounts {
		u.setContext(name, account.Config)
	}
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	want(u.t, "whether deployment/web was written", writes > 0, true)
}

func drainingUS(documents string) string {
	return strings.Replace(documents, "{region: us}}, spec: {", "{region: us}}, spec: {drain: true, ", 1)
}

func TestReadyReplicasNeverFallBelowTheTotal(t *testing.T) {
	for name, test := range map[string]struct{ fleet, mode string }{
		"static":            {app("us", "eu", "ap"), "mode: Static"},
		"adaptive":          {app("us", "eu", "ap"), adaptiveMode + ", rebalance: true"},
		"static in waves":   {inWaves(canaryWave("")), "mode: Static"},
		"adaptive in waves": {inWaves(canaryWave("")), adaptiveMode + ", rebalance: true"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			move := func(flags ...string) (p *process) {
				u.keepingReady(6, func() { p = u.fed(0, append([]string{"apply", "--wait", "--timeout=1m"}, flags...)...) })
				return p
			}
			u.files(test.fleet, webRelease("1", ""), webSchedule(6, test.mode+", shares: [{clusters: {names: [us]}, weight: 4}, {weight: 1}]"))
			u.fed(0, "apply", "--wait")
			u.wantSplit("us=4 eu=1 ap=1")

			u.files(test.fleet, webRelease("1", ""), webSchedule(6, test.mode))
			move().omits("it keeps")
			u.wantSplit("us=2 eu=2 ap=2")

			u.files(drainingUS(test.fleet), webRelease("1", ""), webSchedule(6, test.mode))
			move().says("scaled down to 0")
			u.wantSplit("us=0 eu=3 ap=3")
			u.wantNoWrite(func() { u.fed(0, "apply", "--wait") })

			u.files(test.fleet, webRelease("1", ""), webSchedule(6, test.mode))
			move()
			u.wantSplit("us=2 eu=2 ap=2")

			u.files(drainingUS(test.fleet), webRelease("1", ""), webSchedule(6, test.mode))
			move("--prune")
			u.wantExists("us", "deployment/web", false)
			u.wantSplit("eu=3 ap=3")
		})
	}
}

func TestADrainGivesUpOnlyWhatIsReadyElsewhere(t *testing.T) {
	for name, mode := range map[string]string{"static": "mode: Static", "adaptive": adaptiveMode} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.allowPods("eu", 4)
			u.files(app("us", "eu"), webRelease("1", ""), configMap("needed", ""), webSchedule(6, mode))
			u.fed(0, "apply", "--wait")
			u.files(drainingUS(app("us", "eu")), webRelease("1", ""), configMap("needed", ""), webSchedule(6, mode))
			u.keepingReady(6, func() { u.fed(1, "apply", "--wait", "--prune", "--timeout=6s").says("it keeps 2 replicas") })
			u.wantSplit("us=2 eu=6")
			u.wantExists("us", "configmap/needed", true)
		})
	}
}

func TestDiffShowsADrainedClusterGivingUpItsReplicas(t *testing.T) {
	u := newUser(t)
	files := func(drain string) {
		u.files(federation(""), clusters("us"), ours("Cluster", "eu", "drain: "+drain), namespace, deployment("web", "", ""),
			ours("Schedule", "web", "resources: [{kind: Deployment}], total: 4, mode: Adaptive"))
	}
	files("false")
	u.fed(0, "apply", "--wait")
	files("true")
	u.fed(0, "apply")
	u.awaitField("us", "deployment/web", ".status.readyReplicas", "4")
	u.fed(1, "diff").says("deployment/web would be configured on eu", "- replicas: 2\n+ replicas: 0")
	u.fed(0, "apply")
	u.fed(0, "diff")
}
