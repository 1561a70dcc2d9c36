apiVersion: types.kubefed.io/v1beta1
kind: FederatedNamespace
metadata: {name: kiosk, namespace: kiosk}
spec:
  placement:
    clusterSelector: {}
---
apiVersion: types.kubefed.io/v1beta1
kind: FederatedConfigMap
metadata: {name: settings, namespace: kiosk}
spec:
  template:
    data: {CURRENCY: USD}
  placement:
    clusters: [{name: us}, {name: eu}]
  overrides:
  - clusterName: eu
    clusterOverrides:
    - {path: /data/CURRENCY, value: EUR}
---
apiVersion: types.kubefed.io/v1beta1
kind: FederatedDeployment
metadata: {name: web, namespace: kiosk}
spec:
  template:
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers:
          - name: web
            image: nginx:1.28-alpine
            resources: {requests: {cpu: 10m}}
---
apiVersion: scheduling.kubefed.io/v1alpha1
kind: ReplicaSchedulingPreference
metadata: {name: web, namespace: kiosk}
spec:
  targetKind: FederatedDeployment
  totalReplicas: 4
  clusters:
    us: {weight: 2}
    "*": {weight: 1}
