# Twelve replicas of one Deployment, split 3:2:1.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: scheduling, namespace: scheduling}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: us, labels: {region: america}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: eu, labels: {region: europe}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: ap, labels: {region: asia}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Schedule
metadata: {name: frontend}
spec:
  resources: [{kind: Deployment, name: frontend}]
  total: 12
  shares:
  - {clusters: {names: [us]}, weight: 3, max: 10}
  - {clusters: {matchLabels: {region: europe}}, weight: 2, min: 1}
  - {weight: 1}
---
apiVersion: v1
kind: Namespace
metadata: {name: scheduling}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: frontend}
spec:
  selector: {matchLabels: {app: frontend}}
  template:
    metadata: {labels: {app: frontend}}
    spec:
      containers:
      - name: frontend
        image: nginx:1.28-alpine
        resources: {requests: {cpu: 10m}}
