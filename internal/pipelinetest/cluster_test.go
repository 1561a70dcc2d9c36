package pipelinetest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet/standin"
)

var (
	webKey    = standin.Key{Resource: "deployments", Namespace: "shop", Name: "web"}
	claimKey  = standin.Key{Resource: "persistentvolumeclaims", Namespace: "shop", Name: "data"}
	recordKey = configMapKey("kubectl-fed.shop")
	bannerKey = configMapKey("banner")
)

func configMapKey(name string) standin.Key {
	return standin.Key{Resource: "configmaps", Namespace: "shop", Name: name}
}

func namespaceKey(name string) standin.Key { return standin.Key{Resource: "namespaces", Name: name} }

// cluster adds to a server what the tests do to it and ask of it.
type cluster struct {
	*standin.Server
	t    *testing.T
	name string
}

func (c *cluster) uid() string { return string(c.Get(namespaceKey("kube-system")).GetUID()) }

func (c *cluster) tag() string {
	web, found := c.Get(webKey).(*appsv1.Deployment)
	if !found {
		return ""
	}
	_, tag, _ := strings.Cut(web.Spec.Template.Spec.Containers[0].Image, ":")
	return tag
}

// setTag changes web's image as a colleague.
func (c *cluster) setTag(tag string) {
	c.Patch(webKey, `{"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "web:`+tag+`"}]}}}}`)
}

// refuse fails every write of an object, dry runs included.
func (c *cluster) refuse(key standin.Key) {
	c.Intercept(func(r standin.Request) error {
		if r.Key == key && (r.Writes() || r.DryRun) {
			return r.Forbidden()
		}
		return nil
	})
}

func (c *cluster) refuseEverything() { c.Intercept(standin.Request.Forbidden) }

// beforeWriteOf lets a colleague act just before the first write of an object is served.
func (c *cluster) beforeWriteOf(key standin.Key, act func()) {
	var once sync.Once
	c.Intercept(func(r standin.Request) error {
		if r.Key == key && r.Writes() {
			once.Do(act)
		}
		return nil
	})
}

// lock puts another run's lock on the record.
func (c *cluster) lock(renewed time.Time) {
	lock := fmt.Sprintf(`{"holder": "another run", "id": "other", "renewed": %q}`, renewed.UTC().Format(time.RFC3339))
	c.Patch(recordKey, fmt.Sprintf(`{"metadata": {"annotations": {"kubectl-fed.dev/lock": %q}}}`, lock))
}

func (c *cluster) unlock() {
	c.Patch(recordKey, `{"metadata": {"annotations": {"kubectl-fed.dev/lock": null}}}`)
}

func (c *cluster) writes() []standin.Request {
	return slices.DeleteFunc(c.Requests(), func(r standin.Request) bool { return !r.Writes() })
}

// firstWrite returns when an object was first written, in an order that all clusters share.
func (c *cluster) firstWrite(key standin.Key) int64 {
	c.t.Helper()
	for _, r := range c.writes() {
		if r.Key == key {
			return r.Order
		}
	}
	c.t.Fatalf("%s: %v was not written", c.name, key)
	return 0
}

func (c *cluster) wantNoWrites() {
	c.t.Helper()
	writes := c.writes()
	if len(writes) > 0 {
		c.t.Errorf("%s was written to: %v", c.name, writes)
	}
}

func (c *cluster) wantTag(wanted string) {
	c.t.Helper()
	tag := c.tag()
	if tag != wanted {
		c.t.Errorf("%s runs the tag %q, want %q", c.name, tag, wanted)
	}
}

func (c *cluster) wantPresent(keys ...standin.Key) {
	c.t.Helper()
	for _, key := range keys {
		if c.Get(key) == nil {
			c.t.Errorf("%s lacks %v", c.name, key)
		}
	}
}

func (c *cluster) wantAbsent(keys ...standin.Key) {
	c.t.Helper()
	for _, key := range keys {
		if c.Get(key) != nil {
			c.t.Errorf("%s has %v", c.name, key)
		}
	}
}

// createBanner makes the ConfigMap banner as a colleague, with the value that the files give it.
func (c *cluster) createBanner() {
	c.Create(bannerKey, &corev1.ConfigMap{Data: map[string]string{"text": "hello"}})
}

func wantOrder(t *testing.T, what string, orders ...int64) {
	t.Helper()
	if !slices.IsSorted(orders) {
		t.Errorf("want %s, but they were the requests %v", what, orders)
	}
}
