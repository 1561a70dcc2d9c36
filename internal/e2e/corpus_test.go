package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// corpus returns a folder of other projects' manifests, which are not ours to ship.
func corpus(t *testing.T, name string) string {
	t.Helper()
	root := os.Getenv("FED_CORPUS")
	if root == "" {
		t.Skip("FED_CORPUS names no folder of real manifests")
	}
	return filepath.Join(root, name)
}

func TestCorpusAppliesOnTheFirstTry(t *testing.T) {
	corpus(t, "")
	fleet := ownFleet(t, "one")
	for _, name := range []string{"boutique", "ingress-nginx", "argo-cd", "kube-prometheus"} {
		t.Run(name, func(t *testing.T) {
			u := userOf(t, fleet)
			args := []string{"-R", "-f", corpus(t, name), "--contexts", "one", "--name", name}
			u.json(0, append([]string{"apply"}, args...)...).all("created")
			for _, o := range u.json(0, append([]string{"apply"}, args...)...).cluster("one").Objects {
				if o.Kind != "Job" {
					want(t, o.ID().String(), o.Action, "unchanged")
				}
			}
		})
	}
}

func TestBoutiqueOnThreeClusters(t *testing.T) {
	boutique := corpus(t, "boutique")
	u := newUser(t)
	u.files(app("us", "eu", "ap"), place("Deployment", "loadgenerator", "us"),
		ours("Override", "eu", `clusters: {names: [eu]}, resources: [{kind: Deployment, name: frontend}], images: [{newRegistry: eu.example}],
		  patch: {spec: {template: {spec: {containers: [{name: server, env: [{name: REGION, value: "${cluster.name}"}]}]}}}}`))
	u.fed(0, "apply", "-f", "fed.yaml", "-f", boutique, "--wait")
	u.fed(0, "status", "-f", "fed.yaml", "-f", boutique).says("deployment/frontend 3/3 1/1 1/1 1/1", "deployment/loadgenerator 1/1 1/1 - -")
	u.wantField("eu", "deployment/frontend", `.spec.template.spec.containers[0].env[?(@.name=="REGION")].value`, "eu")
}
