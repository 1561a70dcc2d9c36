apiVersion: v1
kind: Namespace
metadata: {name: presets}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: database}
data: {host: localhost, port: "5432"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders, labels: {uses: database}}
spec:
  selector: {matchLabels: {app: orders}}
  template:
    metadata: {labels: {app: orders}}
    spec:
      containers:
      - name: orders
        image: nginx:1.28-alpine
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: landing}
spec:
  selector: {matchLabels: {app: landing}}
  template:
    metadata: {labels: {app: landing}}
    spec:
      containers:
      - name: landing
        image: nginx:1.28-alpine
