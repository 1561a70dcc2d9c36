# Twenty replicas at equal weights, where a quota leaves eu room for eight.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: adaptive, namespace: adaptive}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: us}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: eu}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Schedule
metadata: {name: worker}
spec:
  resources: [{kind: Deployment, name: worker}]
  total: 20
  mode: Adaptive
  unschedulableAfter: 2s
  rebalance: true
  failoverAfter: 5m
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Placement
metadata: {name: quota}
spec:
  resources: [{kind: ResourceQuota}]
  clusters: {names: [eu]}
---
apiVersion: v1
kind: Namespace
metadata: {name: adaptive}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: room}
spec:
  hard: {pods: "8"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
      - name: worker
        image: nginx:1.28-alpine
        resources: {requests: {cpu: 10m}}
