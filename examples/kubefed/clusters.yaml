apiVersion: core.kubefed.io/v1beta1
kind: KubeFedCluster
metadata: {name: us, namespace: kube-federation-system, labels: {region: america}}
spec:
  apiEndpoint: https://us.example.com
  secretRef: {name: us-token}
---
apiVersion: core.kubefed.io/v1beta1
kind: KubeFedCluster
metadata: {name: eu, namespace: kube-federation-system, labels: {region: europe}}
spec:
  apiEndpoint: https://eu.example.com
  secretRef: {name: eu-token}
---
apiVersion: core.kubefed.io/v1beta1
kind: KubeFedCluster
metadata: {name: ap, namespace: kube-federation-system, labels: {region: asia}}
spec:
  apiEndpoint: https://ap.example.com
  secretRef: {name: ap-token}
