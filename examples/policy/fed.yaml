# An author's files. The administrator's are in rules/, and come in with --policy.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: crm, namespace: crm}
spec:
  sources: [{path: clusters.yaml}]
---
apiVersion: v1
kind: Namespace
metadata: {name: crm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {LOG_LEVEL: info}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: customers, labels: {data: personal}}
data: {TABLE: customers}
