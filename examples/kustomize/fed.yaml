# One overlay for each cluster.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: notes, namespace: notes}
spec:
  sources:
  - kustomize: overlays/${cluster.name}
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
