apiVersion: apps/v1
kind: Deployment
metadata: {name: notes}
spec:
  replicas: 1
  selector:
    matchLabels: {app: notes}
  template:
    metadata:
      labels: {app: notes}
    spec:
      containers:
      - name: notes
        image: nginx:1.29
        envFrom:
        - configMapRef: {name: settings}
