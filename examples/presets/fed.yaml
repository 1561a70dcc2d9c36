# Every workload labelled uses=database gets that region's database settings.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: presets, namespace: presets}
spec:
  sources: [{path: manifests.yaml}]
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: us}
spec: {values: {database: db.us.example.com}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: eu}
spec: {values: {database: db.eu.example.com}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Cluster
metadata: {name: ap}
spec: {values: {database: db.ap.example.com}}
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Override
metadata: {name: database}
spec:
  resources: [{matchLabels: {uses: database}}]
  podSpec:
    volumes: [{name: database, configMap: {name: database}}]
  everyContainer:
    env: [{name: DATABASE_CONFIG, value: /etc/database}]
    volumeMounts: [{name: database, mountPath: /etc/database}]
  restartOnChange: true
---
apiVersion: kubectl-fed.dev/v1alpha1
kind: Override
metadata: {name: database-host}
spec:
  resources: [{kind: ConfigMap, name: database}]
  patch:
    data: {host: "${cluster.values.database}"}
