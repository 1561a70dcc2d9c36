apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: shop, namespace: released}
spec:
  vars: {tag: "1"}
  sources:
  - helm: {chart: chart, values: {tag: "${vars.tag}"}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: us}
