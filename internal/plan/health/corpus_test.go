package health

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// labelled is a real custom resource, with the verdict that Argo CD's contributors gave it.
type labelled struct {
	From    string         `json:"from"`
	Verdict string         `json:"verdict"`
	Object  map[string]any `json:"object"`
}

// setAside picks a seeded third of the API groups. The general rules were first written
// without them, and mended afterwards; docs/reference/status.md has both figures.
func setAside(group string) bool { return sha256.Sum256([]byte("11:" + group))[0]%3 == 0 }

// tally counts the objects of each label, and the verdicts that differ from it.
type tally struct{ unhealthy, passed, healthy, held int }

func measure(t *testing.T, include func(group string) bool, verdict func(*unstructured.Unstructured) Health) (n tally) {
	t.Helper()
	root := os.Getenv("FED_CORPUS")
	if root == "" {
		t.Skip("FED_CORPUS names no folder of real manifests")
	}
	data, err := os.ReadFile(filepath.Join(root, "health", "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c labelled
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		live := &unstructured.Unstructured{Object: c.Object}
		if !include(live.GroupVersionKind().Group) {
			continue
		}
		h := verdict(live)
		if h.State == report.StateFailed && c.Verdict != "Degraded" {
			t.Errorf("%s is labelled %s, and judged %s", c.From, c.Verdict, describe(h))
		}
		total, wrong := &n.unhealthy, &n.passed
		if c.Verdict == "Healthy" {
			total, wrong = &n.healthy, &n.held
		}
		*total++
		if (h.State == report.StateReady) != (c.Verdict == "Healthy") {
			*wrong++
			t.Logf("%s is labelled %s, and judged %s", c.From, c.Verdict, describe(h))
		}
	}
	t.Logf("%d of %d unhealthy objects are Ready; %d of %d healthy ones are not", n.passed, n.unhealthy, n.held, n.healthy)
	if n.unhealthy == 0 || n.healthy == 0 {
		t.Fatal("the corpus lacks objects")
	}
	return n
}

func TestCorpusVerdicts(t *testing.T) {
	n := measure(t, func(string) bool { return true }, func(live *unstructured.Unstructured) Health { return Of(live, false) })
	if n.passed*10 > n.unhealthy || n.held*20 > n.healthy {
		t.Error("want at most 10% of the unhealthy objects Ready, and at most 5% of the healthy ones not")
	}
}

func TestCorpusGroupsSetAside(t *testing.T) {
	n := measure(t, setAside, func(live *unstructured.Unstructured) Health {
		if live.GetDeletionTimestamp() != nil {
			return terminating(live)
		}
		return ofCustom(live, false, habits{})
	})
	if n.passed*4 > n.unhealthy {
		t.Error("want the general rules to catch three in four unhealthy objects")
	}
}
