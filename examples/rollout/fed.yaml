# A migration, then a Deployment: first on the canary, then everywhere.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: rollout, namespace: rollout}
spec:
  rollout:
    timeout: 2m
    onFailure: Rollback
    waves:
    - {name: canary, clusters: {matchLabels: {ring: canary}}, soak: 2s}
    - {name: rest, maxConcurrent: 50%}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: ap, labels: {ring: canary}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: us}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: eu}
---
apiVersion: v1
kind: Namespace
metadata: {name: rollout}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-1
  annotations: {kubectl-fed.dev/stage: "-1"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: migrate, image: "busybox:1.37", command: [echo, migrated]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1.28-alpine
        resources: {requests: {cpu: 10m}}
