package manifest_test

import (
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestPodSpecPath(t *testing.T) {
	const pod = `"spec":{"containers":[{"name":"main"}],"initContainers":[{"name":"init"}]}`
	for text, want := range map[string]string{
		`{"apiVersion":"v1","kind":"Pod",` + pod + `}`:                                                          "spec",
		`{"apiVersion":"v1","kind":"PodTemplate","template":{` + pod + `}}`:                                     "template.spec",
		`{"apiVersion":"apps/v1","kind":"Deployment","spec":{"template":{` + pod + `}}}`:                        "spec.template.spec",
		`{"apiVersion":"batch/v1","kind":"CronJob","spec":{"jobTemplate":{"spec":{"template":{` + pod + `}}}}}`: "spec.jobTemplate.spec.template.spec",
		`{"apiVersion":"a.io/v1","kind":"Rollout","spec":{"template":{` + pod + `}}}`:                           "spec.template.spec",
		`{"apiVersion":"a.io/v1","kind":"Pod",` + pod + `}`:                                                     "",
		`{"apiVersion":"a.io/v1","kind":"Machine","spec":{"template":{"spec":{}}}}`:                             "",
		`{"apiVersion":"apps/v1","kind":"Deployment","spec":"text"}`:                                            "",
	} {
		content := contentOf(t, text)
		if got := strings.Join(manifest.PodSpecPath(content), "."); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
		containers := manifest.Containers(content)
		if both := len(containers) == 2 && containers[0]["name"] == "init"; both != (want != "") {
			t.Errorf("%s has the containers %v", text, containers)
		}
	}
}
