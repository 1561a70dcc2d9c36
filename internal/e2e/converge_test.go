package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// churn changes files and clusters at random. Its objects are ConfigMaps and Secrets named "o…".
type churn struct {
	*user
	random   *rand.Rand
	clusters []string
}

func (c churn) client(cluster string) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(c.cluster(cluster).Config)
}

func (c churn) changeFiles() {
	documents := []string{app(c.clusters...)}
	for i := range 8 {
		if c.random.IntN(3) == 0 {
			continue
		}
		name, kind, document := fmt.Sprint("o", i), "ConfigMap", configMap
		if c.random.IntN(3) == 0 {
			kind, document = "Secret", secret
		}
		documents = append(documents, document(name, fmt.Sprintf("a: v%d, k%d: v", c.random.IntN(2), c.random.IntN(2))),
			place(kind, name, []string{"us", "eu", "us, eu"}[c.random.IntN(3)]))
	}
	c.files(documents...)
}

// changeCluster edits or deletes one of the federation's ConfigMaps, if it is there.
func (c churn) changeCluster(cluster string) {
	object := fmt.Sprint("configmap/o", c.random.IntN(8))
	c.kubectlWith(cluster, "", [][]string{
		{"delete", object}, {"patch", object, "-p", `{"data":{"a":"edited"}}`}, {"patch", object, "-p", `{"data":{"a":null}}`},
	}[c.random.IntN(3)]...).exit()
}

// live returns the data of the test's objects, and the versions of those that are not the federation's.
func (c churn) live(cluster string) (data, unrelated map[string]string) {
	data, unrelated = map[string]string{}, map[string]string{}
	add := func(kind string, meta metav1.ObjectMeta, content any) {
		if strings.HasPrefix(meta.Name, "o") {
			text, err := json.Marshal(content)
			must(c.t, err)
			data[kind+"/"+meta.Name] = string(text)
		} else if strings.HasPrefix(meta.Name, "theirs") {
			unrelated[kind+"/"+meta.Name] = meta.ResourceVersion
		}
	}
	core := c.client(cluster).CoreV1()
	configMaps, err := core.ConfigMaps(c.ns).List(c.t.Context(), metav1.ListOptions{})
	must(c.t, err)
	for _, o := range configMaps.Items {
		add("ConfigMap", o.ObjectMeta, o.Data)
	}
	secrets, err := core.Secrets(c.ns).List(c.t.Context(), metav1.ListOptions{})
	must(c.t, err)
	for _, o := range secrets.Items {
		plain := map[string]string{}
		for key, value := range o.Data {
			plain[key] = string(value)
		}
		add("Secret", o.ObjectMeta, plain)
	}
	return data, unrelated
}

func (c churn) rendered(cluster string) map[string]string {
	var fleet struct {
		Clusters []struct {
			Objects []struct {
				corev1.ConfigMap
				StringData map[string]string
			}
		}
	}
	must(c.t, json.Unmarshal([]byte(c.json(0, "render", "--clusters", cluster).stdout.String()), &fleet))
	data := map[string]string{}
	for _, o := range fleet.Clusters[0].Objects {
		if o.Kind == "Secret" {
			o.Data = o.StringData
		}
		if o.Kind != "Namespace" {
			text, err := json.Marshal(o.Data)
			must(c.t, err)
			data[o.Kind+"/"+o.Name] = string(text)
		}
	}
	return data
}

func TestOneApplyConvergesAfterRandomChangesAndKills(t *testing.T) {
	needServers(t)
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := churn{newUser(t), rand.New(rand.NewPCG(seed, 0)), []string{"us", "eu"}}
			before := map[string]map[string]string{}
			for _, cluster := range c.clusters {
				c.colleague(cluster, "apply", namespace, configMap("theirs", "a: b"), secret("theirs", "a: b"),
					withMetadata(configMap("theirs-labelled", "a: b"), "labels: {federation.kubectl-fed.dev/app.$NS: owned}"))
				_, before[cluster] = c.live(cluster)
			}
			kills := 0
			for range 8 {
				c.changeFiles()
				victim := c.clusters[c.random.IntN(2)]
				c.changeCluster(victim)
				var writes atomic.Int64
				fatal := 1 + c.random.Int64N(8)
				args := []string{"apply", "--force-conflicts", fmt.Sprint("--prune=", c.random.IntN(3) > 0)}
				if c.runKilled(victim, c.random.IntN(2) == 0, func(r *http.Request) bool { return r.Method != http.MethodGet && writes.Add(1) == fatal }, args...) {
					kills++
					for _, cluster := range c.clusters {
						c.breakLock(cluster)
					}
				}
			}
			want(t, "some run was killed", kills > 0, true)

			c.changeFiles()
			c.fed(0, "apply", "--prune", "--force-conflicts")
			for _, cluster := range c.clusters {
				data, unrelated := c.live(cluster)
				if rendered := c.rendered(cluster); !maps.Equal(data, rendered) {
					t.Errorf("%s has %v\nrender prints %v", cluster, data, rendered)
				}
				if !maps.Equal(unrelated, before[cluster]) {
					t.Errorf("unrelated objects on %s went from %v to %v", cluster, before[cluster], slices.Sorted(maps.Keys(unrelated)))
				}
			}
			c.wantNoWrite(func() { c.json(0, "apply", "--prune").all("unchanged") })
		})
	}
}
