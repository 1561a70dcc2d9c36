# A small shop on three clusters. "make demo" applies it.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: shop, namespace: shop}
spec:
  sources: [{path: manifests}]
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: us, labels: {region: america}}
spec:
  values: {domain: us.shop.example, replicas: 4}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: eu, labels: {region: europe}}
spec:
  values: {domain: eu.shop.example, replicas: 3}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: ap, labels: {region: asia}}
spec:
  values: {domain: ap.shop.example, replicas: 2}
---
# What no Placement selects goes to every cluster.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Placement
metadata: {name: payments-in-europe}
spec:
  resources: [{name: payments}]
  clusters: {matchLabels: {region: europe}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Override
metadata: {name: domain}
spec:
  resources: [{kind: ConfigMap, name: settings}]
  patch:
    data: {DOMAIN: "${cluster.values.domain}"}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Override
metadata: {name: frontend-size}
spec:
  resources: [{kind: Deployment, name: frontend}]
  patch:
    spec: {replicas: "${cluster.values.replicas}"}
