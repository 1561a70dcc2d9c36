apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {tag: "{{ .Values.tag }}"}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
{{- $live := lookup "v1" "Secret" .Release.Namespace "login" }}
data: {password: "{{ dig "data" "password" (randAlphaNum 12 | b64enc) $live }}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: farewell
  annotations: {helm.sh/hook: pre-delete}
