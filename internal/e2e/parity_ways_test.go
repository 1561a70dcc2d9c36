package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

const (
	byApply     = "apply"
	byApps      = "apps"
	bySavedPlan = "plan"
	byReconcile = "reconcile"

	appFile = "apps/app/fed.yaml"
)

// A wayIn disturbs the clusters, runs the scenario's release, and checks the ending.
type wayIn func(*user, scenario, ending)

var waysIn = map[string]wayIn{
	byApply:     releaseByApply,
	byApps:      releaseByApps,
	bySavedPlan: releaseBySavedPlan,
	byReconcile: releaseByReconcile,
}

func (s scenario) play(t *testing.T, name string, way wayIn) {
	u := lightUser(t)
	write := func(spec, value string, documents []string) {
		common := []string{federation(spec), clusters("us", "eu", "ap"), namespace, configMap("settings", "v: '"+value+"'")}
		u.write(appFile, append(common, documents...)...)
	}
	u.chart(configMap("charted", `v: "{{ lookup "v1" "ConfigMap" .Release.Namespace "charted" | dig "data" "v" (.Values.v | default 2) }}"`))
	u.write("filled.yaml", configMap("filled", `v: "${cluster.values.v}"`))
	write("", "1", s.first)
	u.fed(0, "apply", "-f", appFile)

	write(s.spec, "2", s.next)
	if s.policy != "" {
		u.write("policy.yaml", s.policy)
	}
	if s.rego != "" {
		u.write("rules.rego", s.rego)
	}
	if s.encrypted != "" {
		keyringOf(u).encrypt("us", "sealed.yaml", s.encrypted, dataOnly...)
		u.exports = append(u.exports, "KUBECTL_FED_PLAN_KEY="+strings.Repeat("k", 32))
	}
	if s.disturb == nil {
		s.disturb = func(*user) {}
	}
	expected, differs := s.except[name]
	if !differs {
		expected = s.want
	}
	way(u, s, expected)
}

func (s scenario) withPrune(args ...string) []string {
	if s.prune {
		return append(args, "--prune")
	}
	return args
}

func (s scenario) withPolicy(args ...string) []string {
	if s.policy != "" {
		return append(args, "--policy", "policy.yaml")
	}
	return args
}

func (s scenario) withFlags(args ...string) []string { return s.withPolicy(s.withPrune(args...)...) }

func releaseByApply(u *user, s scenario, expected ending) {
	s.disturb(u)
	u.start(s.withFlags("apply", "-f", appFile)...).wantEnding(expected)
}

func releaseByApps(u *user, s scenario, expected ending) {
	s.disturb(u)
	args := s.withFlags("apply", "--apps", "apps")
	if s.only {
		args = append(args, "--only", "app")
	}
	u.start(args...).wantEnding(expected)
}

func releaseBySavedPlan(u *user, s scenario, expected ending) {
	if !s.planFirst {
		s.disturb(u)
	}
	diff := u.start(s.withPrune("diff", "-f", appFile, "--save-plan", "plan")...)
	if diff.exit() == 2 {
		// The refusal of the diff is the ending, as long as it leaves no plan to apply.
		u.fed(2, "apply", "--plan", "plan")
		diff.wantClusters(2, expected)
		return
	}
	if s.planFirst {
		s.disturb(u)
	}
	u.start(s.withPolicy("apply", "--plan", "plan")...).wantEnding(expected)
}

// endOfATry matches what the reconciler logs when it has gone as far as it can for now.
var endOfATry = regexp.MustCompile(`the revision (is applied|failed|is waiting)`)

func releaseByReconcile(u *user, s scenario, expected ending) {
	s.disturb(u)
	args := s.withFlags("-f", appFile, "--interval", "500ms")
	if expected.exit == 2 {
		u.start(append([]string{"reconcile"}, args...)...).wantEnding(expected)
		return
	}
	p := u.reconcile(args...)
	eventually(u.t, "the reconciler has tried the release", func() bool { return endOfATry.MatchString(p.printed()) })

	// A move may take a further try.
	waitAtMost(15*time.Second, func() bool { return u.endingNow(expected.exit) == expected })

	// Neither a retry nor a repair may take the clusters any further.
	if strings.Contains(p.printed(), "the revision is waiting") {
		waitAtMost(4*time.Second, func() bool { return len(endOfATry.FindAllString(p.printed(), 2)) == 2 })
	}
	time.Sleep(time.Second)
	p.omits("swordfish")
	if got := u.endingNow(expected.exit); got != expected {
		u.t.Errorf("the ending is %+v, want %+v", got, expected)
	}
}

// waitAtMost is eventually for something that need not come about.
func waitAtMost(limit time.Duration, holds func() bool) {
	deadline := time.Now().Add(limit)
	for !holds() && time.Now().Before(deadline) {
		time.Sleep(300 * time.Millisecond)
	}
}

func (p *process) wantEnding(expected ending) {
	p.u.t.Helper()
	p.wantClusters(p.exit(), expected)
}

func (p *process) wantClusters(exit int, expected ending) {
	p.u.t.Helper()
	p.omits("swordfish")
	if got := p.u.endingNow(exit); got != expected {
		p.u.t.Errorf("the ending is %+v, want %+v: %s", got, expected, p)
	}
}

func (u *user) endingNow(exit int) ending {
	u.t.Helper()
	return ending{exit: exit, us: u.holdings("us"), eu: u.holdings("eu"), ap: u.holdings("ap")}
}

// holdings is a cluster's part of an ending.
func (u *user) holdings(cluster string) string {
	u.t.Helper()
	worker, err := u.resource(cluster, "deployment").Get(u.t.Context(), "worker", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return u.configMapValues(cluster)
	}
	must(u.t, err)
	replicas, _, _ := unstructured.NestedInt64(worker.Object, "spec", "replicas")
	return fmt.Sprintf("%s worker=%d", u.configMapValues(cluster), replicas)
}

// configMapValues lists the ConfigMaps that have the key v, which leaves out the records.
func (u *user) configMapValues(cluster string) string {
	u.t.Helper()
	list, err := u.resource(cluster, "configmap").List(u.t.Context(), metav1.ListOptions{})
	must(u.t, err)
	var values []string
	for _, item := range list.Items {
		data, _ := item.Object["data"].(map[string]any)
		if value, found := data["v"]; found {
			values = append(values, fmt.Sprintf("%s=%s", item.GetName(), value))
		}
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

func (u *user) refuseConfigMap(cluster, name string, code int) {
	u.t.Helper()
	u.refuse(cluster, code, isWriteOf("configmaps", name))
}

// applyBase adds the app "base-$NS" to the folder, and applies it alone.
// A dependency is found by its name in any namespace, so the name must be this test's own.
func (u *user) applyBase(code int, flags ...string) {
	u.t.Helper()
	u.appIn("base-"+u.ns, "", clusters("us", "eu", "ap"), configMap("base", "v: '1'"))
	u.fed(code, append([]string{"apply", "-f", "apps/base-$NS/fed.yaml"}, flags...)...)
}

// lockAsAnotherRun takes the record's lock, and renews it until unlock is called or the test ends.
func (u *user) lockAsAnotherRun(cluster string) (unlock func()) {
	u.t.Helper()
	renew := func(ctx context.Context) error {
		lock := fmt.Sprintf(`{"holder":"a colleague","id":"theirs","renewed":%q}`, time.Now().UTC().Format(time.RFC3339))
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"kubectl-fed.dev/lock":%q}}}`, lock)
		_, err := u.resource(cluster, "configmap").Patch(ctx, recordName, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
	must(u.t, renew(u.t.Context()))

	ctx, stop := context.WithCancel(u.t.Context())
	var renewing sync.WaitGroup
	u.t.Cleanup(renewing.Wait)
	renewing.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(3 * time.Second):
				// A lock outlasts several renewals that fail.
				_ = renew(ctx)
			}
		}
	})
	return func() {
		stop()
		renewing.Wait()
		u.breakLock(cluster)
	}
}

// resource is the client for one of commonTypes, in the user's namespace.
func (u *user) resource(cluster, kind string) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(u.cluster(cluster).Config).Resource(commonTypes[kind]).Namespace(u.ns)
}

// lightUser is like userOf, but empties its namespace in the end instead of deleting it.
// Deleting a namespace sweeps every kind, which costs the servers more than a scenario does.
func lightUser(t *testing.T) *user {
	t.Helper()
	u := &user{
		t:        t,
		dir:      t.TempDir(),
		ns:       "t" + rand.String(8),
		fleet:    sharedFleet(t),
		accounts: map[string]testfleet.User{},
		contexts: map[string]testfleet.Context{},
	}
	for _, c := range u.fleet.Clusters {
		u.actAs(c.Name, c.NewAdmin())
		t.Cleanup(func() {
			for _, kind := range []string{"configmap", "deployment"} {
				_ = u.resource(c.Name, kind).DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{})
			}
		})
	}
	return u
}
