package pipelinetest

import (
	"fmt"
	"strings"
)

const (
	canaryFirst = "waves: [{name: canary, clusters: {names: [ap]}}, {name: rest}]"
	threeWaves  = "waves: [{name: canary, clusters: {names: [ap]}}, {name: middle, clusters: {names: [us]}}, {name: last}]"

	keep     = `annotations: {kubectl-fed.dev/keep: "true"}`
	password = "correct-horse"

	secret = `
apiVersion: v1
kind: Secret
metadata: {name: database}
stringData: {password: ` + password + `}`

	claim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
)

var (
	shop          = federation("")
	banner        = configMap("banner", "")
	plainClusters = join(document("Cluster", "ap", ""), document("Cluster", "us", ""), document("Cluster", "eu", ""))
)

func join(documents ...string) string { return strings.Join(documents, "\n---\n") + "\n" }

// document returns one of the plugin's own documents. Its spec is in YAML's flow style, without the braces.
func document(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: kubectl-fed.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}", kind, name, spec)
}

// app returns a Federation in the namespace shop.
func app(name, spec string) string { return document("Federation", name+", namespace: shop", spec) }

func federation(spec string) string { return app("shop", spec) }

func rollout(spec string) string { return federation("rollout: {" + spec + "}") }

// placed puts the template of that name on these clusters only.
func placed(name, clusters string) string {
	return document("Placement", name, fmt.Sprintf("resources: [{name: %s}], clusters: {names: [%s]}", name, clusters))
}

// brokenOn keeps web from becoming Ready on these clusters.
func brokenOn(clusters string) string {
	return document("Override", "broken", fmt.Sprintf("clusters: {names: [%s]}, images: [{name: web, newTag: broken}]", clusters))
}

func configMap(name, metadata string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, %s}\ndata: {text: hello}", name, metadata)
}

func namespace(name string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s}", name)
}

func web(tag string) string {
	return `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:` + tag + `"}]}`
}

// migration returns a Job in a stage before web's.
func migration(tag string) string {
	return `
apiVersion: batch/v1
kind: Job
metadata: {name: migrate-` + tag + `, annotations: {kubectl-fed.dev/stage: "-1"}}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: migrate, image: "migrate:` + tag + `"}]}`
}
