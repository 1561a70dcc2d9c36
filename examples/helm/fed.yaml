# One chart, with other values on each cluster.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: greeter, namespace: greeter}
spec:
  sources:
  - helm:
      chart: ./greeter
      valuesFiles: ["values/${cluster.labels.region}.yaml"]
      values: {replicas: "${cluster.values.replicas}"}
---
apiVersion: v1
kind: Namespace
metadata: {name: greeter}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: us, labels: {region: america}}
spec:
  values: {replicas: 2}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: eu, labels: {region: europe}}
spec:
  values: {replicas: 1}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: ap, labels: {region: asia}}
spec:
  values: {replicas: 1}
