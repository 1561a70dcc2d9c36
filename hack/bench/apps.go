//go:build unix

package main

import (
	"fmt"
	"strings"
)

// shop returns 12 Deployments, 12 Services and 11 ServiceAccounts, the shape of a microservices demo.
func shop() string {
	var text strings.Builder
	for i := range 12 {
		name, account := fmt.Sprint("service-", i), "default"
		if i > 0 {
			account = name
			fmt.Fprintf(&text, "---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: %s\n", name)
		}
		fmt.Fprintf(&text, microservice, name, account)
	}
	return text.String()
}

const microservice = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
  labels: {app: %[1]s}
spec:
  selector:
    matchLabels: {app: %[1]s}
  template:
    metadata:
      labels: {app: %[1]s}
    spec:
      serviceAccountName: %[2]s
      terminationGracePeriodSeconds: 5
      securityContext: {fsGroup: 2000, runAsGroup: 2000, runAsNonRoot: true, runAsUser: 2000}
      containers:
      - name: main
        image: registry.example/shop/%[1]s:1.0.0
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
        ports:
        - containerPort: 9000
        env:
        - {name: LISTEN, value: ":9000"}
        - {name: UPSTREAM, value: "service-0:9000"}
        - {name: LOG_LEVEL, value: info}
        readinessProbe: {grpc: {port: 9000}, periodSeconds: 5}
        livenessProbe: {grpc: {port: 9000}, periodSeconds: 5}
        resources:
          requests: {cpu: 50m, memory: 64Mi}
          limits: {cpu: 250m, memory: 128Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: %[1]s
  labels: {app: %[1]s}
spec:
  selector: {app: %[1]s}
  ports:
  - {name: grpc, port: 9000, targetPort: 9000}
`

func configMaps(prefix string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s-%d}, data: {number: \"%[2]d\"}}\n", prefix, i)
	}
	return text.String()
}

// ownKind starts one of the plugin's documents, up to its kind.
const ownKind = "---\n{apiVersion: kubectl-fed.dev/v1alpha1, kind: "

// clustersOf returns Clusters with a namespace each.
func clustersOf(prefix string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, ownKind+"Cluster, metadata: {name: %s-%d}, spec: {namespace: %[1]s-%[2]d}}\n", prefix, i)
	}
	return text.String()
}

// fleetOf is clustersOf, and an Override of Deployments that differs on all of them.
func fleetOf(prefix string, count int) string {
	return clustersOf(prefix, count) + ownKind +
		`Override, metadata: {name: where}, spec: {resources: [{kind: Deployment}], labels: {cluster: "${cluster.name}"}}}` + "\n"
}
