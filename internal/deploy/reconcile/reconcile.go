// Package reconcile keeps a fleet at its files until it is stopped.
//
// It is a controller with one queue and four kinds of work. A release takes an app's
// files through the waves. A repair holds one cluster at the revision that its history
// says it has. A balance moves scheduled replicas. A probe finds out whether a cluster
// is down. None waits for another's soak, and each starts from what the clusters say,
// so a new process goes on where an old one stopped.
package reconcile

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/kubectl-fed/kubectl-fed/internal/deploy/together"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

// Config is what a reconciler needs from outside.
type Config struct {
	// Load reads the files of every app, and calls visit with each file and folder, even if it fails.
	Load func(visit func(path string)) ([]*Revision, error)
	// OnDelivered, if set, hears of each cluster that has been given an app's revision.
	OnDelivered func(app, cluster string)
	// Lead, if set, calls its argument while this process is the one that may write.
	Lead func(ctx context.Context, run func(context.Context)) error
	// Interval is the time between resyncs, which catch what a watch has missed.
	Interval time.Duration
	Log      *slog.Logger
	Metrics  *Metrics
}

type task string

const (
	releaseTask task = "release"
	repairTask  task = "repair"
	balanceTask task = "balance"
	probeTask   task = "probe"
	// pulseTask only shows that the queue is being served.
	pulseTask task = "pulse"
)

// key is one piece of work. The queue never hands a key out twice at once.
type key struct {
	task         task
	app, cluster string
}

// next says when a key is due again. The zero value means: on the next event.
type next struct {
	backOff bool
	after   time.Duration
}

const (
	firstRetry, longestRetry = 500 * time.Millisecond, time.Minute
	// repairsAtOnce bounds memory and requests during a resync.
	repairsAtOnce = 32
)

type controller struct {
	Config
	files   *files
	queue   workqueue.TypedRateLimitingInterface[key]
	running parallel.Group
	repairs chan struct{}
	sight   *sight

	mu   sync.Mutex
	apps map[string]*app
}

// Run reconciles until the context ends. It fails if the files are unusable at the start, or the lead is lost.
func Run(ctx context.Context, config Config) error {
	files, first, err := openFiles(config)
	if err != nil {
		return err
	}
	c := &controller{Config: config, files: files, repairs: make(chan struct{}, repairsAtOnce), apps: map[string]*app{}}
	ctx, cancel := context.WithCancelCause(ctx)
	watching := parallel.Group{OnPanic: cancel}
	defer watching.Wait()
	defer cancel(nil)
	editions := make(chan []*Revision)
	watching.Go(func() { files.watch(ctx, editions) })
	if config.Lead == nil {
		c.run(ctx, first, editions)
		return nil
	}
	return config.Lead(ctx, func(ctx context.Context) {
		// A standby may have waited for long, and the files may have moved on.
		select {
		case first = <-editions:
		default:
		}
		c.run(ctx, first, editions)
	})
}

func (c *controller) run(ctx context.Context, first []*Revision, editions <-chan []*Revision) {
	c.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[key](min(firstRetry, c.Interval), min(longestRetry, c.Interval)))
	c.sight = newSight(c.Config, func(cluster string) { c.queue.Add(key{task: probeTask, cluster: cluster}) })
	ctx, c.running.OnPanic = context.WithCancelCause(ctx)
	defer c.running.Wait()
	defer c.queue.ShutDown()
	defer c.running.OnPanic(nil)
	c.adopt(ctx, first)
	c.queue.Add(key{task: pulseTask})
	c.running.Go(func() { c.serve(ctx) })
	for resync := time.NewTicker(c.Interval); ; {
		select {
		case <-ctx.Done():
			resync.Stop()
			return
		case revisions := <-editions:
			c.adopt(ctx, revisions)
		case <-resync.C:
			c.eachApp(func(a *app) { a.repairAll() })
		}
	}
}

// serve gives each key a goroutine of its own, since a release can take hours.
func (c *controller) serve(ctx context.Context) {
	for {
		k, closed := c.queue.Get()
		if closed {
			return
		}
		c.running.Go(func() {
			defer c.queue.Done(k)
			due := c.sync(ctx, k)
			if due.backOff {
				c.queue.AddRateLimited(k)
			} else {
				c.queue.Forget(k)
			}
			if due.after > 0 {
				c.queue.AddAfter(k, due.after)
			}
		})
	}
}

func (c *controller) sync(ctx context.Context, k key) next {
	a := c.app(k.app)
	switch {
	case ctx.Err() != nil:
	case k.task == pulseTask:
		return next{after: c.Metrics.health.pulse()}
	case k.task == probeTask:
		due, returned := c.sight.probe(ctx, k.cluster)
		if returned {
			c.eachApp(func(a *app) { a.welcomeBack(k.cluster) })
		}
		return due
	case a == nil:
	case k.task == releaseTask:
		return a.release(a.life)
	case k.task == balanceTask:
		return a.balance(a.life)
	default:
		return a.repair(a.life, k.cluster)
	}
	return next{}
}

func (c *controller) app(name string) *app {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.apps[name]
}

func (c *controller) eachApp(work func(*app)) {
	c.mu.Lock()
	apps := slices.Collect(maps.Values(c.apps))
	c.mu.Unlock()
	for _, a := range apps {
		work(a)
	}
}

// adopt makes some revisions the ones to reach.
func (c *controller) adopt(ctx context.Context, revisions []*Revision) {
	c.link(revisions)
	c.sight.enlist(revisions)
	current := map[string]*app{}
	for _, revision := range revisions {
		a := c.app(revision.Fleet.Name)
		if a == nil {
			a = newApp(ctx, c, revision.Fleet.Name)
		}
		current[a.name] = a
		a.adopt(revision)
	}
	c.mu.Lock()
	before := c.apps
	c.apps = current
	c.mu.Unlock()
	for name, a := range before {
		if current[name] == nil {
			a.log.Warn("the app has left the files, and is left as it is; 'kubectl fed delete' removes it")
			a.stop()
		}
	}
	c.eachApp(func(a *app) {
		a.enqueue(releaseTask, "")
		a.repairAll()
	})
}

// link lets several apps wait for each other, and hand objects over.
func (c *controller) link(revisions []*Revision) {
	if len(revisions) < 2 {
		return
	}
	apps := make([]together.App, len(revisions))
	for i, revision := range revisions {
		apps[i] = revision.App
	}
	for i, options := range together.Peers(apps, c) {
		revisions[i].Options = options
	}
}

// Finished is as in together.Board.
func (c *controller) Finished(name, cluster string, succeeded bool) {
	if a := c.app(name); a != nil && a.noteReady(cluster, succeeded) {
		c.eachApp((*app).retryIfWaiting)
	}
}

// Succeeded is as in together.Board.
func (c *controller) Succeeded(ctx context.Context, app, cluster string, wait bool) bool {
	const pause = 100 * time.Millisecond
	for {
		a := c.app(app)
		if a == nil {
			return false
		}
		if ready, busy := a.readiness(cluster); ready || !busy || !wait || parallel.Sleep(ctx, pause) != nil {
			return ready
		}
	}
}
