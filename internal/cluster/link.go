package cluster

import (
	"context"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

// link is the login and the connection to one cluster. Several clients may share it.
type link struct {
	// shared is set if all clients of the context use it.
	shared bool

	// setUp runs once, before the first request, and fills in the next group.
	setUp    sync.Once
	base     *url.URL
	config   *rest.Config
	login    *login
	throttle *throttle

	dialer    *connrotation.Dialer
	slots     semaphore
	dialing   semaphore
	connected atomic.Bool
	// lastAnswer and clockOffset are in nanoseconds.
	lastAnswer, clockOffset atomic.Int64

	// broken ends when the cluster as a whole has failed, for all of its clients.
	broken context.Context
	lose   context.CancelCauseFunc

	mu sync.Mutex
	// http presents the client certificate in config.
	http *http.Client
	// users have sent a request since they last disconnected.
	users sets.Set[*Client]
}

func newLink() *link {
	l := &link{
		dialer:  connrotation.NewDialer((&net.Dialer{KeepAlive: 30 * time.Second}).DialContext),
		slots:   make(semaphore, parallel.RequestsPerCluster),
		dialing: make(semaphore, 1),
		users:   sets.New[*Client](),
	}
	l.broken, l.lose = context.WithCancelCause(context.Background())
	return l
}

// Share makes all later clients of a context use one connection. It stays open between
// their runs while there are at most keepOpen contexts in use. Only the first call counts.
func (k *Kubeconfig) Share(keepOpen int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.links == nil {
		k.links = map[string]*link{}
		k.keepOpen = keepOpen
	}
}

func (k *Kubeconfig) linkTo(context string) *link {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.links == nil {
		return newLink()
	}
	if l := k.links[context]; l == nil || l.broken.Err() != nil {
		k.links[context] = newLink()
		k.links[context].shared = true
	}
	return k.links[context]
}

func (k *Kubeconfig) keepsOpen(c *Client) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.links[c.context] == c.link && len(k.links) <= k.keepOpen && c.broken.Err() == nil
}

func (c *Client) use() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users.Insert(c)
}

// Disconnect closes the connection, unless another client is using it. A later request opens a new one.
func (c *Client) Disconnect() {
	keep := c.kubeconfig.keepsOpen(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users.Delete(c); len(c.users) == 0 && !keep {
		c.connected.Store(false)
		c.dialer.CloseAll()
	}
}

// Apart returns a client for the same context, with a connection of its own.
func (c *Client) Apart() *Client { return c.kubeconfig.clientOn(newLink(), c.context) }

// Broken reports whether the cluster itself has failed, and not just this client been given up.
func (c *Client) Broken() bool { return c.broken.Err() != nil }

// Abandon gives the cluster up for all clients that share the connection.
func (c *Client) Abandon(err error) {
	c.lose(err)
	c.dialer.CloseAll()
}

// SameKubeconfig reports whether two clients come from one reading of the kubeconfig.
func (c *Client) SameKubeconfig(other *Client) bool { return c.kubeconfig == other.kubeconfig }

// Retire closes each shared connection once it is no longer in use.
func (k *Kubeconfig) Retire() {
	k.mu.Lock()
	k.keepOpen = 0
	links := maps.Clone(k.links)
	k.mu.Unlock()
	for name, l := range links {
		k.clientOn(l, name).Disconnect()
	}
}
