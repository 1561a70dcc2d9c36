apiVersion: kubectl-fed.dev/v1alpha1
kind: Policy
metadata: {name: residency}
spec:
  resources: [{namespace: crm, matchLabels: {data: personal}}]
  allow: {matchLabels: {region: europe}}
  message: Personal data stays in Europe.
