package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

const (
	// leaseContext leads past the proxies, so that a cut does not cost the leader its Lease.
	leaseContext = "lease"
	// patience covers two killed leaders and the longest back-off, on a busy machine.
	patience = 3 * time.Minute
)

// errGivenUp ends a round whose violation is in its story.
var errGivenUp = errors.New("the round was given up")

// reconcileRound plays a plot against running reconcilers, in a namespace of its own.
type reconcileRound struct {
	story
	plot
	soak           *soak
	dir, namespace string
	clients        map[string]kubernetes.Interface
	proxies        map[string]*testfleet.Proxy
	leader         *reconciler
	background     sync.WaitGroup
	// cut is the name of the cluster that cannot be reached, or "".
	cut    atomic.Value
	window atomic.Pointer[window]

	scaling sync.Mutex
	// guarded is set once the total has been available.
	guarded bool
	// returned is the primary that a standby has stood in for, and returnedAt when it came back.
	returned   string
	returnedAt time.Time
}

func (s *soak) playReconcileRound(ctx context.Context, seed uint64) error {
	r := &reconcileRound{
		story: story{started: time.Now()}, plot: newPlot(seed), soak: s, namespace: fmt.Sprint("round-", seed),
		clients: map[string]kubernetes.Interface{}, proxies: map[string]*testfleet.Proxy{},
	}
	r.dir = filepath.Join(s.scratch, r.namespace)
	r.window.Store(&window{})
	playing, stop := context.WithCancel(ctx)
	err := r.play(playing)
	stop()
	r.background.Wait()
	for _, proxy := range r.proxies {
		proxy.Close()
	}
	if errors.Is(err, errGivenUp) {
		err = nil
	}
	if err := cmp.Or(err, r.err); err != nil {
		return err
	}
	s.tally.add(countRounds, "played")
	r.conclude(s.tally, seed, "-reconcile", nil)
	// Only pods would burden later rounds. Deleting the Namespace costs the servers more than the round did.
	for _, client := range r.clients {
		err = cmp.Or(err, ignoreNotFound(client.AppsV1().Deployments(r.namespace).Delete(ctx, "web", metav1.DeleteOptions{})))
	}
	return err
}

func (r *reconcileRound) prepare(ctx context.Context) error {
	contexts := []testfleet.Context{{Name: leaseContext, Namespace: r.namespace, Config: r.soak.fleet.Clusters[0].Config}}
	for _, cluster := range r.soak.fleet.Clusters {
		client, err := kubernetes.NewForConfig(cluster.Config)
		if err != nil {
			return err
		}
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}
		if _, err := client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
			return err
		}
		changes, err := client.AppsV1().Deployments(r.namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return err
		}
		r.background.Go(func() { r.watchAvailability(ctx, cluster.Name, changes) })
		proxy, err := testfleet.NewProxy(cluster.Config, func(w http.ResponseWriter, sent *http.Request, next http.Handler) {
			r.pass(ctx, cluster.Name, w, sent, next)
		})
		if err != nil {
			return err
		}
		r.clients[cluster.Name], r.proxies[cluster.Name] = client, proxy
		contexts = append(contexts, testfleet.Context{Name: cluster.Name, Namespace: r.namespace, Config: proxy.Config})
	}
	return cmp.Or(os.Mkdir(r.dir, 0o700), testfleet.WriteKubeconfig(filepath.Join(r.dir, "kubeconfig"), contexts...), r.publish(r.first))
}

func (r *reconcileRound) publish(files edition) error {
	next := filepath.Join(r.dir, ".next")
	text := r.text(r.namespace, files) + r.window.Load().document()
	return cmp.Or(os.WriteFile(next, []byte(text), 0o600), os.Rename(next, filepath.Join(r.dir, "fed.yaml")))
}

func (r *reconcileRound) play(ctx context.Context) (err error) {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	r.tell("the canary is %s, the standby is %q, onFailure is %s, and the files are %+v", r.canary, r.standby, r.onFailure, r.first)
	if r.leader, err = r.startReconciler(ctx); err != nil {
		return err
	}
	// Until its last wave has passed, a fault may rightly roll the first install back to nothing.
	installed := func(sites []site) string {
		if !r.leader.applied.Load() {
			return "the first revision is not applied"
		}
		return r.first.difference(sites)
	}
	if err := r.await(ctx, "the fleet converges", installed); err != nil {
		return err
	}
	r.scaling.Lock()
	r.guarded = true
	r.scaling.Unlock()
	for _, t := range r.turns {
		time.Sleep(t.after)
		r.soak.tally.add(countEvents, string(t.event))
		if err := r.take(ctx, t); err != nil {
			return err
		}
	}
	last := r.turns[len(r.turns)-1].files
	if err := r.thaw(last); err != nil {
		return err
	}
	return r.await(ctx, "the fleet converges", last.difference)
}

func (r *reconcileRound) take(ctx context.Context, t turn) error {
	switch t.event {
	case leaderDies:
		r.tell("%s", t.event)
		return r.killLeader(ctx)
	case drift:
		r.tell("the settings are deleted on %s", t.cluster)
		return ignoreNotFound(r.clients[t.cluster].CoreV1().ConfigMaps(r.namespace).Delete(ctx, "settings", metav1.DeleteOptions{}))
	case shortFreeze, longFreeze:
		return r.freeze(t)
	case shortCut, outage:
		return r.cutOff(ctx, t)
	default:
		r.tell("%s: the files are %+v", t.event, t.files)
		return r.publish(t.files)
	}
}

func (r *reconcileRound) cutOff(ctx context.Context, t turn) error {
	r.tell("%s: %s", t.event, t.cluster)
	r.cut.Store(t.cluster)
	r.proxies[t.cluster].CutConnections()
	defer r.tell("%s is back", t.cluster)
	defer r.cut.Store("")
	if t.event == shortCut {
		time.Sleep(time.Second)
		return nil
	}
	defer r.noteReturn(t.cluster)
	lost := slices.Index(clusterNames, t.cluster)
	return r.await(ctx, "replicas fail over", func(sites []site) string {
		if others := serving(slices.Delete(sites, lost, lost+1)); others < totalReplicas {
			return fmt.Sprintf("the other clusters serve %d of %d", others, totalReplicas)
		}
		return ""
	})
}

// await reads the clusters until nothing is missing. A rule is broken if that takes too long.
func (r *reconcileRound) await(ctx context.Context, rule string, missing func([]site) string) error {
	for began := time.Now(); ; time.Sleep(500 * time.Millisecond) {
		sites, err := r.sites(ctx)
		if err := cmp.Or(err, r.supervise(ctx)); err != nil {
			return err
		}
		switch detail := missing(sites); {
		case detail == "":
			r.tell("%s", rule)
			return nil
		case time.Since(began) > patience:
			r.accuse(violation{rule, fmt.Sprintf("after %s, %s", patience, detail)})
			return errGivenUp
		}
	}
}

// noteReturn starts the time in which the others must do without a primary. It does so for
// the first outage alone, and only while the shares stay, since then the standby has surely taken over.
func (r *reconcileRound) noteReturn(cluster string) {
	r.scaling.Lock()
	defer r.scaling.Unlock()
	first := r.returnedAt.IsZero()
	r.returned = ""
	r.returnedAt = time.Now()
	sharesChange := slices.ContainsFunc(r.turns, func(t turn) bool { return t.event == newWeights })
	if first && r.standby != "" && cluster != r.standby && !sharesChange {
		r.returned = cluster
	}
}
